"""A duel that returns words, favours its first side and shows nothing in its prompt."""

import shlex
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from gsruntime.studio.panels.measures import winning_condition

FILES = {
    "fighters.csv": "\ufeffName,HP,Damage,Hit Chance\r\n"
    'Knight,16,1d6+1,70%\r\nRogue,10,2d4,85%\r\n"Mage, Red",8,2d6,75%\r\n',
    "duel.gs": """\
record Fighter { Integer hp; String damage; Integer hitChance; }
const Map<Fighter> FIGHTERS = gsTable("fighters.csv");
const String ME = "Knight";
const String FOE = "Rogue";
Fighter me = FIGHTERS[ME];
Fighter foe = FIGHTERS[FOE];
Integer mine = me.hp;
Integer theirs = foe.hp;
while (mine > 0 && theirs > 0) {
  if (gsGetChoice(CALLER, "Your move?", ["Strike", "Lunge"]) == "Strike") {
    if (1d100 <= me.hitChance) theirs -= gsRoll(me.damage);
  } else if (1d100 <= me.hitChance - 30) theirs -= gsRoll(me.damage) + 3;
  if (theirs > 0 && 1d100 <= foe.hitChance) mine -= gsRoll(foe.damage);
}
return mine > 0 ? "Win" : "Lose";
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


def shared_output(studio, page, subject):
    page.get_by_role("tab", name="Share").click()
    expect(page.locator(".share-subject")).to_have_text(subject)
    words = shlex.split(page.locator("[data-part=share] .share-command").inner_text())
    command = [sys.executable, "-m", "gsruntime", *words[1:]]
    return subprocess.check_output(command, cwd=studio.folder, text=True)


def test_it_is_measured_with_a_click_and_tuned_to_an_even_share(studio):
    page = studio.open(file="duel.gs", view="balance")
    panel = page.locator("[data-part=balance]")
    expect(panel.get_by_role("alert")).to_contain_text("Use “Measure”")
    panel.get_by_role("button", name="Measure mine > 0").click()
    expect(panel).to_contain_text("Compare each unit with that")
    panel.get_by_role("button", name="Tune").click()
    panel.get_by_role("button", name="Find numbers").click()
    expect(panel).to_contain_text("Every row is within 3.0% of 6")
    expect(panel).to_contain_text("The rules give ME about 6")
    mean = panel.get_by_label("Ranking after tuning").locator("td").first.inner_text().split()[0]
    assert mean in shared_output(studio, page, "From Balance: Tune, for duel.gs")


def test_best_play_offers_a_way_past_each_refusal(studio):
    page = studio.open(file="duel.gs", view="best")
    page.get_by_role("button", name="Measure mine > 0").click()
    page.get_by_role("button", name="Let the players see everything").click()
    expect(page.locator(".best[data-state=done] .best-play")).to_have_text("All-knowing best play")
    value = page.locator(".best-value").inner_text()
    assert value in shared_output(studio, page, "From the Best play panel")


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("Integer a = 1d6;\nreturn (a > 3) ? A : B; // The winner.\n\n", "(a > 3)"),
        ('return "Who? Me";', None),
        ('return gsUpper(a ? "x" : "y");', None),
        ('return a ? "Win" : b ? "Draw" : "Lose";', None),
    ],
)
def test_only_a_choice_between_two_results_suggests_a_measure(text, condition):
    assert winning_condition(text) == condition
