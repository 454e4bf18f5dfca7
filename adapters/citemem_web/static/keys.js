// Shortcuts only: every page works without this file.

function step(by) {
  const stops = [...document.querySelectorAll("[data-step]:not(.waiting .sources *)")];
  const here = stops.findIndex((stop) => stop.contains(document.activeElement));
  const chosen = stops.findIndex((stop) => stop.matches(".chosen"));
  stops[here >= 0 ? here + by : chosen >= 0 ? chosen + by : 0]?.focus();
}

function search() {
  const box = document.querySelector("#search, #message");
  if (!box) return location.assign(document.querySelector(".brand").href + "#search");
  box.focus();
  box.select();
}

const shortcuts = new Map([
  ["/", search],
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["e", () => document.querySelector("#edit")?.click()],
]);

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const field = event.target.closest("input, textarea, select");
  const command = event.ctrlKey || event.metaKey;
  if (event.key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    menu?.removeAttribute("open");
    menu ? menu.querySelector("summary").focus() : field?.blur();
  } else if (field && event.key === "Enter" && (command || field.matches(".line"))) {
    event.preventDefault();
    field.form?.requestSubmit();
  } else if (!field && !command && !event.altKey && shortcuts.has(event.key)) {
    event.preventDefault();
    shortcuts.get(event.key)();
  }
});

document.addEventListener("click", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (menu && !menu.contains(event.target)) menu.removeAttribute("open");
});
