// Lets a reader sort any table by pressing one of its headings.

function sortBy(table, heading) {
  const cellOf = (row) => row.cells[heading.cellIndex];
  const rows = [...table.tBodies[0].rows];
  const isNumeric = rows.every((row) => "number" in cellOf(row).dataset);
  const before = heading.getAttribute("aria-sort");
  const rises = before ? before === "descending" : !isNumeric;
  const compare = isNumeric
    ? (a, b) => a.dataset.number - b.dataset.number
    : (a, b) => a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  rows.sort((a, b) => (rises ? 1 : -1) * compare(cellOf(a), cellOf(b)));
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
  table.tBodies[0].append(...rows);
}

function makeSortable(table) {
  for (const heading of table.tHead.rows[0].cells) {
    if (!heading.textContent) continue;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
}

document.querySelectorAll("table").forEach(makeSortable);
