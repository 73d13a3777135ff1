"""Works out the texts that a side is shown, without the numbers that would only add states.

A game's states hold only what can change its result. A text may show more, such as the round's
number or the size of the crowd. Such an Integer is replaced by `UNKNOWN`. `numbered` then blanks
that position in every text of the same wording, so that a replaced number cannot be told from a
real one. A side that reads these texts therefore knows no more than it would in live play.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
from attrs import evolve

from gsruntime.best.games.graph import Array
from gsruntime.best.inlining import asks
from gsruntime.best.plan import GamePlan
from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, assigned_in, loaded, read_in, statements_in
from gsruntime.odds.passes.demand import UNORDERED, WHOLE, Trimmer, fields_read
from gsruntime.odds.rewrites import reached
from gsruntime.values.kinds import List

UNKNOWN = 987_654_321
NUMBER = re.compile(r"([-0-9]+)")
# A text that was built from more expressions than this is not traced back.
_MOST_EXPRESSIONS = 2_000

# An expression that builds a text, and the index of one of its operands.
Position = tuple[t.Expression, int]
Definitions = Mapping[t.Variable, t.Expression]


def numbered(events: Sequence[str]) -> Array:
    """Gives equal numbers to the events that cannot be told apart."""
    distinct: dict[str, int] = {}
    found = np.array([distinct.setdefault(each, len(distinct)) for each in events], np.int64)
    mark, blanks = str(UNKNOWN), dict[tuple[str, ...], set[int]]()
    for parts in (NUMBER.split(each) for each in distinct if mark in each):
        places = blanks.setdefault(tuple(parts[::2]), set())
        places.update(at for at, part in enumerate(parts) if mark in part)
    if not blanks:
        return found
    blanked, numbers = dict[tuple[str, ...], int](), []
    for parts in map(NUMBER.split, distinct):
        for at in blanks.get(tuple(parts[::2]), ()):
            parts[at] = ""
        numbers.append(blanked.setdefault(tuple(parts), len(blanked)))
    return np.array(numbers)[found]


def text_of(statement: t.Statement) -> t.Expression | None:
    """Returns the text of a message or a prompt, if it is one String."""
    if not isinstance(statement, t.Perform):
        return None
    for parameter, operand in zip(statement.builtin.parameters, statement.operands, strict=False):
        if parameter.role == "speech" or (parameter.name == "text" and asks(statement)):
            return operand if operand.kind is str else None
    return None


def _copied_operands(text: t.Expression) -> range:
    """Returns the indexes of the operands that go into a text as they are."""
    if text.kind is str and isinstance(text, t.Concat | t.Choose):
        return range(isinstance(text, t.Choose), len(text.operands))
    return range(applies(text, op.TO_TEXT) or applies(text, op.ADD_TO_TEXT))


def _parts(text: t.Expression) -> Iterator[t.Expression]:
    yield text
    for at in _copied_operands(text):
        yield from _parts(text.operands[at])


def numbers_in(text: t.Expression) -> Iterator[Position]:
    """Yields the position of each Integer that goes into a text as it is."""
    for part in _parts(text):
        yield from ((part, at) for at in _copied_operands(part) if part.operands[at].kind is int)


def _flows(functions: Sequence[t.Function]) -> Iterator[tuple[t.Variable, t.Expression]]:
    """Yields each variable with each expression that is assigned or passed to it."""
    for statement in (x for each in functions for x in statements_in(each.body)):
        if isinstance(statement, t.Call):
            yield from zip(statement.function.parameters, statement.operands, strict=False)
        elif type(statement) is t.Assign:
            yield from zip(statement.targets, statement.operands, strict=False)


def idle_numbers(main: t.Function, plan: GamePlan) -> set[Position]:
    """Finds the Integers in texts that come from a roll or a counter which the game never reads."""
    functions = reached(main)
    statements = [x for each in functions for x in statements_in(each.body)]
    flows = list(_flows(functions))
    matters = {x for each in reached(plan.root) for x in read_in(each.body)}
    rolls = (x for x in statements if isinstance(x, t.Perform) and x.builtin.effect is Effect.ROLLS)
    idle = {*assigned_in(rolls), *(x for x, value in flows if x in loaded([value]))} - matters
    while more := {x for x, value in flows if idle.intersection(loaded([value]))} - matters - idle:
        idle |= more
    # A String that is only ever copied into texts counts as a text too.
    reads = Counter(x for each in functions for x in read_in(each.body))
    strings = {x for x, _ in flows if x.kind is str}
    spoken = [text for each in statements if (text := text_of(each))]
    while True:
        texts = spoken + [value for x, value in flows if x in strings]
        parts = [part for text in texts for part in _parts(text)]
        copies = Counter(x.variable for x in parts if isinstance(x, t.Load))
        if not (others := {x for x in strings if copies[x] != reads[x]}):
            break
        strings -= others
    numbers = (position for text in texts for position in numbers_in(text))
    return {(part, at) for part, at in numbers if idle.intersection(loaded([part.operands[at]]))}


def with_numbers(numbers: Mapping[Position, int]) -> Callable[[t.Statement], t.Block]:
    """Returns a change for `rewritten` that puts these numbers in these positions."""

    def changed(value: t.Expression) -> t.Expression:
        operands = (
            t.literal(numbers[value, at], x.span) if (value, at) in numbers else changed(x)
            for at, x in enumerate(value.operands)
        )
        return evolve(value, operands=tuple(operands))

    return lambda statement: [evolve(statement, operands=(*map(changed, statement.operands),))]


def _assigned(statement: t.Statement) -> t.Expression | None:
    """Returns the value that is assigned, also by a call of a function that is one expression."""
    if type(statement) is t.Assign:
        return statement.operands[0]
    if not isinstance(statement, t.Call) or len(statement.targets) != 1:
        return None
    given = dict(zip(statement.function.parameters, statement.operands, strict=False))

    def filled(value: t.Expression) -> t.Expression:
        if isinstance(value, t.Load):
            return given[value.variable]
        return evolve(value, operands=tuple(map(filled, value.operands)))

    match statement.function.body:
        case [t.Return(operands=[result]), *_] if given.keys() >= {*loaded([result])}:
            return filled(result)
    return None


def definitions_at_prompts(body: t.Block) -> dict[t.Statement, Definitions]:
    """For each prompt, finds the variables that still equal the expression assigned to them."""
    found: dict[t.Statement, Definitions] = {}

    def walk(block: t.Block, known: Definitions) -> None:
        for statement in block:
            if asks(statement):
                found[statement] = known
            before = known
            if changed := set(assigned_in([statement])):
                known = {x: y for x, y in known.items() if changed.isdisjoint([x, *loaded([y])])}
            for inner in statement.blocks:
                walk(inner, before if isinstance(statement, t.If) else known)
            if (value := _assigned(statement)) and changed.isdisjoint(loaded([value])):
                known = {**known, **dict.fromkeys(changed, value)}

    walk(body, {})
    return found


class PromptText:
    """Rewrites a prompt's text so that it reads only what the game's states hold at that prompt.

    The states may hold a List sorted. If `may_sort`, it is printed in that order, which tells no
    more than the real one. That is safe only if no other text could print it unsorted.
    """

    may_sort = False

    def __init__(
        self, plan: GamePlan, site: str, held: Collection[t.Variable], definitions: Definitions
    ) -> None:
        self.demands = {x: plan.demands[site].get(x) for x in held}
        self.fields, self.definitions, self._count = plan.fields, definitions, 0

    def rewritten(self, value: t.Expression, *, is_text: bool = True) -> t.Expression | None:
        """Returns None if the states do not hold enough."""
        found = self._traced(value, is_text=is_text)
        return found if found and self._has_fields(found) else None

    def _traced(self, value: t.Expression, *, is_text: bool) -> t.Expression | None:
        self._count += 1
        if self._count > _MOST_EXPRESSIONS:
            return None
        if self._is_held(value):
            return value
        if isinstance(value, t.Load):
            definition = self.definitions.get(value.variable)
            return definition and self._traced(definition, is_text=is_text)
        operands, may_sort = [], self.may_sort
        self.may_sort &= not isinstance(value, t.Choose)
        for at, operand in enumerate(value.operands):
            is_copied = is_text and at in _copied_operands(value)
            if is_copied and operand.kind is int:
                found = self.rewritten(operand, is_text=False) or t.literal(UNKNOWN, value.span)
                operands.append(found)
            elif is_text and self._prints_a_sorted_list(value, operand):
                operands.append(operand)
            elif inner := self._traced(operand, is_text=is_copied):
                operands.append(inner)
            else:
                return None
        self.may_sort = may_sort
        return evolve(value, operands=tuple(operands))

    def _prints_a_sorted_list(self, value: t.Expression, items: t.Expression) -> bool:
        if not (self.may_sort and isinstance(value, t.Apply) and isinstance(items, t.Load)):
            return False
        separator = getattr(value.operands[-1], "value", "")
        is_joined = value.builtin.name == "gsJoin" and bool(separator)
        is_printed = is_joined or value.builtin in (op.TO_TEXT, op.HOLE_TEXT)
        return is_printed and items.kind is List and self.demands.get(items.variable) == UNORDERED

    def _has_fields(self, value: t.Expression) -> bool:
        """A state's records lack the fields, and the orders within fields, that are never read."""
        body: t.Block = [t.Return(value.span, (), (value,))]
        read = fields_read(t.Function("", value.span, (), value.type, body))
        Trimmer(lambda *_: None, frozenset(), self.fields, read, {}).trim(value, WHOLE)
        return read <= self.fields

    def _is_held(self, value: t.Expression) -> bool:
        """Whether this reads a variable, and only a part of it that the states hold."""
        first, *rest = value.operands or (value,)
        if not isinstance(first, t.Load) or (demand := self.demands.get(first.variable)) is None:
            return False
        if first is value:
            return demand == WHOLE
        if not all(isinstance(each, t.Literal) for each in rest):
            return False
        if isinstance(value, t.Apply):
            traits = value.builtin.traits
            return Trait.LENGTH in traits or (
                Trait.BLIND_TO_ORDER in traits and demand == UNORDERED
            )
        return isinstance(value, t.Index) and getattr(rest[0], "value", None) in demand
