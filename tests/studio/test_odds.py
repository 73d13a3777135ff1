"""The Odds and Share panels, in Chromium."""

import csv
import io
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gsruntime import Constant, Runtime, Source, World

HOSTILE = "<img src=x onerror=alert(1)>"
HIT = """\
const Integer BONUS = 2;
const Map<Integer> SIZES = {"Small": 0, "Very big": 10};
const String SIZE = "Small";
Integer roll = 1d6;
if (roll == 6) {
  roll += 0;
}
return roll + BONUS + SIZES[SIZE];
"""
FILES = {
    "hit.gs": HIT,
    "own world/party.toml": "[characters.Zed]\n",
    "own world/health.gs": 'return $"{CALLER}" == "Zed" ? 7 + 1d2 : 0;\n',
    "edited.gs": "const Integer BONUS = 2;\nreturn 1d6 + BONUS;\n",
    "risky.gs": "Integer x = 1d4;\nwhile (x == 4) {}\nreturn 6 / (x - 1);\n",
    "ask.gs": 'String x = gsGetChoice(CALLER, "Which?", ["Axe", "Bow"]);\n'
    'return x == "Axe" ? 1d6 : 1d4;\n',
    "text.gs": f'return 1d2 == 1 ? "{HOSTILE}" : ":alert(2)";\n',
    "big.gs": "List<Integer> xs = [];\n"
    "for (Integer i = 0; i < 30; i++) xs = xs + [1d20];\n"
    "Integer n = 0;\n"
    "for (Integer i = 0; i < 30; i++) n += xs[(xs[i] + xs[n % 30]) % 30] % 2;\n"
    "return n;\n",
}


@pytest.fixture(scope="module")
def running(start_module_studio):
    return start_module_studio(FILES)


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def figure(page, heading="Mean"):
    """A figure of the summary, once it is current."""
    return page.locator(f".frame[data-state=done] [data-figure='{heading}']")


def raise_bonus(page):
    page.locator("[data-name=BONUS] .q-slider__track-container").press("ArrowRight")


def bars(page):
    return page.locator(".odds-chart path[fill='#2f7ec2']")


def saved(page, title):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Save {title}", exact=True).click()
    return Path(download.value.path()).read_bytes()


def test_sliders_menus_questions_and_pins(studio):
    page = studio.open(file="hit.gs", view="odds")
    expect(figure(page)).to_have_text("5.5")
    expect(page.locator(".odds-method")).to_have_text("Exact")
    expect(bars(page)).to_have_count(6)
    expect(page.locator(".cm-gutters")).to_contain_text("17%")
    page.get_by_role("button", name="Pin").click()
    raise_bonus(page)
    expect(figure(page)).to_have_text(["6.5", "5.5"])
    page.get_by_role("button", name="Unpin").click()
    page.locator("[data-name=SIZE] .q-select").click()
    page.get_by_role("option", name="Very big").click()
    expect(figure(page)).to_have_text(["16.5"])
    page.get_by_role("button", name="Reset").click()
    expect(figure(page)).to_have_text("5.5")
    page.get_by_label("Odds of", exact=True).fill("roll * 2")
    page.get_by_label("Given", exact=True).fill("roll > 4")
    expect(figure(page)).to_have_text("11")
    expect(figure(page, "Given")).to_have_text("33.33%")
    page.get_by_role("button", name="At least").click()
    expect(page.locator(".odds-chart")).to_contain_text("≥12")
    page.get_by_role("button", name="Summary").click()
    expect(page.locator(".odds-chart")).to_be_hidden()
    page.reload()
    expect(figure(page)).to_have_text("11")
    assert (studio.folder / "hit.gs").read_text() == HIT


def test_odds_follow_the_text_and_an_edit_wins_over_a_slider(studio):
    page = studio.open(file="edited.gs", view="odds")
    raise_bonus(page)
    expect(figure(page)).to_have_text("6.5")
    page.locator(".cm-content").fill("const Integer BONUS = 7;\nreturn 1d6 + BONUS;")
    expect(figure(page)).to_have_text("10.5")
    page.locator(".cm-content").fill("return 1d6 + missing;")
    expect(page.locator(".frame[data-state=failed] .frame-error")).to_contain_text("missing")
    page.get_by_role("tab", name="Share").click()
    expect(page.get_by_text("Get an answer in Odds")).to_be_visible()


def test_failing_and_endless_plays_are_shown(studio):
    notes = studio.open(file="risky.gs", view="odds").locator(".odds-notes")
    expect(notes).to_contain_text("25.00% fails")
    expect(notes).to_contain_text("25.00% never ends")


def test_prompts_give_a_series_for_each_option_or_are_answered(studio):
    page = studio.open(file="ask.gs", view="odds")
    expect(figure(page)).to_have_text(["3.5", "2.5"])
    page.locator(".odds-prompts").click()
    page.get_by_role("option", name="At random").click()
    expect(figure(page)).to_have_text(["3"])


def test_an_estimate_is_labelled_while_it_tightens(studio):
    page = studio.open(file="big.gs", view="odds")
    expect(page.locator(".frame[data-state=partial] .odds-method")).to_contain_text("Estimate, ±")
    expect(page.locator("[data-figure=Mean]")).to_contain_text("±")
    page.get_by_label("Odds of", exact=True).fill("1d2")
    expect(figure(page)).to_have_text("1.5")
    expect(page.locator(".odds-method")).to_have_text("Exact")


def test_outcomes_stay_text_and_a_bar_leads_to_a_play(studio):
    page = studio.open(file="text.gs", view="odds")
    expect(bars(page)).to_have_count(2)
    # A bar changes colour under the mouse, so find them all first.
    for box in [bar.bounding_box() for bar in bars(page).all()]:
        place = box["x"] + 20, box["y"] + 10
        page.mouse.move(*place, steps=3)
        expect(page.locator(".odds-tip")).to_contain_text("50.00%")
    expect(page.locator(".answer img")).to_have_count(0)
    expect(page.locator(".odds-tip")).to_contain_text(HOSTILE)
    page.mouse.click(*place)
    expect(page.get_by_role("tab", name="Play", exact=True)).to_have_attribute(
        "aria-selected", "true"
    )
    expect(page.locator("[data-part=play]")).to_contain_text(HOSTILE)


def test_share_saves_files_and_its_command_gives_the_same_odds(studio):
    page = studio.open(file="hit.gs", view="odds", given='SIZE != "it\'s" && roll > 2')
    page.locator("[data-name=SIZE] .q-select").click()
    page.get_by_role("option", name="Very big").click()
    expect(figure(page)).to_have_text("16.5")
    page.get_by_role("button", name="At least").click()
    page.get_by_role("tab", name="Share").click()
    table = saved(page, "CSV").decode()
    assert [*csv.reader(io.StringIO(table))][1:3] == [["15", "1.0"], ["16", "0.75"]]
    _, *words = shlex.split(page.locator(".share-command").inner_text())
    command = [sys.executable, "-m", "gsruntime", *words, "--csv"]
    assert subprocess.check_output(command, cwd=studio.folder, text=True) == table
    assert b"16.5" in saved(page, "Report")
    assert b'type="range"' in saved(page, "Live report")
    assert saved(page, "Picture").startswith(b"\x89PNG")


def test_the_command_names_the_world(studio):
    page = studio.open(file="own world/health.gs", view="odds")
    expect(figure(page)).to_have_text("8.5")
    page.get_by_role("tab", name="Share").click()
    command = "gsr odds 'own world/health.gs' --world 'own world/party.toml'"
    expect(page.locator(".share-command")).to_have_text(command)


def test_constants_list_the_names_that_a_text_may_be():
    text = 'const String MODE = "a";\nif (MODE == "b") return 0;\n' + HIT
    assert Runtime(World()).balance.constants(Source(text, "hit.gs")) == (
        Constant("MODE", "a", ("b", "a")),
        Constant("BONUS", 2),
        Constant("SIZE", "Small", ("Small", "Very big")),
    )
