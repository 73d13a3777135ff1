"""The Play and Tests panels, in Chromium."""

import pytest

HOSTILE = "<img src=x onerror=alert(1)> {{1+1}} **b**"
FILES = {
    "duel.gs": """\
Character bram = gsGetCharacter("Bram");
Integer roll = 1d1000;
gsSayAsChar(CALLER, "I rolled " + roll);
String move = gsGetChoice(bram, "Your move?", ["Block", "Dodge"]);
gsWait(30);
Integer bet = gsGetInteger(CALLER, "Bet?", 1, 5);
gsSetKV(bram, "Duel.Bet", "" + bet);
List both = gsAskAll([CALLER, bram], "Hand?", ["Left", "Right"], "Left");
return move + bet + both[0] + both[1];
""",
    "hostile.gs": f'String x = "{HOSTILE}"; gsSayAsChar(CALLER, x);\n'
    'return gsGetChoice(CALLER, x, [x, "b"]);',
    "endless.gs": "Integer n = 0;\nwhile (n >= 0) { n = 1; }",
    "waiting.gs": "while (1) { gsWait(5); }",
    "failing.gs": 'Integer zero = 1d1 - 1;\ngsGetChoice(CALLER, "?", ["Go"]);\nreturn 1 / zero;',
    "broken.gs": "Integer x = 1;\nreturn nothing;",
    "edited.gs": 'gsGetChoice(CALLER, "Old?", ["Go"]);\nreturn "old";',
    "die.gs": "return 1d1 + 41;",
    "best.gs": """\
String mine = gsGetChoice(CALLER, "Which?", ["Small", "Big"]);
String his = gsGetChoice(gsGetCharacter("Bram"), "Private?", ["Give", "Keep"]);
if (his == "Give") { return 10; }
return 1;
""",
    "rules.gs": "Integer twice(Integer n) {\n  return 2 * n;\n}",
    "rules_test.gs": f"""\
import rules;
void testRight() {{ gsAssert(rules.twice(2) == 4); }}
void testWrong() {{
  gsAssert(rules.twice(2) == 5, "{HOSTILE}");
}}
void testEndless() {{ while (1) {{ }} }}
""",
    "broken_test.gs": "void testIt() { nothing(); }",
}


@pytest.fixture(scope="module")
def shared_studio(start_module_studio):
    return start_module_studio(FILES)


@pytest.fixture
def studio(shared_studio):
    yield shared_studio
    shared_studio.close_pages()
    shared_studio.check()


@pytest.fixture
def expect(studio):
    from playwright.sync_api import expect

    return expect


def press(page, name):
    page.locator(".frame[data-state=done]").get_by_role("button", name=name, exact=True).click()


def test_a_play_with_every_kind_of_prompt(studio, expect):
    page = studio.open(file="duel.gs", view="play", seed=3)
    prompt, story = page.locator(".play-prompt"), page.locator(".play-story")
    expect(prompt).to_contain_text("Bram is asked")
    roll = page.locator(".is-said .play-text").inner_text().removeprefix("Ada: I rolled ")
    expect(story).to_contain_text(f"rolled {roll} (d1000)")
    press(page, "Dodge")
    expect(story).to_contain_text("30 s later")
    for typed, shown in (("9", "not a whole number from 1 to 5"), ("4", "Ada is asked, in secret")):
        prompt.locator("input").fill(typed)
        prompt.locator("input").press("Enter")
        expect(prompt).to_contain_text(shown)
    expect(story).to_contain_text("Bram.Duel.Bet: (none) → 4")
    press(page, "Right")
    expect(prompt).to_contain_text("Bram is asked")
    expect(story).not_to_contain_text("Right")
    press(page, "Left")
    expect(page.locator(".play-result")).to_have_text("Dodge4RightLeft")

    page.get_by_role("tab", name="Share").click()
    expect(page.locator("[data-part=share]")).to_contain_text(
        "gsr run duel.gs --seed 3 --answer Dodge --answer 4 --answer Right --answer Left"
    )
    page.get_by_role("tab", name="Play", exact=True).click()
    press(page, "Back")
    expect(prompt).to_contain_text("Hand?")
    story.get_by_role("button", name="Change").first.click()
    expect(prompt).to_contain_text("Your move?")
    press(page, "New play")
    expect(page.get_by_label("Seed")).not_to_have_value("3")
    page.get_by_label("Seed").fill("3")
    page.get_by_label("Seed").press("Enter")
    page.wait_for_url(lambda url: "seed=3&" in f"{url}&")
    expect(story).to_contain_text(f"I rolled {roll}")


def test_hostile_text_stays_text(studio, expect):
    page = studio.open(file="hostile.gs", view="play")
    expect(page.locator(".play-question")).to_have_text(HOSTILE)
    press(page, HOSTILE)
    expect(page.locator(".play-result")).to_have_text(HOSTILE)
    expect(page.locator(".is-said")).to_contain_text(HOSTILE)
    expect(page.locator(".play img")).to_have_count(0)


def test_bad_scripts_get_a_plain_error(studio, expect):
    page = studio.open(file="endless.gs", view="play")
    fault, files = page.locator(".play .fault"), page.get_by_role("navigation")
    expect(fault).to_contain_text("steps")
    files.get_by_text("waiting.gs").click()
    expect(fault).to_contain_text("may never end")
    files.get_by_text("broken.gs").click()
    expect(page.locator(".play .frame-error")).to_contain_text("Go to line 2")
    files.get_by_text("failing.gs").click()
    press(page, "Go")
    expect(fault).to_contain_text("zero")
    expect(fault.get_by_role("button")).to_have_text("line 3")


def test_an_edit_starts_the_play_again(studio, expect):
    page = studio.open(file="edited.gs", view="play")
    press(page, "Go")
    expect(page.locator(".play-result")).to_have_text("old")
    (studio.folder / "edited.gs").write_text('gsGetChoice(CALLER, "New?", ["Go"]);')
    expect(page.locator(".play-question")).to_have_text("New?")
    expect(page.locator(".play-remark")).to_contain_text("The game changed")
    expect(page.locator(".play-result")).to_have_count(0)


def test_playing_against_best_play(studio, expect):
    page = studio.open(file="best.gs", view="play")
    expect(page.locator(".play-prompt")).to_be_visible()
    page.locator(".play .q-select").click()
    page.get_by_role("option", name="Bram, for a low result").click()
    expect(page.locator(".play")).to_contain_text("Bram follows best play.")
    press(page, "Big")
    expect(page.locator(".play-result")).to_have_text("1")
    expect(page.locator(".play")).not_to_contain_text("Private?")


def test_a_click_on_a_bar_shows_such_a_play(studio, expect):
    page = studio.open(file="die.gs", view="odds")
    page.locator("[data-part=odds] .frame[data-state=done] .nicegui-echart").click()
    expect(page.locator(".play-remark")).to_have_text("One play in which the result is 42.")
    expect(page.locator(".play-result")).to_have_text("42")


def test_tests_pass_fail_and_follow_unsaved_text(studio, expect):
    page = studio.open(file="rules.gs", view="tests")
    summary, panel = page.locator(".tests-summary"), page.locator("[data-part=tests]")
    expect(summary).to_have_text("1 passed, 3 failed")
    expect(panel).to_contain_text(HOSTILE)
    expect(panel).to_contain_text("The file could not be run")
    page.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text("Integer twice(Integer n) { return 0; }")
    expect(summary).to_have_text("0 passed, 4 failed")
    press(page, "rules_test.gs, line 4")
    expect(page.locator(".cm-activeLine")).to_contain_text("twice(2) == 5")


def test_the_empty_state_shows_a_test_that_passes(start_studio, expect):
    studio = start_studio({"a.gs": "return 1;"})
    page = studio.open(file="a.gs", view="tests")
    (studio.folder / "a_test.gs").write_text(page.locator(".tests-example").inner_text())
    expect(page.locator(".tests-summary")).to_have_text("1 passed, 0 failed")
