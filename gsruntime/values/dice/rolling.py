"""Rolls parsed notation, one die at a time.

Terms are rolled from left to right. In each: its number and sides if those are rolled, all its
dice, each die's rerolls, then the explosions. Stored runs replay in this order, so it is fixed.
"""

from collections.abc import Callable

from gsruntime.values.convert import in_range
from gsruntime.values.dice import tree as d
from gsruntime.values.dice.tree import Modifiers, Notation, Number, Part
from gsruntime.values.kinds import MAX_INTEGER

STEPS_PER_TERM, STEPS_PER_DIE = 6, 2


def as_plain(root: Part) -> d.Plain | None:
    """The roll as a flat sum, if it only adds numbers and kept dice, and cannot overflow."""
    parts, symbols = (root.parts, root.symbols) if isinstance(root, d.Formula) else ((root,), ())
    steps, constant, largest, rolls = len(parts), 0, 0, []
    for symbol, term in zip(("+", *symbols), parts, strict=True):
        if symbol not in ("+", "-") or not isinstance(term, d.Term):
            return None
        sign, value = -1 if (symbol == "-") != (term.sign == "-") else 1, term.value
        if isinstance(value, int):
            constant, largest = constant + sign * value, largest + value
        elif isinstance(value, d.Dice) and value.modifiers._replace(keeps=()) == Modifiers():
            kept = value.modifiers.window(value.number) if value.modifiers.keeps else None
            rolls.append((sign, value.number, *value.faces, kept))
            steps += STEPS_PER_DIE * value.number
            largest += value.number * value.faces.high
        else:
            return None
    return (steps, constant, tuple(rolls)) if largest <= MAX_INTEGER else None


class Roller:
    """Rolls a notation and gives its total. With `shows`, it also builds the text of each part."""

    def __init__(
        self, notation: Notation, roll: Callable[[int, int], int], shows: bool = False
    ) -> None:
        self._notation, self._roll, self._shows = notation, roll, shows
        self.dice: list[int] = []

    def total_of(self, part: Part) -> Number:
        return self._part(part)[0]

    def _part(self, part: Part) -> tuple[Number, str]:
        if isinstance(part, d.Term):
            return self._term(part)
        total, first = self._part(part.parts[0])
        words = [first]
        for symbol, operand in zip(part.symbols, part.parts[1:], strict=True):
            value, shown = self._part(operand)
            total = part.operation(symbol)(total, value)
            words += (symbol, shown)
        return total, " ".join(words) if self._shows else ""

    def _term(self, term: d.Term) -> tuple[Number, str]:
        total: Number
        value = term.value
        if isinstance(value, d.Dice):
            total, shown = self._dice(value)
        elif isinstance(value, d.Formula):
            total, inner = self._part(value)
            shown = f"({inner})"
        elif isinstance(value, d.RolledSize):
            total, shown = self._rolled_size(value)
        elif isinstance(value, d.Call):
            total, shown = self._call(value)
        elif isinstance(value, d.Group):
            total, shown = self._group(value)
        else:
            total, shown = value, str(value if isinstance(value, int) else float(value))
        signed = in_range(-total) if term.sign == "-" else total
        return signed, f"{term.sign}{shown} {term.label}".rstrip() if self._shows else ""

    def _apart(self, part: Part) -> tuple[Number, str, list[int]]:
        """Rolls a part, and returns its dice separately, since they may not end up being kept."""
        outer, self.dice = self.dice, []
        total, shown = self._part(part)
        own, self.dice = self.dice, outer
        return total, shown, own

    def _rolled_size(self, size: d.RolledSize) -> tuple[int, str]:
        number, before, _ = self._apart(size.number) if size.number else (None, "", None)
        sides, after, _ = self._apart(size.sides) if size.sides else (None, "", None)
        dice = size.sized(number, sides, self._notation)
        ending = dice.text[dice.written[0].start - dice.start :] if dice.written else ""
        faces = f"({after})" if size.sides else "F" if dice.faces.low < 0 else dice.faces.high
        return self._dice(dice._replace(text=f"{before or dice.number}d{faces}{ending}"))

    def _call(self, call: d.Call) -> tuple[Number, str]:
        values, texts, dice = zip(*map(self._apart, call.parts), strict=True)
        name = call.name
        total = d.OF_ONE[name](*values) if name in d.OF_ONE else d.OF_MANY[name](values)
        self.dice += dice[values.index(total) if values[1:] else 0]
        return total, f"{call.name}({', '.join(texts)})"

    def _group(self, group: d.Group) -> tuple[Number, str]:
        values, texts, dice = map(list, zip(*map(self._apart, group.parts), strict=True))
        kept = _kept(group.modifiers, values)
        self.dice += [die for at in kept for die in dice[at]]
        total = 0
        for at in kept:
            total += group.modifiers.score(values[at])
            if not isinstance(total, int):
                d.short_fraction(total)
        shown = _listed(group.modifiers, values, texts, kept) if self._shows else ""
        return d.short_fraction(total), f"{{{shown}}}{group.text}"

    def _dice(self, dice: d.Dice) -> tuple[int, str]:
        rules, roll, (low, high) = dice.modifiers, self._roll, dice.faces
        values = [roll(low, high) for _ in range(dice.number)]
        # For each die that changes, what it showed at first and each change.
        changes: dict[int, list[str]] = {}

        def change(at: int, mark: str, value: int) -> None:
            if self._shows:
                changes.setdefault(at, [str(values[at])]).append(mark)
            values[at] = value

        if rules.reroll:
            for at in range(dice.number):
                while rules.reroll.has(values[at]):
                    last = roll(low, high)
                    change(at, f"→{last}", last)
                    if rules.reroll_once:
                        break
        if rules.explode:
            for at, last in enumerate(values):
                if not rules.adds_dice:
                    while rules.explode.has(last):
                        last = roll(low, high)
                        change(at, f"!{last}", in_range(values[at] + last))
                elif rules.explode.has(last):
                    change(at, "!", last)
                    values.append(roll(low, high))
        if rules.clamp != d.EVERY_FACE:
            for at, value in enumerate(values):
                if not rules.clamp.has(value):
                    change(at, f"→{rules.clamped(value)}", rules.clamped(value))
        kept = _kept(rules, values)
        counted = [values[at] for at in kept]
        total = in_range(sum(map(rules.score, counted) if rules.success else counted))
        if not self._shows:
            return total, ""
        self.dice += counted
        texts = ["".join(changes.get(at) or [str(value)]) for at, value in enumerate(values)]
        return total, f"{dice.text} [{_listed(rules, values, texts, kept)}]"


def _kept(rules: Modifiers, values: list[Number]) -> list[int]:
    """The places of the values that count. Of equal ones, the first are kept."""
    places = list(range(len(values)))
    for keep in rules.keeps:
        places.sort(key=values.__getitem__, reverse=keep.highest)
        places = sorted(places[: keep.of(len(places))])
    return places


def _listed(rules: Modifiers, values: list[Number], texts: list[str], kept: list[int]) -> str:
    places, counts = list(range(len(values))), set(kept)
    if rules.sort:
        places.sort(key=values.__getitem__, reverse=rules.sort == "sd")
    return ", ".join([texts[at] if at in counts else f"({texts[at]})" for at in places])


class Rolled(Roller):
    """A finished roll: its `total`, the kept `dice`, and a `text` that shows every die.

    The text puts dropped dice in brackets, `→` between rerolls and `!` after a die that explodes.
    """

    def __init__(self, notation: Notation, roll: Callable[[int, int], int]) -> None:
        super().__init__(notation, roll, shows=True)
        self.total, shown = self._part(notation.root)
        self.text = f"{shown} = {self.total} {notation.comment}".rstrip()
