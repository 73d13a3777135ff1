"""The engine of studies: its margins are honest, and its plays are those of `--set`."""

import pickle
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from gsruntime import InputError, Runtime, ScriptError, Source, World
from gsruntime.balance.playing import FamilyPlayer, Job, scorer_of
from gsruntime.balance.question import PlayFailed, Variant
from gsruntime.odds.answer_plans import Answers
from gsruntime.values.kinds import WORLD
from gsruntime.values.play_stream import PlayStream, seed_of_play
from tests.balance.engines import engine_for, figures

ROSTER = Path(__file__).parents[2] / "scripts" / "roster"
RACE = """const Integer HP = 6; const Integer SIDES = 6;
Integer a = HP; Integer b = 6;
while (a > 0 && b > 0) { b -= gsRand(1, SIDES); if (b > 0) a -= 1d6; }
return a > 0;"""


def each(name, *values):
    return [Variant({name: value}) for value in values]


# Each case has a script, the variants, and how many compiled modules they need.
CASES = {
    "duel": (ROSTER / "duel.gs", [{"A": "Troll"}, {"B": "Mage", "UNITS.Mage.hp+": 9}, {"UNITS.Rogue.damage": "3d4!", "duel.MIN_DAMAGE": 0}], 1),
    "army": (ROSTER / "army.gs", [{"A": "Troll", "BUDGET": 160}, {"UNITS.Knight.cost": 150}], 1),
    "derived": ('const Integer N = 2; const Integer M = N * 3; const List L = gsRange(0, M); const String D = M + "d6"; List l = L; l[0] = 9; return gsPick(l) + gsRoll(D) + L[0];', [{"N": 1}, {"N+": 2}, {"N-": 1, "N": 5}], 1),
    "derived and set": ("const Integer N = 2; const Integer M = N * 3; return gsRand(N, M);", [{"N": 1}, {"M": 9}, {"N": 3, "M+": 1}], 3),
    "floats": ("const Float P = 0.5; const Map<Float> W = {\"a\": 1.5}; return gsChance(P) * W[\"a\"];", [{"P": 0.123456}, {"W.a": 2}], 1),
    "default": ('const Integer H = 3; record U { Integer hp = H; } Map m = {}; U u = m; return gsRand(0, u.hp);', [{"H": 1}, {"H": 7}], 2),
    "odds": ("const Integer N = 3; return gsMean(gsOdds(gsRand(1, N))) + 1d4;", [{"N": 2}, {"N": 7}], 2),
    "variable": ("Integer n = 3; const Integer K = 0; return gsRand(K, n);", [{"n": 2}, {"n": 7}, {"n": 7, "K": 1}], 2),
    "wide rolls": ("const Integer N = 1; return gsRand(0, N) % 1000 + gsShuffle([1, 2, 3])[0];", [{"N": 3 * 2**30}, {"N": 2**32 - 1}, {"N": 2**45}, {"N": 2**62}], 1),
    "some in Python": ("const Integer N = 1; Integer x = 1d20 > N ? 1 : 4611686018427387904; return x % 7 + 1d6;", [{"N": 1}, {"N": 3}], 1),
    "text": ('const Integer N = 1; gsSetKV(CALLER, "x", 1d6 + N); return gsGetKV(CALLER, "x");', [{"N": 1}, {"N": -9}], 1),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_cell_has_the_plays_of_a_script_loaded_with_its_settings(name):
    script, settings, modules = CASES[name]
    engine, variants = engine_for(script), [*map(Variant, settings)]
    measured = engine.measure(variants, plays=128, exact=False)
    assert len(engine._families(variants)[0]) == modules
    assert measured.in_python == 0 or name in ("wide rolls", "some in Python")
    for variant, cell in zip(variants, measured.cells, strict=True):
        program = engine.load(engine.question.script, engine.settings_of(variant))
        scorer = scorer_of(program, engine.world, engine.answers)
        scores = memoryview(scorer.scores(program.inputs, engine.first_play(), 128)).cast("d")
        assert cell.mean == pytest.approx(sum(scores) / 128, rel=1e-12)


def test_a_table_may_be_named_by_a_varied_constant(tmp_path):
    for name, hp in ("a", 1), ("b", 5):
        (tmp_path / f"{name}.csv").write_text(f"Name,HP\nx,{hp}\n")
    script = tmp_path / "game.gs"
    script.write_text('record U { Integer hp; } const String T = "a.csv"; const Integer N = 0; const Map<U> US = gsTable(T); return US["x"].hp + N;')  # fmt: skip
    variants = [Variant({"T": "b.csv", "N": 2}), Variant({"N": 1})]
    measured = engine_for(script).measure(variants, plays=64, exact=False)
    assert [cell.mean for cell in measured.cells] == [7, 2]


def test_a_stream_rolls_evenly():
    rolls = Counter((s.below(6), s.below(6)) for s in map(PlayStream, range(36_000)))
    # 99.9% of fair samples give less than this, with 35 degrees of freedom.
    assert sum((count - 1000) ** 2 / 1000 for count in rolls.values()) < 66.6
    assert len(rolls) == 36


@pytest.mark.parametrize(
    ("script", "options", "margin"),
    [
        (RACE, {}, 0.012),
        (RACE, {"of": "a", "given": "b < 3"}, 0.1),
        ("const Integer HP = 6; return gsChance(HP, 4000);", {}, 0.012),
    ],
)
def test_intervals_hold_the_exact_value_95_times_in_100(script, options, margin):
    engine, variants = engine_for(script, **options), each("HP", 6, 7, 12)
    exact = engine.measure(variants)
    assert all(cell.is_exact and cell.margin == 0 for cell in exact.cells)
    sums = {0: 1}, {1: 1, 0: -1}, {0: 1 / 3, 1: 1 / 3, 2: 1 / 3}
    held = Counter()
    for rolls in range(200):
        measured = engine.measure(variants, margin=margin, rolls=rolls, exact=False)
        assert all(cell.margin <= margin for cell in measured.cells)
        for at, weights in enumerate(sums):
            figure = measured.combined(weights)
            held[at] += abs(figure.mean - exact.combined(weights).mean) <= figure.margin
    # A rare outcome's margin errs on the safe side. The others must not be needlessly wide.
    most = 198 if script == RACE else 200
    assert all(182 <= count <= most for count in held.values()), held


def test_a_difference_on_the_same_rolls_is_tighter_than_its_cells():
    measured = engine_for(RACE).measure(each("HP", 6, 7), plays=20_000, exact=False)
    assert measured.combined({1: 1, 0: -1}).margin < 0.75 * measured.cells[0].margin


def test_a_script_does_not_differ_from_itself():
    variants = [Variant(), Variant({"HP": 6}), Variant(script=Source(RACE, "copy.gs"))]
    variants.append(Variant(script=Source(RACE + " // The same rules.", "other.gs")))
    measured = engine_for(RACE).measure(variants, exact=False)
    assert measured.combined({1: 1, 0: -1}) == measured.combined({2: 1, 0: -1}) == (0, 0)
    assert measured.combined({3: 1, 0: -1}).mean == 0


def test_a_seed_gives_the_same_table_on_any_number_of_cores():
    def table(**options):
        return figures(engine_for(RACE, **options).measure(each("HP", 2, 6, 9), exact=False))

    assert table() == table(workers=3) != table(seed=2)
    assert all(0.004 < margin <= 0.005 for _, margin, _ in table())


def test_the_default_margin_of_another_mean_is_relative():
    (cell,) = engine_for("return 1000 * 3d6;").measure([Variant()], exact=False).cells
    assert not cell.is_chance and 0.003 < cell.margin / cell.mean <= 0.005


@pytest.mark.parametrize("choose", ["default", "random"])
@pytest.mark.parametrize("exact", [False, True])
def test_a_failed_play_has_a_seed_that_a_run_replays(choose, exact):
    text = 'const Integer N = 0; Integer a = 1d20;\nString s = gsGetChoice(CALLER, "?", ["x", "y"]);\nreturn 5 / (a + 1d100 - N);'
    world = World()
    runtime, ada, script = Runtime(world), world.add_character("Ada"), Source(text, "game.gs")
    engine = engine_for(script, runtime=runtime, caller=ada, answers=Answers((), {}, (), choose))
    with pytest.raises(PlayFailed) as raised:
        engine.measure(each("N", 0, 3), exact=exact)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.problem.line, error.settings) == (3, {"N": "3"})
    assert f"gsr run game.gs --set N=3 --answer {error.answers[0]} --seed {error.seed}" in str(
        error
    )
    run = runtime.start(script, ada, settings=error.settings, seed=error.seed)
    run = runtime.answer(run.prompt.id, error.answers[0], ada)
    assert (run.error.line, run.error.message) == (3, error.problem.message)


def test_a_run_with_a_plays_seed_has_that_plays_result():
    engine, runtime = engine_for(ROSTER / "duel.gs", of="turns * 100 + a.hp"), Runtime(World())
    (family,), _ = engine._families([Variant()])
    with closing(FamilyPlayer(family, engine.world, engine.answers)) as player:
        (total,) = player.play(Job(0, 2**64 - 9, 1)).sums
    text = (ROSTER / "duel.gs").read_text().replace("return a.hp > 0", "return turns * 100 + a.hp")
    seeds = (seed_of_play(2**64 - 9 + at) for at in range(64))
    script = Source(text, "duel.gs", ROSTER)
    assert total == sum(runtime.start(script, WORLD, seed=seed).value for seed in seeds)


def test_ctrl_c_keeps_what_is_done():
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 2:
            raise KeyboardInterrupt

    measured = engine_for(RACE).measure(each("HP", 5, 6, 7), exact=False, progress=progress)
    assert measured.interrupted and shares == sorted(shares)
    assert [cell and cell.plays for cell in measured.cells] == [2048, 2048, None]


def test_best_play_fills_cells():
    world = World()
    ada = world.add_character("Ada")
    text = 'const Integer N = 1; return gsGetChoice(CALLER, "?", ["roll", "keep"]) == "roll" ? 1d6 : N;'
    engine = engine_for(text, runtime=Runtime(world), caller=ada, max="Ada")
    assert figures(engine.measure(each("N", 1, 5))) == [(3.5, 0, 0), (5, 0, 0)]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ('return "won";', {}, InputError, "needs a number"),
        ("Integer x = 1;", {}, InputError, "needs a number"),
        ('gsGetChoice(CALLER, "?", ["a", "b"]); return 1;', {}, InputError, "--choose"),
        ("return 1d6;", {"given": "N > 9"}, InputError, "No play met the condition"),
        ("const Integer M = 6 / (N - 2); return 1;", {}, ScriptError, "zero"),
        ("while (N > 1) {} return 1;", {}, PlayFailed, "--seed"),
    ],
)
def test_what_cannot_be_measured_is_refused(text, options, error, message, exact):
    world = World()
    engine = engine_for("const Integer N = 1;" + text, runtime=Runtime(world), caller=world.add_character("Ada"), **options)  # fmt: skip
    with pytest.raises(error, match=message):
        engine.measure(each("N", 2), exact=exact)


@pytest.mark.parametrize("settings", [{"HP": "many"}, {"HQ": 1}, {"HP.x": 1}])
def test_a_wrong_setting_is_refused_as_it_is_in_a_run(settings):
    with pytest.raises(InputError) as in_a_run:
        Runtime(World()).start(Source(RACE, "game.gs"), WORLD, settings=settings)
    with pytest.raises(InputError) as in_a_study:
        engine_for(RACE).measure([Variant(), Variant(settings)], exact=False)
    assert str(in_a_study.value) == str(in_a_run.value)
