// Draws the figures that the browser has played, as parts.html draws those that were sent.
// Text only ever enters the page as text nodes.

const MOST_OUTCOMES = 60;
const SHADES = 4;
const Z = 1.959964;

function element(tag, attributes = {}, ...children) {
  const made = ["svg", "rect", "line"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// An estimate is rounded at the second digit of its margin. No estimate shows as 0% or 100%.
function figureText(number, margin, isChance) {
  if (isChance) {
    if (number > 0.0005 && number < 0.9995) return `${(100 * number).toFixed(1)}%`;
    const bound = Math.min(999, Math.max(1, Math.ceil(1000 * margin))) / 10;
    return number < 0.5 ? `<${bound.toFixed(1)}%` : `>${(100 - bound).toFixed(1)}%`;
  }
  if (!(margin > 0)) return number.toLocaleString("en", { maximumSignificantDigits: 6 });
  const places = Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(margin))));
  return number.toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places });
}

function figureCell({ mean, margin }, isChance, shade = 0) {
  if (Number.isNaN(mean)) return element("td", {}, "no plays");
  const size = isChance ? Math.max(0.01, 100 * margin).toFixed(2) : figureText(margin, margin);
  const attributes = { class: `shade${shade}`, "data-number": mean };
  const text = figureText(mean, margin, isChance);
  return element("td", attributes, text, " ", element("small", {}, margin > 0 ? `±${size}` : "±?"));
}

function barCell({ mean, margin }, base, low, high) {
  if (Number.isNaN(mean)) return element("td");
  const place = (number) => Math.min(100, Math.max(0, (100 * (number - low)) / (high - low) || 0));
  const [from, to] = [place(base), place(mean)];
  const size = { x: `${Math.min(from, to)}%`, width: `${Math.abs(to - from)}%`, y: 3, height: 14 };
  const whisker = { x1: `${place(mean - margin)}%`, x2: `${place(mean + margin)}%`, y1: 10, y2: 10 };
  const picture = element(
    "svg",
    { "aria-hidden": true },
    element("rect", { class: to < from ? "below" : "above", ...size }),
    element("line", { class: "base", x1: `${from}%`, x2: `${from}%`, y1: -6, y2: 26 }),
    element("line", { class: "whisker", ...whisker }),
  );
  return element("td", { class: "bar", "data-number": mean }, picture);
}

// Each row is its heading's text, and then its cells.
function tableSection(title, headings, rows, kind = "") {
  const head = headings.map((text) => element("th", { scope: "col" }, text));
  const body = rows.map(([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, name), ...cells),
  );
  const parts = [element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body)];
  const table = element("table", { class: kind }, ...parts);
  makeSortable(table);
  const frame = { class: "scroll", tabindex: 0, role: "group", "aria-label": title };
  return element("section", {}, element("h2", {}, title), element("div", frame, table));
}

function meansSection(title, heading, rows, isChance, [base, low, high]) {
  const cells = rows.map(({ name, sent, whole }) => [
    name,
    element("td", {}, sent),
    figureCell(whole, isChance),
    barCell(whole, base, low, high),
  ]);
  return tableSection(title, [heading, "As sent", "Now", ""], cells);
}

// `rows` are those of the page's data, each with its played `cells` and their mean, `whole`.
function studySections({ heading, columns }, rows) {
  const isChance = rows.every((row) => row.cells.every((cell) => cell.isChance));
  const middle = isChance ? 0.5 : rows.reduce((sum, row) => sum + row.whole.mean, 0) / rows.length;
  const reachOf = (figures) =>
    isChance ? 0.5 : figures.reduce((most, x) => Math.max(most, Math.abs(x.mean - middle)), 0);
  const ranked = [...rows].sort((a, b) => b.whole.mean - a.whole.mean);
  const reach = reachOf(rows.map((row) => row.whole));
  const scale = [middle, middle - reach, middle + reach];
  const ranking = meansSection("Ranking", heading, ranked, isChance, scale);
  if (!columns) return [ranking];
  const farthest = reachOf(rows.flatMap((row) => row.cells));
  const shadeOf = ({ mean }) =>
    Math.sign(mean - middle) *
    Math.min(SHADES, Math.floor((Math.abs(mean - middle) / farthest) * SHADES + 0.75) || 0);
  const cells = rows.map((row) => [row.name, ...row.cells.map((x) => figureCell(x, isChance, shadeOf(x)))]);
  return [ranking, tableSection("Every matchup", [heading, ...columns], cells, "grid")];
}

// Each outcome with its count. If there are too many, neighbours are put together.
function bandsOf(counts) {
  const values = [...counts.keys()].sort((a, b) => a - b);
  const width = (values.at(-1) - values[0]) / (MOST_OUTCOMES - 1);
  const step = values.every(Number.isInteger) ? Math.ceil(width) : width;
  const bands = new Map();
  for (const value of values) {
    const key = values.length > MOST_OUTCOMES ? Math.floor((value - values[0]) / step) : value;
    const { first, count } = bands.get(key) ?? { first: value, count: 0 };
    bands.set(key, { first, last: value, count: count + counts.get(value) });
  }
  return [...bands.values()];
}

// The longer side of Wilson's 95% interval for a chance.
function chanceMargin(count, plays) {
  const centre = (count + Z ** 2 / 2) / (plays + Z ** 2);
  const half = (Z * Math.sqrt((count * (plays - count)) / plays + Z ** 2 / 4)) / (plays + Z ** 2);
  return half + Math.abs(centre - count / plays);
}

function outcomesSection({ name, cells: [{ counts, plays }] }) {
  const bands = bandsOf(counts);
  const peak = Math.max(...bands.map((band) => band.count)) / plays;
  const chance = (count) => ({ mean: count / plays, margin: chanceMargin(count, plays) });
  let left = plays;
  const rows = bands.map(({ first, last, count }) => {
    const cells = [count, left].map((each) => figureCell(chance(each), true));
    left -= count;
    return [first === last ? `${first}` : `${first}..${last}`, ...cells, barCell(chance(count), 0, 0, peak)];
  });
  return tableSection(`Outcomes: ${name}`, ["Outcome", "Chance", "At least", ""], rows);
}

function oddsSections(rows) {
  const means = [0, ...rows.map((row) => row.whole.mean || 0)];
  const scale = [0, Math.min(...means), Math.max(...means)];
  return [meansSection("Mean", "", rows, false, scale), ...rows.map(outcomesSection)];
}
