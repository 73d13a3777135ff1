"""`gsr best`, and its policy in `gsr odds` and `gsr run`."""

from fractions import Fraction as F
from pathlib import Path

import pytest

REROLL = """Integer roll = 1d6;
if (gsGetChoice(CALLER, "You have " + roll, ["Keep", "Again"]) == "Again") roll = 1d6;
return roll;
"""
PENNIES = """List shown = gsAskAll([CALLER, gsGetCharacter("Bram")], "Side?", ["Heads", "Tails"], "Heads");
return shown[0] != shown[1] ? 0 : shown[0] == "Heads" ? 2 : 1;
"""
GUESS = """Character bram = gsGetCharacter("Bram");
Integer card = 1d2;
gsSayToChar(bram, "Your card is " + card);
String hand = gsGetChoice(bram, "Hide the " + card, ["Left", "Right"]);
return gsGetChoice(CALLER, "Which hand?", ["Left", "Right"]) == hand ? card : 0;
"""
SIDES = "--max", "Ada", "--min", "Bram"


def solved(gsr, source, *options):
    Path("game.gs").write_text(source)
    save = () if "--save" in options else ("--save", "policy.json")
    return gsr("best", "game.gs", *save, *options)


def play(gsr, *options):
    return gsr("run", "game.gs", "--policy", "policy.json", *options)


def test_json_gives_the_value_and_the_first_options(gsr):
    assert solved(gsr, REROLL, "--max", "Ada", "--json").data == {
        "value": "17/4",
        "exact": True,
        "low": "17/4",
        "high": "17/4",
        "states": 6,
        "all_knowing": False,
        "hidden_from": {},
        "never_ends": "0",
        "warnings": [],
        "first": [
            {"to": "Ada", "option": "Keep", "value": "7/2", "chance": "1/2"},
            {"to": "Ada", "option": "Again", "value": "7/2", "chance": "1/2"},
        ],
        "first_is_average": True,
        "shares": [
            {
                "to": "Ada",
                "place": "game.gs:2",
                "turns": "1",
                "options": {"Keep": "1/2", "Again": "1/2"},
                "tied": {"Keep": "0", "Again": "0"},
                "exact": True,
            }
        ],
    }


def test_the_report_has_a_rule_or_a_mix(gsr):
    report = solved(gsr, REROLL, "--max", "Ada").stdout
    assert "4.25 (exactly 17/4" in report
    assert "when roll" in report
    assert "loses nothing" in report
    assert "Heads 33.33%, Tails 66.67%" in solved(gsr, PENNIES, *SIDES).stdout


def test_names_may_be_listed(gsr):
    assert solved(gsr, PENNIES, "--max", "Ada, Bram", "--json").data["value"] == "2"


@pytest.mark.parametrize(("never", "value"), [("3/2", "3/2"), ("1.1", "11/10"), ("-inf", "1")])
def test_never_scores_endless_play(gsr, never, value):
    stall = 'while (gsGetChoice(CALLER, "?", ["Wait", "Go"]) == "Wait") {} return 1;'
    assert solved(gsr, stall, "--max", "Ada", "--never", never, "--json").data["value"] == value


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--max NAME"),
        (["--max", "Adda"], "Ada"),
        (["--max", "Ada", "--never", "nan"], "not a number"),
        (["--max", "Ada", "--never", "1/0"], "not a number"),
        (["--max", "Ada", "--over", "roll"], "--plot"),
        (["--max", "Ada", "--plot", "x.gif"], ".svg or .png"),
        (["--max", "Ada", "--always", "Ada=Keep"], "--always"),
        (["--max", "Ada", "--save", "game.gs"], "over the script"),
    ],
)
def test_wrong_usage_is_named(gsr, options, words):
    result = solved(gsr, REROLL, *options)
    assert result.exit_code == 2
    assert words in result.stderr
    assert Path("game.gs").read_text() == REROLL


def test_a_refused_script_is_an_error_object(gsr):
    result = solved(gsr, "return (;", "--max", "Ada", "--json")
    assert (result.exit_code, result.data["error"]["kind"]) == (1, "syntax")


def test_the_picture_names_the_options_and_the_variable(gsr):
    pytest.importorskip("matplotlib", reason="needs the plot extra")
    assert "Cannot write" in solved(gsr, REROLL, "--max", "Ada", "--plot", "no/x.svg").stderr
    solved(gsr, REROLL, "--max", "Ada", "--plot", "choice.svg")
    picture = Path("choice.svg").read_text()
    assert all(f">{word}<" in picture for word in ("Keep", "Again", "roll"))


def test_odds_under_the_policy_have_its_value(gsr):
    solved(gsr, PENNIES, *SIDES)
    odds = "odds", "game.gs", "--policy", "policy.json"
    assert F(gsr(*odds, "--json").data["series"][0]["mean"]) == F(2, 3)
    assert gsr(*odds, "--always", "Bram=Heads").exit_code == 2


def test_a_policy_with_only_the_callers_moves_plays_the_caller(gsr):
    solved(gsr, REROLL, "--max", "Ada")
    assert play(gsr, "--rolls", "2,6").stdout == "6\n"
    assert play(gsr, "--rolls", "5,6").stdout == "5\n"
    careless = {play(gsr, "--rolls", "5,1", "--skill", 0, "--seed", n).stdout for n in range(12)}
    assert careless == {"1\n", "5\n"}


def test_the_opponents_secret_answer_is_not_shown(gsr):
    solved(gsr, PENNIES, *SIDES)
    result = play(gsr, "--answer", "Heads")
    assert result.exit_code == 0
    assert "Bram> (hidden)" in result.stderr
    assert "To Bram" not in result.stderr
    assert "To Ada" not in play(gsr, "--for", "Ada", "--answer", "Heads").stderr


def test_what_the_opponent_knows_is_not_shown(gsr):
    assert solved(gsr, GUESS, *SIDES, "--hidden", "card").exit_code == 0
    result = play(gsr, "--answer", "Left")
    assert result.exit_code == 0
    assert "Bram> (hidden)" in result.stderr
    assert "Your card" not in result.output
    assert "Hide the" not in result.output


def test_with_no_move_the_person_is_asked(gsr):
    source = 'gsGetChoice(CALLER, "?", ["A", gsGetKV(CALLER, "Game.Option")]) == "A" ? 1 : 0'
    made = gsr("best", "-e", source, "--max", "Ada", "--set", "Ada.Game.Option=B", "--save", "p")
    assert made.exit_code == 0
    result = gsr(
        "run", "-e", source, "--set", "Ada.Game.Option=C", "--policy", "p", "--answer", "C"
    )
    assert "no move for Ada" in result.stderr
    assert result.stdout == "0\n"


def test_a_policy_that_does_not_fit_is_refused_before_play(gsr):
    solved(gsr, REROLL, "--max", "Ada")
    assert "no moves for Bram" in play(gsr, "--for", "Bram").stderr
    assert "0 to 1" in play(gsr, "--skill", "2").stderr
    Path("game.gs").write_text(f'gsSayAsChar(CALLER, "Hello");\n{REROLL}')
    result = play(gsr)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "edited" in result.stderr


def test_the_repl_has_best(gsr):
    Path("game.gs").write_text(REROLL)
    result = gsr("repl", input=":best game.gs --max Ada\n:help best\n")
    assert "17/4" in result.stdout
    assert "as gsr best does" in result.stdout


def test_a_policy_plays_the_target_that_set_gives(gsr):
    code = 'gsGetChoice(CALLER, "You?", ["a", "b"]); return gsGetChoice(TARGET, "?", ["1", "2"]) == "1";'
    script = ["-e", code, "--set", "TARGET=Bram"]
    gsr("best", *script, "--max", "Ada", "--min", "Bram", "--save", "p.json")
    assert (
        gsr("run", *script, "--policy", "p.json", "--answer", "a", "--json").data["value"]["text"]
        == "0"
    )
