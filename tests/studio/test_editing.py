"""The editor and the table grid, in a real browser."""

import json
from pathlib import Path

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=alert(1)>"
FILES = {
    "typed.gs": "return 1d6;\r\n",
    "wrong.gs": '// 🎲🎲🎲\nString s = "🎲";\nreturn nothing;\n',
    "help.gs": f"// 🎲🎲 {HOSTILE}\nInteger twice(Integer x) {{ return 2*x; }}\nreturn twice(1d4);\n",
    "margin.gs": "Integer x = 0;\nif (1d4 == 1) {\n    x = 1;\n}\nreturn x;\n",
    **{f"{name}.gs": "return 1;\n" for name in ("outside", "gone", "one", "two", "dropped")},
    "units.csv": f'\ufeffname;hp;{HOSTILE};:a.b\r\n"Pip";10;{HOSTILE}; x \r\n',
    "units.json": '[{"name": "12", "hp": 10,  "tags": [1]}]',
    "broken.csv": 'name,hp\n"Pip,10\n',
    "broken.xlsx": "not a workbook",
    "game.xlsx": (Path(__file__).parents[1] / "values/workbooks/game.xlsx").read_bytes(),
    "hp.tsv": "name\thp\nPip\t10\n",
    "hp.gs": 'record Unit { String name; Integer hp; }\nconst List<Unit> UNITS = gsTable("hp.tsv");\n'
    "return UNITS[0].hp * 111;\n",
    "long.csv": "a,b\n" + "1,2\n" * 6000,
}


@pytest.fixture(scope="module")
def running(start_module_studio):
    return start_module_studio(FILES)


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def text(page):
    return page.locator(".cm-content:visible")


def type_at_end(page, typed):
    text(page).click()
    page.keyboard.press("Control+End")
    page.keyboard.type(typed)


def save(page):
    expect(page.locator(".file-state:visible")).to_have_text("Unsaved")
    page.keyboard.press("Control+s")
    expect(page.locator(".file-state:visible")).to_have_text("Saved")


def choose(page, name):
    page.locator(f'.file[title="{name}"]').click()


def set_cell(page, column, typed):
    page.locator(f'.ag-row[row-index="0"] [col-id="c{column}"]').dblclick()
    page.locator(".ag-cell input").fill(typed)
    page.keyboard.press("Enter")


def test_saving_keeps_line_ends_and_tab_leaves_the_editor(studio):
    page = studio.open(file="typed.gs")
    expect(page.locator(".gs-keyword")).to_have_text("return")
    type_at_end(page, "// é\n")
    expect(page.locator(".file.is-unsaved")).to_have_count(1)
    page.keyboard.press("Tab")
    expect(text(page)).not_to_be_focused()
    save(page)
    text(page).click()
    page.keyboard.insert_text("x" * 300_000)
    expect(page.locator(".q-notification")).to_contain_text("longer than")
    assert (studio.folder / "typed.gs").read_bytes() == "return 1d6;\r\n// é\r\n".encode()


def test_an_error_is_underlined_after_wide_characters_and_a_click_goes_there(studio):
    page = studio.open(file="wrong.gs")
    expect(page.locator(".underline")).to_have_text("nothing")
    page.locator(".problem").click()
    page.keyboard.press("Shift+End")
    page.keyboard.type("1;")
    expect(page.locator(".cm-line").nth(2)).to_have_text("return 1;")
    expect(page.locator(".problem")).to_have_count(0)


def test_hover_format_and_completion_show_text_as_text(studio):
    page = studio.open(file="help.gs")
    page.locator(".gs-macroName").last.hover()
    expect(page.locator(".hover")).to_contain_text(HOSTILE)
    page.get_by_role("button", name="Format").click()
    expect(text(page)).to_contain_text("2 * x")
    type_at_end(page, "twic")
    expect(page.locator(".cm-completionInfo")).to_contain_text(HOSTILE)
    page.locator(".cm-completionLabel").first.click()
    expect(page.locator(".cm-line").last).to_have_text("twice")
    assert page.locator("img[src=x]").count() == 0


def test_the_margin_has_each_chance_until_the_text_changes(studio):
    page = studio.open(file="margin.gs", view="odds")
    expect(page.locator(".chance", has_text="25%")).to_have_count(1)
    type_at_end(page, "+")
    expect(page.locator(".chance")).to_have_count(0)


def test_an_outside_edit_appears_and_the_user_settles_a_conflict(studio):
    page, path = studio.open(file="outside.gs"), studio.folder / "outside.gs"
    expect(text(page)).to_contain_text("return 1;")
    path.write_text("return 2;\n")
    expect(text(page)).to_contain_text("return 2;")
    for number, button in ((3, "Use the disk's"), (4, "Keep mine")):
        type_at_end(page, "// mine")
        expect(page.locator(".file-state")).to_have_text("Unsaved")
        path.write_text(f"return {number};\n")
        page.get_by_role("button", name=button).click()
        expect(page.locator(".notice")).to_be_hidden()
        expect(text(page)).to_contain_text("return 3;")
    expect(page.locator(".file-state")).to_have_text("Saved")
    assert path.read_text() == "return 3;\n// mine"


def test_a_deleted_file_keeps_its_text(studio):
    page, path = studio.open(file="gone.gs"), studio.folder / "gone.gs"
    expect(text(page)).to_contain_text("return 1;")
    path.unlink()
    expect(page.locator(".notice")).to_contain_text("deleted")
    save(page)
    assert path.read_text() == "return 1;\n"


def test_no_keystroke_is_lost_to_a_switch_of_files(studio):
    page = studio.open(file="one.gs")
    for name in ("one", "two", "one", "two"):
        choose(page, f"{name}.gs")
        expect(text(page)).to_have_attribute("aria-label", f"Text of {name}.gs")
        type_at_end(page, f"// {name}.")
    for name in ("one", "two"):
        page = studio.open(file=f"{name}.gs")
        expect(page.locator(".cm-line").last).to_have_text(f"// {name}." * 2)


def test_text_typed_with_no_connection_survives_a_reload(studio):
    page, path = studio.open(file="dropped.gs"), studio.folder / "dropped.gs"
    expect(text(page)).to_contain_text("return 1;")
    page.evaluate("void socket.disconnect()")
    text(page).click()
    page.keyboard.press("Control+a")
    page.keyboard.type("// offline")
    path.write_text("return 2;\n")
    page.reload()
    page.get_by_role("button", name="Keep mine").click()
    save(page)
    assert path.read_text() == "// offline"


def test_a_cell_is_changed_and_every_other_byte_is_kept(studio):
    page = studio.open(file="units.csv")
    expect(page.locator(".ag-header-cell-text")).to_have_text(["name", "hp", HOSTILE, ":a.b"])
    expect(page.locator('.ag-cell[col-id="c2"]')).to_have_text(HOSTILE)
    set_cell(page, 1, "12")
    save(page)
    wanted = FILES["units.csv"].replace("10", "12")
    assert (studio.folder / "units.csv").read_bytes() == wanted.encode()

    choose(page, "units.json")
    expect(page.locator(".ag-header-cell-text")).to_have_count(3)
    set_cell(page, 0, "13")
    set_cell(page, 1, "11")
    set_cell(page, 2, "x")
    expect(page.locator(".q-notification")).to_contain_text("not a number or a text")
    expect(page.locator('.ag-cell[col-id="c2"]')).to_have_text("[1]")
    save(page)
    saved = json.loads((studio.folder / "units.json").read_text())
    assert saved == [{"name": "13", "hp": 11, "tags": [1]}]


def test_an_unsaved_cell_reaches_the_odds_and_the_checker(studio):
    page = studio.open(file="hp.gs", view="odds")
    choose(page, "hp.tsv")
    set_cell(page, 1, "7")
    expect(page.locator(".answer")).to_contain_text("777")
    assert (studio.folder / "hp.tsv").read_text() == FILES["hp.tsv"]
    set_cell(page, 1, "plenty")
    expect(page.locator(".answer")).to_contain_text("plenty")
    choose(page, "hp.gs")
    expect(page.locator(".problem")).to_contain_text("plenty")


def test_a_long_or_broken_table_gets_a_message(studio):
    page = studio.open(file="long.csv")
    note = page.locator(".table-note")
    expect(note).to_contain_text("first 2,000 of 6,000 rows")
    choose(page, "game.xlsx")
    expect(note).to_contain_text("A workbook is read-only here")
    choose(page, "broken.xlsx")
    expect(note).to_contain_text("broken.xlsx")
    choose(page, "broken.csv")
    expect(note).to_contain_text("This row cannot be read")
    page.get_by_role("button", name="Text").click()
    expect(text(page)).to_contain_text('"Pip,10')
