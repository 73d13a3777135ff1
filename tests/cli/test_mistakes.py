"""A mistake on the command line is refused or pointed out, and never passed over."""

from pathlib import Path

import pytest

ASKS = 'Integer HP = 30; gsGetChoice(CALLER, "?", ["A", "B"]) == "A" ? HP : 0'
SHEET = 'String A = "Knight"; Map sheets = {"Knight": 3}; sheets[A]'


@pytest.fixture(autouse=True)
def scripts(gsr):
    for name in ("a.gs", "b.gs"):
        Path(name).write_text("const Integer HP = 30; return HP;")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["odds", "a.gs", "b.gs"], "takes one script"),
        (["odds", "a.gs", "b.gs", "--lines"], "takes one script"),
        (["odds", "a.gs", "b.gs", "--sample", 10], "takes one script"),
        (["odds", "a.gs", "b.gs", "--tune", "HP=1..3", "--aim", 2], "takes one script"),
        (["odds", "-e", "1d6", "+", "2"], 'No prompt took "+ 2"'),
        (["odds", "-e", ASKS, "A", "B"], 'No prompt took "B"'),
        (["odds", "a.gs", "--set", "HP=+1"], "is unclear"),
        (["odds", "a.gs", "--set", "HP=+1,+2"], "is unclear"),
        (["odds", "a.gs", "--sweep", "HP=1,+2"], "is unclear"),
        (["run", "a.gs", "--set", "HP=+1"], "is unclear"),
        (["run", "a.gs", "--set", "Bram.Health.Health=+1"], "is unclear"),
        (["best", "-e", ASKS, "--max", "Ada", "--set", "HP=+1"], "is unclear"),
        (["run", "a.gs", "--set", "HP=1", "--set", "HP=2"], "two values"),
        (["odds", "a.gs", "--sweep", "HP=1,2", "--sweep", "HP=3"], "two values"),
        (["odds", "a.gs", "--given", "HP > 1", "--given", "HP < 9"], "more than once"),
        (["best", "-e", ASKS, "--max", "Ada", "--of", "1", "--of", "2"], "more than once"),
        (["world", "show", "--db", "a.db", "--db", "b.db"], "more than once"),
        (["run", "a.gs", "--world", ""], "empty value"),
        (["best", "-e", ASKS, "--max", "Ada", "--hidden", ""], "name of a variable"),
        (["run", "a.gs", "--world-name", "test"], "goes with --db"),
    ],
)
def test_a_mistake_is_refused(gsr, arguments, words):
    result = gsr(*arguments, "--json")
    assert result.exit_code == 2 and words in result.data["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["odds", "a.gs", "--answer", "A"], "no prompt was left for --answer A"),
        (["odds", "-e", ASKS, "--choose", "default", "--always", "Ada=C"], "--always"),
        (["odds", "a.gs", "--set", "Bram.Health.Helth=1"], "Did you mean Health.Health?"),
        (["run", "a.gs", "--set", "Bram.Health.Helth=1"], "Did you mean Health.Health?"),
    ],
)
def test_a_likely_mistake_is_pointed_out(gsr, arguments, words):
    result = gsr(*arguments)
    assert result.exit_code == 0 and words in result.stderr


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        (["-e", "ARGS[0]", "b.gs"], "b.gs"),
        (["-e", ASKS, "A"], "30"),
        (["-e", ASKS, "--always", "Ada=C,B"], "0"),
        (["-e", 'String bonus = ""; bonus', "--set", "bonus=+1"], "+1"),
        (["a.gs", "--set", "HP=-1"], "-1"),
    ],
)
def test_what_is_no_mistake_passes_quietly(gsr, arguments, outcome):
    result = gsr("odds", *arguments, "--json")
    assert result.data["series"][0]["outcomes"] == {outcome: "1"} and not result.stderr


@pytest.mark.parametrize("more", [[], ["--choose", "default"]])
@pytest.mark.parametrize(
    ("typed", "is_unused"), [("Blok", True), ("9", True), ("block", False), ("2", False)]
)
def test_one_always_is_checked_though_another_was_used(gsr, typed, is_unused, more):
    code = """gsGetChoice(CALLER, "?", ["Hit", "Run"]);
        gsGetChoice(TARGET, "?", ["Dodge", "Block"])"""
    always = "--always", "Ada=Hit", "--always", f"Bram={typed}"
    result = gsr("odds", "-e", code, "--set", "TARGET=Bram", *always, *more)
    assert result.exit_code == 0
    assert result.stderr == f"gsr: no prompt was answered by --always Bram={typed}\n" * is_unused


def test_odds_in_which_every_play_fails_are_one_error(gsr):
    result = gsr("odds", "-e", SHEET, "--set", "A=Knigth", "--plot", "odds.svg")
    assert (result.exit_code, result.stdout) == (1, "") and not Path("odds.svg").exists()
    assert "Did you mean Knight?" in result.stderr
    assert (
        "Knigth" in gsr("odds", "-e", SHEET, "--set", "A=Knigth", "--json").data["error"]["message"]
    )
    assert gsr("odds", "-e", SHEET, "--sweep", "A=Knigth,Knight").exit_code == 0


def test_three_sweeps_are_refused_before_any_is_solved(gsr, monkeypatch):
    monkeypatch.setattr("gsruntime.Runtime.odds_series", None)
    sweeps = ["--set", "a=1..2", "--set", "b=1..2", "--set", "c=1..2"]
    result = gsr("odds", "a.gs", *sweeps, "--summary", "--plot", "means.svg")
    assert result.exit_code == 2 and "up to two sweeps" in result.stderr


def test_mistakes_in_setting_a_stored_key(gsr):
    gsr("run", "a.gs", "--db", "w.db")
    before = gsr("world", "show", "--db", "w.db").stdout
    key = "Bram.Health.Health"
    for arguments in ([f"{key}=+1"], [f"{key}=1", f"{key}=2"], [f"{key}=1", "--remove", key]):
        assert gsr("world", "set", *arguments, "--db", "w.db").exit_code == 2
    assert gsr("run", "a.gs", "--set", f"{key}=1", "--rolls", "x", "--db", "w.db").exit_code == 2
    assert "no key Helth" in gsr("world", "set", "--remove", "Bram.Helth", "--db", "w.db").stderr
    assert gsr("world", "show", "--db", "w.db").stdout == before
