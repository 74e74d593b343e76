// Zooms a flame graph, and moves through it.

// The whole graph is one stop of the Tab key.
function choose(flame, button) {
  flame.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  button.tabIndex = 0;
}

function zoom(flame, frame) {
  for (const other of flame.querySelectorAll(".frame")) {
    const isOnPath = other.contains(frame);
    other.classList.toggle("zoomed", isOnPath);
    other.hidden = !isOnPath && !frame.contains(other);
  }
}

function neighbour(frame, key) {
  const next = {
    ArrowUp: frame.parentElement,
    ArrowDown: frame.querySelector(":scope > .frame:not([hidden])"),
    ArrowLeft: frame.previousElementSibling,
    ArrowRight: frame.nextElementSibling,
  }[key];
  return next?.matches(".frame:not([hidden])") ? next : frame;
}

// A frame may be too narrow for its text.
function spellOut(flame, button) {
  if (!button.matches("button")) return;
  const place = button.dataset.path ? `, in ${button.dataset.path}` : "";
  flame.querySelector(".chosen").textContent = `${button.textContent} of ${flame.dataset.whole}${place}`;
}

for (const flame of document.querySelectorAll(".flame")) {
  choose(flame, flame.querySelector("button"));
  flame.addEventListener("focusin", (event) => {
    choose(flame, event.target);
    spellOut(flame, event.target);
  });
  flame.addEventListener("pointermove", (event) => spellOut(flame, event.target));
  flame.addEventListener("click", (event) => {
    if (event.target.matches("button")) zoom(flame, event.target.parentElement);
  });
  flame.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(flame, flame.firstElementChild);
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    neighbour(event.target.parentElement, event.key).firstElementChild.focus();
  });
}
