"use strict";
// The table of columns. Users' text reaches the page only through `textContent`.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PAGE_ROWS = 15;
const PLACES = ["name", "dropped", "outcome", "reason", "type", "missing", "distinct", "isBound",
  "share", "ratio", "variance", "scaled", "commonest", "mean", "min", "max"];

const columns = data.columns.map((row, position) => {
  const column = Object.fromEntries(PLACES.map((place, n) => [place, row[n] ?? null]));
  column.position = position;
  column.reason = data.reasons[column.reason];
  column.searchable = `${column.name}\n${column.outcome}\n${column.reason}`.toLowerCase();
  return column;
});

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const whole = (value) => value.toLocaleString("en");

function figure(value, digits = 3) {
  const size = Math.abs(value);
  if (size === Infinity) return value > 0 ? "∞" : "-∞";
  if (size >= 10 ** (3 * digits) || (size > 0 && size < 1e-4)) return value.toExponential(digits - 2);
  return size >= 10 ** digits ? whole(Math.round(value)) : String(+value.toPrecision(digits));
}

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return share > 0.999 && share < 1 ? ">99.9%" : `${+(100 * share).toFixed(1)}%`;
}

const FIELDS = [
  { key: "name", title: "Column", className: "name" },
  { key: "outcome", title: "Verdict" },
  { key: "reason", title: "Reason", className: "reason" },
  { key: "type", title: "Type" },
  { key: "missing", title: "Missing", format: percent },
  { key: "distinct", title: "Distinct", format: (n, column) => (column.isBound ? "≥" : "") + whole(n) },
  { key: "share", title: "Top share", format: percent, hint: "Share of rows with the commonest value" },
  { key: "ratio", title: "Ratio", format: (n) => figure(n), hint: "Commonest value over the next" },
  { key: "variance", title: "Variance", format: (n) => figure(n) },
  { key: "scaled", title: "Scaled", format: (n) => figure(n), hint: "Variance over the range squared" },
];
if (byId("columns").dataset.values === "1") {
  FIELDS.push({ key: "commonest", title: "Commonest" });
  for (const title of ["Mean", "Min", "Max"]) {
    FIELDS.push({ key: title.toLowerCase(), title, format: (n) => figure(n, 5) });
  }
}

const view = { page: 0, field: null, descending: false, goesOnSlider: () => false };
const collator = new Intl.Collator("en", { numeric: true });
let ordered = columns.toSorted((a, b) => b.dropped - a.dropped);

function sortBy(field, heading) {
  view.descending = view.field === field && !view.descending;
  view.field = field;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
  const compare = field.format ? (a, b) => Number(a) - Number(b) || 0 : collator.compare;
  ordered = columns.toSorted(({ [field.key]: a }, { [field.key]: b }) =>
    a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (view.descending ? -1 : 1));
  drawTable(0);
}

function cellFor(column, field) {
  const value = column[field.key];
  if (field.key === "outcome") {
    const cell = element("td", "");
    cell.append(element("span", value, column.dropped ? "pill dropped" : "pill"));
    return cell;
  }
  if (!field.format) return element("td", value ?? "", field.className);
  return element("td", value === null ? "" : field.format(Number(value), column), "figure");
}

function drawTable(page) {
  const words = byId("search").value.trim().toLowerCase();
  const isShown = {
    all: () => true,
    dropped: (column) => column.dropped,
    kept: (column) => !column.dropped,
    slider: view.goesOnSlider,
  }[byId("show").value];
  const found = ordered.filter((column) => isShown(column) && column.searchable.includes(words));
  const first = page * PAGE_ROWS;
  const rows = found.slice(first, first + PAGE_ROWS).map((column) => {
    const row = element("tr", "");
    row.append(...FIELDS.map((field) => cellFor(column, field)));
    return row;
  });
  view.page = page;
  byId("columns").tBodies[0].replaceChildren(...rows);
  byId("range").textContent = found.length
    ? `${whole(first + 1)}–${whole(first + rows.length)} of ${whole(found.length)}`
    : "No column matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + rows.length >= found.length;
}

for (const field of FIELDS) {
  const heading = element("th", "", field.format ? "figure" : "");
  const button = element("button", field.title);
  heading.scope = "col";
  button.title = field.hint ?? "";
  button.onclick = () => sortBy(field, heading);
  heading.append(button);
  byId("columns").tHead.rows[0].append(heading);
}
byId("search").oninput = byId("show").onchange = () => drawTable(0);
byId("previous").onclick = () => drawTable(view.page - 1);
byId("next").onclick = () => drawTable(view.page + 1);
drawTable(0);
