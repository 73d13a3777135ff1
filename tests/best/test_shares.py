"""The share of turns in which each option is played, and which rules of thumb are given."""

import json
from collections import Counter
from fractions import Fraction
from functools import partial
from math import sqrt

import pytest
from click.testing import CliRunner

from gsruntime import Runtime, Source, World
from gsruntime.best import shares
from gsruntime.cli.best import command

GAMES = {
    "rounds": """Integer troll = 9;
        for (Integer round = 1; round <= 3 && troll > 0; round++) {
          String move = gsGetChoice(CALLER, "It has " + troll, ["A", "B", "C"]);
          if (move == "A") troll -= 2;
          if (move == "B" && gsChance(1, 2)) troll -= 1d3;
          if (move == "C" && gsChance(1, 2)) troll -= 1d4 + 3;
        }
        return troll <= 0;""",
    "a cycle": """Integer at = 2;
        while (at > 0 && at < 5) {
          String move = gsGetChoice(CALLER, "At " + at, ["A", "B"]);
          Integer bet = move == "A" ? 1 : 3;
          at += gsChance(2, 5) ? bet : -bet;
        }
        return at > 0;""",
    "two sides": """List<Character> who = [CALLER, gsGetCharacter("Bram")];
        List<Integer> score = [0, 0]; Integer turn = 0; Integer pot = 0;
        while (score[turn] + pot < 6) {
          String move = gsGetChoice(who[turn], $"{score} {pot}", ["A", "B"]);
          Integer die = move == "A" ? 1d3 : 1;
          if (move == "B") score[turn] += pot;
          if (die > 1) pot += die; else { pot = 0; turn = 1 - turn; }
        }
        return turn == 0;""",
    "secret moves": """while (true) {
          List shown = gsAskAll([CALLER, gsGetCharacter("Bram")], "Which?", ["A", "B"], "A");
          if (shown[0] != shown[1]) return shown[0] == "A" ? 3 : 1;
          if (gsChance(1, 2)) return -1;
        }""",
    "two calls": """Integer keep(Integer face) {
          return gsGetChoice(CALLER, "Face " + face, ["A", "B"]) == "A" ? face : 1d6;
        }
        return keep(1d6) + keep(1d4);""",
}
BLUFF = """Integer high = gsChance(1, 2);
gsSayToChar(CALLER, high ? "High." : "Low.");
if (gsGetChoice(CALLER, "You open.", ["Check", "Bet"]) == "Check") return high ? 1 : -1;
if (gsGetChoice(gsGetCharacter("Bram"), "Ada bets.", ["Fold", "Call"]) == "Fold") return 1;
return high ? 2 : -2;"""
REROLL = """Integer face = 1d5;
return gsGetChoice(CALLER, "Face " + face, ["Keep", "Roll"]) == "Keep" ? face : 1d5;"""


@pytest.fixture
def world():
    return World().load_sample()


@pytest.fixture
def solve(world):
    def solved(text, **options):
        sides = {"max": "Ada"} | ({"min": "Bram"} if "Bram" in text else {})
        return Runtime(world).best(Source(text), world.character("Ada"), **sides, **options)

    return solved


@pytest.mark.parametrize("name", GAMES)
def test_shares_are_those_of_real_play(world, solve, name):
    best, runtime, plays = solve(GAMES[name]), Runtime(world), 500
    players = [world.character(each.to) for each in best.shares]
    hook, source, games = best.policy.npc(*players), Source(GAMES[name]), []

    def counted(tally, prompt):
        answer = hook(prompt)
        tally[prompt.to.name, answer] += 1
        return answer

    for seed in range(plays):
        games.append(Counter())
        run = runtime.start(source, players[0], seed=seed, npc=partial(counted, games[-1]))
        assert run.status == "done"
    assert len(best.shares) == 1 + ("Bram" in GAMES[name])
    for each in best.shares:
        assert sum(each.options.values()) == pytest.approx(1)
        for option, share in each.options.items():
            counts = [game[each.to, option] for game in games]
            mean = sum(counts) / plays
            error = sqrt(sum((x - mean) ** 2 for x in counts)) / plays
            assert abs(mean - share * each.turns) <= 4 * error + 0.005


@pytest.mark.parametrize("name", GAMES)
def test_floats_agree_with_fractions(solve, monkeypatch, name):
    exact = solve(GAMES[name]).shares
    monkeypatch.setattr(shares, "_EXACT_EDGES", 0)
    for one, other in zip(exact, solve(GAMES[name]).shares, strict=True):
        assert not other.exact and other.turns == pytest.approx(one.turns)
        assert other.options == pytest.approx(one.options) and other.tied == pytest.approx(one.tied)


def test_a_cycle_is_exact(solve):
    (found,) = solve("""while (true) { Integer face = 1d6;
        if (gsGetChoice(CALLER, "Face " + face, ["Keep", "Roll"]) == "Keep") return face; }""").shares
    assert (found.turns, found.exact) == (6, True)
    assert found.options == {"Keep": Fraction(1, 6), "Roll": Fraction(5, 6)}


def test_ties_are_counted_apart(solve):
    (found,) = solve(REROLL).shares
    assert found.options == {"Keep": Fraction(3, 5), "Roll": Fraction(2, 5)}
    assert found.tied == {"Keep": Fraction(1, 5), "Roll": 0}


def test_mixed_play_with_hidden_facts(solve):
    hers, his = solve(BLUFF, hidden="high").shares
    assert (hers.turns, hers.options["Bet"], hers.tied) == (1, Fraction(2, 3), {})
    assert (his.to, his.turns, his.options["Call"]) == ("Bram", Fraction(2, 3), Fraction(2, 3))


def test_a_prompt_that_is_endless_or_avoided_has_no_shares(solve):
    best = solve("""if (gsGetChoice(CALLER, "Go?", ["No", "Yes"]) == "No")
          return gsGetInteger(CALLER, "Lose", -2, -1);
        while (gsGetChoice(CALLER, "Lose?", ["Yes", "No"]) == "No") {}
        return -1;""")
    assert [each.options for each in best.shares] == [{"No": 0, "Yes": 1}]


def test_a_first_choice_after_a_roll_is_an_average(solve):
    assert solve(REROLL).first_is_average and not solve(GAMES["rounds"]).first_is_average


def test_the_command_gives_shares(tmp_path):
    def run(*options):
        return CliRunner().invoke(command, ["-e", REROLL, "--max", "Ada", *options]).stdout

    report = json.loads(run("--json"))
    assert report["first_is_average"]
    assert report["shares"][0]["options"] == {"Keep": "3/5", "Roll": "2/5"}
    text, page = run("--html", str(tmp_path / "a.html")), (tmp_path / "a.html").read_text("utf-8")
    assert "Keep    60.00%  20.00%" in text
    for each in (text, page):
        assert "Share of turns for Ada" in each and "whatever was rolled" in each


def test_a_rule_that_loses_much_is_left_out(solve):
    (advice,) = solve("""Integer n = 1d40;
        return gsGetChoice(CALLER, "Is " + n + " odd?", ["No", "Yes"]) == (n % 2 ? "Yes" : "No");
        """).advice
    assert advice.rule is None and advice.situations


MARKET = """List<String> row = [gsPick(["Gem", "Rock"]) for (Integer i in gsRange(0, 5))];
if (gsGetChoice(CALLER, $"{row}", ["Pass", "Buy"]) == "Pass") return 5;
Integer gems = 0;
for (Integer i = FIRST; i < 5; i++) if (row[i] == "Gem") gems++;
return gems * EACH;"""


def test_a_rule_names_a_position_only_where_it_matters(solve):
    (advice,) = solve(MARKET.replace("FIRST", "0").replace("EACH", "2")).advice
    assert "gsCount(row" in advice.rule and "row[" not in advice.rule and advice.loss == 0
    (advice,) = solve(MARKET.replace("FIRST", "4").replace("EACH", "9")).advice
    assert "row[4]" in advice.rule and advice.loss == 0
