"""A person always gets an answer that says what it is. A program gets exact odds unless it asks."""

import signal

import pytest

from gsruntime import Limits, Runtime, charts
from gsruntime.adapters import players
from gsruntime.cli import options
from tests.terminal import Terminal

BIG = "Integer n = 0; for (Integer i = 0; i < 30; i++) n = (n * 1d100 + 1d100) % 1000003; return n % 2;"


@pytest.fixture
def small_budget(monkeypatch):
    runtime = options.Runtime
    limits = Limits(analysis_states=1000)
    monkeypatch.setattr(options, "Runtime", lambda *a, **k: runtime(*a, **k | {"limits": limits}))


@pytest.mark.usefixtures("small_budget")
def test_a_person_gets_an_estimate_that_says_why(gsr):
    for result in (gsr("odds", "-e", BIG), gsr(input=f":odds {BIG}")):
        first, zero, *_ = result.stdout.splitlines()
        assert first.startswith("Estimate from") and "exact odds" in first
        assert abs(float(zero.split()[1][:-1]) - 50) < 3 and "±" in zero


@pytest.mark.usefixtures("small_budget")
@pytest.mark.parametrize("option", ["--exact", "--json", "--csv"])
def test_a_program_is_refused(gsr, option):
    result = gsr("odds", "-e", BIG, option)
    assert (result.exit_code, "analysis_states" in result.output) == (1, True)


@pytest.mark.usefixtures("small_budget")
def test_a_program_may_ask_for_the_fallback(gsr):
    [series] = gsr("odds", "-e", BIG, "--json", "--fallback").data["series"]
    low, high = series["estimate"]["intervals"]["1"]
    assert series["method"] == "estimate" and 0.47 < low < high < 0.53
    assert gsr("odds", "-e", BIG, "--csv", "--fallback").stdout.startswith("outcome,estimate\n")


def test_the_json_of_a_plain_question_has_no_more_keys(gsr):
    for more in ([], ["--within", "1e-9"]):
        [series] = gsr("odds", "-e", "1d2", "--json", *more).data["series"]
        assert (
            " ".join(series)
            == "label answers outcomes mean deviation errors never_ends unresolved estimate"
        )


def test_a_margin_is_met(gsr):
    [series] = gsr("odds", "-e", "1d2", "--margin", "0.4%", "--seed", 1, "--json").data["series"]
    assert 0.003 < series["estimate"]["margin"] <= 0.004


def test_a_certain_estimate_still_has_a_margin(gsr):
    lines = gsr("odds", "-e", "0", "--sample", 100).stdout.splitlines()
    assert lines[1].split()[:3] == ["0", "100.00%", "±3.70"] and lines[2] == "mean  0 ± ?"


def test_a_player_gets_an_estimate(world, ada, tmp_path):
    (tmp_path / "big.gs").write_text(f"// odds: public\n{BIG}")
    runtime = Runtime(world, path=[tmp_path], limits=players.PLAYER_LIMITS)
    assert charts.text_chart(players.odds(runtime, ada, "big", ["big"])).startswith("Estimate from")


def test_ctrl_c_prints_the_estimate_so_far_and_ends_the_sweep():
    arguments = "-e", "Integer n = 0; 1d2 + n", "--set", "n=1..2", "--margin", "0.001%"
    with Terminal("odds", *arguments, TERM="xterm") as terminal:
        terminal.expect("Ctrl-C stops")
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("Estimate from")
        terminal.expect("Stopped.")
        assert terminal.process.wait(30) == 130
