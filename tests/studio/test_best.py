"""The Best play panel, with what it gives to Play and Share, in Chromium."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

SCRIPTS = Path(__file__).parents[2] / "scripts"
HOSTILE = "<img src=x onerror=alert(1)>"
KEEP_STATUSES = """panel => {
  const status = panel.querySelector(".frame-status");
  window.statuses = [];
  new MutationObserver(() => statuses.push(status.textContent))
    .observe(status, {subtree: true, childList: true, characterData: true});
}"""
FILES = {
    "troll.gs": """\
const Integer TROLL = 9;
Integer troll = TROLL;
for (Integer round = 1; round <= 3 && troll > 0; round++) {
  String move = gsGetChoice(CALLER, "The troll has " + troll, ["Jab", "Kick", "Smash"]);
  if (move == "Jab") troll -= 2;
  if (move == "Kick" && gsChance(1, 2)) troll -= 1d3;
  if (move == "Smash" && gsChance(1, 2)) troll -= 1d4 + 3;
}
return troll <= 0;
""",
    "pig.gs": (SCRIPTS / "pig.gs").read_text().replace("GOAL = 40", "GOAL = 10"),
    "guess.gs": """\
Integer die = 1d4;
gsSayToChar(CALLER, die > 2 ? "High." : "Low.");
return gsGetChoice(CALLER, "Which?", ["Odd", "Even"]) == (die % 2 ? "Odd" : "Even");
""",
    "gift.gs": """\
gsGetChoice(CALLER, "Which?", ["Small", "Big"]);
Integer gift = gsGetChoice(gsGetCharacter("Bram"), "Well?", ["Give", "Keep"]) == "Give" ? 10 : 1;
return gift;
""",
    "text.gs": f'Integer n = 1d2;\nreturn gsGetChoice(CALLER, "Is it " + n, ["{HOSTILE}", ":alert(2)"])'
    ' == ":alert(2)" ? n : 3 - n;\n',
    "die.gs": "return 1d6;\n",
    "broken.gs": 'gsGetChoice(CALLER, "Go?", ["A", "B"]);\nreturn nothing;\n',
    "fails.gs": 'if (gsGetChoice(CALLER, "Go?", ["A", "B"]) == "B") gsFail("No.");\nreturn 1;\n',
    "endless.gs": 'while (true) gsGetChoice(CALLER, "Go?", ["A", "B"]);\nreturn 1;\n',
    "huge.gs": """\
Integer n = 1;
while (n % 1000003 != 0) n = n * 3 + (gsGetChoice(CALLER, "At " + n, ["A", "B"]) == "A" ? 1 : 1d6);
return n % 7;
""",
    "blind.gs": """\
Integer coin = 1d2;
Integer score = 0;
while (1d6 > 1) score = gsGetChoice(CALLER, "Which?", ["1", "2"]) == $"{coin}";
return score;
""",
}


@pytest.fixture(scope="module")
def running(start_module_studio):
    return start_module_studio(FILES)


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def done(page, selector):
    return page.locator(f".best[data-state=done] {selector}")


def choose(page, label, option):
    page.locator(".best .q-select", has_text=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    page.locator(".best-play").click()


def gsr(studio, *words):
    ran = subprocess.run(
        [sys.executable, "-m", "gsruntime", *words], cwd=studio.folder, capture_output=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.decode()


def test_a_game_for_one_needs_no_setup_and_follows_the_controls(studio):
    page = studio.open(file="troll.gs")
    page.get_by_role("tab", name="Best play").click()
    expect(done(page, ".best-value")).to_have_text("0.609375")
    expect(done(page, ".best-head")).to_contain_text("Exactly 39/64; 18 states")
    expect(done(page, "[data-kind=shares] tr").nth(3)).to_contain_text("Smash66.30%")
    expect(done(page, "[data-kind=rule]")).to_contain_text("Smash when troll >= 5")
    expect(done(page, "[data-kind=rule]")).to_contain_text("Never best: Kick")
    expect(page.locator(".best")).not_to_contain_text("Bram")

    expect(page.get_by_label("Grid of choices over troll and round")).to_be_visible()
    choose(page, "Across", "round")
    expect(page.get_by_label("Grid of choices over round and troll")).to_be_visible()

    page.locator(".best").get_by_label("Result").fill("troll")
    choose(page, "Wants it low", "Ada")
    value = gsr(studio, "best", "troll.gs", "--min", "Ada", "--of", "troll").split()[2]
    expect(done(page, ".best-value")).to_have_text(value)
    page.reload()
    expect(done(page, ".best-value")).to_have_text(value)
    expect(page.get_by_label("Grid of choices over round and troll")).to_have_count(1)


def test_share_gives_what_its_command_gives(studio):
    page = studio.open(file="pig.gs", view="best", set='{"GOAL":"8"}')
    before = done(page, ".best-value").text_content()
    page.locator(".best [data-name=GOAL] .q-slider [tabindex='0']").press("ArrowRight")
    expect(done(page, ".best-value")).not_to_have_text(before)
    value, rules = done(page, ".best-value").text_content(), page.locator(".best-rule")
    rules = rules.all_text_contents()
    page.get_by_role("tab", name="Share").click()
    words = shlex.split(page.locator(".share-command").text_content())[1:]
    assert {"--max", "--min", "GOAL=9"} <= {*words}
    printed = gsr(studio, *words)
    assert f"Best play: {value} (" in printed
    assert rules
    assert all(line in printed for rule in rules for line in rule.splitlines())

    def saved(title):
        with page.expect_download() as download:
            page.get_by_label(f"Save {title}").click()
        return download.value.path().read_bytes()

    assert f"mean result of {value}" in saved("Report").decode()
    assert saved("Picture") == (studio.folder / "pig-best.png").read_bytes()
    table = saved("CSV").decode()
    assert table.splitlines() == gsr(studio, *words, "--csv").splitlines()
    assert table.startswith("player,prompt,turns a game,option,share,tied\nAda,pig.gs:19,")


def test_the_opponent_plays_for_the_result_that_was_solved(studio):
    page = studio.open(file="gift.gs", view="best", of="-gift")
    expect(done(page, ".best-value")).to_have_text("-10")
    page.get_by_role("button", name="Play against Bram").click()
    expect(page.locator(".play")).to_contain_text("Bram follows best play.")
    page.get_by_role("button", name="Big").click()
    expect(page.locator(".play-result")).to_have_text("10")


def test_a_game_for_one_can_be_watched(studio):
    page = studio.open(file="troll.gs", view="best", set='{"TROLL":"6"}')
    expect(done(page, ".best-value")).to_have_text("1")
    page.get_by_role("button", name="Watch Ada play it").click()
    expect(page.locator(".play-result")).to_have_text("1")


def test_it_says_what_is_hidden_from_whom(studio):
    page = studio.open(file="guess.gs", view="best")
    expect(done(page, ".best-play")).to_have_text("Best play with die hidden from Ada")
    expect(done(page, ".best-value")).to_have_text("0.5")
    expect(done(page, "[data-kind=rule]")).to_contain_text("High. | Which?")
    page.get_by_role("button", name="More").click()
    page.get_by_role("checkbox", name="All-knowing").click()
    expect(done(page, ".best-play")).to_have_text("All-knowing best play")
    expect(done(page, ".best-value")).to_have_text("1")


def test_a_scripts_text_stays_text(studio):
    page = studio.open(file="text.gs", view="best")
    expect(done(page, ".best-legend")).to_contain_text(HOSTILE)
    done(page, ".best-grid").hover(position={"x": 60, "y": 20})
    expect(page.locator(".best-grid")).to_contain_text(f"n = 1: {HOSTILE}")
    expect(page.locator(".best img")).to_have_count(0)


def test_each_failure_is_a_plain_message_and_the_page_goes_on(studio):
    page = studio.open(file="die.gs", view="best")
    panel, error = page.locator(".best"), page.locator(".best[data-state=failed] .frame-error")

    def open_file(name):
        page.locator(".file", has_text=name).click()

    expect(page.locator(".best[data-state=empty]")).to_contain_text("Nobody makes a choice")
    open_file("broken.gs")
    expect(error).to_contain_text("nothing")
    expect(error.get_by_role("button", name="Go to line 2")).to_be_visible()
    open_file("endless.gs")
    expect(done(page, ".odds-notes")).to_contain_text("Best play has no result")
    open_file("blind.gs")
    expect(error).to_contain_text("too big to solve")
    expect(error).to_contain_text("use “All-knowing” (under More)")
    panel.evaluate(KEEP_STATUSES)
    open_file("huge.gs")
    expect(error).to_contain_text("Make a number smaller with its slider")
    assert any("s so far" in text for text in page.evaluate("statuses"))
    open_file("fails.gs")
    expect(error).to_contain_text("No.")
    page.get_by_role("button", name="More").click()
    page.get_by_label("Score if it never ends").fill("lots")
    expect(error).to_contain_text("is not a number such as")
    page.get_by_label("Score if it never ends").fill("5/2")
    expect(done(page, ".best-value")).to_have_text("2.5")
