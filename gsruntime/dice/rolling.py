"""Rolls parsed notation, one die at a time."""

from collections.abc import Callable

from gsruntime.dice.notation import Dice, Formula, Notation, Part, Term
from gsruntime.values.convert import in_range
from gsruntime.values.operators import ON_INTEGERS


class Rolled:
    """A finished roll: its `total`, the kept `dice`, and a `text` that shows every die.

    The text puts dropped dice in brackets, `→` between rerolls and `!` between explosions.
    """

    def __init__(self, notation: Notation, roll: Callable[[int, int], int]) -> None:
        self._roll = roll
        self.dice: list[int] = []
        self.total, shown = self._part(notation.root)
        self.text = f"{shown} = {self.total} {notation.comment}".rstrip()

    def _part(self, part: Part) -> tuple[int, str]:
        if isinstance(part, Term):
            return self._term(part)
        total, first = self._part(part.parts[0])
        words = [first]
        for symbol, operand in zip(part.symbols, part.parts[1:], strict=True):
            value, shown = self._part(operand)
            total = ON_INTEGERS[symbol](total, value)
            words += (symbol, shown)
        return total, " ".join(words)

    def _term(self, term: Term) -> tuple[int, str]:
        if isinstance(term.value, Dice):
            total, shown = self._dice(term.value)
        elif isinstance(term.value, Formula):
            total, inner = self._part(term.value)
            shown = f"({inner})"
        else:
            total, shown = term.value, str(term.value)
        signed = in_range(-total) if term.sign == "-" else total
        return signed, f"{term.sign}{shown} {term.label}".rstrip()

    def _dice(self, dice: Dice) -> tuple[int, str]:
        values = [self._roll(*dice.faces) for _ in range(dice.number)]
        shown = [[str(value)] for value in values]
        if dice.reroll:
            for at in range(dice.number):
                while dice.reroll.has(values[at]) and not (dice.reroll_once and shown[at][1:]):
                    values[at] = self._roll(*dice.faces)
                    shown[at].append(f"→{values[at]}")
        if dice.explode:
            for at, last in enumerate(values):
                while dice.explode.has(last):
                    last = self._roll(*dice.faces)
                    values[at] = in_range(values[at] + last)
                    shown[at].append(f"!{last}")
        ranked = sorted(range(dice.number), key=values.__getitem__, reverse=dice.highest)
        for at in ranked[dice.kept :]:
            shown[at] = ["(", *shown[at], ")"]
        kept = [values[at] for at in sorted(ranked[: dice.kept])]
        self.dice += kept
        total = sum(map(dice.success.has, kept)) if dice.success else in_range(sum(kept))
        return total, f"{dice.text} [{', '.join(map(''.join, shown))}]"
