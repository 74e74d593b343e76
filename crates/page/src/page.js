function sortBy(heading) {
  const table = heading.closest("table");
  const cell = (row) => row.cells[heading.cellIndex];
  const rows = Array.from(table.tBodies[0].rows);
  const isFigure = "value" in cell(rows[0]).dataset;
  const before = heading.getAttribute("aria-sort");
  const descends = before ? before === "ascending" : isFigure;
  const compare = isFigure
    ? (a, b) => cell(a).dataset.value - cell(b).dataset.value
    : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  table.tBodies[0].append(...rows.sort((a, b) => (descends ? compare(b, a) : compare(a, b))));
}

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

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

for (const flame of document.querySelectorAll(".flame")) {
  choose(flame, flame.querySelector("button"));
  flame.addEventListener("focusin", (event) => choose(flame, event.target));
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
