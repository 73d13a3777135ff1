"""gsDo: a command in the caller's name, handed over after the commit and at most once."""

import pytest

from gsruntime import Confinement, Runtime, ScriptError, Source, World


@pytest.fixture
def game():
    world, done = World(), []
    runtime = Runtime(world, do=lambda who, command: done.append((who.name, command)))
    return runtime, world.add_character("Ada"), done


def test_a_replay_and_a_failed_slice_give_no_command(game):
    runtime, ada, done = game
    code = 'gsDo("north"); gsGetText(CALLER, "Go on?"); gsDo("south"); gsRefuse("No.");'
    run = runtime.start(Source(code), ada)
    runtime.answer(run.prompt.id, "yes", ada)
    assert runtime.odds(Source('return gsDo("east");'), ada).mean == 0
    assert done == [("Ada", "north")]


def test_a_command_that_the_host_fails_on_is_not_given_again(monkeypatch):
    seen = []

    class Game(World):
        def do(self, character, command):
            seen.append((command, self.keys(character)["Gold"]))
            raise OSError

    runtime = Runtime(world := Game())
    code = 'gsDo("north"); gsSetKV(CALLER, "Gold", 1);'
    run = runtime.start(Source(code), world.add_character("Ada"))
    monkeypatch.setattr("gsruntime.play.outbox.RETRY_SECONDS", 0)
    runtime.tick()
    assert seen == [("north", "1")] and run.status == "done" and run.warnings


def test_a_host_without_do_is_told_what_to_add(game):
    run = Runtime(world := World()).start(Source('gsDo("north");'), world.add_character("Ada"))
    assert "do(character, command)" in run.error.hint


@pytest.mark.parametrize("command", ["", "look\r@ban Bram", "a\u2028b", "\x1b[2J", "x" * 1001])
def test_a_command_is_one_short_line(game, command):
    runtime, ada, done = game
    assert runtime.start(Source("gsDo(line);"), ada, variables={"line": command}).error
    assert not done


def test_a_confinement_must_name_it(game):
    runtime, ada, done = game
    with pytest.raises(ScriptError, match="may not call gsDo"):
        runtime.start(Source('gsDo("north");'), ada, confinement=Confinement())
    runtime.start(Source('gsDo("north");'), ada, confinement=Confinement(builtins=["*", "gsDo"]))
    assert done == [("Ada", "north")]
