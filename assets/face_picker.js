// Boxes lie over the picture, so that a number shows only where it has room, or for the face that is pointed at.
export default function ({ parentElement, data, setTriggerValue }) {
  const view = parentElement.querySelector(".zoomed") ?? parentElement.appendChild(document.createElement("div"));
  view.className = "zoomed";
  if (!view.firstChild) view.innerHTML = '<div class="face-picker"><img alt="Before" draggable="false"></div>';
  const frame = view.firstChild;
  const [width, height] = data.size;
  view.style.aspectRatio = width / height;
  view.style.overflow = data.zoom > 1 ? "auto" : "hidden";
  frame.style.width = `${100 * data.zoom}%`;
  frame.firstChild.src = data.source;
  const buttons = data.faces.map(({ box: [left, top, right, bottom], action }, number) => {
    const button = document.createElement("button");
    const shares = [top / height, 1 - right / width, 1 - bottom / height, left / width];
    button.style.inset = shares.map((share) => `${100 * share}%`).join(" ");
    button.className = action;
    button.title = button.ariaLabel = `Face ${number + 1}: ${action}`;
    button.ariaPressed = number === data.chosen;
    button.appendChild(document.createElement("span")).textContent = number + 1;
    button.onclick = () => setTriggerValue("clicked", { box: [left, top, right, bottom] });
    return button;
  });
  frame.querySelectorAll("button").forEach((old) => old.remove());
  frame.append(...buttons);
}
