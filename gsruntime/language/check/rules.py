"""The type rules of conversions and operators, on operands that are already lowered."""

from collections.abc import Sequence

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies
from gsruntime.language.resolve.report import Report
from gsruntime.values.containers import not_indexable
from gsruntime.values.convert import LIST_AS_TEXT, can_convert, wrong_type
from gsruntime.values.kinds import ANY, NUMBERS, Handle, List, Map, Record, a_type
from gsruntime.values.operators import mismatch
from gsruntime.values.records import missing_key, no_conversion, no_such_field
from gsruntime.values.source import Span
from gsruntime.values.types import Layout, Type, as_type

_CONVERTERS: dict[type, Builtin] = {str: op.TO_TEXT, int: op.TO_INTEGER, float: op.TO_FLOAT}
_TESTS: dict[type, str] = {str: 'x != ""', List: "x != []", Map: "x != {}"}
# A join is rebuilt for each part that it gains, which would be quadratic with no bound.
_MOST_PARTS = 48


def _starts_text(left: t.Expression, right: t.Expression) -> bool:
    """Whether `left + right` is text, supposing that no operand of unknown type is a List."""
    return str in (left.kind, right.kind) or applies(left, op.ADD_TO_TEXT)


def _can_convert(source: Type, target: Type) -> bool:
    if source.kind is ANY or target.kind is str or source == target:
        return True
    if Record in (source.kind, target.kind):
        return Map in (source.kind, target.kind)
    if source.item and target.item and source.kind is target.kind:
        return _can_convert(source.item, target.item)
    return can_convert(source.kind, target.kind)


def _sum_type(left: Type, right: Type) -> Type:
    """The type of `left + right`. A typed List or Map keeps its type if the addition fits it."""
    for whole, added in ((left, right), (right, left)):
        if whole.item and (
            added == whole
            or (added == whole.item and whole.kind is List and added.kind is not List)
        ):
            return whole
    return as_type(List if List in (left.kind, right.kind) else Map)


class Rules:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.key_reads: set[t.Variable] = set()

    def failed(self, span: Span) -> t.Expression:
        """A placeholder after an error. It fits any type, so that no more errors follow."""
        return t.Literal(ANY, span, (), None)

    def convert(self, value: t.Expression, wanted: Type | type) -> t.Expression:
        target, span = as_type(wanted), value.span
        if (
            target.kind is ANY
            or value.type == target
            or (target.is_plain and value.kind is target.kind)
        ):
            return value
        if not _can_convert(value.type, target):
            fault = no_conversion(value.type, target)
            if target.kind is List and value.kind is not List:
                fault.hint = "[x] is a List of one item."
            elif value.kind is str and (target.layout or target.kind is Map):
                fault.hint = "gsFromJson(text) reads JSON."
            elif value.kind is str and issubclass(target.kind, Handle):
                fault.hint = "gsGetCharacter(name) finds a Character."
            self.report.refuse(span, fault)
            return self.failed(span)
        if isinstance(value, t.Literal) and (value.kind, target.kind) == (int, float):
            return t.literal(float(value.value), span)
        if target.kind in _CONVERTERS:
            return t.Apply(target, span, (value,), _CONVERTERS[target.kind])
        if not target.is_plain and (pushed := self._parts_converted(value, target)):
            return pushed
        return t.Apply(target, span, (value, t.literal(target, span)), op.CONVERT)

    def _parts_converted(self, value: t.Expression, target: Type) -> t.Expression | None:
        """Converts the parts of a literal or a sum, so that mistakes show before the run."""
        parts, item = list(value.operands), target.item
        if isinstance(value, t.Choose):
            parts[1:] = [self.convert(arm, target) for arm in parts[1:]]
        elif item and applies(value, op.LIST_OF):
            parts = [self.convert(part, item) for part in parts]
        elif item and applies(value, op.MAP_OF):
            parts[1::2] = [self.convert(part, item) for part in parts[1::2]]
        elif item and applies(value, op.MERGE):
            parts = [self.convert(part, target) for part in parts]
        elif item and applies(value, op.JOIN):
            parts = [self._addition(part, target, item) for part in parts]
        else:
            if target.layout and applies(value, op.MAP_OF):
                self._check_keys(value, target, target.layout)
            return None
        return evolve(value, type=target, operands=tuple(parts))

    def _addition(self, part: t.Expression, target: Type, item: Type) -> t.Expression:
        if part.kind is ANY:
            operands = part, t.literal(target, part.span)
            return t.Apply(target, part.span, operands, op.CONVERT_ADDITION)
        if (
            part.kind is List
            and item.kind is List
            and not (applies(part, op.LIST_OF) or _can_convert(part.type, target))
        ):
            message = f"+ adds the items of {part.type.in_words}, and this holds Lists."
            self.report.error(part.span, message, "Write + [list] to add it as one item.")
            return self.failed(part.span)
        return self.convert(part, target if part.kind is List else item)

    def _check_keys(self, literal: t.Expression, target: Type, layout: Layout) -> None:
        given, keys = set[str](), literal.operands[::2]
        for key, value in zip(keys, literal.operands[1::2], strict=True):
            if not (isinstance(key, t.Literal) and key.kind is str):
                continue
            if key.value in given:
                self.report.error(key.span, f"The field {key.value} is given twice.")
            elif key.value in layout.types:
                given.add(key.value)
                self.convert(value, layout.types[key.value])
            else:
                self.report.refuse(key.span, no_such_field(target, key.value))
        missing = (name for name in layout.required if name not in given)
        if len(given) == len(keys) and (name := next(missing, None)):
            self.report.refuse(literal.span, missing_key(layout, name))

    def field(self, owner: t.Expression, name: str, span: Span) -> t.Expression:
        layout = owner.type.layout
        if layout and name in layout.places:
            return t.Field(layout.types[name], span, (owner,), layout.places[name])
        if owner.kind is ANY:
            return t.Apply(ANY, span, (owner, t.literal(name, span)), op.FIELD)
        self.report.refuse(span, no_such_field(owner.type, name))
        return self.failed(span)

    def expect(self, value: t.Expression, kinds: tuple[type, ...], what: str) -> t.Expression:
        """Allow only these types. The one conversion is from Integer to Float."""
        if value.kind in kinds or ANY in kinds:
            return value
        if value.kind is int and float in kinds:
            return self.convert(value, float)
        if value.kind is not ANY:
            self.report.refuse(value.span, wrong_type(value.kind, kinds, what))
            return self.failed(value.span)
        operands = value, t.literal(kinds, value.span), t.literal(what, value.span)
        return t.Apply(kinds[0] if len(kinds) == 1 else ANY, value.span, operands, op.EXPECT)

    def condition(self, value: t.Expression, what: str = "A condition") -> t.Expression:
        if value.kind not in (int, ANY):
            example = _TESTS.get(value.kind, "x != 0" if value.kind is float else "x == y")
            hint = f"Write a comparison, such as {example}."
            self.report.error(
                value.span, f"{what} must be an Integer, not {a_type(value.kind)}.", hint
            )
            return self.failed(value.span)
        return self.expect(value, (int,), what)

    def index(self, container: t.Expression, index: t.Expression, span: Span) -> t.Expression:
        if container.kind not in (List, Map, ANY):
            self.report.refuse(container.span, not_indexable(container.kind))
        elif container.kind is List and index.kind is not ANY:
            self.expect(index, (int,), "A List's index")
        elif container.kind is Map:
            index = self.key(index)
        return t.Index(container.type.item or ANY, span, (container, index))

    def key(self, value: t.Expression) -> t.Expression:
        """A Map's key, as text. An Integer key stands for its text."""
        if value.kind is ANY:
            return t.Apply(str, value.span, (value,), op.MAP_KEY)
        if value.kind is int and isinstance(value, t.Literal):
            return t.literal(str(value.value), value.span)
        return self.convert(self.expect(value, (str, int), "A Map's key"), str)

    def binary(
        self, symbol: str, left: t.Expression, right: t.Expression, span: Span
    ) -> t.Expression:
        kinds = {left.kind, right.kind}
        known = kinds - {ANY}
        if symbol in ("==", "!="):
            differ = len(known) == 2 or (kinds == {Record} and left.type != right.type)
            if differ and known != {int, float}:
                self._warn_unrelated(left, right, span)
            return t.Compare(int, span, (left, right), symbol)
        if symbol[0] in "<>":
            if known.issubset(NUMBERS) or known == {str}:
                return t.Compare(int, span, (left, right), symbol)
        elif symbol == "+" and List in kinds:
            return t.Apply(_sum_type(left.type, right.type), span, (left, right), op.JOIN)
        elif symbol == "+" and kinds == {Map}:
            return t.Apply(_sum_type(left.type, right.type), span, (left, right), op.MERGE)
        elif symbol == "+" and _starts_text(left, right):
            return self._add_to_text(left, right, span)
        elif known.issubset(NUMBERS) or (symbol == "+" and ANY in kinds):
            result = ANY if ANY in kinds else float if float in kinds else int
            if symbol != "+" and float in kinds:
                result = float
            return t.Arithmetic(result, span, (left, right), symbol)
        self.report.refuse(span, mismatch(symbol, left.kind, right.kind))
        return self.failed(span)

    def _warn_unrelated(self, left: t.Expression, right: t.Expression, span: Span) -> None:
        hint = None
        if {left.kind, right.kind} == {Record, Map}:
            hint = "Put the Map in a variable of the record's type first."
        elif str in (left.kind, right.kind):
            numeric = left.kind in NUMBERS or right.kind in NUMBERS
            hint = "Use gsInteger(text) first." if numeric else 'To compare as text, write "" + x.'
            if List in (left.kind, right.kind):
                hint = LIST_AS_TEXT
        message = f"{left.type.in_words} never equals {right.type.in_words}."
        self.report.warn(span, message[0].upper() + message[1:], hint)

    def _add_to_text(self, left: t.Expression, right: t.Expression, span: Span) -> t.Expression:
        if self._is_key_read(left, right) or self._is_key_read(right, left):
            hint = "To add, put it in an Integer variable first: Integer n = gsGetKV(...);"
            self.report.warn(span, "gsGetKV gives a String, so this + joins text.", hint)
        if applies(left, op.ADD_TO_TEXT):
            if len(left.operands) < _MOST_PARTS:
                return t.Apply(ANY, span, (*left.operands, right), op.ADD_TO_TEXT)
            return t.Arithmetic(ANY, span, (left, right), "+")
        if ANY in (left.kind, right.kind):
            return t.Apply(ANY, span, (left, right), op.ADD_TO_TEXT)
        roomy = isinstance(left, t.Concat) and len(left.operands) < _MOST_PARTS
        return t.Concat(
            str, span, (*(left.operands if roomy else [self._part(left)]), self._part(right))
        )

    def template(self, parts: Sequence[t.Expression], span: Span) -> t.Expression:
        texts = [
            t.Apply(str, part.span, (part,), op.HOLE_TEXT)
            if part.kind in (List, ANY)
            else self._part(part)
            for part in parts
        ]
        while len(texts) > _MOST_PARTS:
            groups = (texts[at : at + _MOST_PARTS] for at in range(0, len(texts), _MOST_PARTS))
            texts = [t.Concat(str, span, tuple(group)) for group in groups]
        return t.Concat(str, span, tuple(texts)) if texts else t.literal("", span)

    def _part(self, value: t.Expression) -> t.Expression:
        simple = value.kind in (int, float) or issubclass(value.kind, Handle)
        return value if simple else self.convert(value, str)

    def _is_key_read(self, text: t.Expression, other: t.Expression) -> bool:
        is_read = isinstance(text, t.Load) and text.variable in self.key_reads
        return is_read and other.kind in NUMBERS
