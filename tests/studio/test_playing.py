"""The Play panel's worker functions, without a browser."""

import subprocess
import sys

import pytest

from tests.databases import need_module

need_module("nicegui", "studio")

from gsruntime.studio import play_search, playing  # noqa: E402
from gsruntime.studio.play_search import Wanted  # noqa: E402
from gsruntime.studio.snapshot import Snapshot  # noqa: E402

BRAM = 'Character bram = gsGetCharacter("Bram");\n'


@pytest.fixture
def game(tmp_path):
    def make(text, settings=None, **others):
        for name, content in {"a": text, **others}.items():
            (tmp_path / f"{name}.gs").write_text(content)
        return Snapshot(tmp_path.resolve(), tmp_path.resolve() / "a.gs", settings or {}, {})

    return make


def played(snapshot, *answers, seed=1, opponent=None):
    return next(playing.play(snapshot, seed, answers, opponent))


def texts(play, kind):
    return [each.text for each in play.entries if each.kind == kind]


def test_gsr_run_replays_a_play(game):
    snapshot = game(
        BRAM + 'Integer x = 1d1000; gsWait(60); List both = gsAskAll([CALLER, bram], "?", '
        '["a", "b"], "a"); Map first = gsAskFirst([CALLER, bram], "?", ["c"]);'
        'return [x, both, first["answer"], 1d1000];'
    )
    play = played(snapshot, "b", "a", "", "c", seed=7)
    words = [word for move in play.moves for word in ("--answer", move)]
    command = [sys.executable, "-m", "gsruntime", "run", snapshot.script, "--seed=7", *words]
    assert subprocess.run(command, capture_output=True, text=True).stdout.strip() == play.result
    assert texts(play, "note") == ["60 s later"]


def test_a_roll_before_a_prompt_on_its_line_is_listed_once(game):
    snapshot = game('Integer x = 1d6 + gsGetInteger(CALLER, "?", 0, 1) + 1d8;\nreturn x + 1d4;')
    rolls = ", ".join(texts(played(snapshot, "0"), "roll"))
    assert [rolls.count(die) for die in ("(d6)", "(d8)", "(d4)")] == [1, 1, 1]


def test_a_roll_in_a_module_has_its_place(game):
    snapshot = game("import m; return m.f();", m="Integer f() {\n  return 1d6;\n}")
    (roll,) = played(snapshot).entries
    assert (roll.place.path, roll.place.line) == (snapshot.root / "m.gs", 2)


def test_a_group_answer_is_shown_when_all_have_answered(game):
    ask = 'gsAskAll([CALLER, bram], "?", ["a", "b"], "a");'
    snapshot = game(BRAM + ask + ask)
    assert texts(played(snapshot, "b"), "answer") == ["Ada has answered"]
    shown = texts(played(snapshot, "b", "a", "a"), "answer")
    assert shown == ["Ada: b", "Bram: a", "Ada has answered"]


def test_the_opponents_secrets_stay_unseen(game):
    snapshot = game(
        BRAM + 'Integer card = 1d2; gsSayToChar(bram, "Secret " + card);'
        'String hand = gsGetChoice(bram, "Secret hand?", ["left", "right"]);'
        'return gsGetChoice(CALLER, "Which?", ["left", "right"]) == hand;'
    )
    opponent = next(playing.solve(snapshot, "Bram", False))
    play = played(snapshot, opponent=opponent)
    assert play.moves is None and play.prompt.text == "Which?"
    assert [(x.text, x.detail) for x in play.entries] == [("Bram has answered", "")]


@pytest.mark.parametrize(
    "wanted, result",
    [
        (Wanted("17", answers=("b",)), "17"),
        (Wanted("13", of="x + N", answers=("b",)), "18"),
        (Wanted("0", of="x % 2", given="x > 7", answers=("a",)), "8"),
    ],
)
def test_a_search_finds_the_outcome(game, wanted, result):
    snapshot = game(
        'const Integer N = 1; Integer x = 1d8; gsSetKV(CALLER, "Test.X", "" + x);'
        'if (gsGetChoice(CALLER, "?", ["a", "b"]) == "b") { return x + 2 * N; } return x;',
        {"N": 5},
    )
    *_, found = play_search.search(snapshot, wanted, 1)
    assert played(snapshot, *found.answers, seed=found.seed).result == result


def test_each_try_starts_from_the_same_world(game):
    snapshot = game(
        'String key = "Health.Health"; Integer left = gsInteger(gsGetKV(CALLER, key)) - 1d50;'
        'gsSetKV(CALLER, key, "" + left); return left;'
    )
    outcome = played(snapshot, seed=30).result
    *_, found = play_search.search(snapshot, Wanted(outcome), 1)
    assert found.seed <= 30 and played(snapshot, seed=found.seed).result == outcome


def test_a_search_gives_up(game, monkeypatch):
    monkeypatch.setattr(play_search, "SECONDS", 0.1)
    *_, last = play_search.search(game("return 1d6;"), Wanted("7"), 1)
    assert last.seed is None and last.tries


def test_a_search_passes_over_plays_that_end_early(game):
    snapshot = game("if (1d10 > 1) { return 5; } Integer late = 1d2;")
    for wanted in (Wanted("2", of="late"), Wanted("0")):
        *_, found = play_search.search(snapshot, wanted, 1)
        assert played(snapshot, seed=found.seed).result == "0"
