"""The one reader of dice notation, for typed rolls, gsRoll and the checker.

It builds a small tree, and notes whether the roll is unclear. An unclear roll still gets a tree,
because a waiting run may have rolled it, and must roll the same dice when it is replayed.

The error for an unclear roll suggests other spellings. Each is read in the same way first, and only
those that are accepted are shown.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from string import ascii_letters
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from gsruntime.values.convert import parse_integer
from gsruntime.values.dice import tree as d
from gsruntime.values.dice.rolling import Roller, as_plain
from gsruntime.values.dice.tree import Faces, Modifiers, Notation, Part
from gsruntime.values.errors import Fault
from gsruntime.values.files import load_grammar
from gsruntime.values.kinds import MAX_INTEGER, MIN_INTEGER
from gsruntime.values.limits import Limits, breach
from gsruntime.values.text import quoted

_MOST_TRIED = 8


class Unclear(Fault):
    """Its hint gives `advice`, after any of the `spellings` that are accepted."""

    def __init__(self, text: str, reason: str, *spellings: str, advice: str = "") -> None:
        super().__init__(f"The roll {quoted(text)} is unclear: {reason}.")
        self.spellings, self.advice = spellings, advice


@contextmanager
def suggesting(read: Callable[[str], object]) -> Iterator[None]:
    """Turns Unclear into a Fault whose hint has the spellings that `read` accepts."""
    try:
        yield
    except Unclear as unclear:
        waiting, likely = list(unclear.spellings), dict[str, None]()
        for spelling in islice(map(str.strip, waiting), _MOST_TRIED):
            # What quoting would shorten or escape could not be copied from the hint.
            if quoted(spelling) == f'"{spelling}"':
                with suppress(Fault):
                    try:
                        read(spelling)
                        likely[quoted(spelling)] = None
                    except Unclear as further:
                        waiting += further.spellings
        question = f"Did you mean {' or '.join(likely)}? " if likely else ""
        hint = (question + unclear.advice).strip() or "Check its numbers."
        raise Fault(unclear.message, hint) from None


# Other dashes and signs, and the full-width forms of ASCII. Each stays one character long.
_PLAIN_SIGNS = str.maketrans("−–—‐‑‒➖➕×✕✖∗÷➗", "-------+****//") | {
    ord(plain) + 0xFEE0: ord(plain) for plain in f"{ascii_letters}0123456789+-*/<>=!%(){{}}"
}
_BRACKET_OR_THOUSANDS = re.compile(
    r"\[[^\[\]]*\]|#.*|(?P<open>(?:m(?:in|ax)\s*)?\(|\{)|(?P<close>[)}])"
    r"|(?<![0-9.a-wyz])(?P<number>[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?![0-9dw])",
    re.IGNORECASE | re.DOTALL,
)
_MODIFIER = re.compile(r"(-[hl]|[a-z!]*)([<>]=?|=)?(-?[0-9]+)?")
_KINDS = {
    name: kind
    for kind, names in {
        "reroll": ("r", "rr", "ro"),
        "explode": ("!", "!!", "e", "x"),
        "min": ("mi", "min"),
        "max": ("ma", "max"),
        "keep highest": ("k", "kh"),
        "keep lowest": ("kl",),
        "drop highest": ("dh", "ph", "-h"),
        "drop lowest": ("d", "dl", "pl", "-l"),
        "success": ("",),
        "failure": ("f",),
        "sort": ("s", "sa", "sd"),
        "critical": ("cs", "cf"),
    }.items()
    for name in names
}
_EXAMPLE = "Dice look like 2d6+3, 4d6kh3 or 1d20 # a comment."
_NO_SPACE = "Modifiers follow the dice with no space; a comment starts with #."
LONGEST_CACHED = 200
# A plain roll does not pay for its length each time.
_LONGEST_PLAIN = 100
STEPS_PER_PARSED_CHARACTER = 25


@cache
def _parser() -> Lark:
    return load_grammar(Path(__file__).with_name("notation.lark"), maybe_placeholders=True)


def spells_modifiers(word: str) -> bool:
    """Whether the word reads as dice modifiers. Letters alone must spell just one."""
    one = re.compile(_parser().get_terminal("MODIFIER").pattern.to_regexp())
    at = found = 0
    while match := one.match(word, at):
        at, found = match.end(), found + 1
    return at == len(word) and (found == 1 or not word.rstrip("!").isalpha())


def parse_notation(text: str, limits: Limits, *, typed: bool = False) -> Notation:
    """A `typed` roll may have last words, and is also in doubt if a part of it is pointless."""
    read = _read if len(text) > LONGEST_CACHED else _read_cached
    return read(text, limits, typed)


def clear_notation(text: str, limits: Limits, *, typed: bool = False) -> Notation:
    """Raises Unclear if the roll is in doubt."""
    notation = parse_notation(text, limits, typed=typed)
    if notation.doubt:
        raise Unclear(text, *notation.doubt)
    return notation


def _read(text: str, limits: Limits, typed: bool) -> Notation:
    return _Reader(text, limits).read(typed)


_read_cached = lru_cache(maxsize=512)(_read)


def _edge_token(tree: Any, side: int) -> Any:
    """The first token of a tree if `side` is 0, or the last if it is -1."""
    while isinstance(tree, Tree):
        tree = tree.children[side] or tree.children[1]
    return tree


class _Reader:
    """`exact` is true inside floor, ceil and round."""

    def __init__(self, text: str, limits: Limits) -> None:
        self.text, self.limits = text, limits
        self.dice = self.terms = self.dice_terms = self.rolled_numbers = 0
        self.may_fail = False
        self.doubt: tuple[str, ...] = ()

    def read(self, typed: bool) -> Notation:
        # A run that reads no notation starts faster without this module.
        from gsruntime.values.dice.warnings import find_doubt

        try:
            tree = _parser().parse(self._plain_text())
        except UnexpectedInput as error:
            if getattr(error, "token", None) == "":
                raise Fault(f"The roll {quoted(self.text)} ends too soon.", _EXAMPLE) from None
            raise self._unreadable(error.pos_in_stream or 0) from None
        formula, words, comment = tree.children
        if isinstance(words, Token) and not typed:
            raise self._unreadable(words.start_pos or 0)
        root = self._part(formula, 0, False)
        doubt = self.doubt or find_doubt(self.text, root, pointless_too=typed)
        return self._notation(root, self._typed(comment))._replace(
            plain=as_plain(root) if len(self.text) <= _LONGEST_PLAIN and not doubt else None,
            words=self._typed(words),
            doubt=doubt,
        )

    def _plain_text(self) -> str:
        """The text for the parser. Positions are kept, so 1,000 becomes 01000."""
        text, opened = self.text.translate(_PLAIN_SIGNS), list[str]()

        def plain(found: re.Match[str]) -> str:
            if found["open"]:
                opened.append(found["open"])
            elif found["close"]:
                del opened[-1:]
            elif number := found["number"]:
                if not opened:
                    return number.replace(",", "").zfill(len(number))
                if not self.doubt and (opened[-1] == "(" or ",0" in number):
                    before, after = self.text[: found.start()], self.text[found.end() :]
                    spellings = (before + number.replace(",", x) + after for x in ("", ", "))
                    self.doubt = f"in brackets, {number} could be one number or a list", *spellings
            return found[0]

        return _BRACKET_OR_THOUSANDS.sub(plain, text) if "," in text else text

    def _notation(self, root: Part, comment: str = "") -> Notation:
        share = (self.limits.dice - self.dice) // max(1, self.rolled_numbers)
        return Notation(root, comment, self.terms, self.dice, share, self.may_fail, self.limits)

    def _unreadable(self, offset: int) -> Fault:
        # The k of "khan" reads as a modifier, but the whole word is what is wrong.
        start = len(self.text[:offset].rstrip(ascii_letters))
        word = re.split(r"[\s+*/)-]", self.text[start:], maxsplit=1)[0]
        is_apart = self.text[start - 1 : start].isspace() and word and spells_modifiers(word)
        return self._fault(start, "cannot be read", _NO_SPACE if is_apart else _EXAMPLE)

    def _typed(self, token: Any) -> str:
        return self.text[token.start_pos : token.end_pos] if token else ""

    def _fault(self, offset: int, complaint: str, hint: str | None = _EXAMPLE) -> Fault:
        where = f"{quoted(self.text[offset:])} (character {offset + 1})"
        return Fault(f"The roll {quoted(self.text)} {complaint} at {where}.", hint)

    def _with(self, token: Any, replacement: str) -> str:
        return self.text[: token.start_pos] + replacement + self.text[token.end_pos :]

    def _number(self, digits: str, token: Any) -> int:
        number = parse_integer(digits)
        if number is None:
            raise self._fault(token.start_pos, "has too large a number", None)
        return number

    def _decimal(self, token: Any, exact: bool) -> int | Fraction:
        whole, _, places = token.partition(".")
        if not places:
            return self._number(whole, token)
        if not exact:
            hint = "A total is a whole number, so say how to round it: floor(2d6*1.5)."
            raise self._fault(token.start_pos, "has a fraction", hint)
        scale = self._number("1" + "0" * len(places), token)
        return Fraction(self._number(whole + places, token), scale)

    def _part(self, tree: Any, depth: int, exact: bool) -> Part:
        if depth > self.limits.nesting:
            raise breach(self.limits, "nesting")
        if tree.data != "term":
            parts, symbols = [self._part(tree.children[0], depth, exact)], []
            for token, child in zip(tree.children[1::2], tree.children[2::2], strict=True):
                symbols.append(self._symbol(parts[-1], token))
                parts.append(self._part(child, depth, exact))
            return d.Formula(tuple(parts), tuple(symbols), exact)
        self.terms += 1
        sign = label = ""
        value: Any = 0
        for child in tree.children:
            if not isinstance(child, Tree):
                if child.type == "NUMBER":
                    value = self._decimal(child, exact)
                elif child.type == "LABEL":
                    label = self._typed(child)
                else:
                    sign = str(child)
            elif child.data == "dice":
                value = self._dice(depth, *child.children)
            elif child.data == "brackets":
                inner = self._part(child.children[1], depth + 1, exact)
                value = inner if isinstance(inner, d.Formula) else d.Formula((inner,))
            else:
                # These take more of Python's stack than brackets do.
                read = self._call if child.data == "call" else self._group
                value = read(child.children, depth + 2, exact)
        return d.Term(
            sign, value, label, _edge_token(tree, 0).start_pos, _edge_token(tree, -1).end_pos
        )

    def _symbol(self, left: Part, token: Any) -> str:
        self.may_fail |= token == "/"
        if token not in ("x", "X"):
            return str(token)
        dice = left.value if isinstance(left, d.Term) else None
        digits = re.compile("[0-9]{1,19}").match(self.text, token.end_pos)
        if digits and isinstance(dice, d.Dice | d.RolledSize):
            sides_vary = isinstance(dice, d.RolledSize) and dice.sides is not None
            dice = dice.dice if isinstance(dice, d.RolledSize) else dice
            touches = dice.start + len(dice.text) == token.start_pos
            if touches and (sides_vary or dice.faces.has(int(digits[0]))):
                spellings = self._with(token, "*"), self._with(token, "e")
                raise Unclear(self.text, "its x could multiply or explode", *spellings)
        return "*"

    def _call(self, children: Sequence[Any], depth: int, exact: bool) -> d.Call:
        name, arguments = children[0].lower(), children[2:-1]
        if name in d.OF_ONE and len(arguments) > 1:
            raise self._fault(children[0].start_pos, f"gives {name} more than one value", None)
        exact = exact or name in d.ROUNDINGS
        return d.Call(name, tuple([self._part(each, depth, exact) for each in arguments]))

    def _group(self, children: Sequence[Any], depth: int, exact: bool) -> d.Group:
        trees = [each for each in children if getattr(each, "data", "computed") != "computed"]
        parts = tuple([self._part(each, depth, exact) for each in trees])
        tokens = [self._worked_out(each, depth) for each in children[len(trees) + 2 :]]
        rules, written = self._modifiers(tokens)
        for each in written:
            if each.kind in ("reroll", "explode", "min", "max"):
                raise self._fault(each.start, "gives a group a modifier that is for dice", None)
        if rules.keeps and len(parts) == 1:
            hint = "Put commas between the totals to choose from: {1d8,1d6}kh1."
            raise self._fault(children[0].start_pos, "keeps or drops in a group of one", hint)
        if exact and rules.success:
            hint = "Round each of its totals instead."
            raise self._fault(children[0].start_pos, "counts a group inside a rounding", hint)
        self.may_fail = True
        return d.Group(parts, rules, "".join(map(self._typed, tokens)), written)

    def _size(self, tree: Any, depth: int) -> Part | int:
        """A number of dice or of sides, worked out at once if it has no dice in it."""
        before = self.dice_terms
        part = self._part(tree, depth + 1, False)
        if self.dice_terms > before:
            return part
        return int(Roller(self._notation(part), max).total_of(part))

    def _worked_out(self, modifier: Any, depth: int) -> Any:
        """Turns a modifier such as kh(1+2) into the token kh3."""
        if isinstance(modifier, Token):
            return modifier
        name, _, formula, close = modifier.children
        number = self._size(formula, depth + 1)
        if not isinstance(number, int) or number < 0:
            hint = "Its number must be 0 or more, and cannot be rolled."
            raise self._fault(name.start_pos, "has a modifier that cannot be used", hint)
        return Token("MODIFIER", f"{name}{number}", name.start_pos, end_pos=close.end_pos)

    def _dice(self, depth: int, before: Any, first: Any, *rest: Any) -> d.Dice | d.RolledSize:
        count, _, sides = first.lower().replace("w", "d").partition("d")
        number: Part | int | None = parse_integer(count or "1")
        start, end = first.start_pos, first.end_pos
        if before:
            if count or before.children[-1].end_pos != start:
                raise self._fault(start, "cannot be read")
            start = before.children[0].start_pos
            number = self._size(Tree("term", [before]), depth)
        fixed = number if isinstance(number, int) else 0
        self.dice += max(0, fixed)
        if number is None or self.dice > self.limits.dice:
            raise breach(self.limits, "dice")
        size: Part | int = 100
        if not sides:
            size, end, rest = self._size(rest[1], depth + 1), rest[2].end_pos, rest[3:]
        elif sides.isdigit():
            size = self._number(sides, first)
        faces = Faces(-1, 1) if sides == "f" else Faces(1, size if isinstance(size, int) else 1)
        if faces.high < 1:
            raise self._fault(first.start_pos, "has a die with no sides", None)
        if sides in ("66", "666") and not self.doubt:
            digits = "1d6*10+1d6" if sides == "66" else "1d6*100+1d6*10+1d6"
            as_digits = [self._with(first, f"({digits})")] * (number == 1 and not (rest or before))
            reason = f"d{sides} often means a d6 for each digit"
            self.doubt = reason, *as_digits, self._with(first, f"{count}d({sides})")
        rest = tuple([self._worked_out(each, depth) for each in rest])
        rules, written = self._modifiers(rest, faces if isinstance(size, int) else None)
        text = self.text[start : rest[-1].end_pos if rest else end]
        dice = d.Dice(fixed, faces, rules, text, start, written)
        self.dice_terms += 1
        if isinstance(number, int) and isinstance(size, int):
            return dice.sized(number, faces)
        self.rolled_numbers += not isinstance(number, int)
        self.may_fail = True
        return d.RolledSize(
            None if isinstance(number, int) else number,
            None if isinstance(size, int) else size,
            dice,
        )

    def _modifiers(
        self, tokens: Sequence[Any], faces: Faces | None = None
    ) -> tuple[Modifiers, tuple[d.Written, ...]]:
        rules, written = Modifiers(), dict[str, d.Written]()
        for token in tokens:
            match = _MODIFIER.fullmatch(token.lower())
            if not match or match[1] not in _KINDS:
                raise self._fault(token.start_pos, "cannot be read")
            name, symbol, digits = match.groups("")
            kind, number = _KINDS[name], self._number(digits or "1", token)
            matching = _matching(symbol, number) if digits else d.TOP_FACE
            if kind == "critical":
                reason = f"Roll20 only colours the dice that match {name}, and Foundry counts them"
                counted = [self._with(token, (symbol or "=") + digits)] if digits else []
                raise Unclear(self.text, reason, self._with(token, ""), *counted)
            if kind == "reroll" and rules.reroll and _joins(rules, name, matching):
                low, high = zip(matching, rules.reroll, strict=True)
                matching = Faces(min(low), max(high))
            elif kind in written:
                raise self._fault(token.start_pos, "repeats a kind of modifier", None)
            if faces and kind in ("reroll", "explode") and name != "ro":
                matching = matching if digits else Faces(faces.high, faces.high)
                if matching.covers(faces):
                    raise self._fault(token.start_pos, "could never stop", "Every face matches.")
            written.setdefault(kind, d.Written(kind, token.start_pos, token.end_pos))
            rules = _modified(rules, name, number, matching)
        if rules.failure and not rules.success:
            hint = "Failures are taken from successes: 5d10>=8f1."
            raise self._fault(written["failure"].start, "counts no successes", hint)
        if rules.clamp.low > rules.clamp.high:
            raise self._fault(written["max"].start, "has a max below its min", None)
        return rules, tuple(written.values())


def _joins(rules: Modifiers, name: str, more: Faces) -> bool:
    """Whether a second reroll only widens the first, as in r1r2."""
    assert rules.reroll
    is_alike = rules.reroll_once == (name == "ro")
    return is_alike and (more.low == rules.reroll.high + 1 or more.high == rules.reroll.low - 1)


def _modified(rules: Modifiers, name: str, number: int, matching: Faces) -> Modifiers:
    match _KINDS[name].split():
        case ["reroll"]:
            return rules._replace(reroll=matching, reroll_once=name == "ro")
        case ["explode"]:
            return rules._replace(explode=matching, adds_dice=name.isalpha())
        case ["min"]:
            return rules._replace(clamp=Faces(number, rules.clamp.high))
        case ["max"]:
            return rules._replace(clamp=Faces(rules.clamp.low, number))
        case ["success"]:
            return rules._replace(success=matching)
        case ["failure"]:
            return rules._replace(failure=matching)
        case [verb, end]:
            drops = verb == "drop"
            keep = d.Keep(number, (end == "highest") != drops, drops)
            return rules._replace(keeps=(*rules.keeps, keep))
    return rules._replace(sort=name)


def _matching(symbol: str, number: int) -> Faces:
    return {
        "<": Faces(MIN_INTEGER, number - 1),
        "<=": Faces(MIN_INTEGER, number),
        ">": Faces(number + 1, MAX_INTEGER),
        ">=": Faces(number, MAX_INTEGER),
    }.get(symbol, Faces(number, number))
