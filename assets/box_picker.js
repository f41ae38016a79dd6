// Called again with each new picture. The frame and a drag in progress stay.
export default function ({ parentElement, data, setStateValue }) {
  const frame = parentElement.querySelector(".box-picker") ?? makeFrame(parentElement);
  frame.querySelector("img").src = data.source;
  frame.style.width = `${100 * data.zoom}%`;
  frame.parentElement.style.aspectRatio = data.size[0] / data.size[1];
  frame.parentElement.style.overflow = data.zoom > 1 ? "auto" : "hidden";
  frame.report = ([left, top, right, bottom]) => {
    const [width, height] = data.size;
    const box = [Math.floor(left * width), Math.floor(top * height), Math.ceil(right * width), Math.ceil(bottom * height)];
    frame.drags = [...(frame.drags ?? []), { id: Math.random(), box }];
    setStateValue("drags", frame.drags);
  };
}

function makeFrame(parent) {
  const view = parent.appendChild(document.createElement("div"));
  view.className = "zoomed";
  const frame = view.appendChild(document.createElement("div"));
  frame.className = "box-picker";
  frame.innerHTML = '<img alt="After" draggable="false"><div hidden></div>';
  const outline = frame.lastChild;
  const position = (event) => {
    const { x, y, width, height } = frame.getBoundingClientRect();
    return [(event.clientX - x) / width, (event.clientY - y) / height].map((share) => Math.min(1, Math.max(0, share)));
  };
  frame.onpointerdown = (down) => {
    if (down.button) return;
    const [startX, startY] = position(down);
    const boxTo = (event) => {
      const [x, y] = position(event);
      return [Math.min(x, startX), Math.min(y, startY), Math.max(x, startX), Math.max(y, startY)];
    };
    frame.setPointerCapture(down.pointerId);
    frame.onpointermove = (move) => {
      const [left, top, right, bottom] = boxTo(move);
      outline.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
      outline.hidden = false;
    };
    frame.onpointerup = (up) => {
      const [left, top, right, bottom] = boxTo(up);
      if (left < right && top < bottom) frame.report([left, top, right, bottom]);
    };
  };
  frame.onlostpointercapture = () => {
    frame.onpointermove = frame.onpointerup = null;
    outline.hidden = true;
  };
  return frame;
}
