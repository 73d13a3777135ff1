"""Work is paid for: each builtin on a large value, and all that a run stores or replays."""

import tracemalloc
from itertools import product
from pathlib import Path

import pytest

from gsruntime import Limits, Runtime, ScriptError, Source, World
from gsruntime.language.builtins import BUILTINS, testing
from gsruntime.values.kinds import Character, List, Map, Odds

SIZE = 100_000
REALM = Path(__file__).parents[1] / "fixtures" / "realm.toml"
LARGE = {
    "text": "0" * SIZE + "1",
    "items": [1] * SIZE,
    "table": {f"{n}": 1 for n in range(SIZE // 4)},
    "rows": [{"n": 1}] * (SIZE // 20),
    "json": f'"{"a" * SIZE}"',
    "address": "https://" + "a" * SIZE,
    "pairs": ["k", "v"] * (SIZE // 4),
}
LARGE_BY_TYPE = {str: "text", List: "items", Map: "table", object: "items"}
SMALL_BY_TYPE = {str: '"1"', int: "1", float: "1.0", List: "[1]", Map: '{"1": 1}', Character: "CALLER", object: '"1"'}  # fmt: skip
# A long name is cut before it is looked up, and so is refused at once.
CATALOGUED = {
    **dict.fromkeys(("set", "source", "target"), '"Skills"'),
    **{"effect": '"Poison"', "inventory": '"Bag"', "currency": '"Coin"', "group": '"Choir"'},
    **{"pool": '"Quests"', "landmark": '"Temple"'},
}
SMALL_BY_NAME = {
    **CATALOGUED,
    **{"key": '"Health.Health"', "url": '"https://a"', "pairs": '["k", "v"]', "name": '"Ada"'},
    **{"command": '"Roller.rollDefault"', "notation": '"1"', "template": '"Rat"'},
}
# These take the same time at any size: a length, one item, a slice of none, or a name that is cut.
CONSTANT = {
    *("gsLast", "gsRepeat"),
    *("gsLength", "gsPick", "gsSlice", "gsDefined", "gsAssert", "gsFail", "gsRefuse", "gsOdds"),
    *("gsItemDescription", "gsItemWeight"),
}
# Arguments that the usual ones above would not put to work, with the large one as {}.
SPELLED_OUT = {
    ("gsFromJson", "text"): ("gsFromJson({})", '"1"', "json"),
    ("gsOfferWebsite", "url"): ('gsOfferWebsite(CALLER, {}, "")', '"https://a"', "address"),
    ("gsSetCharacterKVs", "pairs"): ("gsSetCharacterKVs(CALLER, {})", '["k", "v"]', "pairs"),
    ("gsGetKV", "fallback"): ('gsGetKV(CALLER, "none", {})', "1", "items"),
    ("gsGetCharacter", "name"): ("gsIsCharacter({})", '"Ada"', "text"),
    ("gsAskAll", "who"): ('gsAskAll({}, "", [1], 1)', "[CALLER]", "items"),
    ("gsAskFirst", "who"): ('gsAskFirst({}, "", [1])', "[CALLER]", "items"),
    ("gsAskAll", "text"): ("gsAskAll([CALLER], {}, [1], 1)", '"1"', "text"),
    ("gsAskFirst", "text"): ("gsAskFirst([CALLER], {}, [1])", '"1"', "text"),
    ("gsAskAll", "default"): ('gsAskAll([CALLER], "", [1], {})', '"1"', "text"),
    ("gsInteger", "x"): ("gsInteger({})", '"1"', "text"),
    ("gsFloat", "x"): ("gsFloat({})", '"1"', "text"),
    ("gsMin", "a"): ("gsMin({})", "[1]", "items"),
    ("gsMax", "a"): ("gsMax({})", "[1]", "items"),
    ("gsContains", "item"): ("gsContains([[1], {0}], {0})", "[1]", "items"),
    ("gsCount", "item"): ("gsCount([[1], {0}], {0})", "[1]", "items"),
    ("gsListFind", "item"): ("gsListFind([[1], {0}], {0})", "[1]", "items"),
    ("gsListFindFrom", "item"): ("gsListFindFrom([[1], {0}], 0, {0})", "[1]", "items"),
    ("gsRemove", "x"): ("gsRemove({}, 0)", "[1]", "items"),
    ("gsRemove", "at"): ("gsRemove({{{0}: 1}}, {0})", '"1"', "text"),
    ("gsGet", "at"): ("gsGet({{}}, {}, 0)", '"1"', "text"),
    ("gsSortBy", "items"): ('gsSortBy({}, "n")', '[{"n": 1}]', "rows"),
    ("gsSortBy", "field"): ("gsSortBy([{{{0}: 1}}], {0})", '"1"', "text"),
    ("gsInsert", "item"): ("gsInsert([], 0, {})", '"1"', "text"),
    ("gsReplace", "old"): ('gsReplace({0}, {0}, "")', '"1"', "text"),
    ("gsStartsWith", "text"): ("gsStartsWith({0}, {0})", '"1"', "text"),
    ("gsJoin", "separator"): ("gsJoin([1, 2], {})", '"1"', "text"),
    ("gsSplit", "separator"): ("gsSplit({0}, {0})", '"1"', "text"),
}


def small(builtin, parameter):
    if parameter.name == "who" and parameter.types == (List,):
        return "[CALLER]"
    if parameter.name == "item" and parameter.types == (str,):
        return '"Feather"'
    return SMALL_BY_NAME.get(parameter.name) or SMALL_BY_TYPE[parameter.types[0]]


def ending(builtin, parameter):
    if (builtin.name, parameter.name) == ("gsFire", "name"):
        return "cannot be an event's name"
    if builtin.name == "gsDo":
        return "at most 1,000 characters"
    if parameter.name in ("place", "template"):
        return f"no {parameter.name} named"
    if parameter.role == "key":
        return "the key_length limit"
    is_item = parameter.name == "item" and parameter.types == (str,)
    return "have no" if parameter.name in CATALOGUED or is_item else "the steps limit"


def calls():
    """A call with small arguments, the same with a large one, and how that one must end."""
    for builtin in BUILTINS.values():
        parameters = builtin.parameters
        takes_odds = any(parameter.types == (Odds,) for parameter in parameters)
        if builtin.name == "gsTake":
            continue  # It needs a variable, so it has tests of its own below.
        if builtin.name == "gsTable":
            continue  # It is read before the run, and costs no steps.
        if builtin.name in CONSTANT or builtin in testing.group.builtins or takes_odds:
            continue
        for parameter, kind in product(parameters, LARGE_BY_TYPE):
            finds_a_key = (builtin.name, kind) == ("gsContains", Map)
            gives_one = builtin.name == "gsGet" and parameter.name != "at"
            if kind in parameter.types and not finds_a_key and not gives_one:
                usual = ", ".join("@" if x is parameter else small(builtin, x) for x in parameters)
                usual = usual.replace("{", "{{").replace("}", "}}").replace("@", "{}")
                call, little, large = SPELLED_OUT.get((builtin.name, parameter.name)) or (
                    f"{builtin.name}({usual})",
                    small(builtin, parameter),
                    LARGE_BY_TYPE[kind],
                )
                if parameter.name == "command":
                    # A command that is not there is an error, which only these two outlive.
                    call = call.replace("X(", "(")
                yield call.format(little), call.format(large), ending(builtin, parameter)


@pytest.mark.parametrize(("little", "large", "end"), list(dict.fromkeys(calls())))
def test_a_large_argument_is_paid_for(little, large, end, tmp_path):
    (rats := tmp_path / "rats.toml").write_text("[templates.Rat]")

    def error_of(call):
        world = World().load(REALM).load(rats)
        runtime = Runtime(
            world, limits=Limits(steps=SIZE), npc=lambda _: "1", privileged=True, do=lambda *_: None
        )
        used = {name: value for name, value in LARGE.items() if name in call}
        script = Source(f"for (Integer i = 0; i < 40; i++) {call};")
        return runtime.start(script, world.character("Ada"), variables=used).error

    assert error_of(little) is None
    assert end in error_of(large).message


@pytest.mark.parametrize(
    "call",
    ["gsRange(0, {})", "gsPadLeft(1, {})", "gsPadRight(1, {})"],
)
def test_a_large_result_is_paid_for_and_a_huge_one_is_never_made(call):
    def error_of(size):
        world = World().load(REALM)
        script = Source(repeated(40, call.format(size) + ";"))
        return Runtime(world, limits=Limits(steps=SIZE)).start(script, world.character("Ada")).error

    assert error_of(9) is None
    assert "the steps limit" in error_of(SIZE).message
    assert "the value_size limit" in error_of(2**62).message


@pytest.mark.parametrize(
    "turn",
    [
        "hand += gsTake(deck);",
        "hand = hand + gsTake(deck, gsLength(deck) / 2);",
        "Card top = deck[0]; deck = gsRemove(deck, 0);",
        "game.hands[i % 2] += gsTake(game.deck);",
        "ref List<Card> mine = game.hands[i % 2]; mine += gsTake(game.deck);",
        "Card top = draw(game); game.hands[0] += top;",
        "named[i] = Card(i); named[-1 - i] = Card(i); hand += gsTake(named, i);",
    ],
)
def test_dealing_a_deck_does_not_copy_it_for_each_card(turn):
    cards = 4000
    script = Source(f"""
        record Card {{ Integer n; }} record Game {{ List<Card> deck; List<List<Card>> hands; }}
        Card draw(ref Game game) {{ return gsTake(game.deck); }}
        List<Card> deck = [Card(n) for (Integer n in gsRange(0, {cards}))]; List<Card> hand = [];
        Game game = Game(deck, [[], []]); Map<Card> named = {{}};
        for (Integer i = 0; i < {cards}; i++) {{ {turn} }}""")
    world = World().load(REALM)
    runtime = Runtime(world, limits=Limits(steps=60 * cards))
    assert runtime.start(script, world.character("Ada")).error is None


def test_closing_the_gap_in_a_long_list_is_paid_for():
    world = World().load(REALM)
    script = Source("for (Integer i = 0; i < 2000; i++) gsTake(items);")
    runtime = Runtime(world, limits=Limits(steps=SIZE))
    run = runtime.start(script, world.character("Ada"), variables={"items": LARGE["items"]})
    assert "the steps limit" in run.error.message


@pytest.mark.parametrize("code", ["gsPool(10000, 1)", 'gsRoll("10000d1kh9999")', "gsPool(9000, 2)"])
def test_long_binomials_are_paid_for_in_odds(code):
    runtime = Runtime(World(), limits=Limits(analysis_steps=Limits().odds_steps // 2))
    with pytest.raises(ScriptError, match="the analysis_st"):
        runtime.odds(Source(f"return {code};"))


def doubled(piece, times):
    return f'String s = "{piece}"; for (Integer d = 0; d < {times}; d++) s += s;'


def repeated(count, statement):
    return f"for (Integer i = 0; i < {count}; i++) {statement}"


EMOJI, LIGATURE = doubled("😀", 19), doubled("\ufdfa", 19)
ASK = 'gsGetText(CALLER, "?");'
SHARED = """List pair(List big) { Integer r = 1d200; return r < 199 ? [big, r] : [r]; }
List big = [0]; for (Integer i = 0; i < 18; i++) big += big; gsOdds(pair(big));"""
POWER = f"Integer f() {{ Integer t = 0; {repeated(2_000_000, 't += 1 + 0 * (6 / (1d3 - 1));')} return t; }}"


@pytest.mark.parametrize(
    ("limit", "script"),
    [
        ("stored_bytes", EMOJI + 'gsSetKV(CALLER, "k", s);' + repeated(26, 'gsGetKV(CALLER, "k");') + ASK),
        ("stored_bytes", doubled("\x01", 19) + repeated(26, "gsSayAsChar(CALLER, s);")),
        ("stored_bytes", EMOJI + repeated(26, 'gsObjectEmitLinkMessage("", 0, s, "");')),
        ("stored_bytes", EMOJI + repeated(6, 'gsSetKV(i < 3 ? CALLER : WORLD, "k" + i, s);')),
        ("stored_bytes", EMOJI + repeated(20, 'gsGetText(CALLER, "npc", s);') + ASK),
        ("steps", EMOJI + repeated(999, 'gsGetText(CALLER, "npc", s);')),
        ("steps", LIGATURE + "gsIsCharacter(s);"),
        ("steps", LIGATURE + 'gsGetChoice(CALLER, "?", [s]);'),
        ("steps", LIGATURE + 'gsGetChoice(CALLER, "npc", ["a"], s);'),
        ("value_size", SHARED),
        ("value_size", doubled("a", 16) + 'gsReplace(s, "a", s);'),
        ("odds_steps", POWER + "gsOdds(f());"),
        ("odds_steps", 'gsOdds(gsRoll("' + "+".join(["100d2!kh1/99"] * 69) + '"));'),
    ],
    ids=lambda value: value[-40:],
)  # fmt: skip
def test_a_stranger_cannot_take_the_hosts_memory(world, ada, limit, script):
    def npc(prompt):
        return prompt.default if prompt.text == "npc" else None

    runtime = Runtime(world, npc=npc, deliver=lambda _: None)
    # Tracing is too slow for millions of small objects.
    if limit != "odds_steps" and LIGATURE not in script:
        tracemalloc.start()
    try:
        run = runtime.start(Source(script), ada)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert f"the {limit} limit" in run.error.message
    assert peak < 70_000_000


def test_wide_text_that_is_never_stored_costs_what_plain_text_does(runtime, ada):
    script = EMOJI + 'gsSetKV(CALLER, "k", s);' + repeated(26, 'gsGetKV(CALLER, "k");')
    assert runtime.start(Source(script), ada).status == "done"


def waits_survived(world, ada, clock, script):
    runtime = Runtime(world, clock=clock, limits=Limits(replay_steps=100_000))
    run, waits = runtime.start(Source(script), ada), 0
    while run.prompt:
        clock.now, waits = run.prompt.deadline, waits + 1
        (run,) = runtime.tick()
    return waits, run.error and run.error.message


def test_replays_that_only_the_clock_asks_for_are_bounded(world, ada, clock):
    heavy = repeated(15_000, "gsLength([]);")
    waits, error = waits_survived(world, ada, clock, heavy + repeated(999, "gsWait(0);"))
    assert waits < 4 and "the replay_steps limit" in error
    assert waits_survived(world, ada, clock, heavy + repeated(20, "gsWait(6);")) == (20, None)
    assert waits_survived(world, ada, clock, repeated(100, "gsWait(0);")) == (100, None)


def test_a_long_wait_earns_no_burst_of_replays(world, ada, clock):
    script = "gsWait(1000000);" + repeated(15_000, "gsLength([]);") + repeated(99, "gsWait(0);")
    assert "the replay_steps limit" in waits_survived(world, ada, clock, script)[1]


def test_lists_of_negative_numbers_do_not_collide():
    """Python gives -1 and -2 one hash, which would make a table of such Lists quadratic."""
    lists = [List([*items], 12) for items in product((-1, -2), repeat=12)]
    assert len(set(map(hash, lists))) == 4096


def test_time_that_steps_do_not_count_is_charged_in_odds(world, ada, monkeypatch):
    seconds = iter(range(1000))
    monkeypatch.setattr("time.thread_time", lambda: next(seconds))
    run = Runtime(world).start(Source("gsOdds(1d100 * 1d100 * 1d20);"), ada)
    assert "the odds_steps limit" in run.error.message
