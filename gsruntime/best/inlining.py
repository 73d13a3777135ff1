"""Inlines each function that asks, so that a game's whole state is in one stack frame.

In an inlined copy, a `return` sets the call's results and a flag that skips the rest of the copy.
If the caller does nothing afterwards but compute and return, that code is repeated at each
`return`, and no flag is needed. Functions that recurse by tail calls become one loop. Other
recursion, and commands, stay calls.

Each variable and prompt gets a label from its position in the source and the calls that lead to it.
A saved policy uses these labels, so they do not depend on any `--of` expression.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from attrs import define, evolve

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in, statements_in
from gsruntime.odds import costs
from gsruntime.odds.passes.flow import Determinism
from gsruntime.odds.passes.regions import indexed_loops
from gsruntime.odds.rewrites import reached, rewritten
from gsruntime.values.kinds import VOID
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span

Values = Sequence[t.Expression]

_RETURNED, _CALLED_AGAIN = 1, 2


class Inlined(NamedTuple):
    """The inlined program, with the label of each variable and of each prompt."""

    main: t.Function
    labels: dict[t.Variable, str]
    sites: dict[t.Statement, str]


def asks(statement: t.Statement) -> bool:
    return isinstance(statement, t.Perform) and statement.builtin.effect is Effect.ASKS


def inlined(main: t.Function, has_ending: bool, meter: Meter) -> Inlined:
    """If `has_ending`, `main` calls the script first and then computes an `--of` expression."""
    return _Inliner(rewritten(main, lambda statement: [statement]), meter).inline(has_ending)


def speaks(statement: t.Statement) -> bool:
    if not isinstance(statement, t.Perform) or statement.builtin.effect is not Effect.ACTS:
        return False
    return any(each.role for each in statement.builtin.parameters)


def with_messages_inlined(program: Inlined, main: t.Function, meter: Meter) -> Inlined:
    """Also inlines each function that speaks, and keeps the program's variables and labels.

    `main` is the program's own function, or a copy of it with other expressions.
    """
    inliner = _Inliner(rewritten(main, lambda x: [x]), meter, lambda x: asks(x) or speaks(x))
    inliner.kept = {*main.parameters, *main.unset, *assigned_in(main.body)}
    inliner.unset += main.unset
    made = inliner.inline(has_ending=False).main
    old, new = (filter(asks, statements_in(each.body)) for each in (program.main, made))
    sites = {x: program.sites[y] for x, y in zip(new, old, strict=True)}
    return Inlined(made, program.labels, sites)


def _equals(variable: t.Variable, number: int, span: Span) -> tuple[t.Expression]:
    return (t.Compare(int, span, (t.load(variable, span), t.literal(number, span)), "=="),)


def _tail_calls(function: t.Function) -> Iterator[t.Statement]:
    """The calls whose results are returned as they are."""

    def returns(targets: Sequence[t.Variable], rest: t.Block) -> bool:
        held = {variable: at for at, variable in enumerate(targets)}
        for statement in rest:
            values = statement.operands
            loads = [held.get(x.variable) if isinstance(x, t.Load) else None for x in values]
            if isinstance(statement, t.Return):
                loads[0] = 0 if function.result.kind is VOID else loads[0]
                return loads == list(range(len(targets)))
            if type(statement) is not t.Assign or not statement.targets or loads[0] is None:
                return False
            held[statement.targets[0]] = loads[0]
        return False

    def search(block: t.Block, after: t.Block) -> Iterator[t.Statement]:
        for at, statement in enumerate(block, 1):
            if isinstance(statement, t.Call) and returns(statement.targets, block[at:] + after):
                yield statement
            for inner in statement.blocks:
                yield from search(inner, block[at:] + after if isinstance(statement, t.If) else [])

    return search(function.body, [])


class _PromptFinder(Determinism):
    """Finds the code that leads to no prompt, by counting prompts as the only draws."""

    def is_draw(self, statement: t.Statement) -> bool:
        return asks(statement) or (
            isinstance(statement, t.Call) and not self._known.get(statement.function, True)
        )


@define
class _Copy:
    """One inlined copy of a function. `leave` gives the code for a `return`.

    If there is no `flag`, that code ends the script.
    """

    function: t.Function
    path: str
    names: dict[t.Variable, str]
    leave: Callable[[Values, Span], t.Block]
    flag: t.Variable | None
    variables: dict[t.Variable, t.Variable]
    # The copies that it shares a loop with, and the variable that says whose turn it is.
    group: dict[t.Function, "_Copy"]
    turn: t.Variable | None = None


class _Inliner:
    def __init__(
        self, main: t.Function, meter: Meter, is_wanted: Callable[[t.Statement], bool] = asks
    ) -> None:
        self.main, self.meter = main, meter
        # The variables of `main` that are not renamed.
        self.kept: set[t.Variable] = set()
        self.labels: dict[t.Variable, str] = {}
        self.sites: dict[t.Statement, str] = {}
        self.unset: list[t.Variable] = []
        self.below = {function: reached(function) for function in reached(main)}
        asking = {x for x in self.below if any(map(is_wanted, statements_in(x.body)))}
        self.asking = {x for x, below in self.below.items() if not asking.isdisjoint(below)}
        self.quiet = _PromptFinder(self.asking)
        for function in self.below:
            function.refs = ()
            function.body = indexed_loops(function.body, self.quiet)
        self.tail_calls = {call for function in self.asking for call in _tail_calls(function)}
        self.script_call: t.Statement | None = None

    def inline(self, has_ending: bool) -> Inlined:
        main = self.main
        self.script_call = main.body[0] if has_ending else None
        copy = self._copy(
            main, "of" * has_ending, lambda x, span: [t.Return(span, (), (*x,))], None
        )
        parameters = tuple(self._variable(copy, each) for each in main.parameters)
        body = self._body(copy)
        made = evolve(main, parameters=parameters, body=body, unset=self.unset)
        return Inlined(made, self.labels, self.sites)

    def _copy(
        self,
        function: t.Function,
        path: str,
        leave: Callable[[Values, Span], t.Block],
        flag: t.Variable | None,
    ) -> _Copy:
        names, counts = {}, Counter[str]()
        for statement in statements_in(function.body):
            for target in statement.targets:
                if target not in names:
                    counts[name := f"{target.name}@{statement.span.start}"] += 1
                    names[target] = f"{name}.{counts[name]}"
        return _Copy(function, path, names, leave, flag, {}, {})

    def _new(self, label: str, like: t.Variable) -> t.Variable:
        self.labels[made := t.Variable(like.name, like.type)] = label
        self.unset.append(made)
        return made

    def _variable(self, copy: _Copy, variable: t.Variable) -> t.Variable:
        if copy.function is self.main and variable in self.kept:
            return variable
        if variable not in copy.variables:
            label = f"{copy.path}/{copy.names.get(variable, variable.name)}"
            copy.variables[variable] = self._new(label, variable)
        return copy.variables[variable]

    def _value(self, copy: _Copy, value: t.Expression) -> t.Expression:
        if isinstance(value, t.Load):
            return evolve(value, variable=self._variable(copy, value.variable))
        if not value.operands:
            return value
        return evolve(value, operands=tuple(self._value(copy, each) for each in value.operands))

    def _body(self, copy: _Copy) -> t.Block:
        function = copy.function
        unset = (each for each in function.unset if each not in function.parameters)
        return _cleared([self._variable(copy, x) for x in unset], function.span) + self._block(
            copy, function.body, in_loop=False
        )

    def _group(self, call: t.Statement) -> list[t.Function] | None:
        """Returns the functions that recurse with the callee, or None if it is not inlined."""
        if not isinstance(call, t.Call) or call.catches or call.function not in self.asking:
            return None
        group = [x for x in self.below[call.function] if call.function in self.below[x]]
        calls = [
            each
            for function in group
            for each in statements_in(function.body)
            if isinstance(each, t.Call) and each.function in group
        ]
        if not self.tail_calls.issuperset(calls):
            return None
        return group if calls else []

    def _block(self, copy: _Copy, block: t.Block, *, in_loop: bool) -> t.Block:
        made: t.Block = []
        for at, statement in enumerate(block, 1):
            self.meter.pay(costs.REWRITE_STATEMENT)
            span, values = statement.span, [self._value(copy, x) for x in statement.operands]
            targets = tuple(self._variable(copy, each) for each in statement.targets)
            leaving = [t.Break(span, (), ())] if copy.flag and in_loop else []
            if isinstance(statement, t.Return):
                return [*made, *copy.leave(values, span), *leaving]
            if isinstance(statement, t.Call) and statement.function in copy.group:
                return [*made, *self._again(copy, statement.function, values, span), *leaving]
            if isinstance(statement, t.Call) and (group := self._group(statement)) is not None:
                path = (
                    "" if statement is self.script_call else f"{copy.path}/{span.start}-{span.end}"
                )
                rest = block[at:]
                only_returns = (
                    rest and isinstance(rest[-1], t.Return) and not (copy.flag or in_loop)
                )
                if only_returns and not group and all(map(self.quiet.holds, rest)):
                    return made + self._last(copy, statement, path, values, targets, rest)
                made += self._flagged(statement, path, values, targets, group)
                continue
            inside = in_loop or not isinstance(statement, t.If)
            blocks = [self._block(copy, each, in_loop=inside) for each in statement.blocks]
            made.append(evolve(statement, targets=targets, operands=(*values,)).with_blocks(blocks))
            if asks(statement):
                self.sites[made[-1]] = f"{copy.path}/{span.start}"
            if copy.flag and any(_leaves(copy, each) for each in statements_in([statement])):
                made += self._unless_left(copy, statement, block[at:], leaving)
                if not in_loop:
                    break
        return made

    def _unless_left(
        self, copy: _Copy, statement: t.Statement, rest: t.Block, leaving: Sequence[t.Statement]
    ) -> t.Block:
        assert copy.flag
        span, test = statement.span, _equals(copy.flag, 0, statement.span)
        if leaving:
            return [] if isinstance(statement, t.If) else [t.If(span, (), test, [], [*leaving])]
        return [t.If(span, (), test, self._block(copy, rest, in_loop=False), [])] if rest else []

    def _entering(self, copy: _Copy, values: Values) -> t.Block:
        pairs = zip(copy.function.parameters, values, strict=True)
        return [t.assign(self._variable(copy, parameter), value) for parameter, value in pairs]

    def _last(
        self,
        caller: _Copy,
        call: t.Call,
        path: str,
        values: Values,
        targets: Sequence[t.Variable],
        rest: t.Block,
    ) -> t.Block:
        """Inlines a call after which the caller only runs `rest` and returns."""

        def leave(results: Values, _: Span) -> t.Block:
            return [*map(t.assign, targets, results), *self._block(caller, rest, in_loop=False)]

        copy = self._copy(call.function, path, leave, None)
        return self._entering(copy, values) + self._body(copy)

    def _flagged(
        self,
        call: t.Call,
        path: str,
        values: Values,
        targets: Sequence[t.Variable],
        group: Sequence[t.Function],
    ) -> t.Block:
        """Inlines a call, or a group of tail calls, with a flag that says it has returned."""
        span, flag = call.span, self._new(f"{path}!", t.Variable("", int))
        results = [
            self._new(f"{path}={at}", t.Variable("", x.type)) for at, x in enumerate(targets)
        ]

        def leave(given: Values, where: Span) -> t.Block:
            return [*map(t.assign, results, given), t.assign(flag, t.literal(_RETURNED, where))]

        copies = {
            function: self._copy(function, f"{path}~{at}" if at else path, leave, flag)
            for at, function in enumerate(group or [call.function])
        }
        made = self._entering(copies[call.function], values) + _cleared(results, span)
        start = t.assign(flag, t.literal(0, span))
        if not group:
            made += [start, *self._body(copies[call.function])]
        else:
            turn, body = self._new(f"{path}?", flag), t.Block()
            for at, copy in enumerate(copies.values()):
                copy.group, copy.turn = copies, turn
                own = self._body(copy)
                body = [t.If(span, (), _equals(turn, at, span), own, body)] if at else own
            end = t.If(span, (), _equals(flag, _RETURNED, span), [t.Break(span, (), ())], [])
            loop = t.Loop(span, (), (t.literal(1, span),), [start, *body, end], [])
            made += [
                *self._idle(copies, call.function, span),
                t.assign(turn, t.literal(0, span)),
                loop,
            ]
        return made + [t.assign(x, t.load(y, span)) for x, y in zip(targets, results, strict=True)]

    def _idle(self, group: dict[t.Function, _Copy], running: t.Function, span: Span) -> t.Block:
        """Clears the other functions' parameters, whose old values would add states."""
        idle = (copy for function, copy in group.items() if function is not running)
        return _cleared([self._variable(x, y) for x in idle for y in x.function.parameters], span)

    def _again(self, copy: _Copy, function: t.Function, values: Values, span: Span) -> t.Block:
        assert copy.flag and copy.turn
        held = [t.Variable("", value.type) for value in values]
        return [
            *map(t.assign, held, values),
            *self._entering(copy.group[function], [t.load(each, span) for each in held]),
            *self._idle(copy.group, function, span),
            t.assign(copy.turn, t.literal(list(copy.group).index(function), span)),
            t.assign(copy.flag, t.literal(_CALLED_AGAIN, span)),
        ]


def _leaves(copy: _Copy, statement: t.Statement) -> bool:
    is_again = isinstance(statement, t.Call) and statement.function in copy.group
    return is_again or isinstance(statement, t.Return)


def _cleared(variables: Sequence[t.Variable], span: Span) -> t.Block:
    return [t.assign(each, t.literal(None, span)) for each in variables]
