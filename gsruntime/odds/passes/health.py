"""Finds *health* values: Integers that are only copied, lowered, and compared with zero.

Assume at first that every subtraction lowers a health value. Follow its result to each variable,
item and field that it may reach, ignoring the order of statements. The assumption stands if the
result comes back to the same subtraction, and nothing on the way reads more than its sign. The
subtractions that fail this test are dropped, and the search is repeated with the rest.

The script cannot tell one positive health from another, which `odds.health` relies on. Each
subtraction that is left becomes a `Lower` statement.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import define, evolve

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.builtins.collections import total
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import MIRRORED, counter_of
from gsruntime.language.ir.walk import has_trait, statements_in
from gsruntime.odds import costs
from gsruntime.odds.passes.demand import ZERO
from gsruntime.odds.passes.statements import Attempt
from gsruntime.odds.rewrites import reached
from gsruntime.odds.tables import Inexact
from gsruntime.values.kinds import ANY, List, Map, Record, Value
from gsruntime.values.limits import Meter
from gsruntime.values.types import Member, Type

# The indexes, keys and fields that lead into a value. None is any of them.
Path = tuple[int | str | None, ...]

_DEEPEST = 5
_LOWER = op.operation(next, effect=Effect.ROLLS)
_TESTS_OF_LIFE = {(">", 0), ("<=", 0), ("<", 1), (">=", 1)}
_CONVERSIONS = op.CONVERT, op.CONVERT_ADDITION, op.EXACTLY, op.EXPECT, op.TO_INTEGER


@define(eq=False, repr=False)
class Lower(t.Perform):
    """Sets its target to a health less an amount. A third operand is the most that it may be."""


class HealthMark(NamedTuple):
    """Says that a value may hold, at `path`, the result of the subtraction `origin`.

    Unless `is_copy`, it holds only some number with the same sign.
    """

    origin: t.Expression
    path: Path = ()
    is_copy: bool = True


HealthMarks = set[HealthMark]


def _sum_of_signs(meter: Meter, items: List) -> Value:
    """Sums health values. The sign is right only if none is negative, so that is checked."""
    if any(type(item) is not int or item < 0 for item in items.items):
        raise Inexact("health")
    return total(meter, items)


def _is_zero(value: t.Expression) -> bool:
    return isinstance(value, t.Literal) and value.kind is int and value.value == 0


def _key(index: t.Expression) -> int | str | None:
    value = index.value if isinstance(index, t.Literal) else None
    if type(value) is Member:
        return value.name
    return value if type(value) is str or (type(value) is int and value >= 0) else None


def _inside(marks: HealthMarks, key: int | str | None) -> HealthMarks:
    return {
        mark._replace(path=mark.path[1:])
        for mark in marks
        if mark.path and (key is None or mark.path[0] in (key, None))
    }


def _keeps_integer(kind: Type, path: Path) -> bool:
    if not path:
        return kind.kind in (int, ANY)
    if layout := kind.layout:
        fields = (each for name, each in layout.types.items() if path[0] in (name, None))
        return all(_keeps_integer(each, path[1:]) for each in fields)
    if kind.item:
        return _keeps_integer(kind.item, path[1:])
    return kind.kind in (List, Map, Record, ANY)


def _subtractions(values: Iterable[t.Expression]) -> Iterable[t.Expression]:
    """Yields the subtractions that are always evaluated when these values are."""
    for value in values:
        if isinstance(value, t.Arithmetic) and value.symbol == "-" and value.kind in (int, ANY):
            yield value
        if not isinstance(value, t.Choose | t.Logic):
            yield from _subtractions(value.operands)


class Health:
    """Rewrites the functions under `root` in place. Raises `Inexact` if they have no health.

    `paths` says where each variable may hold a health. `tells_zero` is true if the script can tell
    a health of 0 from a negative one.
    """

    def __init__(self, root: t.Function, meter: Meter) -> None:
        self.root, self.meter = root, meter
        self._statements = {each: list(statements_in(each.body)) for each in reached(root)}
        self._origins = self._candidates()
        while self._origins and (refuted := self._refuted()):
            self._origins -= refuted
        # A countdown by one takes as many hits as it has values, so alone it gains nothing.
        amounts = (origin.operands[1] for origin in self._origins)
        if all(isinstance(amount, t.Literal) and amount.value == 1 for amount in amounts):
            raise Inexact("health")
        self.paths = {
            variable: {mark.path for mark in marks if mark.is_copy}
            for variable, marks in self._held.items()
            if isinstance(variable, t.Variable)
        }
        for function in self._statements:
            function.body = self._rewritten(function.body)

    def _candidates(self) -> set[t.Expression]:
        statements = [each for found in self._statements.values() for each in found]
        counters = {counter_of(each) for each in statements if isinstance(each, t.Loop)}
        return {
            value
            for each in statements
            if not each.blocks and counters.isdisjoint(each.targets)
            for value in _subtractions(each.operands)
        }

    def _refuted(self) -> set[t.Expression]:
        """Propagates marks to a fixed point, and returns the subtractions that are not health."""
        self._held: dict[t.Variable | tuple[t.Function, int], HealthMarks] = {}
        self._read: set[t.Expression] = set()
        self._sums: set[t.Expression] = set()
        self._returning: set[t.Expression] = set()
        self.tells_zero, self._has_grown = False, True
        while self._has_grown and not self._read:
            self._has_grown = False
            for function, statements in self._statements.items():
                for statement in statements:
                    self._statement(function, statement)
        return self._read or self._origins - self._returning

    def _store(self, place: t.Variable | tuple[t.Function, int], marks: HealthMarks) -> None:
        if not marks <= (held := self._held.setdefault(place, set())):
            held |= marks
            self._has_grown = True

    def _reads(self, *marks: HealthMarks) -> HealthMarks:
        """Records that the script reads these values in full, so they are not health."""
        self._read.update(mark.origin for each in marks for mark in each)
        return set()

    def _under(self, path: Path, marks: HealthMarks) -> HealthMarks:
        self._reads({mark for mark in marks if len(path + mark.path) > _DEEPEST})
        return {mark._replace(path=path + mark.path) for mark in marks}

    def _signs(self, marks: HealthMarks, *, tells_zero: bool) -> HealthMarks:
        """Records that the script reads only the sign of a value."""
        self.tells_zero |= tells_zero and bool(marks)
        return self._reads({mark for mark in marks if mark.path})

    def _statement(self, function: t.Function, statement: t.Statement) -> None:
        given, targets = [self._of(each) for each in statement.operands], statement.targets
        if isinstance(statement, t.Assign):
            for target in targets:
                self._store(target, given[0])
        elif isinstance(statement, t.Put):
            self._reads(*given[1:-1])
            path = tuple(map(_key, statement.operands[1:-1]))
            self._store(targets[0], self._under(path, given[-1]))
            # A typed List or a record converts what is put into it.
            wrong = (x for x in given[-1] if not _keeps_integer(targets[0].type, path + x.path))
            self._reads(set(wrong))
        elif isinstance(statement, t.ForEach):
            self._store(targets[0], _inside(given[0], None))
        elif isinstance(statement, t.If | t.Loop):
            self._signs(given[0], tells_zero=True)
        elif isinstance(statement, t.Return) and function is not self.root:
            for at, marks in enumerate(given):
                self._store((function, at), marks)
        elif isinstance(statement, t.Call):
            for parameter, marks in zip(statement.function.parameters, given, strict=False):
                self._store(parameter, marks)
            for at, target in enumerate(targets):
                self._store(target, self._held.get((statement.function, at), set()))
            if isinstance(statement, Attempt):
                self._reads(*given)
        elif isinstance(statement, t.Perform) and targets and any(given):
            self._store(targets[0], self._moved(statement.builtin, given))
        else:
            self._reads(*given)

    def _of(self, value: t.Expression) -> HealthMarks:
        if isinstance(value, t.Load):
            held = self._held.get(value.variable, set())
            self.meter.pay(costs.HEALTH_MARK * len(held))
            return held
        self.meter.pay(costs.HEALTH_MARK)
        given = [self._of(each) for each in value.operands]
        if value in self._origins:
            self._reads(given[1], {mark for mark in given[0] if mark.path or not mark.is_copy})
            if HealthMark(value) in given[0]:
                self._returning.add(value)
            return {HealthMark(value), *given[0]}
        if not any(given) or isinstance(value, t.IsSet):
            return set()
        match value:
            case t.Compare(operands=(_, t.Literal(value=0 | 1) as bound)):
                return self._compared(given[0], value.symbol, bound.value)
            case t.Compare(operands=(t.Literal(value=0 | 1) as bound, _)):
                return self._compared(given[1], MIRRORED[value.symbol], bound.value)
            case t.Logic():
                return self._signs(set().union(*given), tells_zero=True)
            case t.Choose():
                return self._signs(given[0], tells_zero=True) | given[1] | given[2]
            case t.Index():
                return self._reads(given[1]) | _inside(given[0], _key(value.operands[1]))
            case t.Field() if layout := value.operands[0].type.layout:
                return _inside(given[0], list(layout.places)[value.at])
            case t.Apply():
                return self._applied(value, given)
        return self._reads(*given)

    def _compared(self, marks: HealthMarks, symbol: str, bound: int) -> HealthMarks:
        if (symbol, bound) in _TESTS_OF_LIFE:
            return self._signs(marks, tells_zero=False)
        return self._reads(marks) if bound else self._signs(marks, tells_zero=True)

    def _applied(self, value: t.Apply, given: list[HealthMarks]) -> HealthMarks:
        builtin, operands, first = value.builtin, value.operands, given[0]
        if builtin is ZERO:
            return set()
        if builtin is op.LIST_OF:
            return self._gathered(range(len(given)), given)
        if builtin is op.MAP_OF:
            return self._reads(*given[::2]) | self._gathered(map(_key, operands[::2]), given[1::2])
        if builtin is op.RECORD_OF and value.type.layout:
            return self._gathered(value.type.layout.places, given[1:])
        if builtin is op.MERGE:
            return first | given[1]
        if builtin is op.JOIN:
            items: HealthMarks = set()
            for operand, marks in zip(operands, given, strict=True):
                items |= _inside(marks, None) if operand.kind in (List, ANY) else set()
                items |= marks if operand.kind is not List else set()
            return self._under((None,), items)
        if builtin is op.FIELD:
            return _inside(first, _key(operands[1]))
        if builtin in _CONVERSIONS:
            self._reads({mark for mark in first if not _keeps_integer(value.type, mark.path)})
            return first
        if builtin is op.LOOP_ITEMS:
            return set() if operands[0].kind is Map else first
        if Trait.LOOKS_UP in builtin.traits:
            return self._reads(given[1]).union(_inside(first, _key(operands[1])), *given[2:])
        if builtin.traits & (Trait.GREATEST | Trait.LEAST):
            marks = set().union(*given) if given[1:] else _inside(first, None)
            if Trait.GREATEST in builtin.traits and any(map(_is_zero, operands)):
                return marks
            return {mark._replace(is_copy=False) for mark in marks}
        if self._is_clamp(value):
            return self._reads(given[2]) | first
        if Trait.SUMS in builtin.traits:
            self._sums.add(value)
            self._signs(marks := _inside(first, None), tells_zero=True)
            return {mark._replace(is_copy=False) for mark in marks}
        if Trait.SEARCHES in builtin.traits and _is_zero(operands[1]):
            self._reads({mark for mark in first if not mark.path})
            return self._signs(_inside(first, None), tells_zero=True)
        return self._moved(builtin, given)

    def _is_clamp(self, value: t.Expression) -> bool:
        """Whether it is `gsClamp(health - amount, 0, most)`."""
        if not has_trait(value, Trait.CLAMPS):
            return False
        return value.operands[0] in self._origins and _is_zero(value.operands[1])

    def _gathered(
        self, keys: Iterable[int | str | None], given: Sequence[HealthMarks]
    ) -> HealthMarks:
        pairs = zip(keys, given, strict=True)
        return {mark for key, marks in pairs for mark in self._under((key,), marks)}

    def _moved(self, builtin: Builtin, given: list[HealthMarks]) -> HealthMarks:
        """Returns the marks on the result of a builtin that takes a List or Map first."""
        first = given[0]
        self._reads({mark for mark in first if not mark.path}, *given[1:])
        if builtin.traits & (Trait.LENGTH | Trait.LISTS_KEYS) or builtin is op.LOOP_PLACES:
            return set()
        if Trait.PICKS_AN_ITEM in builtin.traits:
            return _inside(first, None)
        if Trait.REARRANGES in builtin.traits:
            return self._under((None,), _inside(first, None))
        return self._reads(first)

    def _rewritten(self, block: t.Block) -> t.Block:
        made: t.Block = []

        def lifted(value: t.Expression) -> t.Expression:
            if not value.operands:
                return value
            if self._is_clamp(value):
                difference, zero, most = value.operands
                left = lowered(value, (*difference.operands, most))
                return t.Apply(value.type, value.span, (left, zero), BUILTINS["gsMax"])
            if value in self._origins:
                return lowered(value, value.operands)
            changed = evolve(value, operands=tuple(map(lifted, value.operands)))
            if value in self._sums and isinstance(changed, t.Apply):
                changed.builtin = evolve(changed.builtin, function=_sum_of_signs)
            return changed

        def lowered(value: t.Expression, operands: Iterable[t.Expression]) -> t.Expression:
            left = t.Variable("", value.type)
            made.append(Lower(value.span, (left,), tuple(map(lifted, operands)), _LOWER))
            return t.load(left, value.span)

        for statement in block:
            changed = evolve(statement, operands=tuple(map(lifted, statement.operands)))
            made.append(changed.with_blocks([*map(self._rewritten, statement.blocks)]))
        return made
