"""What a designer does between edits: saving, reverting, changing game and arranging the panes."""

import pytest

from tests.studio.test_editing import choose, save, set_cell, text, type_at_end
from tests.studio.test_odds import figure, raise_bonus, saved

expect = pytest.importorskip("playwright.sync_api").expect

TABLE = "Name,Max HP,Damage\nPip,10,1d4\nZed,20,1d6\n"
FILES = {
    "axe/axe.gs": "const Integer BONUS = 1;\nreturn 1d4 + BONUS;\n",
    "axe/ask.gs": 'gsGetChoice(CALLER, "One?", ["Go"]);\ngsGetChoice(CALLER, "Two?", ["Go"]);\n',
    "axe/kinds.gs": 'const Integer BIG = false;\nconst String KEY = "Health.Health";\n'
    'const String DICE = "1d4";\nreturn gsRoll(DICE) + (BIG ? 10 : 0);\n',
    "bow/aim.gs": "return 0;\n",
    "bow/bow.gs": 'return gsGetKV(CALLER, "Bow.Range", 0);\n',
    "bow/party.toml": '[characters.Zed]\n"Bow.Range" = 30\n',
    "bow/settings.toml": "volume = 3\n",
    **{f"bow/{name}.csv": TABLE for name in ("dropped", "moved", "reverted")},
}


@pytest.fixture(scope="module")
def running(start_module_studio):
    return start_module_studio(FILES)


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def cell(page, column):
    return page.locator(f'.ag-row[row-index="0"] [col-id="c{column}"]')


def edit_with_no_connection(page, *edits):
    expect(cell(page, 1)).to_have_text("10")
    page.evaluate("void socket.disconnect()")
    for edit in edits:
        set_cell(page, *edit)
    page.wait_for_function(f"unsentCells().length === {len(edits)}")


def test_cells_typed_with_no_connection_survive_a_reload(studio):
    page = studio.open(file="bow/dropped.csv")
    edit_with_no_connection(page, (1, "11"), (1, "12"), (0, "Pippa"))
    page.reload()
    expect(cell(page, 0)).to_have_text("Pippa")
    save(page)
    assert (studio.folder / "bow/dropped.csv").read_text() == TABLE.replace("Pip,10", "Pippa,12")


def test_a_late_cell_never_lands_in_another_row(studio):
    page = studio.open(file="bow/moved.csv")
    edit_with_no_connection(page, (1, "11"))
    (studio.folder / "bow/moved.csv").write_text(TABLE.replace("Pip", "New,10,1d4\nPip"))
    page.reload()
    expect(page.locator(".q-notification")).to_contain_text("“11” was not entered")
    expect(cell(page, 1)).to_have_text("10")
    expect(page.locator(".file-state")).to_have_text("Saved")


def test_revert_asks_first(studio):
    page = studio.open(file="bow/reverted.csv")
    set_cell(page, 1, "11")
    page.get_by_role("button", name="Revert", exact=True).click()
    expect(cell(page, 1)).to_have_text("11")
    page.get_by_role("button", name="Throw away").click()
    expect(cell(page, 1)).to_have_text("10")
    expect(page.locator(".file-state")).to_have_text("Saved")


def test_neither_saving_nor_a_reload_starts_a_play_again(studio):
    page = studio.open(file="axe/ask.gs", view="play")
    type_at_end(page, "return 7;")
    expect(page.locator(".file-state")).to_have_text("Unsaved")
    page.wait_for_function("!Object.keys(sessionStorage).join().includes('unsent')")
    go = page.locator(".frame[data-state=done]").get_by_role("button", name="Go", exact=True)
    go.click()
    expect(page.locator(".play-question")).to_have_text("Two?")
    save(page)
    expect(page.locator(".file.is-unsaved", has_text="ask.gs")).to_have_count(0)
    page.wait_for_url("**played=*")
    page.reload()
    go.click()
    expect(page.locator(".play-result")).to_have_text("7")


def test_another_games_world_brings_its_script_and_counts_before_it_is_saved(studio):
    page = studio.open(file="axe/axe.gs")
    choose(page, "bow/party.toml")
    expect(page.locator(".asked-script")).to_have_text("For bow/bow.gs")
    expect(figure(page, "Likeliest")).to_have_text("30")
    expect(page.locator(".file", has_text="settings.toml")).to_have_count(0)
    text(page).fill(FILES["bow/party.toml"].replace("30", "45"))
    expect(figure(page, "Likeliest")).to_have_text("45")


def test_each_kind_of_constant_has_its_own_control(studio):
    page = studio.open(file="axe/kinds.gs")
    page.get_by_role("switch", name="BIG").click()
    expect(page.locator(".odds-name")).to_have_text(["BIG", "DICE"])
    page.get_by_label("DICE", exact=True).fill("2d6")
    expect(figure(page)).to_have_text("17")
    page.get_by_role("button", name="At least").click()
    page.wait_for_url("**chart=at-least*")
    page.reload()
    expect(page.locator(".odds-chart")).to_contain_text("≥22")
    expect(page.get_by_role("switch", name="BIG")).to_be_checked()


def test_the_keyboard_reaches_a_bar_and_plays_it(studio):
    page = studio.open(file="axe/axe.gs")
    expect(figure(page)).to_have_text("3.5")
    for _ in range(2):
        page.locator(".odds-chart").press("ArrowRight")
    expect(page.locator(".odds-reading")).to_contain_text("3 — 25.00%")
    page.keyboard.press("Enter")
    expect(page.locator(".play-result")).to_have_text("3")


def test_the_picture_has_the_pinned_result(studio):
    page, pictures = studio.open(file="axe/axe.gs"), []
    expect(figure(page)).to_have_text("3.5")
    page.get_by_role("button", name="Pin").click()
    raise_bonus(page)
    for means in (["4.5", "3.5"], ["4.5"]):
        expect(figure(page)).to_have_text(means)
        page.get_by_role("tab", name="Share").click()
        pictures.append(saved(page, "Picture"))
        page.get_by_role("tab", name="Odds").click()
        page.get_by_role("button", name="pin").click()
    assert pictures[0] != pictures[1]


def test_the_panes_can_be_arranged_and_stay_so(studio):
    page = studio.open(file="axe/axe.gs")
    page.get_by_label("Hide or show the files").click()
    page.locator(".divider").hover()
    page.mouse.down()
    page.mouse.move(848, 300)
    page.mouse.up()
    page.locator(".divider").press("ArrowLeft")
    page.reload()
    expect(page.locator(".answer")).to_have_css("width", "464px")
    expect(page.locator(".middle")).to_have_css("width", "776px")
    page.get_by_label("Hide or show the files").click()
    expect(page.locator(".file-list")).to_be_visible()


def test_a_new_script_can_read_the_table_and_a_new_test_passes(start_studio):
    page = start_studio({"My units.csv": "\ufeff" + TABLE}).open()

    def create(name):
        page.get_by_label("New script").click()
        page.get_by_role("dialog").get_by_label("Name").fill(name)
        page.get_by_role("button", name="Create").click()
        expect(text(page)).to_have_attribute("aria-label", f"Text of {name}.gs")

    create("fight")
    expect(text(page)).to_contain_text("gsTable")
    lines = page.locator(".cm-line").all_text_contents()
    reading = "\n".join(x.removeprefix("// ") for x in lines[lines.index("// record Row {") :])
    text(page).fill(reading + 'return ROWS["Zed"].maxHp + gsRoll(ROWS["Pip"].damage);')
    expect(figure(page)).to_have_text("22.5")
    create("fight_test")
    page.get_by_role("tab", name="Tests").click()
    expect(page.locator(".tests-summary")).to_have_text("1 passed, 0 failed")
