"""The variables of the code being traced. After a join, a value is merged when it is next read."""

from collections.abc import Sequence

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.network.nodes import Node, Symbolic, Term, Unsuited
from gsruntime.odds.network.shapes import Branch, Traced
from gsruntime.odds.network.sums import Sum
from gsruntime.odds.network.values import Values
from gsruntime.values.kinds import Container

Held = dict[t.Variable, Traced]


class _Choice:
    """One of two values. `guard` is that of the code after the join."""

    __slots__ = ("branch", "exits", "guard", "may_be_unset", "no", "value", "yes")

    def __init__(self, branch: Branch, guard: Term, yes: Traced, no: Traced) -> None:
        self.branch, self.guard, self.yes, self.no = branch, guard, yes, no
        self.may_be_unset: bool = _may_be_unset(yes) or _may_be_unset(no)
        self.value: Traced = None
        self.exits: list[tuple[Term, Traced]] = []


def _may_be_unset(value: Traced) -> bool:
    return value is None or (type(value) is _Choice and value.may_be_unset)


def _is_scalar(value: Traced) -> bool:
    return isinstance(value, Node | Sum) or not isinstance(value, Symbolic | Container)


def _settled(value: Traced) -> Traced:
    return value.value if type(value) is _Choice else value


class Variables:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.held: Held = {}

    def merged(self, branch: Branch, guard: Term, yes: Held, no: Held) -> Held:
        self.values.budget.pay(1 + len(yes) // costs.CHEAP_ITEMS_PER_STEP)
        return {
            variable: a
            if (a := yes.get(variable)) is (b := no.get(variable))
            else _Choice(branch, guard, a, b)
            for variable in yes | no
        }

    def may_be_unset(self, variable: t.Variable) -> bool:
        """Whether it has a value on only some paths."""
        value = self.held.get(variable)
        return value is not None and _may_be_unset(value)

    def is_set(self, variable: t.Variable) -> bool:
        if self.may_be_unset(variable):
            raise Unsuited
        return self.held.get(variable) is not None

    def read(self, load: t.Load) -> Traced:
        value = self.held.get(load.variable)
        if value is None or (load.checked and _may_be_unset(value)):
            raise Unsuited
        return self.forced(value) if type(value) is _Choice else value

    def note_exits(self, exits: Sequence[tuple[Term, Held]]) -> None:
        """The variables have just been merged from these, each with the guard that reaches it."""
        for variable, value in self.held.items():
            if type(value) is _Choice and all(held.get(variable) is not value for _, held in exits):
                self.values.budget.pay_items(len(exits))
                value.exits = [(guard, held.get(variable)) for guard, held in exits]

    def forced(self, value: Traced) -> Traced:
        stack, outer = [value] * (type(value) is _Choice), self.values.guard
        while stack:
            choice = stack[-1]
            parts = [x for _, x in choice.exits] or [choice.yes, choice.no]
            if waiting := [x for x in parts if type(x) is _Choice and x.value is None]:
                stack += waiting
            elif not all(map(_is_scalar, (_settled(x) for _, x in choice.exits))):
                choice.exits = []
            elif stack.pop().value is None:
                self.values.guard = choice.guard
                choice.value = self._in_order(choice) if choice.exits else self._chosen(choice)
        self.values.guard = outer
        return _settled(value)

    def _chosen(self, choice: _Choice) -> Traced:
        yes, no = _settled(choice.yes), _settled(choice.no)
        if yes is None or no is None:
            return no if yes is None else yes
        return self.values.select(choice.branch, yes, no)

    def _in_order(self, choice: _Choice) -> Traced:
        """The first exit is merged first, so that each turn can be forgotten when it is over."""
        merged = last = None
        for guard, held in choice.exits:
            if (value := _settled(held)) is not None and value is not last:
                is_first, last = merged is None, value
                merged = (
                    value if is_first else self.values.select(Branch(guard, guard), value, merged)
                )
        return merged
