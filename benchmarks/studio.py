"""`gsr studio`, timed in Chromium from the press of a key to the frame that answers it."""

import compileall
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import duration, table
from tests.studio.conftest import RunningStudio

ROOT = Path(__file__).parents[1]
ENCOUNTER = ROOT / "scripts" / "encounter"
SMALL = "const Integer BONUS = 2;\nreturn 3d6 + BONUS;\n"
STARTS, ROUNDS = 5, 5
CHART = ".odds-chart path[fill='#2f7ec2']"
# The page's own clock times each step, so Playwright's delays are not counted.
ARM = """([selector, present]) => {
  window.timed = new Promise(resolve => document.addEventListener("keydown", event => {
    const look = () => !!document.querySelector(selector) === present
      ? resolve((performance.now() - event.timeStamp) / 1000)
      : requestAnimationFrame(look);
    look();
  }, {once: true, capture: true}));
}"""


def _press(page: Page, key: str, selector: str, present: bool = True) -> float:
    page.evaluate(ARM, [selector, present])
    page.keyboard.press(key)
    page.wait_for_selector(selector, state="attached" if present else "detached")
    seconds: float = page.evaluate("window.timed")
    page.wait_for_timeout(300)
    return seconds


def _slides(page: Page, name: str, value: int) -> list[float]:
    page.wait_for_selector(CHART)
    page.locator(f"[data-name={name}] .q-slider__track-container").focus()
    shown = ".frame:not([data-state=working]) [data-settings='{}']"
    times = []
    for _ in range(ROUNDS):
        times.append(_press(page, "ArrowRight", shown.format(f"{name}={value + 1}")))
        times.append(_press(page, "ArrowLeft", shown.format("")))
    return times


def _keystrokes(page: Page) -> list[float]:
    page.locator(".cm-content").press("Control+End")
    times = []
    for _ in range(ROUNDS):
        times.append(_press(page, ")", ".problem.error"))
        _press(page, "Backspace", ".problem.error", present=False)
    return times


def _times(browser: Browser, folder: Path, home: Path) -> list[tuple[str, list[float]]]:
    starts, rows = [], []
    for at in range(STARTS):
        started = time.perf_counter()
        studio = RunningStudio(browser, folder, home)
        try:
            page = studio.open(file="small.gs", view="odds")
            page.wait_for_selector(CHART)
            starts.append(time.perf_counter() - started)
            if at == 0:
                page.wait_for_timeout(2000)
                rows.append(("A slider to a small exact chart", _slides(page, "BONUS", 2)))
                rows.insert(0, ("A keystroke to its errors", _keystrokes(page)))
                studio.close_pages()
                page = studio.open(file="encounter/encounter.gs", view="odds", choose="default")
                times = _slides(page, "GOBLINS", 5)
                rows.append(("A slider to a first estimate of the encounter", times))
        finally:
            studio.close_pages()
            studio.stop()
    return [*rows, ("The command to the first chart", starts)]


def report() -> str:
    # pip compiles a package as it installs it.
    compileall.compile_dir(ROOT / "gsruntime", quiet=1)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch, "game")
        shutil.copytree(ENCOUNTER, folder / "encounter")
        (folder / "small.gs").write_text(SMALL)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [
            [name, duration(statistics.median(times)), duration(max(times))]
            for name, times in _times(browser, folder, Path(scratch))
        ]
        browser.close()
    return table(["From", "Median", "Worst"], rows)
