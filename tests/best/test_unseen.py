"""By default, best play uses only what live play shows a player."""

import json
import random
import re
from collections import defaultdict
from fractions import Fraction
from functools import cache

import pytest

from gsruntime import InputError, Policy, Runtime, ScriptError, Source, World
from gsruntime.charts.best import play_text
from gsruntime.report.page import html_report
from tests.best.test_any_expression import every_play, value_of

START = """Character bram = gsGetCharacter("Bram");
Integer a = 0; Integer b = 1; Integer score = 0; Integer count = 0; List deck = [0, 1, 1];
Integer ask(Character who, String text) { return gsGetChoice(who, text, ["0", "1"]) == "1"; }
void log(Character who, Integer n) { gsSayToChar(who, "Seen " + n); }
Integer die() { return 1d2 - 1; }
"""
# Each capital letter is replaced by one of its forms.
FORMS = {
    "V": ["a", "a", "a", "a", "b"],
    "W": ["CALLER", "CALLER", "CALLER", "bram"],
    "D": ["1d2 - 1", "gsRand(0, 2)", "gsChance(1, 3)", "die()", "b + 1d2", "gsRand(0, b)"],
    "E": [*"VVVVVV", "(V % 2)", "(V > 0)", "(a + b)", "deck[0]", "deck[1]", "count", "1d2"],
    "T": ['"Go"', '"Go"', '"Seen " + E', '"Seen " + E', '"" + E + E', '(E ? "Go" : "Seen 1")'],
    "R": [
        *["V = D;"] * 4,
        "deck = gsShuffle(deck);",
        "deck = gsShuffle(deck); V = gsTake(deck, 0); deck += 1;",
        "count += 1d2;",
    ],
    "M": [
        *["gsSayToChar(W, T);", "gsSayAsHUD(CALLER, T);", "log(W, E);", "if (E) log(W, 1);"],
        *["if (E) log(W, 1d2); else log(W, V);", "if (gsChance(1, 3)) log(W, E);", "", "", "R"],
        *['gsSayToChar(W, "Crowd " + 1d2);', 'if (E) gsSayToChar(W, "Seen " + 1d2);'],
    ],
    "Q": [
        *["score += ask(W, T) == E;"] * 3,
        "if (ask(W, T)) score += 2 * E - 1;",
        "if (ask(W, T)) { M } else score += E;",
        "if (E) score += ask(W, T) == E;",
        "if (ask(W, T)) V = D;",
        "b = ask(W, T);",
        "for (Integer i# = 0; i# < 2 && ask(W, T); i#++) { score += 2 * V - 1; R }",
    ],
}


def check(seed, monkeypatch):
    """Returns how a random game was solved, or None if it was too big to check."""
    chance, world = random.Random(seed), World().load_sample()

    def filled(text):
        text = text.replace("#", str(chance.randrange(10**6)))
        return re.sub(r"\b[A-Z]\b", lambda x: filled(chance.choice(FORMS[x[0]])), text)

    shape = chance.choice(["M M Q", "M Q M Q", "R M Q", "Q M Q"])
    text = filled("\n".join(["a = D;", *shape.split(), "return score;"]))
    sides = chance.choice([{"Ada": 1}, {"Ada": 1}, {"Ada": 1, "Bram": -1}])
    print(text, sides)
    script, ada = Source(START + text), world.character("Ada")
    plays = every_play(world, script, sides, None, monkeypatch)
    if not plays or not any(play.moves for play in plays):
        return None
    best = Runtime(world).best(script, ada, max="Ada", min=[*sides][1:])
    assert best.value == pytest.approx(value_of(plays, True, 0), abs=1e-7)
    assert best.advice is not None
    others = {} if "Bram" in sides else {"Bram": ["0"]}
    odds = Runtime(world).odds(script, ada, always=others, policy=best.policy)
    assert sum(x.value * x.chance for x in odds.outcomes) == best.value
    if len(sides) == 1:
        played = every_play(world, script, sides, best.policy, monkeypatch)
        played, moves = [x for x in played if x.follows_policy], defaultdict(set)
        assert sum(x.chance * x.result for x in played) == best.value
        for _, seen, _, option, _ in (move for play in played for move in play.moves):
            moves[seen].add(option)
        assert all(len(options) == 1 for options in moves.values())
    return "hidden" if best.hidden_from else "open"


def test_random_games_agree_with_a_solver_over_histories(monkeypatch):
    assert {check(seed, monkeypatch) for seed in range(30)} >= {"hidden", "open"}


@pytest.fixture
def world():
    return World().load_sample()


@pytest.fixture
def solve(world):
    def solved(text, **options):
        return Runtime(world).best(Source(text), world.character("Ada"), max="Ada", **options)

    return solved


PARTLY_SHOWN = """Integer die = 1d4;
gsSayToChar(CALLER, die > 2 ? "High" : "Low");
return gsGetInteger(CALLER, "Guess", 1, 4) == die;"""


def test_what_is_hidden_is_named(solve):
    best = solve(PARTLY_SHOWN)
    assert (best.value, best.hidden_from) == (Fraction(1, 2), {"Ada": ("die",)})
    assert play_text(best) == "Best play with die hidden from Ada"
    assert "die hidden from Ada" in html_report(best)
    best = solve(PARTLY_SHOWN, all_knowing=True)
    assert (best.value, play_text(best)) == (1, "All-knowing best play")
    with pytest.raises(InputError, match="only one"):
        solve(PARTLY_SHOWN, all_knowing=True, hidden="die")


def test_a_noisy_log_adds_no_histories(solve, world):
    log = 'Integer crowd = 1d100 + 5; gsSayAsHUD(CALLER, $"{crowd} watch, and {1d100} cheer.");'
    text = log + PARTLY_SHOWN.replace('"Guess"', '$"Guess in {2d100} seconds"')
    best, ada = solve(text), world.character("Ada")
    assert (best.value, best.states) == (Fraction(1, 2), 4)
    assert "… watch, and … cheer." in best.advice[0].situations[0][0]
    npc = best.policy.npc(ada)
    assert Runtime(world).start(Source(text), ada, rolls=[9, 8, 3, 7, 6], npc=npc).value == 1


def test_noise_that_passes_for_a_fact_is_kept(solve):
    text = """Integer lie = 1d2;
    if (lie == 2) gsSayToChar(CALLER, "I saw " + 1d4); else gsSayToChar(CALLER, "I saw " + lie);
    return gsGetInteger(CALLER, "Guess", 1, 2) == lie;"""
    assert solve(text).value == Fraction(7, 8)


def test_a_study_may_be_all_knowing(world):
    script = Source("const Integer N = 4;\n" + PARTLY_SHOWN.replace("1d4", "gsRand(1, N)"))
    for all_knowing, mean in ((False, 0.5), (True, 1)):
        table = Runtime(world).balance.matchups(
            script, world.character("Ada"), each={"N": [4]}, max="Ada", all_knowing=all_knowing
        )
        assert f'"mean": {float(mean)}' in json.dumps(table.to_data())


FIGHT = """Integer troll = 1d6 + 4; Integer health = 6;
SHOW
for (Integer round = 1; health > 0; round++) {
  gsSayAsHUD(CALLER, $"Round {round}. {1d100} cheer, and {1d100} jeer.");
  Integer damage = gsGetChoice(CALLER, "Well?", ["Jab", "Smash"]) == "Jab" ? 1d2 : 1d2 * 5 - 5;
  gsSayToChar(CALLER, "You deal " + damage);
  troll -= damage;
  if (troll <= 0) return 1;
  if (gsChance(1, 2)) { health -= 2; gsSayToChar(CALLER, "Ouch!"); }
}
return 0;"""


def test_messages_are_enough_in_a_game_with_no_last_round(solve):
    text = FIGHT.replace("SHOW", 'gsSayToChar(CALLER, "The troll has " + troll);')
    best = solve(text)
    assert (best.value, best.hidden_from) == (solve(text, all_knowing=True).value, {})


def test_a_function_may_speak_for_ever(solve):
    best = solve("""Integer hits() {
      Integer n = 0;
      while (n < 2) {
        Integer die = 1d6;
        gsSayToChar(CALLER, "It rolls " + die);
        if (die == 1) return n;
        n += die > 4;
      }
      return n;
    }
    Integer wounds = hits();
    return gsGetInteger(CALLER, "How many?", 0, 2) == wounds;""")
    assert (best.value, best.hidden_from) == (1, {})


def test_a_hidden_game_that_is_too_big_is_refused_with_both_ways_out(solve):
    with pytest.raises(ScriptError, match="rests on troll, which Ada may not know") as refusal:
        solve(FIGHT.replace("SHOW", ""))
    assert re.search("Show it in the prompt.*--all-knowing", refusal.value.problem.hint)


def test_an_unread_roll_has_not_happened(solve, world, tmp_path):
    text = """Integer prize = 1d6 - 3; Integer luck = 1d6;
    while (gsGetChoice(CALLER, "Luck " + luck, ["Open", "Pray"]) == "Pray") luck = 1d6;
    return gsGetChoice(CALLER, "Sure?", ["Yes", "No"]) == "Yes" ? prize + luck : 0;"""
    best = solve(text)
    assert (best.value, best.hidden_from) == (Fraction(13, 2), {})
    best.policy.save(tmp_path / "policy.json")
    npc = Policy.load(tmp_path / "policy.json").npc(ada := world.character("Ada"))
    assert Runtime(world).start(Source(text), ada, rolls=[1, 2, 6], npc=npc).value == 4


TWENTY_ONE = """List deck = gsShuffle([gsMin(1 + i / 4, 10) for (Integer i in gsRange(0, 52))]);
Integer total = 0;
while (total < 21 && gsGetChoice(CALLER, $"You have {total}.", ["Hit", "Stand"]) == "Hit") {
  total += gsTake(deck, 0);
}
return total > 21 ? -1 : (total > 18) - (total < 18);"""


def test_twenty_one_from_a_whole_deck(solve, world):
    @cache
    def worth(total, left):
        stand = -1 if total > 21 else (total > 18) - (total < 18)
        draws = ((at, n) for at, n in enumerate(left) if n and total < 21)
        hits = [
            Fraction(n, sum(left)) * worth(total + at + 1, (*left[:at], n - 1, *left[at + 1 :]))
            for at, n in draws
        ]
        return max(stand, sum(hits)) if hits else stand

    best, ada = solve(TWENTY_ONE), world.character("Ada")
    assert (best.value, best.hidden_from) == (worth(0, (4,) * 9 + (16,)), {})
    for seed in range(3):
        run = Runtime(world).start(Source(TWENTY_ONE), ada, seed=seed, npc=best.policy.npc(ada))
        assert run.status == "done"


@pytest.mark.parametrize("shown", ['$"You hold {hand}"', '"Hand: " + gsJoin(hand, " ")'])
def test_a_hand_is_shown_in_an_order_that_does_not_matter(solve, shown):
    text = """List deck = gsShuffle([1 + i / 2 for (Integer i in gsRange(0, 20))]); List hand = [];
    while (gsSum(hand) < 21 && gsGetChoice(CALLER, TEXT, ["Hit", "Stand"]) == "Hit") {
      hand += gsTake(deck, 0);
    }
    return gsSum(hand) > 21 ? 0 : gsSum(hand);"""
    best, by_total = (solve(text.replace("TEXT", x)) for x in (shown, '"" + gsSum(hand)'))
    assert (best.value, best.hidden_from) == (by_total.value, {})
