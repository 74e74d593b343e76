// Shows the values of one moment, under the pointer or the keys.

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

// The highest layer is drawn first, so these are in the picture's order.
function valuesAt(plot, step) {
  const layers = Array.from(plot.querySelectorAll("path"), (path) => ({
    colour: path.getAttribute("class"),
    name: path.dataset.name,
    value: path.dataset.values.split("|")[step],
  }));
  return layers.filter((layer) => layer.value);
}

function makeReadable(charts, plot) {
  const axisNs = Number(charts.dataset.end);
  const unitNs = Number(charts.dataset.unitNs);
  const stepNs = Math.max(1, plot.dataset.step);
  const endNs = Number(plot.dataset.end);
  const last = Math.max(0, Math.ceil(endNs / stepNs) - 1);
  const decimals = Math.max(0, Math.ceil(Math.log10(unitNs / stepNs)));
  const time = (ns) => (Math.min(ns, endNs) / unitNs).toFixed(decimals);
  const readout = element("div", "readout");
  let step = 0;

  function show(wanted) {
    step = Math.max(0, Math.min(last, wanted));
    const when = `${time(step * stepNs)} to ${time((step + 1) * stepNs)} ${charts.dataset.unit}`;
    const values = valuesAt(plot, step);
    const lines = values.map(({ colour, name, value }) => {
      const line = element("div", "");
      line.append(element("span", `swatch ${colour}`), element("span", "", name), element("b", "", value));
      return line;
    });
    readout.replaceChildren(element("p", "", when), ...(lines.length ? lines : [element("p", "", "not measured")]));
    charts.querySelector(".readout")?.remove();
    plot.append(readout);
    const place = Math.min(endNs, (step + 0.5) * stepNs) / axisNs;
    charts.style.setProperty("--cursor", `${place * 100}%`);
    // It stays inside the window, above the chart.
    const room = plot.clientWidth - readout.offsetWidth;
    readout.style.left = `${Math.min(room, Math.max(0, place * plot.clientWidth - readout.offsetWidth / 2))}px`;
    const words = values.map(({ name, value }) => `${name} ${value}`).join("; ") || "not measured";
    plot.setAttribute("aria-valuenow", step);
    plot.setAttribute("aria-valuetext", `${when}: ${words}`);
  }

  function hide() {
    readout.remove();
    if (!charts.querySelector(".readout")) charts.style.removeProperty("--cursor");
  }

  function point(event) {
    const { left, width } = plot.getBoundingClientRect();
    show(Math.floor((((event.clientX - left) / width) * axisNs) / stepNs));
  }

  plot.tabIndex = 0;
  plot.setAttribute("role", "slider");
  plot.setAttribute("aria-valuemax", last);
  plot.setAttribute("aria-valuenow", 0);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointerleave", () => document.activeElement === plot || hide());
  plot.addEventListener("focus", () => show(step));
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hide();
    const by = { ArrowLeft: -1, ArrowRight: 1, PageUp: 10, PageDown: -10, Home: -last, End: last }[event.key];
    if (by === undefined || event.altKey) return;
    event.preventDefault();
    show(step + by);
  });
}

for (const charts of document.querySelectorAll(".charts")) {
  for (const plot of charts.querySelectorAll(".plot")) makeReadable(charts, plot);
}
