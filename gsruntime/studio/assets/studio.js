// Connects the browser's history, colour scheme and keyboard to the page in layout.py.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (localStorage.theme ? localStorage.theme === "dark" : darkScheme.matches);

function applyTheme() {
  // The cookie lets the server draw the next page in the right colours from the start.
  document.cookie = `gsr_dark=${Number(isDark())}; SameSite=Strict; max-age=31536000`;
  emitEvent("theme", isDark());
}

function toggleTheme() {
  if (isDark() !== darkScheme.matches) localStorage.removeItem("theme");
  else localStorage.theme = isDark() ? "light" : "dark";
  applyTheme();
}

// A slider changes the address many times a second, and browsers limit how often a page may.
let pendingAddress;
function setAddress(address, isNewEntry) {
  clearTimeout(pendingAddress);
  if (isNewEntry) history.pushState(null, "", address);
  else pendingAddress = setTimeout(() => history.replaceState(null, "", address), 100);
}

darkScheme.addEventListener("change", applyTheme);
addEventListener("popstate", () => {
  clearTimeout(pendingAddress);
  emitEvent("address", location.search);
});
addEventListener("keydown", (event) => {
  const digit = /^Digit([1-9])$/.exec(event.code);
  const files = [...document.querySelectorAll(".file")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  // On a Mac, Option with a digit types a character such as # or [, so Ctrl is used there.
  const isMac = navigator.platform.startsWith("Mac");
  if (digit && event.altKey !== isMac && event.ctrlKey === isMac && !event.metaKey) {
    document.querySelectorAll(".answer > .q-tabs .q-tab")[digit[1] - 1]?.click();
  } else if (step && files.includes(event.target)) {
    files[files.indexOf(event.target) + step]?.focus();
  } else return;
  event.preventDefault();
});
// Ctrl-S presses Save. A cell that is being typed in is finished first, and is reported a moment later.
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.key.toLowerCase() !== "s") return;
  event.preventDefault();
  const cell = event.target.closest(".ag-cell-inline-editing");
  cell?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  const save = () => document.querySelector(".middle > .part:not(.hidden) .save")?.click();
  if (cell) setTimeout(save, 50);
  else save();
});

// An edit in grid.py's grid is kept until the server confirms it, so it survives a dropped
// connection and the reload that follows.
const unsentCells = () => JSON.parse(sessionStorage.cells ?? "[]");

function keepCell({ context, data, colDef: { field }, oldValue, newValue }) {
  const edit = { ...context, id: Math.random(), field, typed: newValue ?? "", before: { ...data, [field]: oldValue } };
  sessionStorage.cells = JSON.stringify([...unsentCells(), edit]);
  sendCells();
}

function sendCells() {
  const box = window.socket?.connected && document.querySelector(".grid-box");
  if (box) for (const detail of unsentCells()) box.dispatchEvent(new CustomEvent("cell", { detail }));
}

function confirmCell(id) {
  sessionStorage.cells = JSON.stringify(unsentCells().filter((edit) => edit.id !== id));
}
setInterval(sendCells, 2000);

// The panes' widths belong to the browser, and are the same for every folder.
function applyPanes() {
  const root = document.documentElement;
  root.classList.toggle("is-folded", "folded" in localStorage);
  root.style.setProperty("--answer-width", localStorage.answerWidth ? `${localStorage.answerWidth}px` : null);
}

function toggleFiles() {
  if ("folded" in localStorage) localStorage.removeItem("folded");
  else localStorage.folded = "";
  applyPanes();
}

function moveDivider(event) {
  const divider = event.target;
  const step = { ArrowLeft: 32, ArrowRight: -32 }[event.key];
  if (event.type === "pointerdown") divider.setPointerCapture(event.pointerId);
  else if (event.type === "dblclick") localStorage.removeItem("answerWidth");
  else if (step) localStorage.answerWidth = divider.parentElement.offsetWidth + step;
  else if (event.type === "pointermove" && divider.hasPointerCapture(event.pointerId)) {
    localStorage.answerWidth = innerWidth - event.clientX;
  } else return;
  applyPanes();
}
for (const type of ["pointerdown", "pointermove", "dblclick", "keydown"]) {
  addEventListener(type, (event) => event.target.matches?.(".divider") && moveDivider(event));
}
applyPanes();
