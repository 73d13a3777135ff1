"""Sweeps, summaries, conditions and tuning, from the command line."""

import csv
import io
import random
from fractions import Fraction as F
from pathlib import Path

import pytest

from gsruntime.balance.search import Trial, Tuner
from gsruntime.balance.sweeps import TuningRange

HIT = "Integer bonus = 0; Integer ac = 10; 1d20 + bonus >= ac"


def means(result):
    return {each["label"]: F(each["mean"]) for each in result.data["series"]}


def outcomes(result):
    return [list(each["outcomes"]) for each in result.data["series"]]


def rows(result):
    return [line.split() for line in result.stdout.splitlines()]


def test_a_list_may_hold_ranges(gsr):
    result = gsr("odds", "-e", HIT, "--set", "ac=5,10..11, 20", "--json")
    assert means(result) == {
        "ac=5": F(16, 20),
        "ac=10": F(11, 20),
        "ac=11": F(1, 2),
        "ac=20": F(1, 20),
    }


@pytest.mark.parametrize(
    ("code", "option", "text", "expected"),
    [
        ('String x = ""; x', "--set", "x=3,5", ["3,5"]),
        ('String x = ""; x', "--sweep", "x=a,007", ["a", "007"]),
        ("List x = []; gsLength(x)", "--set", "x=[1,2]", ["2"]),
        ("List x = []; gsLength(x)", "--set", 'x=[1,2],["],"]', ["2", "1"]),
        ("Float x = 0.0; x", "--set", "x=0.5,1.5", ["0.5", "1.5"]),
        ("Float x = 0.0; x", "--set", "x=0.1..0.3", ["0.1", "0.2", "0.3"]),
        ("Float x = 0.0; x", "--set", "x=0.5,0.99..1", ["0.5", "0.99", "1.0"]),
        ('String x = ""; x', "--set", "x=0.1..0.3", ["0.1..0.3"]),
        ('gsGetKV(CALLER, "A.B")', "--set", "Ada.A.B=1,2", ["1,2"]),
        ('gsGetKV(CALLER, "A.B")', "--sweep", "Ada.A.B=1,2", ["1", "2"]),
    ],
)
def test_commas_make_a_list_only_where_they_cannot_be_the_value(gsr, code, option, text, expected):
    assert outcomes(gsr("odds", "-e", code, option, text, "--json")) == [[x] for x in expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data.BONUS=2,3", [17, 18]),
        ("data.FOES.Goblin.ac=13..14", [14, 15]),
        ("data.FOES.Goblin.ac=3,5", [4, 6]),
    ],
)
def test_a_modules_constant_and_a_field_are_swept(gsr, text, expected):
    Path("data.gs").write_text(
        'record Foe { Integer ac; } const Integer BONUS = 1; const Map<Foe> FOES = {"Goblin": Foe(15)};'
    )
    Path("game.gs").write_text('import data; return data.FOES["Goblin"].ac + data.BONUS;')
    assert list(means(gsr("odds", "game.gs", "--set", text, "--json")).values()) == expected


def test_each_of_has_its_own_chart(gsr):
    arguments = (
        "odds",
        "-e",
        'Integer a = 1d2; String b = gsPick(["x", "y"]); 0',
        "--of",
        "a",
        "--of",
        "b",
    )
    result = gsr(*arguments, "--json")
    assert outcomes(result) == [["1", "2"], ["x", "y"]]
    assert [each["question"] for each in result.data["series"]] == ["a", "b"]
    first, second = gsr(*arguments).stdout.split("\n\n")
    assert "mean" in first and "x" not in first and "mean" not in second


def test_given(gsr):
    arguments = "odds", "-e", "Integer a = 1d6; a", "--given", "a > 4"
    [series] = gsr(*arguments, "--json").data["series"]
    assert (series["outcomes"], series["given"]) == ({"5": "1/2", "6": "1/2"}, "1/3")
    assert ["given", "33.33%"] in rows(gsr(*arguments))


def test_choose_and_words(gsr):
    asks = 'gsGetChoice(CALLER, "?", ["left", "right"], "right")'
    assert outcomes(gsr("odds", "-e", asks, "--choose", "default", "--json")) == [["right"]]
    assert outcomes(gsr("odds", "-e", asks, "--choose", "random", "--json")) == [["left", "right"]]
    assert outcomes(gsr("odds", "-e", asks, "le", "--json")) == [["left"]]
    assert outcomes(gsr("odds", "-e", "ARGS[1]", "a", "b", "--json")) == [["b"]]


def test_a_summary_has_a_row_for_each_series(gsr):
    assert rows(gsr("odds", "-e", "Integer n = 0; 1d20 + n", "--set", "n=0,10", "--summary")) == [
        ["n", "mean", "sd", "5%", "median", "95%"],
        ["0", "10.5", "5.766", "1", "10", "19"],
        ["10", "20.5", "5.766", "11", "20", "29"],
    ]


def test_a_summary_of_text_gives_its_chances(gsr):
    result = gsr("odds", "-e", HIT + ' ? "hit" : "miss"', "--set", "ac=6,11", "--summary")
    assert rows(result) == [
        ["ac", "hit", "miss"],
        ["6", "75.00%", "25.00%"],
        ["11", "50.00%", "50.00%"],
    ]


def test_a_grid_at_its_limit_and_past_it(gsr):
    arguments = (
        "odds",
        "-e",
        "Integer a = 0; Integer b = 0; a * 100 + b",
        "--summary",
        "--set",
        "a=1..40",
    )
    table = list(csv.DictReader(io.StringIO(gsr(*arguments, "--set", "b=1..25", "--csv").stdout)))
    assert len(table) == 1000
    assert all(float(row["mean"]) == int(row["a"]) * 100 + int(row["b"]) for row in table)
    assert "more than 1,000 series" in gsr(*arguments, "--set", "b=1..26").stderr
    assert rows(gsr(*arguments, "--set", "b=7,9"))[1:3] == [["7", "9"], ["1", "107", "109"]]


def test_a_summarys_csv_keeps_text_as_text(gsr):
    table = gsr(
        "odds", "-e", 'String s = ""; 1', "--sweep", "s==1+1,-2", "--summary", "--csv"
    ).stdout
    assert [row[0] for row in csv.reader(io.StringIO(table))] == ["s", "'=1+1", "-2"]


@pytest.fixture
def hurried(monkeypatch):
    """As if trying every value took too long."""
    monkeypatch.setattr("gsruntime.balance.search._SECONDS_FOR_ALL", -1)


def test_tune_shows_the_best_value_and_its_neighbours(gsr, hurried):
    arguments = "odds", "-e", HIT, "--tune", "ac=-500..500", "--aim", "26%"
    result = gsr(*arguments, "--json")
    assert (result.data["tuned"]["value"], result.data["tuned"]["mean"]) == (16, "1/4")
    assert {"ac=15", "ac=17"} < means(result).keys() and len(means(result)) < 16
    assert "ac=16 comes closest to 0.26, with a mean of 0.25." in gsr(*arguments).stdout


def test_tune_a_float(gsr, hurried):
    result = gsr("odds", "-e", "Float x = 0.0; x * x", "--tune", "x=0.00..2", "--aim", 2, "--json")
    assert result.data["tuned"]["value"] == 1.41


@pytest.mark.parametrize(
    ("code", "more", "words"),
    [
        ("n", [], "Every mean is below 200."),
        ("300 - (n - 40) * (n - 40)", [], "both rises and falls"),
        ("n + 1d300", ["--sample", 50, "--seed", 1], "may be as close"),
    ],
)
def test_tune_says_what_it_does_not_know(gsr, code, more, words):
    result = gsr("odds", "-e", f"Integer n = 0; {code}", "--tune", "n=0..100", "--aim", 200, *more)
    assert words in result.stdout


def test_tune_finds_a_narrow_hump(gsr):
    arguments = "-e", "Integer t = 1; 3d6 == t", "--tune", "t=0..160", "--aim", "10%", "--json"
    found = gsr("odds", *arguments).data["tuned"]
    assert (found["value"], found["rivals"], found["monotonic"]) == (8, [13], False)


def test_tune_speaks_only_of_the_values_that_it_tried(gsr, hurried):
    result = gsr("odds", "-e", "Integer n = 0; n", "--tune", "n=0..9999", "--aim", -1)
    assert "Every mean that was tried is above -1." in result.stdout


@pytest.mark.parametrize(("trouble", "most"), [('gsFail("No.");', 4), ("while (true) {}", 8)])
def test_tune_leaves_out_values_whose_plays_have_no_result(gsr, trouble, most):
    code = f"Integer n = 1; if (gsRand(1, n) > 4) {{ {trouble} }} return n;"
    arguments = "odds", "-e", code, "--tune", "n=0..20", "--aim", 15
    assert gsr(*arguments, "--json").data["tuned"]["value"] == most
    assert f"n=0, {most + 1}, " in gsr(*arguments).stdout


def tuned(values, aim):
    def measure(at, rough):
        return Trial(at, values[at], margin=0, is_estimate=False, text="")

    tuner = Tuner(TuningRange.read(f"n=0..{len(values) - 1}"), aim, measure)
    tuner.search()
    return tuner


@pytest.mark.parametrize("seed", range(60))
def test_tuning_agrees_with_trying_every_value(seed):
    rng = random.Random(seed)
    count, top = rng.choice([1, 2, 7, 40, 900]), rng.choice([3, 1000])
    values = sorted((rng.randrange(top) ** 2 for _ in range(count)), reverse=rng.random() < 0.5)
    aim = rng.uniform(-0.1, 1.1) * top**2
    tuner = tuned(values, aim)
    assert abs(values[tuner.best] - aim) == min(abs(x - aim) for x in values)
    assert tuner.is_monotonic and len(tuner.shown) <= 24
    rng.shuffle(values)
    assert abs(values[tuned(values, aim).best] - aim) == min(abs(x - aim) for x in values)


def test_tuning_climbs_a_peak_that_falls_short():
    tuner = tuned([-((at - 317) ** 2) for at in range(1000)], 5)
    assert (tuner.best, tuner.is_monotonic, tuner.reaches_aim) == (317, False, False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--tune", "ac=1..9"], "go together"),
        (["--tune", "ac=1..9", "--aim", "1", "--of", "1 / (ac - ac)"], "no mean to tune"),
        (["--tune", "ac=9", "--aim", "1"], "NAME=LOW..HIGH"),
        (["--tune", "ac=1..9", "--aim", "nan"], "finite"),
        (["--tune", "ac=1..9", "--aim", "1", "--of", '"a"'], "numbers"),
        (["--tune", "ac=1..9", "--aim", "1", "--of", "1", "--of", "2"], "one series"),
        (["--tune", "ac=1..9", "--aim", "1", "--set", "bonus=1..2"], "no sweep"),
        (["--set", "ac=1,x"], "Cannot set ac"),
        (["--set", "ac=1..40"], "--summary takes up to 1,000"),
        (["--set", "Brom.Health=1"], "Did you mean Bram?"),
        (["--margin", "5"], "0.5% would do"),
        (["--exact", "--sample", "5"], "Choose one"),
    ],
)
def test_wrong_usage_says_what_to_do(gsr, arguments, words):
    result = gsr("odds", "-e", HIT, *arguments)
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_a_condition_far_out_in_a_tail_claims_no_more_than_is_known(gsr):
    def given(condition):
        code = "Integer n = 0; while (1d2 == 1) n++; n"
        return gsr("odds", "-e", code, "--given", condition).stdout

    assert "mean  207\n" in given("n > 205")
    assert "mean  42\n" in given("n > 40")
    assert "holds in no path that was followed" in given("n > 500")
