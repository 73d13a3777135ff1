"""The Balance panel, and what Share makes of its views, in Chromium."""

import csv
import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROSTER = Path(__file__).parents[2] / "scripts" / "roster"
HOSTILE = "<img src=x onerror=alert(1)>"
UNITS = "Name,Power,Luck,Notes\r\nImp,1,0,small\r\nOrc,4,0,\r\nOgre,9,0,big\r\n"
HEAD = """\
record Unit { Integer power; Integer luck; }
const Map<Unit> UNITS = gsTable("units.csv");
const String A = "Orc";
const String B = "Imp";
const Integer EDGE = 2;
"""
# Each side adds a d20 to its power, and a coin settles a tie. The odds of that are exact.
DUEL = HEAD + "return 1d20 + UNITS[A].power + EDGE + 1d2 > 1d20 + UNITS[B].power + 3;\n"
GAMES = {
    "plain": (DUEL, UNITS),
    "edited": (DUEL, UNITS),
    "tuned": (DUEL, UNITS),
    "stale": (DUEL, UNITS),
    "broken": (DUEL, UNITS),
    "shares": (
        HEAD.replace("Integer luck", "Float luck") + "return 1d100 - 0.5 < 100 * UNITS[A].luck;\n",
        UNITS.replace(",0,", ",55%,"),
    ),
    "odd": (
        HEAD + 'const String C = "Imp";\n'
        'String x = gsGetChoice(CALLER, "Which?", ["Axe", "Bow"]);\n'
        'return UNITS[A].power + UNITS[C].power + (x == "Axe" ? 0 : 10);\n',
        UNITS.replace("Ogre", HOSTILE),
    ),
}
FILES = {
    "dice.gs": "return 1d6;\n",
    **{f"{name}/duel.gs": script for name, (script, _) in GAMES.items()},
    **{f"{name}/units.csv": table for name, (_, table) in GAMES.items()},
}


@pytest.fixture(scope="module")
def running(start_module_studio):
    studio = start_module_studio(FILES)
    shutil.copytree(ROSTER, studio.folder / "roster")
    return studio


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def panel(page):
    return page.locator("[data-part=balance]")


def wait_for(page, state):
    expect(panel(page).locator(".frame")).to_have_attribute("data-state", state)


def cell(page, row, column):
    return panel(page).get_by_role("button", name=f"{row} against {column}:")


def line(page, table, name):
    rows = panel(page).get_by_role("region", name=table, exact=True).locator("tbody tr")
    return rows.filter(has=page.get_by_role("rowheader", name=name, exact=True))


def press(page, name):
    panel(page).get_by_role("button", name=name, exact=True).click()


def choose(page, menu, option):
    panel(page).locator(".q-select").filter(has=page.get_by_text(menu, exact=True)).click()
    page.get_by_role("option", name=option, exact=True).click()


def saved(page, title):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Save {title}", exact=True).click()
    return Path(download.value.path()).read_bytes()


def share(studio, page, heading):
    """Checks the files of the view on show, and that its command gives the same CSV."""
    page.get_by_role("tab", name="Share").click()
    table = saved(page, "CSV").decode()
    assert heading in saved(page, "Report").decode()
    assert saved(page, "Picture").startswith(b"\x89PNG")
    _, *words = shlex.split(page.locator("[data-part=share] .share-command").inner_text())
    command = [sys.executable, "-m", "gsruntime", *words, "--csv"]
    assert subprocess.check_output(command, cwd=studio.folder).decode() == table
    return [*csv.reader(io.StringIO(table))]


def set_power(page, table, unit, power):
    page.locator(f".file[title='{table}']").click()
    page.locator(".ag-row").filter(has_text=unit).locator("[col-id=c1]").dblclick()
    page.keyboard.press("Control+a")
    page.keyboard.type(f"{power}\n")


def test_the_roster_needs_no_setup_and_gives_the_commands_figures(studio):
    page = studio.open(file="roster/duel.gs", view="balance")
    expect(panel(page).locator(".balance-method")).to_have_text("Estimate, cells within ±0.5")
    wait_for(page, "done")
    expect(cell(page, "Knight", "Rogue")).to_have_text("87.3%")
    expect(line(page, "Ranking", "Knight")).to_contain_text(re.compile(r"85\.0% ±0\.\d"))
    expect(panel(page)).to_contain_text(
        "Knight does better than Militia, Spearman, Archer and Mage"
    )
    expect(cell(page, "Knight", "Militia")).to_have_text(">99.7%")
    expect(panel(page).get_by_role("status")).to_contain_text("Estimated from 1,497,536 plays")
    assert share(studio, page, "Who beats whom?")[3][6].startswith("0.87")
    assert b'type="range"' in saved(page, "Live report")


def test_a_cell_leads_to_its_odds_by_mouse_and_by_keyboard(studio):
    page = studio.open(file="plain/duel.gs", view="balance")
    expect(panel(page).locator(".balance-method")).to_have_text("Exact")
    expect(cell(page, "Orc", "Imp")).to_have_text("63.9%")
    cell(page, "Imp", "Orc").click()
    mean = page.locator("[data-part=odds] [data-figure=Mean]")
    expect(mean).to_have_text(re.compile(r"0\.361"))
    page.go_back()
    expect(cell(page, "Ogre", "Ogre")).to_be_visible()
    wait_for(page, "done")
    expect(panel(page).locator("[data-name=A]")).to_be_hidden()
    cell(page, "Ogre", "Ogre").focus()
    for key in "ArrowDown", "ArrowRight", "ArrowRight", "Enter":
        page.keyboard.press(key)
    expect(mean).to_have_text(re.compile(r"0\.638"))


def test_stat_weights_follow_the_chosen_unit_and_outlast_a_reload(studio):
    page = studio.open(file="plain/duel.gs", view="balance")
    press(page, "Stat weights")
    expect(line(page, "Weights", "UNITS.Orc.power")).to_contain_text("4 → 5")
    choose(page, "Unit", "Imp")
    expect(page).to_have_url(re.compile("unit=Imp"))
    page.reload()
    expect(panel(page).locator(".balance-method")).to_have_text("Exact")
    expect(line(page, "Weights", "UNITS.Imp.power")).to_contain_text("+2.50")
    expect(panel(page)).to_contain_text("There is no clear change from UNITS.Imp.luck.")
    assert share(studio, page, "Which stat matters?")[1][0] == "UNITS.Imp.power"


def test_a_percentage_is_weighed_by_one_point(studio):
    page = studio.open(file="shares/duel.gs", view="balance", study="weights")
    expect(panel(page).locator(".balance-method")).to_have_text("Exact")
    weight = line(page, "Weights", "UNITS.Orc.luck")
    expect(weight).to_contain_text(re.compile(r"0\.55 → 0\.56\s*\+1\.00"))


def test_before_and_after_compares_unsaved_edits_and_sliders_with_the_disk(studio):
    page = studio.open(file="edited/duel.gs", view="balance", study="compare")
    expect(panel(page)).to_contain_text("Nothing has been edited")
    set_power(page, "edited/units.csv", "Imp", 4)
    change = line(page, "Clear changes", "Orc against Imp")
    expect(change).to_contain_text(re.compile(r"63\.9%\s*50\.0%"))
    panel(page).locator("[data-name=EDGE] .q-slider__track-container").press("ArrowRight")
    expect(change).to_contain_text(re.compile(r"63\.9%\s*54\.9%"))
    wait_for(page, "done")
    page.get_by_role("tab", name="Share").click()
    expect(page.locator("[data-part=share]")).to_contain_text("--after EDGE=3")
    page.locator(".middle > .part:not(.hidden) .save").click()
    expect(page.locator(".file.is-unsaved[title^=edited]")).to_have_count(0)
    assert ["Orc", "Imp", "0.63875", "0.54875"] in [x[:4] for x in share(studio, page, "the edit")]
    page.get_by_role("tab", name="Balance").click()
    expect(change).to_contain_text(re.compile(r"50\.0%\s*54\.9%"))
    press(page, "Reset")
    wait_for(page, "empty")


def test_tuning_is_applied_to_the_table_as_an_unsaved_edit(studio):
    page = studio.open(file="tuned/duel.gs", view="balance", study="tune")
    wait_for(page, "empty")
    for name, end in ("Lowest Power", "4"), ("Highest Power", "4"):
        panel(page).get_by_label(name).fill(end)
    expect(page).to_have_url(re.compile(r"power%3D4\.\.4"))
    press(page, "Find numbers")
    expect(panel(page)).to_contain_text("Every row is within 3.0% of 50.0%.")
    assert share(studio, page, "would be fair?")[1] == ["UNITS.Imp.power", "1", "4"]
    page.get_by_role("tab", name="Balance").click()
    press(page, "Apply to the table")
    expect(line(page, "Overall", "Ogre")).to_contain_text(re.compile(r"68\.0%\s*50\.0%"))
    table = studio.folder / "tuned/units.csv"
    assert table.read_bytes().decode() == UNITS
    page.locator(".middle > .part:not(.hidden) .save").click()
    expect(panel(page)).to_contain_text("Nothing has been edited")
    assert table.read_bytes().decode() == re.sub(r",\d,0", ",4,0", UNITS)


def test_a_tuning_cannot_be_applied_once_the_game_has_changed(studio):
    page = studio.open(file="stale/duel.gs", view="balance", study="tune")
    choose(page, "Columns to change", "Luck")
    page.keyboard.press("Escape")
    expect(panel(page).get_by_label("Highest Luck")).to_have_value("5")
    press(page, "Find numbers")
    apply = panel(page).get_by_role("button", name="Apply to the table")
    expect(apply).to_be_enabled()
    (studio.folder / "stale/units.csv").write_text("Name,Power,Luck\nOgre,9,0\nOrc,4,0\nImp,1,0\n")
    # The click may come before the studio has looked at the disk again.
    page.evaluate("document.querySelector('.frame-body .q-btn')?.click()")
    expect(panel(page)).to_contain_text("The game has changed")
    expect(apply).to_be_hidden()
    expect(page.locator(".file.is-unsaved[title^=stale]")).to_have_count(0)


def test_menus_choose_sides_and_answers_and_names_stay_text(studio):
    page = studio.open(file="odd/duel.gs", view="balance")
    choose(page, "Against", "C in UNITS")
    expect(cell(page, HOSTILE, "Orc")).to_have_text("13")
    choose(page, "Prompts", "At random")
    expect(cell(page, HOSTILE, "Orc")).to_have_text("18")
    choose(page, "Against", "Nobody")
    panel(page).get_by_label("Measure").fill("UNITS[A].power * 2")
    expect(line(page, "Ranking", HOSTILE)).to_contain_text("18")
    expect(panel(page).locator(".balance-grid")).to_have_count(0)
    wait_for(page, "done")
    assert share(studio, page, "&lt;img src=x")[3] == [HOSTILE, "18.0"]


def test_a_script_with_no_table_is_told_what_to_write_and_that_works(studio):
    page = studio.open(file="dice.gs", view="balance")
    expect(panel(page)).to_contain_text("Put your units in a spreadsheet")
    (studio.folder / "units.csv").write_text("Name,HP,Attack\nKnight,9,20\nRogue,5,0\n")
    (studio.folder / "dice.gs").write_text(panel(page).locator(".share-command").inner_text())
    expect(cell(page, "Knight", "Rogue")).to_have_text("100%")


def test_errors_are_plain_messages_and_the_page_goes_on(studio):
    page = studio.open(file="broken/duel.gs", view="balance")
    script, table = studio.folder / "broken/duel.gs", studio.folder / "broken/units.csv"
    error = panel(page).get_by_role("alert")
    script.write_text(HEAD + "return nothing;\n")
    expect(error).to_contain_text("nothing")
    expect(error.get_by_role("button", name="Go to line 6")).to_be_visible()
    script.write_text(HEAD)
    expect(error).to_contain_text("This script returns nothing")
    script.write_text(HEAD + 'while (A == "Ogre") {}\nreturn 1;\n')
    expect(error).to_contain_text("A play failed in the cell A=Ogre")
    script.write_text(DUEL)
    table.write_text(UNITS + "".join(f"Unit {at},1,0,\n" for at in range(500)))
    expect(error).to_contain_text("253,009 cells")
    table.unlink()
    expect(error).to_contain_text("units.csv")
    table.write_text(UNITS)
    wait_for(page, "done")
    expect(cell(page, "Orc", "Imp")).to_have_text("63.9%")
