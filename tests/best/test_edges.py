"""What best play refuses, what it warns of, and how far a policy carries."""

import json
from fractions import Fraction
from math import inf
from pathlib import Path

import pytest

from gsruntime import InputError, Limits, Policy, Runtime, ScriptError, Source, World

ASK = 'gsGetChoice(CALLER, "Well?", ["A", "B"])'
REROLL = """const Integer SIDES = 6;
Integer face = gsRand(1, SIDES);
String text = CALLER + " has " + face;
if (gsGetChoice(CALLER, text, ["Keep", "Roll"]) == "Roll") face = gsRand(1, SIDES);
return face;"""


@pytest.fixture
def world():
    return World().load_sample()


@pytest.fixture
def runtime(world):
    return Runtime(world)


@pytest.fixture
def ada(world):
    return world.character("Ada")


@pytest.fixture
def solve(runtime, ada):
    return lambda text, **options: runtime.best(Source(text), ada, **{"max": "Ada"} | options)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("return 1d6;", {}, "no prompts"),
        (f"return {ASK};", {}, "a number, and this gives a String"),
        (REROLL, {"max": "Zed"}, "no character named"),
        (REROLL, {"max": ()}, "Name who chooses"),
        (REROLL, {"max": "Bram"}, "never gives Bram a choice. It asks Ada"),
        (REROLL, {"min": "Ada"}, "both sides"),
        (REROLL, {"hidden": "fase"}, "Did you mean face"),
        (REROLL, {"of": "fase"}, "fase"),
        (REROLL, {"never": float("nan")}, "never must be"),
        (f"Integer n = 0; n = 1 / n; {ASK}; return n;", {}, "zero"),
        ('return gsGetInteger(CALLER, "?", 0, 1000000000000);', {}, "more than 100,000"),
        ('return gsAskFirst([CALLER], "?", ["A"]) ? 1 : 0;', {}, "gsAskFirst"),
        (f'Integer f() {{ return {ASK} == "A" ? 0 : 1 - f(); }} return f();', {}, "recursion"),
        (f'while ({ASK} == "A") {{}} return 1;', {"never": inf}, "no value"),
        (f'Integer c = 1d2; while ({ASK} == "A") {{}} return c;', {"hidden": "c"}, "too big"),
        (f'Integer n = 0; while ({ASK} == "A") n++; return n;', {}, "too big"),
    ],
)
def test_a_refusal_names_its_cause(world, ada, text, options, words):
    runtime = Runtime(world, limits=Limits(analysis_steps=300_000))
    with pytest.raises((InputError, ScriptError), match=words):
        runtime.best(Source(text), ada, **{"max": "Ada"} | options)


@pytest.mark.parametrize(("kind", "empty"), [("List", "[]"), ("String", '""')])
def test_a_value_that_grows_for_ever_is_paid_for(world, ada, kind, empty):
    text = f'{kind} x = {empty}; while ({ASK} == "A") x += 1d2; return x == {empty};'
    with pytest.raises(ScriptError, match=r"too big.*values of x"):
        Runtime(world, limits=Limits(analysis_steps=300_000)).best(Source(text), ada, max="Ada")


def test_a_failed_linear_programme_is_our_own_error(solve, monkeypatch):
    from scipy.optimize import linprog

    def hurried(*arguments, options):
        return linprog(*arguments, options={"maxiter": 0, "presolve": False})

    monkeypatch.setattr("scipy.optimize.linprog", hurried)
    his = ASK.replace("CALLER", 'gsGetCharacter("Bram")')
    text = f"Integer c = 1d2; return c * ({ASK} == {his});"
    assert solve(text, min="Bram", hidden="c").value == Fraction(3, 4)
    monkeypatch.setattr("gsruntime.best.games.hidden._EXACT_STEPS", 0)
    with pytest.raises(InputError, match="found no plans"):
        solve(text, min="Bram", hidden="c")


def test_a_failing_path_is_reported_with_its_line(solve):
    best = solve(f'Integer n = 1d2 - 1;\nif ({ASK} == "A") return 1;\nreturn 6 / n;', never=0)
    assert best.value == 3
    assert [x.span.line for x in best.warnings if "fails here" in x.message] == [3]


def test_a_counter_scores_nothing_on_a_path_that_fails(solve):
    text = f'Integer s = 0; if ({ASK} == "A") {{ s += 10; s += 1 / (1d2 - 1); }} return s + 1;'
    assert solve(text, never=0).value == 6


@pytest.mark.parametrize(("never", "value", "stalls"), [(0, 0, 1), (-5, -1, 0), (-inf, -1, 0)])
def test_stalling(solve, never, value, stalls):
    best = solve(f'while ({ASK} == "A") {{}} return -1;', never=never)
    assert (best.value, best.never_ends) == (value, stalls)
    assert any("Ada can do no better than to stall" in x.message for x in best.warnings) == stalls


def test_the_way_out_is_not_useless_for_tying_with_waiting(solve):
    best = solve(f'Integer n = 1d6 - 3; while ({ASK} == "A") {{}} return n;', all_knowing=True)
    assert best.advice[0].never_best == ()


@pytest.mark.parametrize(
    "script",
    [
        f"while (true) {ASK}; return 1;",
        'while (gsGetChoice(CALLER, "Well?", ["Wait", "Left", "Right"]) == "Wait") {} return 1;',
    ],
)
def test_options_that_tie_in_a_loop_are_not_useless(solve, script):
    assert solve(script).advice[0].never_best == ()


def test_a_roll_that_was_not_shown(solve):
    text = f'Integer coin = 1d2; return ({ASK} == "A") == (coin == 1);'
    assert (solve(text).value, solve(text, all_knowing=True).value) == (Fraction(1, 2), 1)
    hidden = solve(text, hidden="coin")
    assert (hidden.value, hidden.warnings) == (Fraction(1, 2), ())
    assert not solve(REROLL).warnings


def test_a_hidden_variable_that_shows(solve):
    best = solve(REROLL, hidden="face")
    assert best.value == Fraction(17, 4)
    assert [x.span.line for x in best.warnings if "hidden face" in x.message] == [4]


def test_the_advice(solve):
    best = solve(REROLL)
    assert (best.advice[0].rule, best.advice[0].loss) == ("Keep when face >= 4; otherwise Roll", 0)
    assert [x for _, x in sorted(best.grid().cells.items())] == ["Roll"] * 3 + ["Keep"] * 3
    with pytest.raises(InputError, match="Did you mean face"):
        best.grid("fase")


@pytest.mark.parametrize("hidden", [(), "face"])
def test_a_policy_plays_for_another_caller(world, runtime, solve, hidden):
    policy, bram = solve(REROLL, hidden=hidden).policy, world.character("Bram")
    for face, answer in ((3, "Roll"), (4, "Keep")):
        prompt = runtime.start(Source(REROLL), bram, rolls=[face]).prompt
        assert runtime.best_answer(prompt, policy) == answer
    assert runtime.start(Source(REROLL), bram, rolls=[2, 5], npc=policy.npc(bram)).value == 5
    assert runtime.start(Source(REROLL), bram, npc=policy.npc()).status == "waiting"


def test_a_policy_is_for_one_script(runtime, ada, solve):
    policy, edited = solve(REROLL).policy, Source(REROLL.replace("return ", "return -"))
    with pytest.raises(InputError, match="edited"):
        runtime.odds(edited, ada, policy=policy)
    with pytest.raises(InputError, match="no SIDES"):
        runtime.odds(Source(REROLL), ada, policy=policy, settings={"SIDES": 8})
    prompt = runtime.start(edited, ada, npc=policy.npc(ada)).prompt
    with pytest.raises(InputError, match="edited"):
        runtime.best_answer(prompt, policy)


def test_a_policy_file_as_an_editor_saves_it(runtime, ada, solve, tmp_path):
    solve(REROLL).policy.save(path := tmp_path / "policy.json")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    for text in (REROLL, REROLL.replace("\n", "\r\n")):
        assert runtime.odds(Source(text), ada, policy=Policy.load(path)).mean == Fraction(17, 4)


def damaged(data):
    yield from (None, -1, 99, "x", [], [[]], {})
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(min(len(data), 3)):
            for part in damaged(data[key]):
                copy = data.copy()
                copy[key] = part
                yield copy


def test_a_damaged_policy_is_refused_or_gives_a_real_option(runtime, ada, solve, tmp_path):
    solve(REROLL).policy.save(path := tmp_path / "policy.json")
    text, prompt = path.read_text(), runtime.start(Source(REROLL), ada, seed=1).prompt
    answers = set()
    for each in ("", text[:-9], "[" * 100_000, *map(json.dumps, damaged(json.loads(text)))):
        path.write_text(each)
        try:
            answers.add(runtime.best_answer(prompt, Policy.load(path)))
        except InputError:
            answers.add("refused")
    assert {"refused"} < answers <= {"refused", "Keep", "Roll", None}


def test_a_rule_says_when_its_option_may_be_missing(solve):
    best = solve('return gsGetChoice(CALLER, "?", ["A", gsPick(["B", "C"])]) == "B";')
    assert best.advice[0].rule == "Always B (or, if not offered, A)"


def test_names_as_keys_carry_to_another_caller(world, runtime, solve):
    text = 'Map m = {"B": 3}; m["" + CALLER] = 1d6; return m[gsGetChoice(CALLER, "?", gsKeys(m))];'
    npc = solve(text, all_knowing=True).policy.npc(bram := world.character("Bram"))
    assert [runtime.start(Source(text), bram, rolls=[x], npc=npc).value for x in (1, 5)] == [3, 5]


@pytest.mark.parametrize("hidden", [(), "n"])
@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("return [3, 5][n];", 'when Ada answers "B", then Ada answers "2". Mend'),
        ("return 6 / (n + 1d2 - 4);", 'then Ada answers "2", on some rolls.'),
        ("return gsRand(n, 1);", 'then Ada answers "2". Mend'),
        ('if (n == 1) gsFail("Caught."); return n;', 'then Ada answers "1". Mend'),
    ],
)
def test_a_game_that_can_fail_is_refused_with_the_answers(solve, hidden, ending, words):
    text = f'if ({ASK} == "A") return 1; Integer n = gsGetInteger(CALLER, "?", 0, 2);\n{ending}'
    with pytest.raises(ScriptError) as refusal:
        solve(text, hidden=hidden)
    assert refusal.value.problem.line == 2 and words in refusal.value.problem.hint


def test_a_failure_is_found_in_a_game_that_is_too_big(solve):
    with pytest.raises(ScriptError, match="8 more answers follow"):
        solve(f'Integer n = 0; while ({ASK} == "A") n++; return 1 / (n - 19);')


@pytest.mark.parametrize("trap", ['gsFail("Caught.");', "while (true) {}", f"while (true) {ASK};"])
@pytest.mark.parametrize("never", [0, -3])
def test_an_option_with_no_result_keeps_no_counter(solve, trap, never):
    text = f"""Integer gold = 0;
    for (Integer day = 0; day < 2; day++) {{
      if ({ASK} == "A") gold += 10; else {{ gold += 9; {trap} }}
    }}
    return gold;"""
    assert [each.value for each in solve(text, never=never).first] == [20, never]


@pytest.mark.parametrize(
    ("shown", "value"),
    [
        ('gsGetText(CALLER, "It is " + k, "ok");', 1),
        ('gsGetText(CALLER, "Go on", "" + k);', 1),
        ('gsGetText(gsGetCharacter("Bram"), "It is " + k);', Fraction(1, 2)),
        ('gsGetInteger(CALLER, "?", 1, 2, k);', 1),
        ('gsGetChoice(CALLER, "?", k == 1 ? ["a, b", "c"] : ["a", "b, c"]);', 1),
        ('gsGetChoice(CALLER, "?", k == 1 ? {"a": "L"} : {"b": "L"}, "L");', Fraction(1, 2)),
        (
            'void f(Integer n, Integer x) { if (n) f(n - 1, x); gsGetText(CALLER, "" + x); } f(1, k);',
            1,
        ),
    ],
)
def test_a_player_knows_what_a_prompt_shows(solve, shown, value):
    text = f'Integer k = 1d2; {shown} return gsGetInteger(CALLER, "Guess", 1, 2) == k;'
    assert solve(text, hidden="k").value == value


def test_an_option_goes_by_its_label_where_its_result_is_hidden(runtime, ada, solve):
    text = """Integer left = gsChance(1, 3);
    Map doors = left ? {"gold": "Door", "goat": "Door"} : {"goat": "Door", "gold": "Door"};
    return gsGetChoice(CALLER, "Which?", doors) == "gold";"""
    best = solve(text, hidden="left")
    assert {x.option: x.value * 3 for x in best.first} == {"[1] Door": 1, "[2] Door": 2}
    assert runtime.best_answer(runtime.start(Source(text), ada).prompt, best.policy) == "2"


BLUFF = """Integer high = gsChance(1, 2);
gsSayToChar(CALLER, high ? "High" : "Low");
String move = gsGetChoice(CALLER, "You open.", {"check": "Check", "bet": "Bet", "cheat": "Cheat"});
if (move == "cheat") return -PENALTY;
if (move == "check") return BASE + (high ? 1 : -1);
if (gsGetChoice(gsGetCharacter("Bram"), "Ada bets.", ["Fold", "Call"]) == "Fold") return BASE + 1;
return BASE + (high ? 2 : -2);"""


@pytest.mark.parametrize("penalty", [2**31 - 1, 10**12, 10**18])
@pytest.mark.parametrize(("base", "exact_steps"), [(0, 0), (10**13, 10**6)])
def test_a_huge_payoff_hides_no_small_one(solve, monkeypatch, penalty, base, exact_steps):
    monkeypatch.setattr("gsruntime.best.games.hidden._EXACT_STEPS", exact_steps)
    text = BLUFF.replace("PENALTY", str(penalty)).replace("BASE", str(base))
    best = solve(text, min="Bram", hidden="high")
    assert best.low == best.high == base + Fraction(1, 3)


def test_a_hidden_policy_of_format_1_still_plays(runtime, ada):
    script = Source(BLUFF.replace("PENALTY", "9").replace("BASE", "0"))
    policy = Policy.load(Path(__file__).with_name("bluff_format1.json"))
    assert runtime.odds(script, ada, policy=policy).mean == Fraction(1, 3)


def test_answers_that_nobody_gives_are_reported(solve):
    his = ASK.replace("CALLER", 'gsGetCharacter("Bram")')
    best = solve(f"return {his} == {ASK};", always={"Bram": ["C"]})
    assert [x.message for x in best.warnings] == ['Bram is never offered "C".']


def test_a_game_that_waits_is_solved_only_if_it_ignores_the_clock():
    world = World().load_sample()
    runtime, ada = Runtime(world), world.character("Ada")
    game = 'Integer start = {0}; if (gsGetChoice(CALLER, "?", ["Go", "Rest"]) == "Rest") gsWait(5); return {0} - start;'
    assert runtime.best(Source(game.format("1d1")), ada, max=ada).value == 0
    with pytest.raises(InputError, match="cannot follow the clock"):
        runtime.best(Source(game.format("gsGetUnixTime()")), ada, max=ada)
