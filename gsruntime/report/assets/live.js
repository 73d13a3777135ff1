// Connects the boxes and sliders to workers that play the game again.
//
// Every change at once hides all figures and ends the workers of the change before it. Figures are
// drawn only when every row has been played, so none on show can belong to other numbers.

const PAUSE_MS = 150;
const MOST_WORKERS = 4;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("games").textContent);
const workerUrl = URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" }));
const controls = [...document.querySelectorAll(".number")].map((line) => {
  const [slider, box] = line.querySelectorAll("input");
  return { ...data.numbers[line.dataset.index], line, slider, box };
});
let workers = [];
let timer;

const valueOf = (control) => control.box.valueAsNumber;
const changed = () => controls.filter((control) => valueOf(control) !== control.value);
const isValid = (control) => (control.isFloat ? Number.isFinite : Number.isSafeInteger)(valueOf(control));

function show(state, message, sections = []) {
  byId("status").dataset.state = state;
  byId("status").textContent = message;
  byId("sent").hidden = state !== "sent";
  byId("played").hidden = state !== "played";
  byId("played").replaceChildren(...sections);
  byId("reset").disabled = state === "sent";
}

function stop() {
  clearTimeout(timer);
  for (const worker of workers) {
    worker.onmessage = worker.onerror = null;
    worker.terminate();
  }
  workers = [];
}

function fail({ isTrap, line, message }) {
  stop();
  const reason = isTrap
    ? `With these numbers, a play ${line ? `at ${line} ` : ""}fails or needs Python, which this page lacks.`
    : `This browser could not play the game (${message}).`;
  show("failed", `${reason} So no figure is shown. Export the numbers to try them with gsr.`);
}

function finish(rows) {
  stop();
  const plays = rows.flatMap((row) => row.cells).reduce((sum, cell) => sum + cell.plays, 0);
  const edits = changed().map((each) => `${each.label} from ${each.value} to ${valueOf(each)}`);
  const numbers = edits.length ? `You changed ${edits.join(", ")}.` : "These are the numbers as sent.";
  const method =
    `These figures come from ${plays.toLocaleString("en")} plays in your browser. ` +
    "Every figure is an estimate. The true value is within its ± margin 95 times in 100.";
  const sections = data.study ? studySections(data.study, rows) : oddsSections(rows);
  const heading = element("h2", {}, "Method and margins");
  show("played", numbers, [...sections, element("section", { class: "method" }, heading, element("p", {}, method))]);
}

function play() {
  const values = new Map(changed().map((control) => [control.name, valueOf(control)]));
  const count = Math.min(MOST_WORKERS, navigator.hardwareConcurrency || 1, data.rows.length);
  // A lopsided cell needed few plays. A change may make it even, so then it gets as many as any.
  const most = data.rows.flatMap((row) => row.cells).reduce((a, cell) => Math.max(a, cell.plays), 0);
  const jobOf = (cell) => (values.size ? { ...cell, plays: most } : cell);
  const rows = data.rows.map((row, at) => ({ ...row, at, cells: row.cells.map(jobOf) }));
  let done = 0;
  workers = Array.from({ length: count }, (_, turn) => {
    const worker = new Worker(workerUrl);
    worker.onerror = fail;
    worker.onmessage = ({ data: answer }) => {
      if (answer.failure) return fail(answer.failure);
      Object.assign(rows[answer.at], answer);
      if (++done === rows.length) finish(rows);
      else show("playing", `Playing… ${done} of ${rows.length} rows are done.`);
    };
    const own = rows.filter((row) => row.at % count === turn);
    worker.postMessage({ ...data, rows: own, values, wantsOutcomes: !data.study });
    return worker;
  });
}

function update({ playsAnyway = false } = {}) {
  stop();
  // The page keeps its height while it has no figures, so that it does not scroll by itself.
  const main = document.querySelector("main");
  main.style.minHeight = `${Math.min(main.offsetHeight, innerHeight)}px`;
  for (const control of controls) {
    const isChanged = valueOf(control) !== control.value;
    control.line.classList.toggle("changed", isChanged);
    control.line.querySelector("small").hidden = !isChanged;
    control.box.setAttribute("aria-invalid", !isValid(control));
  }
  const wrong = controls.find((control) => !isValid(control));
  byId("export").disabled = Boolean(wrong) || !changed().length;
  if (wrong) {
    show("failed", `${wrong.label} needs ${wrong.isFloat ? "a number" : "a whole number of up to 15 digits"}.`);
  } else if (changed().length || playsAnyway) {
    show("playing", "Playing…");
    timer = setTimeout(play, PAUSE_MS);
  } else {
    show("sent", "");
  }
}

function exportChanges() {
  const lines = changed().map((each) => `"${each.cell.replaceAll('"', '""')}",${each.value},${valueOf(each)}\r\n`);
  // The byte order mark tells Excel that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeffname,before,after\r\n", ...lines], { type: "text/csv" }));
  element("a", { href, download: "changed-numbers.csv" }).click();
}

for (const { slider, box } of controls) {
  for (const [from, to] of [[slider, box], [box, slider]]) {
    from.addEventListener("input", () => {
      to.value = from.value;
      update();
    });
  }
}
byId("numbers").addEventListener("submit", (event) => event.preventDefault());
byId("play").addEventListener("click", () => update({ playsAnyway: true }));
byId("export").addEventListener("click", exportChanges);
byId("reset").addEventListener("click", () => {
  for (const { slider, box, value } of controls) slider.value = box.value = value;
  update();
});
