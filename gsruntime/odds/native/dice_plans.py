"""Writes dice notation as a List of Integers, which `Plan` in c/chance.c reads."""

from gsruntime.language.builtins.context import Context
from gsruntime.values.dice import tree as d
from gsruntime.values.dice.rolling import STEPS_PER_TERM
from gsruntime.values.kinds import List

# With numbers up to this, no total comes near the runtime's largest Integer.
_LARGEST = 2**20
_NO_FACE = d.Faces(1, 0)
_KEEP_ALL = d.Keep(0, False, True)
_STEPS_PER_DIE = 3


def dice_plan(run: Context, text: str) -> List:
    """The plan is empty unless the roll only adds and subtracts numbers and dice."""
    notation, none = run.notation(text), List([], 0)
    root = notation.root
    parts, symbols = (root.parts, root.symbols) if isinstance(root, d.Formula) else ((root,), ())
    steps, constant, terms = STEPS_PER_TERM * notation.terms + len(text) // 16, 0, []
    for symbol, term in zip(("+", *symbols), parts, strict=True):
        if symbol not in ("+", "-") or not isinstance(term, d.Term):
            return none
        sign, value = -1 if (symbol == "-") != (term.sign == "-") else 1, term.value
        if isinstance(value, int) and value <= _LARGEST:
            constant += sign * value
        elif isinstance(value, d.Dice) and _fits(value):
            terms.append([sign, *_numbers(value)])
            steps += _STEPS_PER_DIE * value.number * (value.modifiers == d.Modifiers())
        else:
            return none
    return List([steps, constant, len(terms), *(number for term in terms for number in term)], 0)


def _fits(dice: d.Dice) -> bool:
    rules = dice.modifiers
    numbers = (
        dice.number,
        *dice.faces,
        rules.clamp.low * (rules.clamp.low > 0),
        min(rules.clamp.high, 0),
    )
    return max(map(abs, numbers)) <= _LARGEST and len(rules.keeps) <= 2


def _numbers(dice: d.Dice) -> list[int]:
    rules, (low, high) = dice.modifiers, dice.faces
    tests = rules.reroll, rules.explode, rules.clamp, rules.success, rules.failure
    numbers = (
        *(dice.number, low, high - low + 1, rules == d.Modifiers()),
        *(bound for faces in tests for bound in faces or _NO_FACE),
        *(rules.reroll_once, rules.adds_dice, rules.success is not None),
        *(number for keep in (*rules.keeps, _KEEP_ALL, _KEEP_ALL)[:2] for number in keep),
    )
    return [max(-(2**59), min(int(number), 2**59)) for number in numbers]
