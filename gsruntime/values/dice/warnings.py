"""Finds rolls that can be read, but probably not as their writer meant.

A roll is ambiguous if it has two likely meanings, as `5+1d20>=15` has. It is pointless if its dice
or a modifier cannot change the result, as in `2d6kh2`. A typed roll is refused for either. A
script's roll is refused only if it is ambiguous, because a script builds rolls from numbers that
vary, and `n + "d6kh2"` must work when n is 2.

To find what is pointless, each part gets bounds that hold its every value. The bounds may be too
wide, so a doubt can be missed. No spelling that is proposed leaves out a part of the roll.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import inf, trunc
from typing import cast

from gsruntime.values.dice import tree as d
from gsruntime.values.dice.tree import Faces, Number
from gsruntime.values.kinds import MAX_INTEGER, MIN_INTEGER

Bounds = tuple[Number, Number]
# A start, an end, and the text to put between them.
Edit = tuple[int, int, str]
_ANY: Bounds = (-inf, inf)
_NO_EFFECT = "its dice cannot change the result"
_STRICT = re.compile("[<>](?!=)")
_LONE_DIE = re.compile(r"(?<![\w)])(1?)[dD][0-9]+$")
REPEAT = re.compile(
    r"\s*([0-9]{1,9})\s*#\s*"
    r"(?=(?:[-+*({\s0-9]|(?:min|max|floor|ceil|round|abs)\()*(?:[dw][0-9%f(]|(?:adv|dis)\b))",
    re.IGNORECASE,
)


class _Doubt(Exception):
    """Its arguments are the reason, and then some likely spellings."""


def find_doubt(text: str, root: d.Part, *, pointless_too: bool) -> tuple[str, ...]:
    """The reason why the roll is unclear, and then some likely spellings. Empty if it is clear."""
    if REPEAT.match(text):
        return ("all that follows its # is a comment, since only a whole typed roll can repeat",)
    try:
        _Search(text, pointless_too).search(root)
    except _Doubt as doubt:
        return doubt.args
    return ()


def _find(written: tuple[d.Written, ...], kind: str) -> d.Written:
    return next(each for each in written if each.kind == kind)


def _bare_dice(part: d.Part) -> d.Dice | None:
    return part.value if isinstance(part, d.Term) and isinstance(part.value, d.Dice) else None


def _bracketed(part: d.Part) -> list[Edit]:
    return [(part.start, part.start, "("), (part.end, part.end, ")")]


def _is_fixed(bounds: Bounds) -> bool:
    return bool(bounds[0] == bounds[1])


def _is_settled(test: Faces | None, values: Faces) -> bool:
    """Whether all the values match, or none does."""
    return not test or test.covers(values) or not test.meets(values)


def _most_dice(node: d.Node) -> int:
    windows = (x.modifiers.window(x.number) for x in d.walk(node) if isinstance(x, d.Dice))
    return sum(window.stop - window.start for window in windows)


def _combined(symbol: str, left: Bounds, right: Bounds, exact: bool) -> Bounds:
    (a, b), (x, y) = left, right
    if test := d.COMPARISONS.get(symbol):
        results = {test(a, y), test(b, x)} | ({test(0, 0)} if a <= y and x <= b else set())
        return min(results), max(results)
    if symbol in "+-":
        return (a + x, b + y) if symbol == "+" else (a - y, b - x)
    if symbol == "*":
        ends = [p * q if p and q else 0 for p in left for q in right]
    elif x <= 0 <= y or inf in map(abs, (*left, *right)):
        return _ANY
    else:
        ends = [Fraction(p, q) if exact else trunc(Fraction(p, q)) for p in left for q in right]
    return min(ends), max(ends)


def _short(bounds: Bounds) -> Bounds:
    """Gives up on numbers that play would refuse as too long."""
    sizes = (max(abs(x.numerator), x.denominator) for x in bounds if abs(x) != inf)
    return _ANY if max(sizes, default=0) > MAX_INTEGER else bounds


class _Search:
    whole: d.Part

    def __init__(self, text: str, pointless_too: bool) -> None:
        self.text, self.pointless_too = text, pointless_too

    def search(self, root: d.Part) -> None:
        # Each node, with the whole sum that it is in: the roll, or what the nearest brackets hold.
        nodes: list[tuple[d.Node, d.Part]] = [(root, root)]
        for node, whole in nodes:
            for child in d.children(node):
                is_inner = isinstance(node, d.Formula) or not isinstance(child, d.Term | d.Formula)
                nodes.append((child, whole if is_inner else cast(d.Part, child)))
        bounds: dict[int, Bounds] = {}
        for node, self.whole in reversed(nodes):
            bounds[id(node)] = self._bounds(node, [bounds[id(x)] for x in d.children(node)])

    def _ambiguous(self, reason: str, *spellings: Sequence[Edit]) -> None:
        raise _Doubt(reason, *[self._edited(edits) for edits in spellings if edits])

    def _pointless(self, reason: str, *spellings: Sequence[Edit]) -> None:
        if self.pointless_too:
            self._ambiguous(reason, *spellings)

    def _edited(self, edits: Sequence[Edit]) -> str:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def _bounds(self, node: d.Node, inner: list[Bounds]) -> Bounds:
        if isinstance(node, d.Dice):
            return self._dice(node)
        if isinstance(node, d.RolledSize):
            if not node.sides:
                # What is idle with the most dice is idle with fewer.
                self._dice(node.dice._replace(number=max(0, min(inner[0][1], MAX_INTEGER))))
            return _ANY
        if isinstance(node, d.Term):
            return (-inner[0][1], -inner[0][0]) if node.sign == "-" else inner[0]
        if isinstance(node, d.Formula):
            self._check_count_or_total(node, inner[-1])
            made = inner[0]
            for symbol, right in zip(node.symbols, inner[1:], strict=True):
                left, made = made, _short(_combined(symbol, made, right, node.exact))
                if _is_fixed(made) and not (_is_fixed(left) and _is_fixed(right)):
                    self._pointless(_NO_EFFECT, self._as_count(node, right))
            return made
        if isinstance(node, d.Group):
            made = self._group(node, inner)
        elif isinstance(node, d.Call):
            made = self._call(node, inner)
        else:
            return node, node
        if _is_fixed(made) and not all(map(_is_fixed, inner)):
            self._pointless(_NO_EFFECT)
        return _short(made)

    def _call(self, call: d.Call, inner: list[Bounds]) -> Bounds:
        lows, highs = zip(*inner, strict=True)
        if choose := d.OF_MANY.get(call.name):
            low, high = choose(lows), choose(highs)
            for least, most in inner:
                if least < most and (most <= low or least >= high):
                    self._pointless(f"some of its dice cannot change what {call.name} gives")
            return low, high
        low, high = inner[0]
        if call.name == "abs":
            return max(0, low, -high), max(-low, high)
        low, high = (x if abs(x) == inf else d.ROUNDINGS[call.name](x) for x in (low, high))
        return low, high

    def _group(self, group: d.Group, inner: list[Bounds]) -> Bounds:
        rules, window = group.modifiers, group.modifiers.window(len(inner))
        self._check_keeps(rules, group.written, len(inner))
        lows, highs = (sorted(ends)[window] for ends in zip(*inner, strict=True))
        if not rules.success:
            return sum(lows), sum(highs)
        if len(inner) == 1 and _most_dice(group) > 1:
            reason = "Roll20 tests each die in a group of one, and Foundry tests their total"
            (part,) = group.parts
            start, end = self.text.rfind("{", 0, part.start), group.written[0].start
            inside = self.text[part.start : part.end]
            each_die = [(start, end, inside)] if _bare_dice(part) else []
            self._ambiguous(reason, [(start, end, f"({inside})")], each_die)
        self._check_counts(rules, group.written, Faces(min(lows), max(highs)), len(lows))
        return -len(lows) if rules.failure else 0, len(lows)

    def _dice(self, dice: d.Dice) -> Bounds:
        rules, (low, high) = dice.modifiers, dice.faces
        if not dice.number:
            return 0, 0
        if rules.reroll:
            if _is_settled(rules.reroll, dice.faces):
                self._idle(dice.written, "reroll")
            if not rules.reroll_once:
                low = rules.reroll.high + 1 if rules.reroll.has(low) else low
                high = rules.reroll.low - 1 if rules.reroll.has(high) else high
        if rules.explode:
            if not rules.explode.meets(Faces(low, high)):
                self._idle(dice.written, "explode")
            if rules.adds_dice:
                low, high = dice.faces
            else:
                low, high = MIN_INTEGER if dice.faces.low < 0 else low, MAX_INTEGER
                self._check_growth(dice, rules.explode)
        kinds = [each.kind for each in dice.written]
        if "min" in kinds and not low < rules.clamp.low < high:
            self._idle(dice.written, "min", fixes=rules.clamp.low >= high)
        if "max" in kinds and not low < rules.clamp.high < high:
            self._idle(dice.written, "max", fixes=rules.clamp.high <= low)
        values = Faces(rules.clamped(low), rules.clamped(high))
        self._check_order(dice)
        if rules.adds_dice:
            if not (rules.success and rules.success.covers(values)):
                self._check_counts(rules, dice.written, values, dice.number)
            return _ANY
        self._check_keeps(rules, dice.written, dice.number)
        self._check_counts(rules, dice.written, values, kept := _most_dice(dice))
        if rules.success:
            return -kept if rules.failure else 0, kept
        return (
            -inf if values.low == MIN_INTEGER else kept * values.low,
            inf if values.high == MAX_INTEGER else kept * values.high,
        )

    def _check_growth(self, dice: d.Dice, explode: Faces) -> None:
        """A die that counts the same however it grows might as well not explode."""
        rules, grown = dice.modifiers, Faces(max(1, explode.low), MAX_INTEGER)
        if not rules.success or dice.faces.low < 0 or rules.clamp != d.EVERY_FACE:
            return
        if _is_settled(rules.success, grown) and _is_settled(rules.failure, grown):
            _, start, end = _find(dice.written, "explode")
            text, first = self.text[start:end], dice.written[0].start
            adding = "e" + (text.lstrip("!") or str(dice.faces.high))
            reason = f"{text} makes a die grow, and it still counts once"
            # `n + "d6!6>=" + target` is right when the target is 8, so it must also work at 4.
            is_open_ended = start < _find(dice.written, "success").start
            doubt = self._pointless if is_open_ended else self._ambiguous
            doubt(reason, [(start, end, ""), (first, first, adding)])

    def _check_order(self, dice: d.Dice) -> None:
        for first, second in pairwise(dice.written):
            text, following = (self.text[each.start : each.end] for each in (first, second))
            if text.lower() in ("k", "d") and second.kind == "success":
                reason = f"here {text} takes one die, and in Avrae k takes each that matches"
                self._ambiguous(reason, [(first.end, first.end, "1")])
            if " " in first.kind and second.kind == "explode" and dice.modifiers.adds_dice:
                reason = "dice explode before any are kept, and Avrae goes in the written order"
                self._ambiguous(reason, [(first.start, second.end, following + text)])

    def _check_keeps(self, rules: d.Modifiers, written: tuple[d.Written, ...], count: int) -> None:
        keeps = [each for each in written if " " in each.kind]
        for keep, (_, start, end) in zip(rules.keeps, keeps, strict=True):
            text, kept = self.text[start:end], keep.of(count)
            reason = f"{text} {'keeps' if kept else 'drops'} every die"
            if not kept and keep.number > 1 and re.fullmatch("[dD][0-9]+", text):
                self._ambiguous(reason, *self._as_more_dice(written, start))
            elif kept in (0, count):
                lone = _LONE_DIE.search(self.text, max(0, start - 24), start)
                self._pointless(reason, [(*lone.span(1), "2")] if lone and keep.number == 1 else [])
            count = kept

    def _as_more_dice(self, written: tuple[d.Written, ...], at: int) -> list[list[Edit]]:
        """Spellings in which what reads as a drop, such as the d6 of 1d4d6, is a die."""
        if any(each.kind == "success" and each.end == at for each in written):
            return [self._as_total(written)]
        dice = re.search(r"[0-9]*[dD][0-9]+$", self.text[max(0, at - 40) : at])
        if not dice or written[0].start != at:
            return []
        return [[(at - len(dice[0]), at, f"({dice[0]})")], [(at, at, "+1")]]

    def _check_counts(
        self, rules: d.Modifiers, written: tuple[d.Written, ...], values: Faces, count: int
    ) -> None:
        for kind, test in (("success", rules.success), ("failure", rules.failure)):
            if test and _is_settled(test, values):
                _, start, end = _find(written, kind)
                how_many = "all" if test.covers(values) else "none"
                reason = f"{self.text[start:end]} tests each die by itself, and {how_many} match"
                # A target just past the top face is an edge value. A higher one suits the total.
                target = test.high if test.low == MIN_INTEGER else test.low
                suits_total = values.high + 1 < target <= values.high * count
                doubt = self._ambiguous if suits_total else self._pointless
                is_at_edge = not _is_settled(Faces(test.low - 1, test.high + 1), values)
                inclusive = self._inclusive(start, end) if is_at_edge else []
                doubt(reason, inclusive, self._as_total(written))

    def _check_count_or_total(self, formula: d.Formula, target: Bounds) -> None:
        if formula.symbols and formula.symbols[0] in d.COMPARISONS:
            left = formula.parts[0]
            dice = _bare_dice(left)
            if not dice or _most_dice(dice) < 2 or dice.modifiers.success:
                return
            touches = not self.text[left.end].isspace()
            if dice.faces.covers(Faces(*target)) and (touches or _is_fixed(target)):
                reason = "the target could be for each die or for their total"
                self._ambiguous(reason, self._as_count(formula, target), _bracketed(left))
        elif formula is self.whole and formula.symbols:
            last: d.Part = formula
            while isinstance(last, d.Formula):
                last = last.parts[-1]
            dice = _bare_dice(last)
            if dice and dice.modifiers.success and _most_dice(dice) == 1:
                pools = [
                    x for x in d.walk(formula) if isinstance(x, d.Dice) and x.modifiers.success
                ]
                if len(pools) == 1:
                    reason = "the target is for the last die alone"
                    self._ambiguous(reason, self._as_total(dice.written), _bracketed(last))

    def _idle(self, written: tuple[d.Written, ...], kind: str, fixes: bool = False) -> None:
        _, start, end = _find(written, kind)
        effect = "makes every die the same" if fixes else "changes nothing"
        self._pointless(f"{self.text[start:end]} {effect}", self._inclusive(start, end))

    def _inclusive(self, start: int, end: int) -> list[Edit]:
        """The modifier with <= for <, or >= for >, which is what Roll20 means by it."""
        strict = _STRICT.search(self.text, start, end)
        return [(strict.end(), strict.end(), "=")] if strict else []

    def _as_total(self, written: tuple[d.Written, ...]) -> list[Edit]:
        """Brackets around all that is before the target, and around a target that is a formula."""
        targets = [each for each in written if each.kind == "success"]
        if not targets or any(each.kind == "failure" for each in written):
            return []
        _, at, end = targets[0]
        start, last = self.whole.start, self.whole.end
        edits = [(start, start, "("), (at, at, ")")]
        if end < last:
            after = at + 1 + (self.text[at + 1] == "=")
            edits += (after, after, "("), (last, last, ")")
        return edits

    def _as_count(self, formula: d.Formula, target: Bounds) -> list[Edit]:
        """A comparison of dice with a number, written as a modifier."""
        left, right = formula.parts[0], formula.parts[-1]
        symbol = {"≥": ">=", "≤": "<=", "==": "="}.get(formula.symbols[0], formula.symbols[0])
        if symbol not in d.COMPARISONS or symbol == "!=" or not _bare_dice(left):
            return []
        return [(left.end, right.end, f"{symbol}{target[0]}")] if _is_fixed(target) else []
