// Sorts and folds tables, and tells of the columns that a narrow window hides.

const FOLDED_ROWS = 15;

function addButton(place, action) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "link" });
  button.addEventListener("click", action);
  place.append(" ", button);
  return button;
}

function sortedRows(rows, column, descends) {
  const cell = (row) => row.cells[column];
  const name = (row) => (cell(row).querySelector("summary") ?? cell(row)).textContent;
  const compare = (a, b) =>
    "value" in cell(a).dataset
      ? cell(a).dataset.value - cell(b).dataset.value
      : name(a).localeCompare(name(b), "en", { numeric: true });
  // A row with no value comes last either way.
  const isEmpty = (row) => cell(row).textContent === "-";
  return [...rows].sort((a, b) => isEmpty(a) - isEmpty(b) || (descends ? compare(b, a) : compare(a, b)));
}

function makeSortable(box) {
  const body = box.querySelector("tbody");
  const order = box.querySelector(".order");
  const headings = Array.from(box.querySelectorAll("th"));
  const first = { rows: Array.from(body.rows), words: order.textContent, heading: box.querySelector("[aria-sort]") };
  const restore = addButton(order.parentElement, () => {
    show(first, true);
    (first.heading ?? headings[0]).firstElementChild.focus();
  });
  restore.textContent = "Restore the first order";
  restore.hidden = true;

  function show({ rows, words, heading }, descends) {
    for (const other of headings) other.removeAttribute("aria-sort");
    heading?.setAttribute("aria-sort", descends ? "descending" : "ascending");
    body.append(...rows);
    order.textContent = words;
    restore.hidden = rows === first.rows;
  }

  function sortBy(heading) {
    const about = first.rows[0].cells[heading.cellIndex].dataset;
    const isFigure = "value" in about;
    const before = heading.getAttribute("aria-sort");
    const descends = before ? before === "ascending" : isFigure;
    if (heading === first.heading && descends) return show(first, true);
    const ends = (about.ends ?? (isFigure ? "largest first|smallest first" : "Z to A|A to Z")).split("|");
    const words = `Sorted by ${about.order ?? heading.textContent}, ${ends[descends ? 0 : 1]}.`;
    show({ rows: sortedRows(first.rows, heading.cellIndex, descends), words, heading }, descends);
  }

  for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
}

function makeFoldable(box, count) {
  const place = Object.assign(document.createElement("p"), { className: "unfold" });
  box.querySelector(".scroll").after(place);
  const toggle = () => {
    const isFolded = box.classList.toggle("folded");
    button.textContent = isFolded ? `Show all ${count} rows` : `Show only the first ${FOLDED_ROWS} rows`;
  };
  const button = addButton(place, () => {
    toggle();
    if (box.matches(".folded")) button.scrollIntoView({ block: "nearest" });
  });
  toggle();
}

function tellHiddenColumns(box) {
  const scroll = box.querySelector(".scroll");
  const notice = Object.assign(document.createElement("p"), { className: "hint further" });
  scroll.before(notice);
  const update = () => {
    const edge = scroll.getBoundingClientRect().right + 2;
    const hidden = Array.from(box.querySelectorAll("th")).filter((its) => its.getBoundingClientRect().right > edge);
    notice.hidden = scroll.scrollWidth <= scroll.clientWidth + 1;
    notice.textContent = hidden.length
      ? `Scroll right for ${hidden.length} more: ${hidden.map((its) => its.textContent).join(", ")}`
      : "Scroll left for the other columns";
    scroll.classList.toggle("cut", hidden.length > 0);
  };
  scroll.addEventListener("scroll", update);
  // A change of size inside the observer would be reported as a loop.
  new ResizeObserver(() => requestAnimationFrame(update)).observe(scroll);
}

for (const box of document.querySelectorAll(".table")) {
  const count = box.querySelector("tbody").rows.length;
  if (count > 1) makeSortable(box);
  if (count > FOLDED_ROWS + 5) makeFoldable(box, count);
  tellHiddenColumns(box);
}

// A kernel's source opens at that kernel.
for (const line of document.querySelectorAll("details .source mark")) {
  const source = line.closest(".source");
  line.closest("details").addEventListener("toggle", () => {
    source.scrollTop = line.offsetTop - 2 * line.offsetHeight;
  });
}
