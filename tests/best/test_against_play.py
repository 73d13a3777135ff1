"""Random games, against a search of every roll and answer in real play."""

import random
import re
from fractions import Fraction
from functools import cache, partial

import numpy as np
import pytest
from scipy.optimize import linprog

from gsruntime import InputError, Runtime, Source, World
from gsruntime.play.slice import Slice

START = """import combat;
record Unit { Integer hp = 3; Integer power = 1; String name = "x"; }
Character bram = gsGetCharacter("Bram");
Character cleo = gsGetCharacter("Cleo");
Character dov = gsGetCharacter("Dov");
Integer a = 1; Integer b = -2; Integer score = 0; Float luck = 0.5;
Unit hero = {}; List<Unit> party = [{"hp": 2}, {"hp": 5, "power": 2}];
Map bag = {"x": 1, "y": 2}; List xs = [0, 3, 1];
Integer pick(Character who, Integer n) {
  for (Integer i = 0; i < 2; i++) {
    if (gsGetChoice(who, "Stop?", ["No", "Yes"]) == "Yes") return n + i;
    if (n > 2) continue;
    n = 1 - 2 * n;
  }
  return n;
}
void train(Character who, ref Unit unit) {
  if (gsGetChoice(who, "Train?", ["Rest", "Lift"]) == "Rest") { unit.hp++; return; }
  unit.power += 2; unit.hp--;
}
Integer spend(Character who, ref Integer n) {
  while (true) { for (Integer k in [1, 2]) { if (k == 2) return n;
    if (gsGetInteger(who, "Spend?", 0, 1)) { n -= 2; return 3; } } }
}
Integer climb(Character who, Integer left, Integer got) {
  if (left == 0 || gsGetChoice(who, "Climb?", ["No", "Yes"]) == "No") return got;
  return climb(who, left - 1, 1 - got * 2);
}
Integer ping(Integer n, Integer got) {
  if (n == 0) return got;
  return pong(n - 1, got + gsGetInteger(CALLER, "Ping", 0, 1));
}
Integer pong(Integer n, Integer got) {
  Character bram = gsGetCharacter("Bram");
  if (gsGetChoice(bram, "Pong", ["Flip", "Keep"]) == "Flip") return ping(n, 1 - got * 3);
  return got;
}
"""
VARIABLES = ["a", "b", "score", "score", "hero.hp", "party[1].hp", 'bag["x"]', "xs[1]"]
VALUES = [*VARIABLES, "1", "2", "-3", "hero.power", "party[0].power", "xs[gsAbs(a) % 3]"]
VALUES += ['gsInteger(gsGetKV(bram, "Gold", 0))', "combat.health(bram)", "gsSum(xs)", 'bag["y"]']
FORMS = ["(E + E)", "(E - E)", "(E * 2)", "(E * E)", "(E / 2)", "(E % 3)", "(E > E ? E : E)"]
FORMS += ["gsMin(E, E)", "(E < E && E != 0)", "(E / -3)", "(-(E))"]
PLAIN = [
    "V = E;",
    "V += E;",
    "score += E;",
    "score -= 2 * E;",
    "score = 2 * score + E;",
    "score = E - score;",
    "luck = luck * 0.5 + E;",
    "xs[gsAbs(E) % 3] = E;",
    'gsSetKV(bram, "Gold", E);',
    'gsAddKV(bram, "Gold", E);',
    "combat.hurt(bram, gsAbs(E));",
    "if (E > E) return R;",
    'gsSayToChar(W, "Now " + E);',
    "for (ref Unit u# in party) u#.hp -= E;",
]
ROLLS = [
    "V += 1d2;",
    "V = 1d3 - E;",
    "score += 1d2 * E;",
    "xs = gsPool(2, 2) + [E];",
    "xs = gsShuffle([xs[0], xs[1]]) + [xs[2]];",
    "hero = gsPick(party);",
    "if (1d2 == 1) { P } else { P }",
]
ASKS = [
    'if (gsGetChoice(W, "Q#", ["L", "R"]) == "L") { P } else { P P }',
    'if (gsGetChoice(W, "Q#" + E, {"l": "Left", "r": "Right"}) == "l") { P }',
    'V += gsGetInteger(W, "Q#", -1, 1) * E;',
    'bag[gsGetChoice(W, "Q#", ["x", "y"])] += E;',
    "V += pick(W, E);",
    "V = climb(W, 2, E);",
    "V += ping(1, E);",
    "train(W, hero);",
    "train(W, party[gsAbs(a) % 2]);",
    "score += spend(W, a);",
    "b = spend(W, xs[1]);",
    "for (ref Unit u# in party) train(W, u#);",
    'for (Integer n# in [E, E]) { if (gsGetInteger(W, "Q#", 0, 1)) { V += n#; break; } P }',
    'for (String k# in bag) { if (gsGetInteger(W, "Q#", 0, 1)) continue; bag[k#] -= E; }',
    'gsAddKV(gsSelectCharacter(W, "Q#"), "Gold", E);',
    'List m# = gsAskAll([CALLER, bram], "Q#", ["H", "T"], "H"); V += m#[0] == m#[1] ? E : E;',
    'List m# = gsAskAll([dov, bram, cleo, CALLER], "Q#", {"h": "H", "t": "T"}, "t");'
    'if (m#[1] == m#[2]) { P } if (m#[3] != m#[1] && m#[0] == "t") { P }',
]
RESULTS = ["score", "score + E", "3 * score - E", "E + E * 2", "score + luck", "score + a - b"]
KEYS = {"Gold": 2, "Health.Health": 6}
SIDES = [
    {"Ada": 1, "Bram": -1},
    {"Ada": 1, "Cleo": 1, "Bram": -1},
    {"Ada": 1, "Bram": 1},
    {"Ada": -1},
]


def game(chance):
    def filled(text, depth=0):
        def part(match):
            forms = {
                "E": VALUES if depth > 2 or chance.random() < 0.6 else FORMS,
                "V": VARIABLES,
                "P": PLAIN,
                "R": RESULTS,
                "W": ["CALLER", "CALLER", "bram", "(a > 0 ? CALLER : bram)", "cleo"],
            }
            return filled(chance.choice(forms[match[0]]), depth + 1)

        text = text.replace("#", str(chance.randrange(10**6)))
        return re.sub(r'(?<!")\b[EVPRW]\b', part, text)

    lines = [*chance.sample(PLAIN, 2), *chance.sample(ROLLS, 2), *chance.sample(ASKS, 2)]
    chance.shuffle(lines)
    body, result = "\n".join(map(filled, lines)), filled("R")
    if "return" not in body and chance.random() < 0.6:
        return START + body, result
    return f"{START}{body}\nreturn {result};", None


def matrix_value(rows):
    rows = np.array(rows, float)
    height, width = rows.shape
    limits = np.c_[-rows.T, np.ones(width)], np.zeros(width), [[1] * height + [0]], [1]
    return -linprog([0] * height + [-1], *limits, [(0, 1)] * height + [(None, None)]).fun


def searched(world, script, sides, monkeypatch):
    """A play is known by its path: the place of each roll and answer among those possible."""
    runtime, ada = Runtime(world), world.character("Ada")

    @cache
    def play(path):
        forks = []

        def take(count, prompt):
            forks.append((count, prompt))
            return path[len(forks) - 1] if len(forks) <= len(path) else 0

        def answer(prompt):
            low, high = prompt.bounds or (0, -1)
            options = [*map(str, range(low, high + 1))] or prompt.options
            if prompt.to.name not in sides:
                return prompt.default or options[0]
            return options[take(len(options), prompt)]

        monkeypatch.setattr(Slice, "roll", lambda _, low, high: low + take(high - low + 1, None))
        monkeypatch.setattr(Slice, "draw", lambda _, count: take(count, None))
        for each in world.characters() if "KV" in script.text or "hurt" in script.text else ():
            world.set(each, KEYS)
        run = runtime.start(script, ada, npc=answer)
        assert run.status == "done", run.error
        return forks, Fraction(run.value)

    def played(path):
        return play(path) if not path or path[-1] else played(path[:-1])

    def value(path):
        forks, result = played(path)
        if len(forks) == len(path):
            return result
        count, prompt = forks[len(path)]
        if not prompt:
            return sum(value((*path, at)) for at in range(count)) / count
        group = [x for x in forks[len(path) :] if x[1] and x[1].text == prompt.text]
        group = group if prompt.together else group[:1]
        rows = {}
        for picks in np.ndindex(*(count for count, _ in group)):
            hers = (at for at, (_, x) in zip(picks, group, strict=True) if sides[x.to.name] > 0)
            rows.setdefault(tuple(hers), []).append(value((*path, *picks)))
        cells = [*rows.values()]
        return matrix_value(cells) if cells[1:] and cells[0][1:] else max(map(min, cells))

    return value(())


def reply(hook, sides, prompt):
    if prompt.to.name in sides:
        return hook(prompt)
    return prompt.default or str((prompt.bounds or prompt.options)[0])


def check(seed, monkeypatch):
    chance, world = random.Random(seed), World().load_sample()
    (text, of), sides = game(chance), chance.choice(SIDES)
    print(text.removeprefix(START), of, sides)
    runtime, ada, bram = Runtime(world), world.character("Ada"), world.character("Bram")
    for name in ("Cleo", "Dov"):
        world.add_character(name, KEYS, place=world.place(ada))
    for each in (ada, bram):
        world.set(each, KEYS)
    hers, his = ([name for name in sides if sides[name] == side] for side in (1, -1))
    try:
        best = runtime.best(Source(text), ada, max=hers, min=his, of=of)
    except InputError as error:
        assert "never gives" in str(error)
        return
    assert all(
        any(words in x.message for words in ("not shown", "never has", "scores 0"))
        for x in best.warnings
    )
    assert not any(set(x.never_best) & {y for _, z in x.situations for y in z} for x in best.advice)
    blind = runtime.best(Source(text), ada, max=hers, min=his, of=of, hidden="a")
    assert (his or blind.value <= best.value) and (hers or blind.value >= best.value)
    for each in (best, blind):
        assert each.first and not each.never_ends
        odds = runtime.odds(Source(text), ada, of=of, policy=each.policy, choose="default")
        assert not odds.errors and abs(odds.mean - each.value) < 1e-9
    for each in (best, blind):
        for character in world.characters():
            world.set(character, KEYS)
        npc = partial(reply, each.policy.npc(*map(world.character, sides)), sides)
        assert runtime.start(Source(text), ada, seed=seed, npc=npc).status == "done"
    whole = Source(f"{text}\nreturn {of};" if of else text)
    assert best.value == pytest.approx(searched(world, whole, sides, monkeypatch), abs=1e-7)


@pytest.mark.parametrize("seed", [*range(10), 11, 14, 155])
def test_the_value_is_that_of_real_play(seed, monkeypatch):
    check(seed, monkeypatch)
