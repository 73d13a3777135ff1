import pytest

from gsruntime import WORLD, Runtime, ScriptError, Source, World
from gsruntime.adapters import players

RUNTIME = Runtime(World())
UNCLEAR = {
    "3d6<=12": '"(3d6)<=12"',
    "(1d4)d6<=12": '"((1d4)d6)<=12"',
    "1d4d6": '"(1d4)d6" or "1d4+1d6"',
    "2d10<1d6+4": '"(2d10)<(1d6+4)"',
    "2d10>=8!": '"2d10e10>=8"',
    "1d20cs>19+5": '"1d20+5"',
    "1d10x10": '"1d10*10" or "1d10e10"',
    "2d20 kh1": '"2d20kh1"',
    "1d20kh1": '"2d20kh1"',
    "1d20+1d4>=15": '"(1d20+1d4)>=15"',
    "5+1d20>=15": '"(5+1d20)>=15"',
    "4d10 >= 8": '"4d10>=8" or "(4d10) >= 8"',
    "2d6r7": "Check its numbers",
    "1d20ro<1": '"1d20ro<=1"',
    "1d20+5 ! test": '"1d20!+5 test"',
    "3d10>=(4+3)": '"3d10>=7" or "(3d10)>=(4+3)"',
    "d66": '"(1d6*10+1d6)" or "d(66)"',
    "(1d6 x 1,000)": '"(1d6 x 1000)"',
    "(5+1d20>=15)*2d6": '"((5+1d20)>=15)*2d6"',
    "4d6 drop lowest": '"4d6dl"',
    "1d20 plus 4": '"1d20 + 4"',
    "7d10 t7": '"7d10>=7"',
    "{3d6}>10": '"(3d6)>10"',
    "max(1d4,1d6+4)": "Check its numbers",
    "6#4d6 dl1": '"6#4d6dl1"',
}


@pytest.mark.parametrize(("typed", "hint"), UNCLEAR.items())
def test_an_unclear_roll_is_refused_with_likely_spellings(typed, hint):
    for ask in (RUNTIME.roll, lambda text: players.odds(RUNTIME, WORLD, text, [])):
        with pytest.raises(ScriptError) as caught:
            ask(typed)
        assert hint in caught.value.problems[0].hint
    (warning,) = RUNTIME.check(Source(f'return gsRoll("{typed}");'))
    assert warning.kind == "warning"


@pytest.mark.parametrize(
    "typed",
    [
        *("1d8 fire + 1d6", "2d6 adv", "0#1d6", "101#1d6", "2#6000d6", "1d20 stealth +5"),
        *("1d8 % 3", "1d8 ^ 2", "1d8 ½", "1d20 vs 15", "1d20 no adv", "1d20 w/ advantage"),
        *("2d6 fire, halved", "2d6 crit", "4d6 best three", "1d20 stealth ➕ str", "1d20 ٤"),
        *("4d6 (drop low)", "2d6 re-roll ones", "1d20e adv", "5d10kh(1d3)", "5d10kh(1-2)"),
        "1+" * 30000,
    ],
    ids=lambda typed: typed[:20],
)
def test_no_part_of_a_roll_is_dropped(typed):
    with pytest.raises(ScriptError):
        RUNTIME.roll(typed)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("d20+5 adv", "2d20kh1 [(3), 4] + 5 = 9"),
        ("1d20 dis +1 to hide", "2d20kl1 [3, (4)] + 1 = 4 # to hide"),
        ("1d20 with advantage", "2d20kh1 [(3), 4] = 4"),
        ("1d20 adv dis", "1d20 [3] = 3"),
        ("1d20 # adv", "1d20 [3] = 3 # adv"),
        ("1d6 [cold iron] under the desk!", "1d6 [3] [cold iron] = 3 # under the desk!"),
        ("2d4 x 10 gold", "2d4 [3, 4] * 10 = 70 # gold"),
        ("2#1d6+1", "1d6 [3] + 1 = 4\n1d6 [4] + 1 = 5"),
        ("1d20+4 (adv)", "2d20kh1 [(3), 4] + 4 = 8"),
        ("2d6 — 1", "2d6 [3, 4] - 1 = 6"),
        ("1d20 ＋４", "1d20 [3] + 4 = 7"),
        ("2d10kh(3-2)", "2d10kh(3-2) [(3), 4] = 4"),
        ("2d6-L+1", "2d6-L [(3), 4] + 1 = 5"),
        ("2d6-H", "2d6-H [3, (4)] = 3"),
        ("2W6", "2W6 [3, 4] = 7"),
        ("1d6 x 1,000 gp", "1d6 [3] * 1000 = 3000 # gp"),
        ("min(1d6*50,100)", "min(1d6 [3] * 50, 100) = 100"),
        ("1d6 xp for Élan's half-orc 🎲", "1d6 [3] = 3 # xp for Élan's half-orc 🎲"),
        ("5 # apples", "5 = 5 # apples"),
    ],
)
def test_words_and_repeats(typed, text):
    assert RUNTIME.roll(typed, rolls=[3, 4]).text == text


def test_odds_in_chat_take_advantage():
    (odds,) = players.odds(RUNTIME, WORLD, "1d20>=11 adv to hit", [])
    assert [chance * 4 for _, _, chance in odds.outcomes] == [1, 3]


@pytest.mark.parametrize("text", ["1d20+5>=15", "4d6!kh3", "5d10e10>=8f1", "2d1", "3+5d10>=8"])
def test_a_clear_literal_gets_no_warning(text):
    assert not RUNTIME.check(Source(f'return gsRollDetail("{text}");'))


@pytest.mark.parametrize(
    ("before", "after"), [("(", ")d1"), ("1d(", ")"), ("max(1+1*", ")"), ("{1+1*", "}")]
)
def test_nesting_is_limited_everywhere(before, after):
    script = Source("return gsRoll(text);")
    deepest, too_deep = ({"text": before * n + "1d1" + after * n} for n in (50, 51))
    assert RUNTIME.start(script, WORLD, variables=deepest).value >= 1
    assert len(RUNTIME.odds(script, variables=deepest).outcomes) == 1
    assert "nested" in RUNTIME.start(script, WORLD, variables=too_deep).error.message
