"""What gsruntime 0.2.0 stored must open and go on. `fixtures/format2/make.py` says what is in it."""

import json
import re
import shutil

import pytest

from gsruntime import WORLD, AnswerError, InputError, Policy, Runtime, StoredRun, World
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Effect, Trait
from tests.fixtures.format2.make import HERE, START

ROOMS = HERE.parent / "rooms"


class Game:
    """Its runtime has none of the trust, privileges or declarations that the runs began with."""

    def __init__(self, world):
        self.world, self.now, self.said = world, START + 10, []
        self.runtime = Runtime(world, path=[HERE], clock=lambda: self.now, deliver=self.said.append)
        self.ada, self.bram, self.door = map(world.character, ("Ada", "Bram", "Door"))

    def prompt(self, who, context):
        (prompt,) = (each for each in self.runtime.prompts(who) if each.context == context)
        return prompt

    def answer(self, who, context, answer):
        return self.runtime.answer(self.prompt(who, context).id, answer, who)

    def logged(self, script):
        return self.runtime.log.slices(script=script)[0].run


def restore(db, folder):
    if db.startswith("postgresql"):
        import psycopg

        with psycopg.connect(db) as connection:
            connection.execute((folder / "world.sql").read_text(encoding="utf-8"))
    else:
        shutil.copy(folder / "world.db", db)


@pytest.fixture
def game(db):
    restore(db, HERE)
    with World(db) as world:
        yield Game(world)


def test_a_run_that_has_used_gsdo_goes_on_and_does_not_repeat_it():
    stored = json.loads((HERE.parent / "run_with_gsdo.json").read_text())
    ada, done = (world := World()).add_character("Ada"), []
    world.runs.save(StoredRun(**stored["row"]), stored["sources"])
    runtime = Runtime(world, do=lambda _, command: done.append(command), clock=lambda: 1001)
    assert runtime.answer(runtime.prompts(ada)[0].id, "east", ada).status == "done"
    assert done == ["east"]


def builtins_used(runtime, prompt):
    lines = runtime.log.trace(prompt.run)
    assert lines[-1].text == "It waits here."
    return {name for line in lines for name in re.findall(r"\b(gs\w+)\(", line.text)}


def test_a_run_that_has_moved_and_spawned_goes_on_and_does_not_repeat_it(db):
    restore(db, ROOMS)
    with World(db) as world:
        ada, bram, first, _ = world.load(ROOMS / "world.toml").characters()
        runtime = Runtime(world, clock=lambda: START + 10)
        run = runtime.answer(runtime.prompts(ada)[0].id, "yes", ada)
        assert run.value == "Bram, Goblin, Goblin Ada, Bram 0 1"
        assert world.characters() == [ada, bram, first] and world.place(ada) == "vault"
        assert world.keys(bram)["gs.inventories.Bag"] == '{"Rope":1}'
        assert world.exits_from("vault") == {"south": "hall"}


def test_a_waiting_run_has_used_every_journalled_builtin(game, tmp_path):
    used = builtins_used(game.runtime, game.prompt(game.bram, "everything"))
    with World(shutil.copy(ROOMS / "world.db", tmp_path / "rooms.db")) as world:
        runtime = Runtime(world, clock=lambda: START + 10)
        used |= builtins_used(runtime, *runtime.prompts(world.character("Ada")))
    used.add("gsDo")  # It is newer than 0.2.0, and has its own fixture above.
    journalled = {
        name
        for name, each in BUILTINS.items()
        if each.effect is not Effect.PURE or Trait.RUNS_A_COMMAND in each.traits
        if Trait.ONLY_IN_TESTS not in each.traits
    }
    assert not journalled - used, "store a run that has used these, in a new fixture"


def test_every_run_goes_on_to_its_end(game):
    runtime, world, ada, bram = game.runtime, game.world, game.ada, game.bram
    assert runtime.verify() == [] and len(runtime.runs()) == 7

    run = game.answer(bram, "everything", "ok")
    assert run.value == (HERE / "everything.txt").read_text(encoding="utf-8")
    assert run.variables["party"][1] == {"name": "Zoë", "hp": 7, "conditions": []}
    assert not run.messages and not run.events and world.keys(bram)["Gold"] == "2"

    assert game.answer(bram, "all", "Rock").value == ["Paper", "Rock"]
    run = game.answer(bram, "first", "Grab")
    assert run.value == {"who": bram, "answer": "mine"} and [x.to for x in run.notices] == [ada]

    assert game.prompt(ada, "confined").bounds == (1, 5)
    with pytest.raises(AnswerError):
        game.answer(ada, "confined", "6")
    game.answer(ada, "confined", "5")
    assert game.answer(ada, "confined", "yes").error.kind == "confined"
    assert world.keys(bram)["Wounds"] == "5"

    assert game.answer(bram, "trap", "Stand").value == "Door on touch"
    assert world.keys(bram)["Pricked"] == "3"
    assert game.answer(ada, "gamble", "Again").value == 6

    game.now = START + 25
    assert START + 25 in [run.value for run in runtime.tick()]
    assert runtime.runs() == []


def test_the_pending_firing_starts_once_and_the_timer_goes_on(game):
    assert [run.value for run in game.runtime.tick()] == [[game.bram, {"times": 2}]]
    assert game.runtime.tick() == []
    for turn in (1, 2):
        game.now = START + 5 + 30 * turn
        game.runtime.tick()
        assert game.world.keys(WORLD)["Rung"] == str(turn)
    assert [each.text for each in game.said].count("Psst.") == 1
    trap, echo = game.runtime.triggers.of(game.door)
    assert (trap.on, echo.confinement.write, echo.by) == ("touch", (("caller", ("*",)),), game.ada)


def test_detaching_ends_the_triggered_run(game):
    assert game.runtime.triggers.detach(game.door, "trap") == 1
    assert game.runtime.runs(caller=game.door) == []


def test_the_log_traces_and_undoes(game):
    log, gift = game.runtime.log, game.logged("gift")
    for run in {each.run for each in log.slices()}:
        assert not any("does not fit" in line.text for line in log.trace(run))
    assert [line.line for line in log.trace(gift)] == [1, 2, None]
    assert "No luck." in log.trace(game.logged("failure"))[-1].text

    game.world.set(game.bram, {"Gems": 10})
    assert len(log.undo(gift).undone) == 2
    assert game.world.keys(game.bram)["Gems"] == "6" and "Title" not in game.world.keys(game.bram)
    with pytest.raises(InputError):
        log.undo(gift)


def test_the_policy_plays_and_gives_its_odds(game):
    policy = Policy.load(HERE / "policy.json")
    assert game.runtime.best_answer(game.prompt(game.ada, "gamble"), policy) == "Again"
    assert game.runtime.odds("gamble", game.ada, policy=policy).mean == 4.25
