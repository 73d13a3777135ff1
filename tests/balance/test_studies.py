"""`runtime.balance`: the four studies, against exact odds and on the example roster."""

import json
import shutil
from pathlib import Path

import pytest

from gsruntime import Dominance, InputError, Runtime, ScriptError, Source, World

ROSTER = Path(__file__).parents[2] / "scripts/roster"
DUEL = ROSTER / "duel.gs"
BOTH = {"A": "UNITS", "B": "UNITS"}
CONTEST = Source(
    """
    record Unit { Integer power; Integer luck; String motto; }
    const Map<Unit> UNITS = {
      "Ant": {"power": 1, "luck": 0, "motto": ""},
      "Boar": {"power": 4, "luck": 0, "motto": ""},
      "St. Cat": {"power": 9, "luck": 0, "motto": ""}
    };
    const List<Integer> BONUSES = [0, 2];
    const String A = "Ant";
    const String B = "Boar";
    const Integer BONUS = 0;
    const Float SCALE = 1.0;
    Integer lead = 1d20 + 2 * UNITS[A].power + BONUS - 1d20 - 2 * UNITS[B].power;
    return lead == 0 ? gsChance(1, 2) : lead > 0;
    """,
    "contest",
)


@pytest.fixture
def runtime():
    return Runtime(World())


@pytest.fixture
def balance(runtime):
    return runtime.balance


def exact(runtime, **settings):
    return float(runtime.odds(CONTEST, settings=settings).mean)


@pytest.mark.parametrize("sample", [None, 4000])
def test_matchups_agree_with_exact_odds(runtime, sample):
    table = runtime.balance.matchups(CONTEST, each=BOTH, sample=sample, seed=1)
    assert table.rows == table.columns == ("Ant", "Boar", "St. Cat")
    assert [rank.name for rank in table.ranking] == ["St. Cat", "Boar", "Ant"]
    for name, mean, margin in table.ranking:
        truth = [exact(runtime, A=name, B=foe) for foe in table.columns]
        assert abs(mean - sum(truth) / 3) <= 2 * margin + 1e-12
        for cell, chance in zip(table.cells[name].values(), truth, strict=True):
            assert abs(cell.mean - chance) <= 2 * cell.margin + 1e-12
            assert bool(cell.margin) == bool(sample)
    assert table.dominated == (Dominance("Ant", "St. Cat"), Dominance("Boar", "St. Cat"))
    assert table.is_chance and not table.circles
    assert json.loads(json.dumps(table.to_data()))["cells"]["Ant"]["Boar"]["mean"] < 0.5


@pytest.mark.parametrize(
    ("values", "rows"),
    [("BONUSES", "02"), ("1..3", "123"), ("1,5..6", "156"), ("4", "4"), (range(2), "01")],
)
def test_one_each_takes_any_kind_of_list(runtime, values, rows):
    table = runtime.balance.matchups(CONTEST, each={"BONUS": values})
    assert (table.rows, table.columns) == (tuple(rows), ("mean",))
    assert table.cells[rows[0]]["mean"].mean == pytest.approx(exact(runtime, BONUS=rows[0]))


def test_a_circle_is_found_despite_draws(balance):
    game = Source(
        """const Map HANDS = {"Rock": 0, "Paper": 1, "Scissors": 2};
        const String A = "Rock"; const String B = "Rock";
        return (HANDS[A] - HANDS[B] + 3) % 3 == 1 && gsChance(1, 3);"""
    )
    table = balance.matchups(game, each={"A": "HANDS", "B": "HANDS"})
    assert table.circles == (("Rock", "Scissors", "Paper"),) and not table.dominated


def test_luck_alone_seldom_gives_a_finding(balance):
    # Each cell skips a different number of rolls, so that the cells do not share their luck.
    game = Source(
        """const Integer A = 0; const Integer B = 0; const Integer SKIP = 0;
        Integer last = 0;
        for (Integer i = 0; i <= 4 * A + B + SKIP; i++) last = gsRand(0, 1);
        return last;"""
    )
    options = {"each": {"A": "0..3", "B": "0..3"}, "after": {"SKIP": 16}, "sample": 2048}
    found = [balance.compare(game, seed=seed, **options) for seed in range(20)]
    assert sum(abs(x.change) > x.margin for each in found for x in each.changes) >= 4
    assert sum(bool(each.clear_changes) for each in found) <= 3
    assert not any(each.before.dominated or each.before.circles for each in found)


def test_a_weight_is_what_one_more_adds_over_the_field(runtime):
    found = runtime.balance.weights(
        CONTEST, each={"B": "UNITS"}, settings={"A": "Boar"}, vary="UNITS.Boar"
    )
    more = {"UNITS.Boar.power": 5}
    gains = [
        exact(runtime, A="Boar", B=foe, **more) - exact(runtime, A="Boar", B=foe)
        for foe in ("Ant", "Boar", "St. Cat")
    ]
    power, luck = found.weights
    assert gains[1] == 0
    assert (power.name, power.is_clear) == ("UNITS.Boar.power", True)
    assert power.change == pytest.approx(sum(gains) / 3)
    assert (luck.name, luck.change, luck.is_clear) == ("UNITS.Boar.luck", 0, False)
    in_a_grid = runtime.balance.weights(CONTEST, each=BOTH, vary="UNITS.*.power").weights
    assert {x.name: x.change for x in in_a_grid}[power.name] == pytest.approx(power.change)


def test_weights_of_floats_and_variables(balance):
    game = Source("const Float RATE = 0.25; Integer n = 2; return RATE * 10 + 3 * n + 1d2;")
    found = balance.weights(game, vary="*")
    assert [(x.name, x.change) for x in found.weights] == [("RATE", 10), ("n", 3)]
    (fine,) = balance.weights(game, vary="RATE=0.00..1.00").weights
    assert (fine.step, fine.change) == (0.01, pytest.approx(0.1))


def test_dice_are_weighed_by_their_bonus(balance):
    game = Source(
        'const Map<String> DICE = {"a": "1d4 - 1", "b": "d6", "name": "Ada"};'
        ' return gsRoll(DICE["a"]) + 2 * gsRoll(DICE["b"]);'
    )
    found = [(x.name, x.value, x.change) for x in balance.weights(game, vary="DICE").weights]
    assert found == [("DICE.b bonus", 0, 2), ("DICE.a bonus", -1, 1)]


def test_a_script_compared_with_itself_has_no_change(balance, tmp_path):
    copy = shutil.copytree(ROSTER, tmp_path / "copy") / "duel.gs"
    copy.write_text("// The same rules.\n" + copy.read_text())
    found = balance.compare(DUEL, each=BOTH, before=copy, sample=256)
    assert len(found.changes) == 64 and not found.clear_changes
    assert {x.change for x in (*found.changes, *found.row_changes)} == {0}


def test_a_difference_is_tighter_than_its_two_sides(runtime):
    found = runtime.balance.compare(CONTEST, after={"BONUS": 1}, sample=4000, seed=1)
    (change,) = found.clear_changes
    assert abs(change.change - exact(runtime, BONUS=1) + exact(runtime)) < 2 * change.margin
    assert change.margin < found.before.ranking[0].margin


def test_a_comparison_leaves_out_a_new_unit(balance):
    newer = Source(
        CONTEST.text.replace('"Ant": {', '"Elk": {"power": 2, "luck": 0, "motto": ""}, "Ant": {')
    )
    found = balance.compare(CONTEST, each=BOTH, after=newer)
    assert (len(found.after.rows), len(found.changes), found.clear_changes) == (4, 9, ())


def test_tuning_prefers_small_changes(balance):
    found = balance.tune(CONTEST, each=BOTH, vary=["UNITS.*.power=0..40", "UNITS.*.luck=-9..9"])
    (power,) = {found.values[f"UNITS.{name}.power"] for name in found.after.rows}
    assert found.reached and 1 <= power <= 9 and not found.notes
    assert {stat.after for stat in found.stats if stat.name.endswith("luck")} == {0}


def test_tuning_says_when_the_aim_is_out_of_reach(balance):
    found = balance.tune(CONTEST, each=BOTH, vary=["UNITS.*.power=5..9", "UNITS.Ant.power=1..2"])
    assert not found.reached and [*found.values.values()] == [2, 5, 5]
    assert "out of reach" in found.notes[0] and "UNITS.Ant.power=2" in found.notes[1]


def test_tuning_says_when_the_numbers_have_no_effect(balance):
    found = balance.tune(CONTEST, each=BOTH, vary="UNITS.*.luck=0..9")
    assert set(found.values.values()) == {0} and "no effect" in found.notes[1]


def test_a_count_that_starts_at_0_is_not_taken_for_a_chance(balance):
    found = balance.tune(Source("const Integer N = 0; return N * 1d3;"), vary="N=0..9", aim=8)
    assert found.values == {"N": 4} and found.reached


def test_one_number_is_tuned_over_the_field(runtime):
    found = runtime.balance.tune(CONTEST, each={"B": "UNITS"}, vary="BONUS=-20..20", aim=0.6)

    def miss(bonus):
        return abs(sum(exact(runtime, B=foe, BONUS=bonus) for foe in found.after.columns) - 1.8)

    assert found.values == {"BONUS": min(range(21), key=miss)}


def test_a_float_is_tuned_in_fine_steps(balance):
    game = Source("const Float RATE = 0.5; return RATE * 1d3;")
    assert balance.tune(game, vary="RATE=0..1", aim=0.74).values == {"RATE": 0.37}


FAIRNESS = """
import duel;
Integer wins(duel.Unit first, duel.Unit second) {
  duel.Unit a = first;
  duel.Unit b = second;
  Integer aTurn = a.speed == b.speed ? gsChance(1, 2) : a.speed > b.speed;
  while (a.hp > 0 && b.hp > 0) {
    if (aTurn) duel.act(a, b, first.hp);
    else duel.act(b, a, second.hp);
    aTurn = !aTurn;
  }
  return a.hp > 0;
}
void testEveryUnitIsFair() {
  gsTestEstimate(2000);
  for (String name in duel.UNITS) {
    Float mean = gsMean(gsOdds(wins(duel.UNITS[name], gsPick(gsValues(duel.UNITS)))));
    gsAssert(mean >= 0.45 && mean <= 0.55, name);
  }
}
"""


def test_the_tuned_roster_passes_tests_that_the_old_one_fails(runtime, tmp_path):
    folder = shutil.copytree(ROSTER, tmp_path / "roster")
    (test := folder / "fair_test.gs").write_text(FAIRNESS)
    assert "Militia" in runtime.test(test)[0].error.message

    options = {"each": BOTH, "margin": 0.01, "seed": 1}
    found = runtime.balance.tune(folder / "duel.gs", vary="UNITS.*.hp=5..80", **options)
    assert found.reached and all(abs(rank.mean - 0.5) <= 0.03 for rank in found.ranking)
    rows = [line.split(",") for line in (folder / "units.csv").read_text().splitlines()]
    for stat in found.stats:
        assert (stat.cell.path, stat.cell.heading) == (folder / "units.csv", "HP")
        assert rows[stat.cell.row - 1][:2] == [stat.cell.key, str(stat.before)]
        rows[stat.cell.row - 1][stat.cell.column] = str(stat.after)
    (folder / "units.csv").write_text("\n".join(map(",".join, rows)))

    table = runtime.balance.matchups(folder / "duel.gs", each=BOTH, margin=0.02, seed=2)
    assert all(0.45 <= rank.mean <= 0.55 for rank in table.ranking)
    assert runtime.test(test)[0].error is None


def test_ctrl_c_keeps_the_best_numbers_so_far(balance):
    stops = [KeyboardInterrupt]

    def progress(share):
        if share > 0.22 and stops:
            raise stops.pop()

    options = {"each": BOTH, "sample": 512, "seed": 1, "progress": progress}
    found = balance.tune(DUEL, vary="UNITS.*.hp=5..80", **options)
    assert found.method.interrupted and "stopped" in found.notes[0]
    assert found.ranking[0].mean < found.before.ranking[0].mean


def test_a_failing_play_stops_the_study(balance):
    with pytest.raises(ScriptError, match="N=0"):
        balance.matchups(
            Source("const Integer N = 1; return 6 / (N + 1d2 - 1);"), each={"N": "0..2"}
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"each": {"A": "UNIT"}}, "Did you mean UNITS?"),
        ({"each": {"A": "BONUS"}}, "BONUS is an Integer"),
        ({"each": {"A": []}}, "no values"),
        ({"each": {"SCALE": range(10**12)}}, "more than 1,000"),
        ({"each": {"A": "1..999", "SCALE": "1..999"}}, "cells to measure"),
        ({"each": {**BOTH, "BONUS": "1..2"}}, "at most two"),
        ({"each": BOTH, "settings": {"A": "Ant"}}, "both set"),
        ({"vary": "UNITS.Bore"}, "Did you mean Boar?"),
        ({"vary": "UNITS.*.powr=1..5"}, "Did you mean power?"),
        ({"vary": "UNITS.St. Cat.motto"}, "not a number"),
        ({"vary": "BONUS=5"}, "LOW..HIGH"),
        ({"vary": "BONUS=0.5..2"}, "whole numbers"),
        ({"aim": 50}, "Write 50% or 0.5"),
        ({"vary": "BONUS"}, "needs a range"),
        ({"settings": {"BONUS+=": 1}}, "cannot be varied"),
    ],
)
def test_a_mistake_is_named(balance, options, words):
    with pytest.raises(InputError) as error:
        balance.tune(CONTEST, **{"vary": "BONUS=0..5"} | options)
    assert words in str(error.value)


@pytest.mark.parametrize("sample", [None, 500])
def test_an_answer_that_no_prompt_takes_is_reported(sample):
    world = World()
    ada = world.add_character("Ada", {})
    script = Source(
        'const Integer N = 1; return gsGetChoice(CALLER, "?", ["Hit", "Run"], "Run") == "Hit" && 1d6 > N;'
    )

    def note(option):
        options = {"always": {"Ada": [option]}, "choose": "default", "sample": sample}
        study = Runtime(world).balance.matchups(script, ada, each={"N": "1..3"}, **options)
        return study.method.engine_note

    assert note("Hit") is None
    assert "no prompt took --always Ada=Hti" in note("Hti")


def test_matchups_find_their_own_sides(balance):
    assert (
        balance.matchups(CONTEST).question.each
        == balance.matchups(CONTEST, each=BOTH).question.each
    )
    assert [*balance.matchups(CONTEST, settings={"A": "Boar"}).question.each] == ["B"]
    with pytest.raises(InputError, match="Say what to try"):
        balance.matchups(Source("return 1d6;"))


def test_a_side_belongs_to_the_map_that_the_script_indexes_with_it(balance):
    script = """
    const Map<Integer> MODES = {"easy": 0, "hard": 1};
    const Map<Integer> PRICES = {"Ant": 1, "Boar": 2};
    const Map<Integer> UNITS = {"Ant": 3, "Boar": 4};
    const String MODE = "easy";
    const String TITLE = "Duel";
    const String A = "Ant";
    const String B = "Boar";
    const Integer FOE = UNITS[B];
    // The cost is PRICES[A].
    return UNITS[A] > FOE + MODES[MODE];
    """
    assert [*balance.sides(Source(script)).items()] == [*BOTH.items(), ("MODE", "MODES")]


def test_a_units_name_may_have_an_equals_sign(balance):
    script = Source('const Map<Float> U = {"E=mc": 1.0, "b": 2.0}; return U["E=mc"];')
    for vary, change in ("U.E=mc", 1), ("U.E=mc=0.0..2.0", 0.1):
        assert balance.weights(script, vary=vary).weights[0].change == pytest.approx(change)
    with pytest.raises(InputError, match="takes NAME=LOW"):
        balance.weights(script, vary="U.b=3")


def test_tuning_units_that_do_not_play_tunes_the_whole_roster(balance):
    assert [*balance.tune(CONTEST, vary="UNITS.*.power=1..9").question.each] == ["A", "B"]
    assert not balance.tune(CONTEST, vary="UNITS.Ant.power=1..9").question.each


def test_a_report_gives_a_tuned_number_with_all_its_digits(balance):
    script = Source("const Integer GOLD = 1000000; return GOLD;")
    tuned = balance.tune(script, vary="GOLD=1000000..2000000", aim=1234567)
    assert ">1234567<" in tuned._repr_html_()
