"""Reports, opened in a real browser with the network off."""

import base64
import csv

import pytest

from gsruntime import InputError, Source
from gsruntime.report import html_report

DUEL = """record Unit { Integer hp; Integer armour; String damage; }
const Map<Unit> UNITS = gsTable("units.csv");
const String A = "Knight";
const String B = "Knight";
const Integer LEAST = 1;
const Integer CAP = LEAST + 6;
const Float LUCK = 0.25;
Integer hit(Unit me, Unit foe) {
  return gsClamp(gsRoll(me.damage) + gsChance(LUCK) - foe.armour, LEAST, CAP);
}
Unit a = UNITS[A];
Unit b = UNITS[B];
while (a.hp > 0 && b.hp > 0) {
  if (gsChance(1, 2)) b.hp -= hit(a, b);
  else a.hp -= hit(b, a);
}
return a.hp > 0;
"""
ODD = '</script><img src=x onerror=alert(1)>"&amp;<!--{{7*7}}'
EACH = "duel.gs", "--each", "A=UNITS", "--each", "B=UNITS", "--seed", 5, "--sample", 2048
LIVE = "--html", "r.html", "--live"


@pytest.fixture(autouse=True)
def duel(tmp_path):
    (tmp_path / "duel.gs").write_text(DUEL)
    rows = [("Knight", 20, 2, "1d8"), ("Rogue", 14, 0, "2d6"), (ODD, 16, 1, "1d6+1")]
    with (tmp_path / "units.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Name", "HP", "Armour", "Damage"), *rows])


@pytest.fixture
def report(gsr, open_page, tmp_path):
    """Runs a command that writes r.html. Gives its JSON, and the open page."""

    def run(*arguments, **options):
        result = gsr(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return result.data, open_page(tmp_path / "r.html", **options)

    return run


def figures(page, title):
    """The numbers of the visible table with this title, by row and column."""
    table = page.get_by_role("group", name=title, exact=True).locator("table")
    return table.evaluate(
        """(table) => Object.fromEntries([...table.tBodies[0].rows].map((row) => [
            row.cells[0].textContent,
            Object.fromEntries([...row.cells].slice(1).map((cell) =>
                [table.rows[0].cells[cell.cellIndex].textContent, Number(cell.dataset.number)]))
        ]))"""
    )


def means(data):
    return {row: {k: x["mean"] for k, x in cells.items()} for row, cells in data["cells"].items()}


def change(page, name, value):
    page.get_by_label(name, exact=True).evaluate("(box) => (box.closest('details').open = true)")
    page.get_by_label(name, exact=True).fill(str(value))


def outcome(page):
    status = page.locator("#status[data-state=played], #status[data-state=failed]")
    return status.inner_text(timeout=60_000)


def test_odds_are_shown_and_sorted(report):
    _, page = report("odds", "-e", "2d6", "--html", "r.html")
    assert figures(page, "Outcomes")["7"]["Chance"] == pytest.approx(1 / 6)
    assert figures(page, "Outcomes")["11"]["At least"] == pytest.approx(1 / 12)
    page.get_by_role("button", name="Chance").click()
    assert page.get_by_role("group", name="Outcomes").locator("tbody th").first.inner_text() == "7"
    assert "The odds are exact." in page.inner_text(".method")


def test_best_play_is_shown_and_its_options_stay_text(report):
    code = 'return gsGetChoice(CALLER, "?", ["<b>Safe</b>", "Bold"]) == "Bold" ? 1d6 : 3;'
    _, page = report("best", "-e", code, "--max", "Ada", "--html", "r.html")
    options = figures(page, "Ada's first choice")
    assert {name: row["Value"] for name, row in options.items()} == {"<b>Safe</b>": 3, "Bold": 3.5}


@pytest.mark.parametrize(
    ("study", "title"),
    [
        (["matchups"], "Ranking"),
        (["weights", "--vary", "UNITS.*.hp"], "Weights"),
        (["compare", "--after", "LEAST=3"], "Overall"),
        (["tune", "--vary", "UNITS.*.hp=5..40", "--aim", "50%"], "The new numbers"),
    ],
)
def test_each_study_fits_a_phone_and_its_names_stay_text(report, study, title):
    phone = {"width": 360, "height": 700}
    _, page = report("balance", *study, *EACH, "--html", "r.html", viewport=phone)
    assert any(ODD in name for name in figures(page, title))
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_live_table_equals_the_commands_before_and_after_changes(report, gsr):
    data, page = report("balance", "matchups", *EACH, *LIVE)
    assert figures(page, "Every matchup") == means(data)
    page.click("#play")
    assert outcome(page) == "These are the numbers as sent."
    assert figures(page, "Every matchup") == means(data)

    # CAP is worked out from LEAST, so it has no box and must follow.
    assert page.get_by_label("CAP", exact=True).count() == 0
    changes = {"UNITS.Knight.armour": 4, f"UNITS.{ODD}.hp": 30, "LEAST": 2, "LUCK": 0.5}
    for name, value in changes.items():
        change(page, name, value)
    assert "You changed" in outcome(page)
    # A name with an equals sign cannot be given to --set, so that one is changed in the table.
    table = "units.csv"
    with open(table, newline="") as file:
        text = file.read()
    with open(table, "w", newline="") as file:
        file.write(text.replace(",16,", ",30,"))
    settings = [x for k, v in changes.items() if ODD not in k for x in ("--set", f"{k}={v}")]
    changed = gsr("balance", "matchups", *EACH, *settings, "--json").data
    assert figures(page, "Every matchup") == means(changed) != means(data)
    ranking = {name: row["Now"] for name, row in figures(page, "Ranking").items()}
    assert ranking == pytest.approx({x["name"]: x["mean"] for x in changed["ranking"]})

    with page.expect_download() as download:
        page.click("#export")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert {row["name"]: float(row["after"]) for row in rows} == changes
    page.click("#reset")
    assert figures(page, "Every matchup") == means(data)
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    "study",
    [["compare", "--after", "LEAST=3"], ["tune", "--vary", "UNITS.*.hp=5..40", "--aim", "50%"]],
)
def test_the_new_table_of_a_study_is_played_again(report, study):
    data, page = report("balance", *study, *EACH, *LIVE)
    page.click("#play")
    outcome(page)
    assert figures(page, "Every matchup") == means(data["after"])


@pytest.mark.parametrize(
    "study",
    [
        ["tune", "--each", "B=UNITS", "--vary", "UNITS.Knight.hp=5..40", "--aim", "50%"],
        ["compare", "--after", "other.gs"],
    ],
)
def test_a_study_with_one_row_is_played_again(report, tmp_path, study):
    (tmp_path / "other.gs").write_text(DUEL.replace("gsChance(1, 2)", "gsChance(2, 3)"))
    data, page = report("balance", *study, "duel.gs", "--sample", 1024, "--seed", 1, *LIVE)
    page.click("#play")
    outcome(page)
    (rank,) = data["after"]["ranking"]
    assert figures(page, "Ranking")["mean"]["Now"] == pytest.approx(rank["mean"])


def test_no_figure_is_shown_for_numbers_that_have_not_been_played(report):
    _, page = report("balance", "matchups", *EACH, *LIVE)
    shown_at_once = page.get_by_label("LEAST").evaluate(
        """(box) => {
            box.value = 2;
            box.dispatchEvent(new Event("input"));
            return document.querySelector("main").innerText;
        }"""
    )
    assert shown_at_once == ""
    change(page, "LEAST", 1.5)
    assert outcome(page) == "LEAST needs a whole number of up to 15 digits."
    assert page.inner_text("main") == ""


def test_live_odds_follow_a_change_in_every_series(report):
    code = "const Integer N = 1; const Integer SIDES = 6; return gsRand(1, SIDES) + N;"
    _, page = report("odds", "-e", code, "--set", "N=1..2", *LIVE)
    assert page.get_by_label("N", exact=True).count() == 0
    change(page, "SIDES", 4)
    outcome(page)
    now = {name: row["Now"] for name, row in figures(page, "Mean").items()}
    assert now == pytest.approx({"N=1": 3.5, "N=2": 4.5}, abs=0.03)
    chances = {name: row["Chance"] for name, row in figures(page, "Outcomes: N=2").items()}
    assert chances == pytest.approx(dict.fromkeys("3456", 0.25), abs=0.012)


@pytest.mark.parametrize("line", ["return 1d6 / (N - 3);", 'return gsRoll(N + "d6");'])
def test_a_change_that_fails_or_needs_python_names_the_line(report, tmp_path, line):
    (tmp_path / "s.gs").write_text(f"const Integer N = 2;\nInteger x = 1d4;\n{line}")
    _, page = report("odds", "s.gs", *LIVE)
    change(page, "N", 3)
    assert "at s.gs:3 fails or needs Python" in outcome(page)
    assert page.inner_text("main") == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["odds", "-e", "1d6", "--live"], "--live goes with --html"),
        (["odds", "duel.gs", "--html", "duel.gs"], "ends in .html"),
        (["odds", "-e", "1d6", "--html", "no/r.html"], "there is no folder"),
        (["odds", "-e", "1d6", *LIVE], "needs a number to change"),
        (["odds", "-e", 'gsPick(["a", "b"])', *LIVE], "outcomes that are numbers"),
        (["balance", "weights", *EACH, "--vary", "LEAST", *LIVE], "no live report"),
    ],
)
def test_refusals(gsr, tmp_path, arguments, message):
    result = gsr(*arguments)
    assert result.exit_code != 0 and message in result.output
    assert not (tmp_path / "r.html").exists()


def test_a_study_draws_itself_in_a_notebook(runtime):
    study = runtime.balance.matchups("duel", each={"A": "UNITS", "B": "UNITS"}, sample=64)
    fragment = study._repr_html_()
    assert "Every matchup" in fragment and "&lt;img" in fragment
    assert "<script" not in fragment and "<img" not in fragment


def test_only_results_have_reports(runtime):
    assert "<title>Dice: " in html_report(runtime.odds(Source("return 1d6;")), title="Dice")
    with pytest.raises(InputError, match="A report needs"):
        html_report([])


def held_bytes(game):
    return b"".join(base64.b64decode(data) for _, data in game.data["memory"])


def test_a_live_game_holds_only_the_keys_that_the_script_reads(runtime, ada):
    script = Source(
        'const Integer N = 1; gsSetKV(CALLER, "Written", "x" + 1d2);'
        'return gsLength(gsGetKV(CALLER, "Read")) + N;'
    )
    keys = {ada: {"Read": "seen-text", "Written": "old-text", "Other": "other-text"}}
    odds = runtime.odds(script, ada, keys=keys)
    held = held_bytes(runtime.balance.live_game(odds, script, ada, keys=keys))
    assert b"seen-text" in held
    assert b"old-text" not in held and b"other-text" not in held


def test_a_game_that_needs_python_is_refused_with_its_line(gsr, tmp_path):
    (tmp_path / "s.gs").write_text("const Integer N = 2;\nreturn 6 / (1d6 - N);")
    result = gsr("odds", "s.gs", *LIVE)
    assert result.exit_code != 0 and "s.gs:2" in result.output
    assert not (tmp_path / "r.html").exists()


def test_a_few_plays_with_no_upset_show_only_the_bound_that_they_support(runtime, ada):
    script = Source("const Integer N = 1; return gsChance(N, 1000000000) + 0 * 1d6;")
    study = runtime.balance.matchups(script, ada, each={"N": "1,2"}, sample=64, seed=1)
    page = html_report(study).split("<script")[0]
    assert "&lt;0.1%" not in page
    assert study.cells["1"]["mean"].margin == pytest.approx(0.165, abs=0.001)
    assert "&lt;16.6%" in page
