// Connects the browser's history, colour scheme and keyboard to the page in layout.py.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (localStorage.theme ? localStorage.theme === "dark" : darkScheme.matches);

function applyTheme() {
  setDark(isDark());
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
