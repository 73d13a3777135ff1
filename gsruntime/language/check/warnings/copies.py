"""Finds a change to a copy that nothing goes on to read.

A pass in source order notes each statement that changes a copy: a parameter, a loop's item, or a
variable that was last given an item of something. A backward pass then follows which of those
variables are live, as a bit set. A change does not count as reading the variable that it changes.

No loop is iterated: what is live at its head is what is live after it, and what one turn may read
before assigning it. That is found once for each loop, so a statement is visited at most twice.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.check.warnings.results import Purposes
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, loaded
from gsruntime.language.resolve.report import Report
from gsruntime.values.kinds import ANY, Container

_CONVERSIONS = op.CONVERT, op.EXACTLY, op.EXPECT, op.TO_INTEGER, op.TO_FLOAT, op.TO_TEXT
_GET, _PICK = BUILTINS["gsGet"], BUILTINS["gsPick"]
_PARAMETER = "To change the caller's, declare it as ref {type} {name}."
_LOOP_ITEM = "To change the items, write for (ref {type} {name} in ...)."
_ITEM = "Store it back, change the item where it is, or pass the item to a ref parameter."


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
            elif type(each) is t.Perform and each.builtin is _PICK and not kept:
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
        """A call whose result is used may change a copy only so as to work that out."""
        ref = call.function.refs[call.targets.index(output) - 1]
        if call.targets[0] not in self.read and ref in self.purposes.assigned:
            self._note(call, home, hints)

    def _note_assignment(
        self, statement: t.Statement, hints: dict[t.Variable, str], *, kept: bool
    ) -> None:
        (target,), value = statement.targets, _unconverted(statement.operands[0])
        is_item = (
            isinstance(value, t.Index | t.Field) or applies(value, op.FIELD) or applies(value, _GET)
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
