"""What `gsr odds` shows of a question that is slow to solve, at a terminal and in a pipe."""

import signal
import subprocess
import sys

import pytest

from gsruntime import Limits, Runtime
from gsruntime.cli import options
from gsruntime.odds import query
from tests.terminal import Terminal

WALK = "Integer n = 0; for (Integer i = 0; i < {}; i++) n = (n * 1d20 + 1d20) % {}; return n % 2;"
# The solver needs minutes for the first, and a second or two for the second.
ENDLESS, SLOW = WALK.format(40, 100_003), WALK.format(14, 1009)
TRYING = "keeps the estimate"


def at_terminal(*arguments):
    return Terminal(*arguments, TERM="xterm", COLUMNS="120", LINES="24")


@pytest.mark.parametrize("key", ["Enter", "Ctrl-C"])
def test_a_key_keeps_the_estimate(key):
    with at_terminal("odds", "-e", ENDLESS) as terminal:
        terminal.expect("Estimate from")
        terminal.expect(TRYING)
        if key == "Enter":
            terminal.type("\n")
        else:
            terminal.process.send_signal(signal.SIGINT)
        terminal.expect("Played ")
        assert terminal.process.wait(30) == 0
        assert b"not finished" in terminal.seen.rpartition(TRYING.encode())[2]


def test_the_exact_odds_replace_the_estimate():
    with at_terminal("odds", "-e", SLOW) as terminal:
        # A line that was typed ahead is not an answer to what has yet to be shown.
        terminal.type("ls\n")
        terminal.expect("Estimate from")
        terminal.expect("Exact odds.")
        terminal.expect("mean")
        assert terminal.process.wait(30) == 0


def test_the_repl_goes_on_after_an_estimate_is_kept(tmp_path):
    with Terminal(TERM="xterm", COLUMNS="120", HOME=str(tmp_path)) as terminal:
        terminal.expect("gs>")
        terminal.type(f":odds {ENDLESS}\n")
        terminal.expect(TRYING)
        terminal.type("\n")
        terminal.expect("Played ")
        terminal.type("6 * 707\n")
        terminal.expect("4242")


def test_an_easy_question_imports_nothing_for_estimates():
    command = [sys.executable, "-X", "importtime", "-m", "gsruntime", "odds", "-e", "3d6"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "gsruntime.odds.analysis" in imports
    assert not [x for x in ("wasmtime", "odds.native", "batches", "rich.live") if x in imports]


def test_a_sweep_learns_that_exact_odds_are_out_of_reach(gsr, monkeypatch):
    patiences = []

    class Watched(Runtime):
        def odds_series(self, *arguments, **keywords):
            patiences.append(keywords.get("patience"))
            return super().odds_series(*arguments, **keywords)

    limits = Limits(analysis_states=500)
    monkeypatch.setattr(options, "Runtime", lambda *a, **k: Watched(*a, **k | {"limits": limits}))
    monkeypatch.setattr(query, "_FALLBACK_STEPS", 0)
    code = "const Integer N = 1; return gsRand(1, N) * gsRand(1, N) % 7;"
    found = gsr("odds", "-e", code, "--sweep", "N=2,900,800,3", "--json", "--fallback").data
    assert [x["method"] for x in found["series"]] == ["exact", "estimate", "estimate", "exact"]
    assert patiences[0] == patiences[1] == 1 and patiences[2] == patiences[3] < 0.1


def test_the_report_and_the_json_name_the_engine(gsr):
    arguments = "odds", "-e", "1d6", "--sample", 10
    assert gsr(*arguments).stdout.endswith("Played in Python.\n")
    estimate = gsr(*arguments, "--json").data["series"][0]["estimate"]
    assert (estimate["engine"], estimate["engine_note"]) == ("python", None)
    assert gsr("odds", "-e", "1d6", "--sample", 100_000).stdout.endswith("native engine.\n")
    assert "Played" not in gsr(*arguments, "--csv").output + gsr("odds", "-e", "1d6").output


def test_the_report_and_the_json_give_the_engines_note(gsr):
    arguments = "odds", "-e", "1d6 / (1d200 - 1)", "--sample", 60_000, "--seed", 1
    note = gsr(*arguments, "--json").data["series"][0]["estimate"]["engine_note"]
    assert "line 1" in note and note in gsr(*arguments).stdout
    assert note in gsr(*arguments, "--csv").stderr
