// Tells of Back and Forward. The server can't: to it they look like a click that was sent before the address changed.
export default function ({ setTriggerValue }) {
  const path = location.pathname;
  const report = () => location.pathname === path && setTriggerValue("moved", { query: location.search });
  addEventListener("popstate", report);
  return () => removeEventListener("popstate", report);
}
