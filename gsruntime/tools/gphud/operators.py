"""What GPHUD's builtins, conversions and operators do, as far as can be told without a run."""

import math
import re
import struct
from contextlib import suppress
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.syntax import nodes as n
from gsruntime.values.convert import can_convert, convert, parse_integer
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.kinds import ANY, NUMBERS, Character, Group, List, Response, Value, a_type
from gsruntime.values.limits import Limits, Meter
from gsruntime.values.operators import arithmetic
from gsruntime.values.source import Source, Span
from gsruntime.values.text import shorten

BUILTIN_NAMES = frozenset(
    """
    gsRand gsListFind gsListFindFrom gsIsANumber gsDefined gsNewLine gsGetUnixTime
    gsSelectCharacter gsSelectCharacterSpecifyManual gsGetText gsGetChoice
    gsSayAsChar gsSayAsHUD gsSayToChar gsSayAsCharIfOnline gsSayAsHUDIfOnline gsSayToCharIfOnline
    gsTeleport gsOfferWebsite gsObjectEmitLinkMessage gsAPI gsAPIX gsElevatedAPI gsElevatedAPIX
    gsGetKV gsGetCharacterKV gsSetCharacterKVs gsGetExperience gsGetAbilityPoints gsGetCharacter
    gsGetPlayersName gsGetPlayersUUID gsGetZone gsHasPermission
    gsMemberOf gsGetGroupByType gsGetGroupsByType gsGetOpenGroupsByType
    gsApplyEffect gsRemoveEffect gsGetEffectDuration gsGetEffects gsGetEffectMetaData
    gsGetBalance gsFormatCoins gsFormatCoinsLong gsParseCoins
    gsSetAdd gsSetSet gsSetGet gsSetCount gsSetQuantity gsSetWipe gsSetCopy gsSetList gsSetMap
    gsInventoryAdd gsInventoryGet gsInventoryCount gsInventoryQuantity gsInventoryWeight
    gsInventoryList gsItemDescription gsItemWeight
    """.split()  # noqa: SIM905
)
# Its comparisons, loosest first. Each has a level of its own.
COMPARISONS = ("!=", "==", ">", "<", ">=", "<=")
LONGEST_STRING = 65_535
# What its 20,000 instructions allow a loop with nothing else in it.
MOST_TURNS = 1_200


def fits_32_bits(number: float) -> bool:
    return -(2**31) <= number < 2**31


def narrowed(number: float) -> float:
    """The nearest 32-bit float."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def float_text(narrow: float) -> str:
    """A 32-bit float as Java writes it."""
    if not math.isfinite(narrow):
        return "NaN" if math.isnan(narrow) else "-Infinity" if narrow < 0 else "Infinity"
    spellings = (f"{narrow:.{digits}e}" for digits in range(1, 10))
    shortest = next(text for text in spellings if narrowed(float(text)) == narrow)
    if not narrow or 1e-3 <= abs(narrow) < 1e7:
        return repr(float(shortest))
    digits, _, exponent = shortest.partition("e")
    return f"{digits}E{int(exponent)}"


_MOST_FINDINGS = 500
_AS_INTEGER = "Put it in an Integer variable first."
_SMALL = "Keep whole numbers within ±2,147,483,647."
_IN_HUNDREDTHS = "Work in whole numbers, such as hundredths."
_LOOSE_FLOAT = re.compile(
    r"\s*[+-]?(NaN|Infinity|([0-9]+\.?[0-9]*+|\.[0-9]+)([eE][+-]?[0-9]+)?[fFdD]?)\s*"
)


class Known(NamedTuple):
    """What is known of an expression: its type, its value if fixed, and its builtins' effects.

    `narrow` is the value that a Float has in GPHUD, which uses 32 bits.
    """

    type: type = ANY
    value: Value = None
    narrow: float = 0.0
    effects: frozenset[Effect] = frozenset()
    may_fail: bool = False

    @property
    def acts(self) -> bool:
        return bool(self.effects - {Effect.PURE, Effect.READS})


def fixed(value: Value) -> Known:
    return Known(type(value), value, narrowed(value) if type(value) in NUMBERS else 0.0)


class Operators:
    def __init__(self, source: Source, limits: Limits) -> None:
        self.source, self.limits = source, limits
        self.findings: list[Problem] = []

    def flag(self, place: n.Node | n.Word, message: str, hint: str) -> None:
        if len(self.findings) < _MOST_FINDINGS:
            span = Span(self.source, place.start, place.end)
            self.findings.append(Problem("gphud", message, span, hint))

    def text(self, place: n.Node | n.Word) -> str:
        return shorten(" ".join(self.source.text[place.start : place.end][:200].split()), 80)

    def whole(self, place: n.Node | n.Word, number: int) -> Known:
        if fits_32_bits(number):
            return fixed(number)
        self.flag(place, "GPHUD's Integers have 32 bits, so it wraps or refuses this.", _SMALL)
        return Known(int)

    def check_shown(self, place: n.Node | n.Word, known: Known) -> None:
        """For a value that becomes text."""
        if type(known.value) is float and (theirs := float_text(known.narrow)) != str(known.value):
            message = f"GPHUD shows this Float as {theirs}, and gsruntime as {known.value}."
            self.flag(place, message, _IN_HUNDREDTHS)

    def converted(self, place: n.Node, known: Known, target: type) -> Known:
        value = known.value
        if target is str:
            self.check_shown(place, known)
            if known.type is List:
                self.flag(place, "GPHUD cannot turn a List into a String.", "Join it in a loop.")
            elif known.type is Group:
                self.flag(place, "GPHUD cannot turn a Group into a String.", "Keep its name.")
        if not can_convert(known.type, target):
            message = "GPHUD minds this conversion only if the run gets here."
            self.flag(place, message, f"Give it {a_type(target)}.")
        if target in (known.type, ANY):
            return known
        if value is None:
            return Known(target)
        if target is int and type(value) is float:
            if not fits_32_bits(value):
                self.flag(place, "GPHUD clamps this Float to 32 bits.", _SMALL)
                return Known(int)
            if not math.isfinite(known.narrow) or int(known.narrow) != int(value):
                message = f"GPHUD's Floats have 32 bits, and there this is {known.narrow:.9g}."
                self.flag(place, message, _IN_HUNDREDTHS)
        try:
            made = convert(Meter(self.limits), value, target)
        except Fault:
            if target is float and type(value) is str and _LOOSE_FLOAT.fullmatch(value[:400]):
                message = "GPHUD reads this text as a Float, and gsruntime refuses it."
                self.flag(place, message, 'Write only the finite number, as in "1.5".')
            return Known(target)
        return self.whole(place, made) if target is int else fixed(made)

    def check_number_text(self, place: n.Node, known: Known) -> None:
        if type(known.value) is str and not fits_32_bits(parse_integer(known.value) or 0):
            self.flag(place, "To GPHUD this is no number, since it has over 32 bits.", _SMALL)

    def compared(self, place: n.Word, symbol: str, left: Known, right: Known) -> Known:
        kinds = {left.type, right.type}
        if kinds == {float}:
            self.flag(place, "GPHUD cannot compare two Floats.", _IN_HUNDREDTHS)
        elif kinds == {int, float}:
            message = "In GPHUD an Integer is never equal to, above or below a Float."
            self.flag(place, message, _IN_HUNDREDTHS)
        elif kinds == {List} and symbol in ("==", "!="):
            self.flag(place, "GPHUD cannot compare two Lists.", "Compare their items in a loop.")
        elif len(kinds - {ANY}) == 2 and symbol[0] in "<>":
            message = "GPHUD gives 0 for an order of two types, and gsruntime refuses it."
            self.flag(place, message, _AS_INTEGER)
        return Known(int)

    def calculated(self, place: n.Word, symbol: str, left: Known, right: Known) -> Known:
        kinds = left.type, right.type
        if symbol == "%":
            self.flag(place, "GPHUD has no %.", "For a%b, write a-(a/b)*b.")
        if symbol == "+" and not set(kinds).issubset(NUMBERS):
            return self._joined(place, left, right)
        # GPHUD turns one side into the type of the other, which rules.
        ruling, turned = kinds[::-1] if symbol == "*" else kinds
        if Response in kinds or (ruling in NUMBERS and turned in (str, List)):
            kind = Response if Response in kinds else turned
            message = f"GPHUD makes a number of {a_type(kind)} here, and gsruntime refuses it."
            self.flag(place, message, _AS_INTEGER)
        if not set(kinds).issubset(NUMBERS):
            return Known()
        kind = float if float in kinds else int
        if (ruling, turned) == (int, float):
            hint = (
                "Put the Float on the right."
                if symbol == "*"
                else "Make the left side a Float: write 1.0, or use a Float variable."
            )
            self.flag(place, "GPHUD truncates the Float here, and gives an Integer.", hint)
            return Known(float)
        if symbol == "/" and kind is float and right.value == 0:
            message = "GPHUD gives Infinity or NaN here, and gsruntime fails."
            self.flag(place, message, "Test the divisor first.")
        if left.value is None or right.value is None:
            return Known(kind)
        return self._folded(place, symbol, left, right) or Known(kind)

    def _folded(self, place: n.Word, symbol: str, left: Known, right: Known) -> Known | None:
        meter = Meter(self.limits)
        with suppress(Fault):
            value = arithmetic(meter, symbol, left.value, right.value)
            if type(value) is int:
                return self.whole(place, value)
            return Known(
                float, value, narrowed(arithmetic(meter, symbol, left.narrow, right.narrow))
            )
        return None

    def _joined(self, place: n.Word, left: Known, right: Known) -> Known:
        kinds = left.type, right.type
        if kinds == (Character, List):
            self.flag(place, "GPHUD cannot add a List to a Character.", "Write [who]+list.")
        elif Response in kinds and str not in kinds and List not in kinds:
            message = "GPHUD adds a Response as text or as 0 or 1, and gsruntime refuses it."
            self.flag(place, message, "Put it in a String or an Integer variable first.")
        if List in kinds or str not in kinds:
            return Known(List if List in kinds else ANY)
        for side in (left, right):
            self.check_shown(place, side)
        return Known(ANY if ANY in kinds else str)
