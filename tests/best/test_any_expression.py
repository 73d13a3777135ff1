"""Random games with any expression in any position, against an enumeration of live play.

The reference knows nothing of how a script is solved. It plays every roll and answer on the real
runtime, notes the messages and prompts that each side got, and solves one linear programme.
"""

import random
import re
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import linprog

from gsruntime import Runtime, ScriptError, Source, World
from gsruntime.best.games.hidden import SequenceForm
from gsruntime.play.journal import Chance

START = """Character bram = gsGetCharacter("Bram");
Character cleo = gsGetCharacter("Cleo");
Integer a = gsChance(1, 3); Integer b = 1; Integer score = 0; List xs = [2, 0, 1];
Integer tell(Character who, Integer n) { gsSayToChar(who, "Psst " + n); return n; }
Integer note(Character who, Integer left, Integer n) {
  if (left) note(who, left - 1, 0);
  gsGetText(who, "Note " + n, "ok");
  return n;
}
Integer ask(Character who, Integer n) { return gsGetChoice(who, "Ask " + n, ["0", "1"]) == "1"; }
"""
# Each capital letter is replaced by one of its forms.
FORMS = {
    "E": [
        *["a", "a", "a", "b", "b", "score", "0", "1", "2"] * 3,
        *["gsChance(1, 2)", "gsRand(0, 1)", "1d2", "gsPick([0, 2])"],
        *["(E + E)", "(E - E)", "(E == E)", "(E && E)", "(E || E)", "(!E)", "(E ? E : E)"],
        *["xs[E]", "(2 / E)", "tell(W, E)", "note(W, 1, E)", "ask(W, E)"],
    ],
    "W": ["CALLER", "CALLER", "CALLER", "bram", "bram", "cleo", "(E ? CALLER : bram)"],
    "T": ['"Go"', '"Go"', '"" + E', '(E ? "Go" : "Stop")'],
    "O": [
        *['["x", "y"]', '["x", "" + E]', '(E ? ["x", "y"] : ["y", "x"])', '["x", "x", "y"]'],
        *['{"x": T, "y": T}', '(E ? {"x": "Up", "y": "Down"} : {"y": "Up", "x": "Down"})'],
    ],
    "D": ['"x"', '(E ? "x" : "y")'],
    "V": ["a", "b", "score", "score", "xs[E]"],
    "S": [
        *["V = E;", "V += E;", "score += E;", "if (E) { S } else { S }", "if (E) return E;"],
        *['if (E && E) gsFail("No.");', "gsSayToChar(W, T);", "gsSayAsChar(W, T);"],
        *["gsSayAsHUD(W, T);", "if (E) gsSayToChar(W, T);", "gsGetText(W, T, T);"],
        *["xs = gsPool(1, 2) + [0, 1];", "for (Integer i# = 0; i# < 2 && E; i#++) score += E;"],
        'gsAddKV(bram, "Gold", E); b = gsInteger(gsGetKV(bram, "Gold", 0));',
    ],
    "Q": [
        'if (gsGetChoice(W, T, O) == "x") { S } else { score += E; }',
        'V += (gsGetChoice(W, T, O, D) == "x") == E;',
        "V += gsGetInteger(W, T, 0, 1, !E) == E;",
        "V = gsGetInteger(W, T, 0, 1 + !E);",
        "if (E) b = ask(W, E);",
        "score += (gsSelectCharacter(W, T) == cleo) == E;",
        "List m# = gsAskAll([CALLER, bram], [T, T], O, D); V += m#[0] == m#[1] ? E : E;",
    ],
    "R": ["score + 2 * (ask(W, 0) == E)", "score - (ask(W, E) == a) * 3", "score + E"],
}
SIDES = [{"Ada": 1, "Bram": -1}, {"Ada": 1, "Cleo": 1, "Bram": -1}, {"Ada": 1}, {"Ada": -1}]
MOST_PLAYS = 150


def game(chance):
    def filled(text):
        text = text.replace("#", str(chance.randrange(10**6)))
        return re.sub(r"\b[A-Z]\b", lambda x: filled(chance.choice(FORMS[x[0]])), text)

    return filled("\n".join([*chance.sample("SSQ", 3), "return R;"]))


class Play(NamedTuple):
    """Each move is a side, what it has seen, the whole state, its option and how many it had."""

    chance: Fraction
    moves: list
    result: int | None
    follows_policy: bool


class Table:
    """Plays one path, which is the place of each roll and answer among those possible."""

    def __init__(self, world, sides, path, policy):
        self.world, self.sides, self.path, self.policy = world, sides, path, policy
        self.counts, self.chance, self.moves, self.follows_policy = [], Fraction(1), [], True
        self.seen = {1: [], -1: [], None: []}

    def take(self, count):
        self.counts.append(count)
        return self.path[len(self.counts) - 1] if len(self.counts) <= len(self.path) else 0

    def roll(self, count):
        self.chance /= count
        return self.take(count)

    def play(self, runtime, script):
        self.world.set(self.world.character("Bram"), {"Gold": 0})
        run = runtime.start(script, self.world.character("Ada"))
        while run.prompts:
            for message in run.messages:
                for name in [message.to.name] if message.to else self.sides:
                    self.seen[self.sides.get(name)].append((name, message.kind, str(message)))
            for x in run.prompts:
                shown = x.to.name, x.kind, str(x), x.default, x.together
                self.seen[self.sides.get(x.to.name)].append(shown)
            state = (*self.path, *[0] * len(self.counts))[: len(self.counts)]
            for prompt in run.prompts:
                run = runtime.answer(prompt.id, self.answer(runtime, prompt, state), prompt.to)
        return Play(self.chance, self.moves, None if run.error else run.value, self.follows_policy)

    def answer(self, runtime, prompt, state):
        side, (low, high) = self.sides.get(prompt.to.name), prompt.bounds or (0, -1)
        numbers = [str(x) for x in range(low, high + 1)]
        if not side or not (numbers or prompt.options):
            return meant(prompt, prompt.default or (numbers or prompt.options)[0])
        options = numbers or [meant(prompt, x, at) for at, x in enumerate(prompt.options)]
        at = self.take(len(options))
        if self.policy:
            self.follows_policy &= runtime.best_answer(prompt, self.policy) == options[at]
        self.moves.append((side, tuple(self.seen[side]), state, at, len(options)))
        self.seen[side].append(at)
        return options[at]


def meant(prompt, label, at=0):
    """An option's label, or its number if an earlier option has the same label."""
    return str(at + 1) if label in prompt.options[:at] else label


def every_play(world, script, sides, policy, monkeypatch):
    runtime, paths, plays = Runtime(world), [()], []
    for path in paths:
        table = Table(world, sides, path, policy)
        monkeypatch.setattr(Chance, "below", staticmethod(table.roll))
        plays.append(table.play(runtime, script))
        for depth, count in list(enumerate(table.counts))[len(path) :]:
            paths += [(*path, *[0] * (depth - len(path)), at) for at in range(1, count)]
        if len(paths) > MOST_PLAYS:
            return None
    return plays


def value_of(plays, is_hidden, never):
    """The linear programme of the sequence form."""
    decisions, sizes, payoffs = {1: {}, -1: {}}, {1: 1, -1: 1}, defaultdict(float)
    for play in plays:
        last = {1: 0, -1: 0}
        for side, seen, state, at, count in play.moves:
            known = seen if is_hidden else (seen, state)
            if known not in decisions[side]:
                decisions[side][known] = last[side], sizes[side], count
                sizes[side] += count
            last[side] = decisions[side][known][1] + at
        payoffs[last[-1], last[1]] += play.chance * (never if play.result is None else play.result)
    flows, table = {}, np.zeros((sizes[-1], sizes[1]))
    for side, own in decisions.items():
        flows[side] = np.zeros((len(own) + 1, sizes[side]))
        flows[side][0, 0] = 1
        for row, (parent, first, count) in enumerate(own.values(), 1):
            flows[side][row, parent], flows[side][row, first : first + count] = -1, 1
    for cell, payoff in payoffs.items():
        table[cell] = payoff
    hers, his = len(flows[1]), len(flows[-1])
    return -linprog(
        -np.eye(sizes[1] + his)[sizes[1]],
        np.c_[-table, flows[-1].T],
        np.zeros(sizes[-1]),
        np.c_[flows[1], np.zeros((hers, his))],
        np.eye(hers)[0],
        [(0, None)] * sizes[1] + [(None, None)] * his,
    ).fun


def check(seed, monkeypatch):
    """Whether the game was small enough to check, and gave someone a choice."""
    chance, world = random.Random(seed), World().load_sample()
    text, sides, never = game(chance), chance.choice(SIDES), chance.choice([0, -2, 3])
    print(text, sides, never)
    ada, script = world.character("Ada"), Source(START + text)
    world.add_character("Cleo", place=world.place(ada))
    plays = every_play(world, script, sides, None, monkeypatch)
    if not plays or not any(play.moves for play in plays):
        return False

    def solve(**options):
        world.set(world.character("Bram"), {"Gold": 0})
        hers, his = ([name for name in sides if sides[name] == side] for side in (1, -1))
        return Runtime(world).best(script, ada, max=hers, min=his, **options)

    if seed % 2:
        # Without HiGHS, the simplex method in fractions must find the answer.
        monkeypatch.setattr(SequenceForm, "_float_plans", lambda *_: ())
    fails = any(play.result is None for play in plays)
    for options in ({}, {"hidden": "a"}, {"all_knowing": True}):
        if fails:
            with pytest.raises(ScriptError) as refusal:
                solve(**options)
            assert "This happens" in refusal.value.problem.hint
        best = solve(**options, never=never if fails else None)
        expected = value_of(plays, not best.all_knowing, never)
        assert best.exact and best.value == pytest.approx(expected, abs=1e-7)
        assert best.advice is not None and best.warnings is not None
        if len(sides) == 1:
            played = every_play(world, script, sides, best.policy, monkeypatch)
            scores = [(x.chance, x.result) for x in played if x.follows_policy]
            assert sum(p for p, _ in scores) == 1
            assert sum(p * (never if x is None else x) for p, x in scores) == best.value
    return True


@pytest.mark.parametrize("first", range(0, 30, 6))
def test_best_play_agrees_with_live_play(first, monkeypatch):
    assert sum(check(seed, monkeypatch) for seed in range(first, first + 6)) >= 2
