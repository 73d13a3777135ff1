"""Odds with triggers, against every way that real runs can go."""

import random
from collections import Counter
from fractions import Fraction

import pytest

from gsruntime import Confinement, InputError, Runtime, Source, World, as_text

from .every_roll import every_play

HP = 'gsGetKV(CALLER, "hp")'
BOTH = 'gsGetKV(CALLER, "hp") + " " + gsGetKV(CALLER, "gold") + " " + gsGetKV(WORLD, "n", "0")'
HURT = 'gsAddKV(CALLER, "hp", -1d3);'
DOOR = 'gsGetCharacter("Door")'
DEATH = 'if (gsInteger(EVENT["new"]) <= 1) { gsSetKV(CALLER, "gold", 1d2); }'


def game(*triggers):
    """Each trigger is its owner, its event, its text and perhaps a confinement."""
    world, now = World(), [1000.0]
    for name in ("Ada", "Door"):
        world.set(world.add_character(name), {"hp": 3, "gold": 5})
    texts = {f"t{at}": each[2] for at, each in enumerate(triggers)}
    texts |= {"sting": 'gsAddKV(CALLER, "hp", -1d2);', "cured": 'gsAddKV(TARGET, "gold", 1d2);'}
    world.set_catalogue({"effects": {"Poison": {"tick": "sting", "every": 2, "end": "cured"}}})
    runtime = Runtime(world, loader=texts.get, clock=lambda: now[0])
    runtime.now = now
    for at, (owner, on, _, *rights) in enumerate(triggers):
        confinement = rights[0] if rights else None
        runtime.triggers.attach(world.character(owner), f"t{at}", on, confinement=confinement)
    return runtime, world.character("Ada")


def entry(text):
    return Source(text, "main", entry=True)


def by_playing(make, script, of, most=600):
    """Each prompt is answered "a", and `of` is read by a second run."""

    def play():
        runtime, ada = make()
        run = runtime.start(entry(script), ada)
        while run.prompt:
            if run.prompt.to:
                run = runtime.answer(run.prompt.id, "a", ada)
            else:
                runtime.now[0] += 1
                run = next((x for x in runtime.tick() if x.id == run.id), run)
        if of and not run.error:
            run = runtime.start(entry(of), ada)
        return run.error.message if run.error else as_text(run.value)

    found = Counter()
    for result, chance in every_play(play, most) or ():
        found[result] += chance
    return found


def by_odds(make, script, of, **options):
    runtime, ada = make()
    odds = runtime.odds(entry(script), ada, of=of, choose="default", **options)
    found = Counter({text: chance for _, text, chance in odds.outcomes})
    for problem, chance in odds.errors:
        found[problem.message] += chance
    return found


ASK = 'gsGetChoice(CALLER, "?", ["a"]);'
POISON = 'gsApplyEffect(CALLER, "Poison", 4);'
CASES = {
    "poison": (f"{POISON} gsWait(5);", BOTH, ("Ada", "change hp", DEATH)),
    "poison is lengthened": (f"{POISON} gsWait(3); {POISON} gsWait(2); {BOTH}", None),
    "poison is cured and put on again": (
        f'{POISON} gsWait(3); gsRemoveEffect(CALLER, "Poison"); gsWait(2); {POISON} gsWait(3);',
        BOTH,
    ),
    "death": (HURT, BOTH, ("Ada", "change hp", DEATH)),
    "trap": (
        f'gsFire({DOOR}, "open", 1d2);',
        BOTH,
        ("Door", "open", 'gsAddKV(TARGET, "hp", -gsInteger(EVENT["data"]) * 1d2);'),
        ("Ada", "change hp", DEATH),
    ),
    "a failure undoes only itself": (
        HURT,
        BOTH,
        ("Ada", "change hp", 'gsSetKV(CALLER, "gold", 0); Integer x = 1 / (1d2 - 1);'),
        ("Ada", "change hp", 'gsAddKV(CALLER, "gold", 10);'),
    ),
    "a change that is taken back": (
        'gsAddKV(CALLER, "hp", 1); gsAddKV(CALLER, "hp", -1d2);',
        BOTH,
        ("Ada", "change hp", 'gsAddKV(CALLER, "gold", 10);'),
    ),
    "ten deep": (HURT, BOTH, ("Ada", "change hp", 'gsAddKV(CALLER, "hp", 1);')),
    "up to the first wait": (
        HURT,
        BOTH,
        ("Ada", "change hp", 'gsAddKV(CALLER, "gold", 1); gsWait(9); gsAddKV(CALLER, "gold", 1);'),
    ),
    "its own rights": (
        f'gsFire({DOOR}, "open");',
        BOTH,
        ("Door", "open", 'gsSetKV(WORLD, "n", 1);', Confinement()),
    ),
    "at a prompt": (f"{HURT} {ASK} {BOTH}", None, ("Ada", "change hp", DEATH)),
    "a conflict": (
        f'String g = gsGetKV(CALLER, "gold"); {HURT} {ASK} gsSetKV(CALLER, "gold", g + "0"); 1',
        None,
        ("Ada", "change hp", DEATH),
    ),
    "in a loop": (
        f'while (gsInteger({HP}) > 0) {{ {HURT} {ASK} }} gsGetKV(CALLER, "gold")',
        None,
        ("Ada", "change hp", 'gsAddKV(CALLER, "gold", 1d2);'),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_exact_odds_and_estimates_match_real_runs(name):
    script, of, *triggers = CASES[name]
    real = by_playing(lambda: game(*triggers), script, of)
    assert real and by_odds(lambda: game(*triggers), script, of) == real
    estimate = by_odds(lambda: game(*triggers), script, of, sample=600, seed=1)
    assert all(abs(estimate[x] - real[x]) < 0.08 for x in {*real, *estimate})


def test_random_worlds_match_real_runs():
    generator, compared = random.Random(28), 0

    def statements(people, *more):
        who, key = generator.choice(people), generator.choice(["hp", "gold"])
        return generator.choice(
            [
                f'gsAddKV({who}, "{key}", -1d2);',
                f'gsSetKV({who}, "{key}", gsInteger(gsGetKV(CALLER, "hp")) % 3);',
                f'if (gsGetKV({who}, "{key}") == "2") {{ gsFire({DOOR}, "open"); }}',
                f'gsFire({who}, "open");',
                f'gsSetKV(WORLD, "n", gsGetKV(WORLD, "n", "") + gsGetKV({who}, "{key}"));',
                f'Integer z{generator.getrandbits(20)} = 1 / gsInteger(gsGetKV({who}, "hp"));',
                *more,
            ]
        )

    for _ in range(25):
        triggers = [
            (
                generator.choice(["Ada", "Door"]),
                generator.choice(["change hp", "change gold", "open"]),
                statements(["CALLER", "TARGET"]) + statements(["CALLER", "TARGET"]),
            )
            for _ in range(3)
        ]
        script = " ".join(statements(["CALLER", DOOR], ASK, ASK) for _ in range(4))
        if real := by_playing(lambda x=triggers: game(*x), script, BOTH, 12):
            assert by_odds(lambda x=triggers: game(*x), script, BOTH) == real, (script, triggers)
            compared += 1
    assert compared > 12


def test_the_note_says_what_became_of_a_trigger():
    runtime, ada = game(("Ada", "change hp", DEATH))
    assert "follow Ada's t0" in runtime.odds(entry(HURT), ada, of=BOTH).triggers
    assert "cannot change" in runtime.odds(entry(HURT + HP), ada).triggers
    assert runtime.odds(entry("1d6"), ada).triggers is None


def test_what_a_trigger_does_after_its_wait_is_refused():
    runtime, ada = game(("Ada", "change hp", 'gsWait(30); gsSetKV(CALLER, "hp", 9);'))
    assert runtime.odds(entry(f"{HURT} gsWait(29); gsInteger({HP})"), ada).mean == 1
    with pytest.raises(InputError, match=r"Ada's t0 .* during the script's wait"):
        runtime.odds(entry(f"{HURT} gsWait(30); {HP}"), ada)


def test_gsodds_follows_triggers_across_a_wait():
    runtime, ada = game(("Ada", "change hp", 'gsSetKV(CALLER, "gold", 1d2);'))
    turn = f'Integer turn() {{ {HURT} gsWait(1); return gsInteger(gsGetKV(CALLER, "gold")); }}'
    assert runtime.start(entry(f"{turn} gsMean(gsOdds(turn()))"), ada).value == Fraction(3, 2)
    late = runtime.start(entry(f"{turn} {HURT} gsMean(gsOdds(turn()))"), ada)
    assert "Ada's t0" in late.error.message


GOLD = 'gsInteger(gsGetKV(CALLER, "gold"))'
REWARD = 'if (gsInteger(EVENT["new"]) <= 0) { gsAddKV(TARGET, "gold", 1d4); }'


def test_best_play_follows_a_trigger_at_the_end():
    runtime, ada = game(("Door", "change hp", REWARD))
    turn = f"""if (gsGetChoice(CALLER, "?", ["steal", "hit"]) == "hit") {{
        gsAddKV({DOOR}, "hp", -2); }} else {{ gsAddKV(CALLER, "gold", 1); }}"""
    best = runtime.best(entry(turn * 2), ada, max=ada, of=GOLD)
    assert best.value == Fraction(15, 2)
    assert runtime.odds(entry(turn * 2), ada, of=GOLD, policy=best.policy).mean == best.value
    with pytest.raises(InputError, match="Best play cannot follow Door's t0"):
        runtime.best(entry(turn * 3), ada, max=ada, of=GOLD)
    assert runtime.best(entry(turn + GOLD), ada, max=ada).value == 6


@pytest.mark.parametrize("dice", ["1d4", "1d4 + 0 * gsSum(gsShuffle(gsRange(0, 30)))"])
def test_a_balance_study_follows_triggers(dice):
    runtime, ada = game(("Door", "change hp", REWARD.replace("1d4", dice)))
    script = entry(f'const Integer N = 1; gsAddKV({DOOR}, "hp", -N);')
    study = runtime.balance.matchups(script, ada, of=GOLD, each={"N": [1, 3]}, seed=1, margin=0.1)
    assert [cell.mean for row in study.cells.values() for cell in row.values()] == pytest.approx(
        [5, 7.5], abs=0.2
    )


def test_a_trigger_with_many_dice_is_solved_exactly():
    runtime, ada = game(("Ada", "change hp", 'gsAddKV(CALLER, "gold", 20d6);'))
    assert runtime.odds(entry(HURT), ada, of=GOLD).mean == 75


def test_an_estimate_meets_a_trigger_on_a_character_that_is_rarely_reached():
    runtime, ada = game(("Door", "change hp", 'gsSetKV(TARGET, "gold", 0);'))
    script = entry(f'if (1d50 == 1) {{ gsAddKV({DOOR}, "hp", 1); }}')
    assert 4.8 < runtime.odds(script, ada, of=GOLD, sample=5000, seed=1, workers=2).mean < 5
