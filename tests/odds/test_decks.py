"""Decks that are drawn as they are read give what playing every shuffle gives.

Set DECK_SEEDS to a range, such as 0:5000, to try more random programs.
"""

import os
from collections import Counter
from fractions import Fraction
from math import comb
from unittest.mock import patch

import pytest

from gsruntime import Runtime, Source, World, as_text
from gsruntime.best.dealing import ReplayingDealer
from gsruntime.odds import schedule
from gsruntime.odds.passes.decks import Dealer
from gsruntime.odds.passes.world import WorldRewrite
from gsruntime.odds.states import plan
from gsruntime.odds.states.plan import Plan
from tests.odds.every_roll import every_play
from tests.odds.networks import chances, program

SEEDS = range(*map(int, os.environ.get("DECK_SEEDS", "0:50").split(":")))

HELPERS = {
    "Game": "record Game { List deck; List<Integer> pile; Integer score = 0; }",
    "draw": "Integer draw(ref List d) { return gsTake(d); }",
    "peek": "Integer peek(List d, Integer at) { return gsGet(d, at, 7); }",
    "both": "Integer both(List d, List e) { return gsGet(d, 0, 7) * 3 + gsGet(e, 0, 7); }",
    "rest": "List rest(List d) { return gsSlice(d, 1); }",
    "same": "List same(List d) { return d; }",
    "spoil": "Integer spoil(List d) { d = gsReverse(d); return gsGet(d, 0, 7); }",
    "fresh": "List fresh() { return gsShuffle([1, 2]); }",
    "mix": "void mix(ref List d, List more) { d = gsShuffle(d + more); }",
    "seek": "Integer seek(List d) { return d == [] || d[0] == 1 ? 0 : 1 + seek(gsSlice(d, 1)); }",
    "skip": "List skip(List d) { if (d == [] || d[0] == 1) return d; return skip(gsRemove(d, 0)); }",
    "top": "Integer top(Game g) { return gsGet(g.deck, 0, 7) + g.score; }",
}
VARIABLES = {
    "a": "Integer a = 0;",
    "b": "Integer b = 0;",
    "deck": "List deck = gsShuffle(<cards>);",
    "other": "List<Integer> other = <start>;",
    "game": "Game game = Game(<start>, [2]);",
    "decks": "List decks = [<start>, [1]];",
    "named": 'Map named = {"x": <start>};',
}
GRAMMAR = {
    "cards": "[0, 1, 2] | [0, 1, 1, 2] | [1, 2, 2] | [0, 1, 2]",
    "start": "gsShuffle([1, 2]) | gsShuffle([0, 1, 2]) | [1, 0] | fresh()",
    "place": 'deck | deck | deck | deck | deck | other | other | game.deck | decks[0] | named["x"]',
    "ref": "deck | deck | game.deck | decks[0]",
    "list": """<place> | <place> | <place> | <place> | gsSlice(<list>, <at>) | gsSlice(<place>, 0, <at>)
        | gsReverse(<list>) | (<list> + <list>) | (<list> + <any>) | ([<any>] + <list>) | rest(<list>)
        | gsRemove(<place>, <at>) | gsInsert(<list>, <at>, 1) | (<any> ? <list> : <list>) | same(<list>)
        | gsShuffle(<place>) | skip(<list>) | [z$ for (Integer z$ in <place>) if (z$ != <at>)]""",
    "at": "0 | 0 | 0 | 1 | 1 | 2 | a | gsRand(0, 1) | deck[0] | (1 / a)",
    "any": """<place>[<at>] | <place>[<at>] | gsLast(<place>) | gsTake(<ref>, <at>) | draw(<ref>) | a
        | peek(<list>, <at>) | both(<list>, <list>) | spoil(<list>) | seek(<list>) | top(game)
        | gsLength(<list>) | gsSum(<list>) | gsCount(<list>, <at>) | gsContains(<list>, 1) | <list>[0]
        | (<list> == <list>) | (<place> == []) | gsListFind(<place>, 1) | gsPick(<place>)
        | (<any> && <any>) | (<any> || <any>) | (<any> ? <any> : <any>) | (<any> + <any>)
        | gsGet(<place>, <at>, 5) | gsMax(<place>)""",
    "simple": """a = <any>; | b = b * 3 + <any>; | b = b * 3 + <any>; | <place> = <list>;
        | <place> = <list>; | deck = gsRemove(deck, <at>); | deck = gsSlice(deck, 1); | b += <any>; deck += b;
        | <place>[<at>] = <any>; | mix(<ref>, [<at>]); | deck += gsShuffle([1, 2]); | game.score += <any>;
        | other = gsSlice(deck, 0, 2); deck = gsSlice(deck, 2); | a = gsTake(deck); deck += a;
        | { List z$ = <place>; b += gsGet(z$, <at>, 4); } | decks = [<list>, <list>];
        | { List z$ = gsSlice(<place>, 0, 2); deck = gsSlice(deck, <at>); b += gsSum(z$); }
        | { List z$ = gsSlice(deck, <at>, 2); deck = gsSlice(deck, 2); b += gsCount(z$, 1); }
        | b += gsSum(gsSlice(<place>, 0, 2)); | { Game z$ = game; b += draw(z$.deck); }""",
    "statement": """<simple> | <simple> | <simple> | <simple>\n<simple> | if (<any>) {\n<simple>\n}
        | if (<any>) {\nreturn <result>;\n} | for (Integer z$ in <list>) {\nb = b * 3 + z$;\n<turn>\n}
        | for (Integer z$ in <place>) {\nif (z$ == 2) { b += z$ + 1; continue; }\n<turn>\n}
        | for (Integer z$ = 0; z$ < 2 && <any>; z$++) {\n<turn>\n}
        | for (List z$ in decks) b += gsGet(z$, 0, 3); | for (List z$ in decks) b += gsLength(z$);
        | for (Game z$ in [game, Game(<list>, [])]) b += top(z$);
        | for (ref Integer z$ in deck) z$ += a;
        | while (deck != [] && deck[0] != 1) deck = gsRemove(deck, 0);""",
    "turn": "<simple> | if (<any>) break; | if (b > 1) return <result>; | if (a) continue;\n<simple>",
    "result": "[a, b] | [b, <any>] | [a, b, <any>, <any>] | [b, <list>] | [b, deck[0]] | [b, game]",
    "cursor": "<step>\n<step>\n<step>\nreturn [a, b];",
    "step": """b = b * 3 + deck[a]; a++; | b = b * 3 + deck[a]; a++; | a += 2; | b += gsLength(deck);
        | b += deck[a + 1]; | if (deck[a] == 1) a++; | b += deck[a - 1]; | a = 0; | a--;
        | while (deck[a] != 1) a++; | for (Integer z$ in [1, 2]) {\n<step>\n} | <simple>""",
    "scoring": """<statement>\nInteger gems = 0;\nfor (Integer card in <shuffled>) {\n<scores>\n<turn>\n}
        return [gems, a, b];""",
    "shuffled": 'gsShuffle([0, 1, 2, 3]) | gsShuffle([1, 2, 3, "x"]) | deck | other',
    "scores": """if (card > 1) { gems += <worth>; continue; } | if (card > a) gems += <worth>;
        | if (card > 1) { gems += <worth>; b -= 1; continue; } if (card == 0) <stop>
        | if (card < 2) { a++; if (a == 2 - card) <stop> } else { gems += <worth>; continue; }
        | if (card == 1) <stop> gems += <worth>; continue;""",
    "worth": "card | card | card * card | 6 / (card - 2) | a | gems + card",
    "stop": "break; | break; | return b; | return gems;",
    "decks": "<statement>\n<statement>\nreturn <result>;",
}


@pytest.fixture(autouse=True)
def only_the_state_solver():
    with patch.object(schedule, "SOLVERS", (schedule.ByStates,)):
        yield


def odds(text):
    world = World()
    return Runtime(world).odds(Source(text), world.add_character("Ada"))


def agrees_with_play(text):
    """Asserts that it does. Returns False if there are too many plays to tell."""
    world = World()
    ada, runtime, source = world.add_character("Ada"), Runtime(world), Source(text)
    if not (plays := every_play(lambda: runtime.start(source, ada), 300)):
        return False
    results, errors, failures = Counter(), Counter(), Counter()
    for run, chance in plays:
        if run.error:
            errors[run.error.line, run.error.message] += chance
        else:
            results[as_text(run.value)] += chance
    found = odds(text)
    for problem, chance in found.errors:
        failures[problem.line, problem.message] += chance
    assert (chances(found), failures) == (results, errors), text
    return True


def random_program(seed, kind="decks"):
    body = program(kind, seed, GRAMMAR, [VARIABLES])
    used = (text for name, text in HELPERS.items() if f"{name}(" in body or name == "Game")
    return " ".join(used) + "\n" + body


@pytest.mark.parametrize("kind", ["decks", "scoring", "cursor"])
def test_random_programs_equal_enumerated_play(kind):
    assert sum(agrees_with_play(random_program(seed, kind)) for seed in SEEDS) > len(SEEDS) / 2


@pytest.mark.parametrize(
    "loop",
    [
        "while (deck[n] != 0) n++; return n;",
        "for (Integer i = 0; i < gsLength(deck); i++) if (deck[i] == 0) return i; return -1;",
        "for (Integer card in deck) { if (card == 0) break; n++; } return n;",
    ],
)
def test_cards_behind_a_rising_index_are_forgotten(loop):
    start = "List deck = gsShuffle([i % 3 for (Integer i in gsRange(0, 36))]); Integer n = 0;"
    assert chances(odds(start + loop))["24"] == Fraction(1, comb(36, 12))


def test_a_hand_whose_order_is_unread_is_dealt_as_a_set():
    text = """List deck = gsShuffle([i % 4 for (Integer i in gsRange(0, 52))]);
    List hand = gsSlice(deck, 0, 13); deck = gsSlice(deck, 13);
    return gsCount(hand, deck[0]);"""
    assert chances(odds(text))["0"] == Fraction(comb(39, 13), comb(51, 13))


def test_a_suit_that_is_never_read_makes_no_kinds():
    text = """record Card { Integer rank; Integer suit; }
    const List<Card> DECK = [Card(i % 2, i) for (Integer i in gsRange(0, 52))];
    Integer turned = 0;
    for (Card card in gsShuffle(DECK)) { turned += card.rank; if (turned == 9) break; else if (!card.rank) return 0; }
    return 1;"""
    assert chances(odds(text))["1"] == Fraction(comb(26, 9), comb(52, 9))


def test_cards_that_only_score_make_no_states():
    text = """Integer total = 0;
    for (Integer card in gsShuffle(gsRange(0, 31))) { if (card == 0) break; total += card; }
    return total;"""
    found = chances(odds(text))
    assert found["0"] == found["465"] == Fraction(1, 31) and found["2"] == Fraction(1, 31 * 30)


@pytest.mark.parametrize("dealer", [Dealer, ReplayingDealer])
def test_the_rewrites_for_best_play_change_no_odds(dealer):
    def with_decks(function, meter):
        return WorldRewrite(dealer(meter).rewritten(function), meter)

    def planned(function, constants, meter, shortcuts_off):
        return Plan(function, constants, meter, shortcuts_off | {"decks"})

    with patch.object(plan, "WorldRewrite", with_decks), patch.object(schedule, "Plan", planned):
        assert sum(agrees_with_play(random_program(seed)) for seed in SEEDS[::3]) > len(SEEDS) / 5


@pytest.mark.parametrize(
    "text",
    [
        "return gsSum(gsShuffle([0.1, 0.2, 0.3, 1]));",
        "return gsSort(gsShuffle([1, 1.0, 2]));",
        "List<Integer> d = gsShuffle([1, [2], 3]); return d[0];",
        "List<Float> d = gsShuffle([1, 2, 3]); return [d[0], d[2]];",
        "List d = gsShuffle([[1], [2, 3], []]); d[0] += 4; return [d[0], d[1] == [1]];",
        "List d = gsShuffle([1, 2]) + gsShuffle([1, 2]); return [d[0], d[2], d[3]];",
        'List d = gsShuffle(["a", "bb", "c"]); d = gsRemove(d, 0); return d == ["bb", "c"];',
        "List d = gsShuffle([gsShuffle([1, 2]), [3]]); return d[0][0];",
    ],
)
def test_cards_of_any_kind(text):
    assert agrees_with_play(text)


DECK = "List<Integer> deck = gsShuffle([i % 13 for (Integer i in gsRange(0, 52))]);"


@pytest.mark.parametrize(
    "text",
    [
        "return deck[0] == gsLast(deck);",
        "Integer card = gsTake(deck); return card == deck[1d51 - 1];",
        "Integer card = draw(deck); deck += card; return card == deck[0];",
        "gsTake(deck); return peek(deck, 3) == peek(deck, 40);",
        "Integer card = draw(deck); mix(deck, []); return card == deck[7];",
        "List hand = gsSlice(deck, 0, 2); deck = gsSlice(deck, 2); return hand[0] == deck[0];",
        "Game game = Game(deck, []); Integer card = draw(game.deck); return card == top(game);",
        "List two = [deck, gsShuffle(deck)]; return draw(two[1]) == draw(two[1]);",
        """List<Game> all = [Game(gsShuffle(deck), []) for (Integer i in [1, 2])];
        for (ref Game each in all) each.score = draw(each.deck); Integer total = 0;
        for (Game each in all) total += each.score; return total - all[0].score == top(Game(all[1].deck, []));""",
        "Integer card = gsTake(deck); return gsChance(gsCount(deck, card), gsLength(deck));",
        "Integer a = -1; for (Integer x in deck) { if (a >= 0) return a == x; a = x; } return 2;",
        "Integer a = -1; for (Integer x in deck) { a = x; break; } return a == deck[1];",
    ],
)
def test_a_full_deck_is_drawn_only_where_it_is_read(text):
    helpers = " ".join(HELPERS.values()).replace("ref List d", "ref List<Integer> d")
    helpers = helpers.replace("{ List deck;", "{ List<Integer> deck;")
    assert chances(odds(f"{helpers} {DECK} {text}"))["1"] == Fraction(3, 51)
