"""Warns of code that runs but probably does not do what its writer meant.

There are four warnings, and all are found in the lowered tree: a result that is thrown away, a
change to a copy that nothing reads, an inner loop that reuses the outer loop's counter, and text
that `+` puts into a List.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    applies,
    assigned_in,
    constant_increment,
    expressions_in,
    loaded,
    statements_in,
)
from gsruntime.language.resolve.report import Report
from gsruntime.values.kinds import ANY, VOID, Container, List


def _counters(loop: t.Loop) -> frozenset[t.Variable]:
    """A loop's counters: what the step of a `for` sets, or what a `while` tests and increments."""
    tested = set(loaded(loop.operands))
    counted = {each.targets[0] for each in loop.body if constant_increment(each)} & tested
    return frozenset(each for each in assigned_in(loop.step) or counted if each.name)


def _started(before: t.Statement | None, loop: t.Statement) -> t.Variable | None:
    """The variable that a loop's heading initialises, unless the value reads that variable."""
    first = loop.body[0] if type(loop) is t.ForEach and loop.body else before
    if type(first) is not t.Assign or not first.targets:
        return None
    is_in_heading = loop.span.start <= first.span.start < loop.span.end
    goes_on = first.targets[0] in loaded(first.operands)
    return first.targets[0] if is_in_heading and not goes_on else None


def warn_of_reused_counters(
    report: Report, block: t.Block, outer: tuple[frozenset[t.Variable], ...] = ()
) -> None:
    for before, each in zip([None, *block], block, strict=False):
        if outer and isinstance(each, t.Loop | t.ForEach):
            variable = _started(before, each)
            if variable and any(variable in counters for counters in outer):
                message = f"{variable.name} is already the counter of a loop around this one."
                report.warn(each.span, message, "They are one variable. Give this another name.")
        inside = (*outer, _counters(each)) if type(each) is t.Loop else outer
        for inner in each.blocks:
            warn_of_reused_counters(report, inner, inside)


_MESSAGE = "This + makes a List with the text as one of its items."
_HINT = 'To make text, write gsJoin(list, ", ") or $"...{list}".'


def _edge(text: t.Expression, end: int) -> str:
    """The first or last character, if it is written out."""
    part = text.operands[end] if _is_built_text(text) else text
    return part.value[end] if type(part) is t.Literal and part.kind is str and part.value else ""


def _is_built_text(value: t.Expression) -> bool:
    return type(value) is t.Concat or applies(value, op.ADD_TO_TEXT)


def _leads_a_list(join: t.Expression) -> bool:
    left, right = join.operands
    return right.kind is List and (left.kind is str or _is_built_text(left))


def warn_of_text_joined_to_lists(report: Report, expressions: Sequence[t.Expression]) -> None:
    """Warn of `"Foes: " + foes`, which makes a List where a sentence was meant.

    Adding a String to a List is usually right, so there must be a sign of a sentence: a space at
    the end of the text before the List, or a result that is then turned into text.
    """
    for each in expressions:
        if type(each) is not t.Apply:
            continue
        if each.builtin is op.JOIN:
            if _leads_a_list(each) and _edge(each.operands[0], -1) == " ":
                report.warn(each.span, _MESSAGE, _HINT)
        elif each.builtin is op.TO_TEXT and applies(join := each.operands[0], op.JOIN):
            while applies(join.operands[0], op.JOIN):
                join = join.operands[0]
            first = _edge(join.operands[1], 0)
            if _leads_a_list(join) or (first and not first.isalnum()):
                report.warn(join.span, _MESSAGE, _HINT)


_NEW_VALUE = "It changes none of its arguments. Keep the result: {} = {}(...);"


def _builtin_of(statement: t.Statement) -> Builtin | None:
    """The builtin that a statement calls, if the script names one there."""
    if type(statement) is t.Perform:
        return statement.builtin
    if type(statement) is t.Assign and not statement.targets:
        value = statement.operands[0]
        if type(value) is t.Apply and value.builtin.name.startswith("gs"):
            return value.builtin
    return None


def _only_gives(builtin: Builtin) -> bool:
    """Whether a builtin does nothing but return a value. A host's may do more than it declares."""
    is_quiet = builtin.effect in (Effect.PURE, Effect.ROLLS) and VOID not in builtin.results
    return is_quiet and BUILTINS.get(builtin.name) is builtin


class Purposes:
    """What the program's functions do besides giving a result."""

    def __init__(self, functions: Sequence[t.Function]) -> None:
        self.functions = functions

    @cached_property
    def assigned(self) -> set[t.Variable]:
        return {variable for each in self.functions for variable in assigned_in(each.body)}

    @cached_property
    def only_giving(self) -> set[t.Function]:
        """The functions that change, say and assert nothing, and call no function that does."""
        known, callers, acting = set(self.functions), defaultdict(list), []
        for function in self.functions:
            for each in statements_in(function.body):
                if type(each) is t.Call:
                    callers[each.function].append(function)
                elif (builtin := _builtin_of(each)) and builtin.effect is not Effect.ROLLS:
                    acting += [] if _only_gives(builtin) else [function]
        acting += callers.keys() - known
        for function in acting:
            known.discard(function)
            acting += callers.pop(function, ())
        return known


def warn_of_unused_results(
    report: Report, statements: Sequence[t.Statement], read: set[t.Variable], purposes: Purposes
) -> None:
    for each in statements:
        builtin = _builtin_of(each)
        if builtin and Trait.EXPECTS_FAILURE in builtin.traits:
            return
        if each.targets and each.targets[0] in read:
            continue
        if builtin and _only_gives(builtin):
            call = each if each.targets else each.operands[0]
            kind = each.targets[0].kind if each.targets else each.operands[0].kind
            _warn(report, call, builtin.name, kind)
        elif type(each) is t.Call and len(each.targets) == 1:
            # A script that is called gives a value of any kind, and may be there only to be run.
            function, kind = each.function, each.function.result.kind
            if kind not in (VOID, object) and function in purposes.only_giving:
                _warn(report, each, function.name, kind)


def _warn(report: Report, call: t.Statement | t.Expression, name: str, kind: type) -> None:
    hint = "Use the result, or take the call out."
    first = call.operands[0] if call.operands else None
    if type(first) is t.Load and first.variable.name and first.kind is kind:
        if kind is str or issubclass(kind, Container):
            hint = _NEW_VALUE.format(first.variable.name, call.span.text.partition("(")[0].strip())
    report.warn(call.span, f"{name} only gives a result, and nothing uses it.", hint)


_CONVERSIONS = op.CONVERT, op.EXACTLY, op.EXPECT, op.TO_INTEGER, op.TO_FLOAT, op.TO_TEXT
_PARAMETER = "To change the caller's, declare it as ref {type} {name}."
_LOOP_ITEM = "To change the items, write for (ref {type} {name} in ...)."
_ITEM = "Store it back, or name the item itself with ref {type} {name} = ...;"


class _Jumps(NamedTuple):
    """What is live where a `break` and a `continue` lead."""

    after: int = 0
    next_turn: int = 0


def _unconverted(value: t.Expression) -> t.Expression:
    while type(value) is t.Apply and value.builtin in _CONVERSIONS:
        value = value.operands[0]
    return value


def _source(value: t.Expression) -> t.Variable | None:
    value = _unconverted(value)
    return value.variable if type(value) is t.Load else None


class LostChanges:
    """Finds a change to a copy that nothing goes on to read.

    `find_copies` notes each statement that changes a copy: a parameter, a loop's item, or a
    variable that was last assigned an item of something. `warn` then runs a backward liveness
    analysis, with a bit for each of those variables. A change does not count as a read of the
    variable that it changes.

    Loops need no fixed point. The variables live at a loop's head are those live after it, and
    those that one turn may read before assigning them. So each statement is visited at most twice.
    """

    def __init__(self, report: Report, purposes: Purposes, read: set[t.Variable]) -> None:
        self.report, self.purposes, self.read = report, purposes, read
        # For each statement that changes a copy: that variable, and the hint.
        self._changes: dict[t.Statement, tuple[t.Variable, str]] = {}
        # Where each `ref` that is an item goes back to, after its call.
        self._homes: dict[t.Variable, t.Variable] = {}
        self._places: dict[t.Variable, int] = {}
        self._read_by_a_turn: dict[t.Statement, int] = {}

    def find_copies(
        self, statements: Sequence[t.Statement], parameters: Iterable[t.Variable], *, kept: bool
    ) -> None:
        """If the variables are `kept`, as a session's are, a later entry may read them."""
        hints = dict.fromkeys(parameters, _PARAMETER)
        outputs: dict[t.Variable | None, t.Call] = {}
        for each in statements:
            if type(each) is t.ForEach:
                hints[each.targets[0]] = _LOOP_ITEM
            elif (
                type(each) is t.Perform and Trait.PICKS_AN_ITEM in each.builtin.traits and not kept
            ):
                hints[each.targets[0]] = _ITEM
            elif type(each) is t.Call and each.function.refs:
                outputs |= dict.fromkeys(each.targets[1:], each)
                for target in each.targets[1:]:
                    self._note_call(each, target, target, hints)
            elif type(each) is t.Put:
                output = _source(each.operands[-1])
                if output and not output.name and output in outputs:
                    self._homes[output] = each.targets[0]
                    self._note_call(outputs[output], output, each.targets[0], hints)
                else:
                    self._note(each, each.targets[0], hints)
            elif type(each) is t.Assign and each.targets:
                self._note_assignment(each, hints, kept=kept)

    def _note(self, change: t.Statement, copy: t.Variable, hints: dict[t.Variable, str]) -> None:
        if copy in hints and copy.name:
            self._changes[change] = copy, hints[copy]

    def _note_call(
        self, call: t.Call, output: t.Variable, home: t.Variable, hints: dict[t.Variable, str]
    ) -> None:
        """Note a `ref` argument that is a copy, unless the call may be made only for its result."""
        ref = call.function.refs[call.targets.index(output) - 1]
        if call.targets[0] not in self.read and ref in self.purposes.assigned:
            self._note(call, home, hints)

    def _note_assignment(
        self, statement: t.Statement, hints: dict[t.Variable, str], *, kept: bool
    ) -> None:
        (target,), value = statement.targets, _unconverted(statement.operands[0])
        is_item = (
            isinstance(value, t.Index | t.Field)
            or applies(value, op.FIELD)
            or (type(value) is t.Apply and Trait.LOOKS_UP in value.builtin.traits)
        )
        if target in hints and target in loaded([value]):
            if not is_item:
                self._note(statement, target, hints)
        elif type(value) is t.Load and not value.variable.name and value.variable in hints:
            hints[target] = hints[value.variable]
        elif is_item and not kept and (target.kind is ANY or issubclass(target.kind, Container)):
            hints[target] = _ITEM
        else:
            hints.pop(target, None)

    def warn(self, body: t.Block) -> None:
        for change, (copy, _) in self._changes.items():
            for variable in (copy, *self._changed_by(change)):
                self._places.setdefault(variable, len(self._places))
        if self._changes:
            self._live_before(body, 0, _Jumps(), warns=True)

    def _changed_by(self, statement: t.Statement) -> list[t.Variable]:
        if type(statement) is t.Call:
            return [self._homes.get(each, each) for each in statement.targets[1:]]
        return list(statement.targets)

    def _bits(self, variables: Iterable[t.Variable]) -> int:
        return sum({1 << self._places[each] for each in variables if each in self._places})

    def _live_before(self, block: t.Block, live: int, jumps: _Jumps, *, warns: bool) -> int:
        for each in reversed(block):
            reads = self._bits(loaded(each.operands))
            if warns and each in self._changes and not live & self._bits(self._changed_by(each)):
                copy, hint = self._changes[each]
                message = f"{copy.name} is a copy, and nothing reads this change to it."
                self.report.warn(each.span, message, hint.format(type=copy.type, name=copy.name))
            match each:
                case t.If():
                    then = self._live_before(each.then, live, jumps, warns=warns)
                    live = then | self._live_before(each.otherwise, live, jumps, warns=warns)
                case t.Loop() | t.ForEach():
                    live = self._live_at_head(each, live, reads, warns=warns)
                case t.Break():
                    live = jumps.after
                case t.Continue():
                    live = jumps.next_turn
                case t.Return():
                    live = 0
                case t.Assign() if not each.targets and _is_only_a_check(each.operands[0]):
                    reads = 0
                case _ if type(each) is t.Put or (type(each) is t.Assign and each in self._changes):
                    reads &= ~self._bits(each.targets)
                case _:
                    live &= ~self._bits(each.targets)
            live |= reads
        return live

    def _live_at_head(
        self, loop: t.Loop | t.ForEach, after: int, reads: int, *, warns: bool
    ) -> int:
        if loop not in self._read_by_a_turn:
            self._read_by_a_turn[loop] = self._turn(loop, 0, 0, warns=False)
        head = after | self._read_by_a_turn[loop] | (reads if type(loop) is t.Loop else 0)
        if warns:
            self._turn(loop, head, after, warns=True)
        return head

    def _turn(self, loop: t.Loop | t.ForEach, head: int, after: int, *, warns: bool) -> int:
        if isinstance(loop, t.Loop):
            head = self._live_before(loop.step, head, _Jumps(), warns=warns)
        return self._live_before(loop.body, head, _Jumps(after, head), warns=warns)


def _is_only_a_check(value: t.Expression) -> bool:
    """Whether it only makes sure that a place has a value, or the right type."""
    return isinstance(_unconverted(value), t.Load | t.Index)


def warn_of_mistakes(
    report: Report,
    main: t.Function,
    others: Sequence[t.Function],
    adopted: Collection[t.Function],
    *,
    in_session: bool,
) -> None:
    """Add the warnings to the report. A body with an error has gaps, so errors suppress them."""
    if report.errors:
        return
    purposes = Purposes(others)
    for function in (main, *others):
        if function in adopted:
            continue
        source = function.span.source
        if source.name.startswith("stdlib/") and source is not main.span.source:
            continue
        statements = list(statements_in(function.body))
        expressions = list(expressions_in(x for each in statements for x in each.operands))
        read = {each.variable for each in expressions if type(each) is t.Load}
        is_main = function is main
        changes = LostChanges(report, purposes, read)
        changes.find_copies(
            statements, () if is_main else function.parameters, kept=is_main and in_session
        )
        changes.warn(function.body)
        warn_of_unused_results(report, statements, read, purposes)
        warn_of_reused_counters(report, function.body)
        warn_of_text_joined_to_lists(report, expressions)
