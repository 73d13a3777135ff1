"""A confined run gets one trusted call, on those who are near, and cannot take it back."""

from fractions import Fraction

import pytest

from gsruntime import Confinement, Runtime, Source
from tests.play.test_confined_rules import NAMES, kind, play

ATTACK = "import combat; Integer damage = combat.attack(CALLER, B);"


@pytest.fixture
def game(world):
    trusted = ["combat.attack", "Roller.rollDamageAgainst"]
    return Runtime(world, trusted=trusted, npc=lambda x: "Block" if x.to.name == "Bram" else None)


def health(world, who):
    return int(world.sheet(who)["Health.Health"])


@pytest.mark.parametrize(
    "undo",
    [
        'gsRefuse("Again")',
        'gsFail("no")',
        "1 / (damage - damage)",
        "while (true) {}",
        'gsSetKV(B, "Gold", 1)',
        "combat.attack(CALLER, B)",
    ],
)
def test_a_bad_roll_stands(game, world, ada, bram, undo):
    run = play(game, f'{ATTACK} gsSetKV(CALLER, "My.After", 1); {undo}', rolls=[10, 1])
    assert run.status == "failed"
    assert [str(x) for x in run.messages] == ["Ada hits Bram's shield for 1 damage."]
    assert health(world, bram) == 9
    assert "My.After" not in world.sheet(ada)
    game.log.undo(run.id)
    assert health(world, bram) == 10


def test_it_stands_when_the_run_then_has_no_room_to_wait(game, world, bram):
    for _ in range(game.limits.waiting_runs):
        play(game, "gsWait(100)")
    assert kind(play(game, f"{ATTACK} gsWait(1)", rolls=[10, 1])) == "limit"
    assert health(world, bram) == 9


def test_what_stands_starts_its_triggers(world, bram):
    scripts = {"ouch": 'gsSayAsChar(CALLER, "Ouch");'}
    game = Runtime(world, loader=scripts.get, trusted=["combat.attack"], npc=lambda _: "Block")
    game.triggers.attach(bram, "ouch", on="change Health.Health")
    (ouch,) = play(game, f'{ATTACK} gsRefuse("Again")').triggered
    assert str(ouch.messages[0]) == "Bram: Ouch"


@pytest.mark.parametrize(
    "code",
    [
        'for (Integer i = 0; i < 600; i++) gsSetKV(CALLER, $"My.{i}", 1); f(0)',
        "Integer n = 0; while (n < 300000) n++; f(0)",
        "f(150)",
    ],
)
def test_it_cannot_start_so_near_a_limit_that_only_some_rolls_fit(game, world, bram, code):
    attack = 'Integer f(Integer n) { return n ? f(n - 1) : combat.attack(CALLER, gsGetCharacter("Bram")); }'
    assert "half of any limit" in play(game, f"import combat; {attack} {code}").error.message
    assert health(world, bram) == 10


def test_the_count_holds_through_a_wait_and_in_odds(game, ada):
    code = f'{ATTACK} gsGetText(CALLER, "Again?"); combat.attack(CALLER, B)'
    assert kind(game.answer(play(game, code).prompt.id, "yes", ada)) == "confined"
    run = play(game, code, Confinement(trusted_calls=2))
    assert game.answer(run.prompt.id, "yes", ada).status == "done"
    script = Source(f"{NAMES}{ATTACK} if (1d4 == 1) combat.attack(CALLER, B); 1", entry=True)
    odds = game.odds(script, ada, answers=["Block", "Block"], confinement=Confinement())
    assert [chance for _, chance in odds.errors] == [Fraction(1, 4)]


@pytest.mark.parametrize(
    "code",
    [ATTACK, 'gsAPIX(CALLER, "Roller.rollDamageAgainst", ["Bram", 1, 6, 0, 0, 1, 6, 0, "x"])'],
)
def test_it_reaches_only_those_who_are_near(game, world, bram, code):
    world.move(bram, "far away")
    assert "on Bram" in play(game, code).error.message
    assert kind(play(game, code, Confinement(trusted_on="anyone"))) != "confined"


def test_a_triggers_refusal_goes_to_whoever_caused_the_event(world, ada):
    game = Runtime(world, loader={"door": 'gsRefuse("It is locked.");'}.get)
    game.triggers.attach(door := world.add_character("Door"), "door", on="touch")
    (run,) = game.triggers.fire(door, "touch", target=ada)
    assert [(x.to, x.text) for x in run.notices] == [(ada, "It is locked.")]
