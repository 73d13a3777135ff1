"""Compiles statements and functions, and inserts the code that counts steps.

Counting at every statement would be slow, so steps are paid in advance for a stretch of code. A
payment comes on entering a function, at each turn of a loop, and wherever straight-line code has
grown long. A short `if` is paid for by the code around it, at the price of its costlier branch. A
long branch pays for itself. A counted loop that cannot end early pays for many turns at once.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.language.builtins.chance import DICE
from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.expressions import SHORT_TEXT, is_simple
from gsruntime.language.compiler.ownership import escaping, lent, may_be_container
from gsruntime.language.compiler.refs import RefWriter
from gsruntime.language.compiler.unit import TURNS_PAID_AT_ONCE, Unit
from gsruntime.language.compiler.writes import GATHERED
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import range_counter_of
from gsruntime.language.ir.walk import (
    appended,
    applies,
    assigned_in,
    expressions_in,
    is_load_of,
    is_taken,
    own_jumps,
    read_in,
    removed,
    statements_in,
)
from gsruntime.values.kinds import NUMBERS, VOID
from gsruntime.values.source import Span

# Statements, and the steps that the code before them must pay for them.
Priced = tuple[list[ast.stmt], int]

_LONGEST_UNPAID = 16
_DEAREST_UNPAID_BRANCH = 6
_EIGHTHS_OF_A_STEP = {t.Apply: 6, t.Concat: 16, t.Index: 2, t.Compare: 2}
_PAY = "steps -= N\nif steps < 0: rt.out_of_steps()"
_ENTER = "nonlocal steps\nd -= 1\nif d < 0: too_deep(rt)"
_ENTER_LEAF = "nonlocal steps\nif d < 1: too_deep(rt)"
# CPython 3.11 never specialises `while test:` in a function that is called once.
_LOOP = "while True:\n if not X: break\n BODY"
# With a `continue`, the step goes at the top, so that its code is not repeated.
_STEP_FIRST = "F = False\nwhile True:\n if F: STEP\n F = True\n if not X: break\n BODY"

_COUNT = "for I in R: BODY\nelse:\n if I < E: I = in_range(E)"
_TURNS = "R = range(I, E)"
_PAID_ITEMS = f"""
turns = L
if len(turns) > {TURNS_PAID_AT_ONCE}:
    turns = paid_items(rt, turns, N)
else:
    steps -= N * len(turns)
    if steps < 0: rt.out_of_steps()
for X in turns: B
"""
_PAID_TURNS = f"""
R = range(I, E)
if E - I > {TURNS_PAID_AT_ONCE}:
    R = paid_turns(rt, R, N)
elif I < E:
    steps -= N * (E - I)
    if steps < 0: rt.out_of_steps()
"""


def _counter(loop: t.Loop) -> t.Variable | None:
    """The `i` of `for (...; i < n; i++)`, if it is sure to have a value."""
    counter = range_counter_of(loop) if len(loop.step) == 1 else None
    return counter if counter and is_simple(loop.operands[0].operands[0]) else None


def _runs_to_its_end(loop: t.Loop | t.ForEach) -> bool:
    """Whether the loop takes all its turns unless it fails, and prompts nobody on the way."""
    return not any(isinstance(jump, t.Break) for jump in own_jumps(loop.body)) and not any(
        isinstance(each, t.Return | t.Call)
        or (isinstance(each, t.Perform) and each.builtin.effect is Effect.ASKS)
        for each in statements_in(loop.body)
    )


def _gathers(loop: t.ForEach, made: t.Variable) -> bool:
    """Whether the loop is a comprehension that only appends single items to `made`."""
    if made.name or not _runs_to_its_end(loop):
        return False
    growths = [appended(each) for each in statements_in(loop.body) if made in each.targets]
    return (
        len(growths) == (read_in([loop]).count(made)) == 1
        and growths[0] is not None
        and all(part.kind in GATHERED for part in growths[0][1])
    )


def _keeps_no_item(loop: t.ForEach) -> bool:
    """Whether a comprehension's body only looks at its item, which then goes out of scope."""
    match loop.body:
        case [t.Assign(targets=[named], operands=[item]), *rest] if is_load_of(item, *loop.targets):
            operands = (x for each in statements_in(rest) for x in each.operands)
            return {named, *loop.targets}.isdisjoint(x for x, _ in escaping(operands))
    return False


def _escaping_into(loop: t.ForEach, *, is_comprehension: bool) -> Iterator[tuple[t.Variable, bool]]:
    """What a loop disowns. One that does not write its container can keep only the items."""
    (over,), written = loop.operands, set(assigned_in(loop.body))
    source = over.operands[0] if isinstance(over, t.Apply) and over.builtin.looped else over
    keeps = may_be_container(loop.targets[0].kind)
    for variable, is_whole in escaping([over]):
        if variable in written or (is_whole and not is_load_of(source, variable)):
            yield variable, is_whole
        elif keeps and not (is_comprehension and _keeps_no_item(loop)):
            yield variable, False


def price_of(statement: t.Statement) -> int:
    """The steps for a statement itself, without its blocks or the work of its builtins."""
    if isinstance(statement, t.Mark):
        return 0
    eighths = 0
    for value in expressions_in(statement.operands):
        eighths += _EIGHTHS_OF_A_STEP.get(type(value), 1)
        if isinstance(value, t.Literal) and value.kind is str:
            eighths += len(value.value) // 64
        elif isinstance(value, t.Concat):
            eighths += 24 * sum(part.kind is float for part in value.operands)
    return max(1, eighths // 8)


def _is_quick_exit(body: t.Block) -> bool:
    """Whether the body opens like `if (n < 2) return n;`. The call's own step pays for that."""
    match body:
        case [t.If(then=[t.Return() as leave], otherwise=[]) as test, *_]:
            return price_of(test) == price_of(leave) == 1
    return False


def may_return_an_operand(statement: t.Statement) -> bool:
    """Whether a call may return an argument, which is its only way to keep a reference to one."""
    return any(target.kind not in (*NUMBERS, VOID) for target in statement.targets)


class StatementWriter(RefWriter):
    """Compiles one function. `link` queues a callee for compiling, and returns its Python name."""

    def __init__(
        self, unit: Unit, function_name: str, body: t.Block, link: Callable[[t.Function], str]
    ) -> None:
        super().__init__(unit, function_name, body)
        self.link = link
        self.refs: list[t.Variable] = []

    def function(self, function: t.Function) -> ast.stmt:
        span, name = function.span, self.unit.name
        # Numbered first, since newer Pythons misreport a line that comes before its function's.
        line = self.line(span)
        self.refs = [ref for ref in function.refs if may_be_container(ref.kind)]
        for ref in self.refs:
            self.track(ref, below=True)
        # A frame with many variables is slow to set up.
        setup = (len(function.parameters) + len(function.unset) + len(self.flags)) // 8
        free = int(not setup and len(function.body) < 64 and _is_quick_exit(function.body))
        self.steady = {*function.parameters} - {*function.unset, *assigned_in(function.body)}
        early, _ = self.block(function.body[:free])
        body, price = self.block(function.body[free:])
        price += free + setup + len(body) // 64 + len(self.tested_once) // 2
        is_leaf = not any(isinstance(each, t.Call) for each in statements_in(function.body))
        # The call's own step pays for a function that is one small statement.
        if not (is_leaf and price == len(function.body) == 1):
            body = self.paid((body, price), span)
        start = self.lines(_ENTER_LEAF if is_leaf else _ENTER, span)
        for text, flag in self.tested_once.items():
            start += self.lines(f"Q = len(X) < {SHORT_TEXT}", span, Q=flag, X=name(text))
        body = early + body
        start += self.release((each for each in self.flags if each not in self.refs), span)
        for variable in function.unset:
            if variable not in function.parameters:
                start += self.lines("X = None", span, X=name(variable))
        parameters = ["d", *map(name, function.parameters), *self.ownership(self.refs)]
        return py.function(name(function), parameters, start + body, line)

    def paid(self, code: Priced, span: Span) -> list[ast.stmt]:
        return self.lines(_PAY, span, N=self.constant(max(code[1], 1), span)) + code[0]

    def block(self, block: t.Block) -> Priced:
        runs: list[Priced] = [([], 0)]
        starts = []
        for statement, following in zip_longest(block, block[1:]):
            code, price = runs[-1]
            if price > _LONGEST_UNPAID:
                code, price = [], 0
                runs.append((code, price))
                starts.append(statement.span)
            self.temporaries = 0
            more, extra = self.statement(statement, following)
            code += more
            runs[-1] = code, price + extra + price_of(statement)
        for run, span in zip(runs[1:], starts, strict=True):
            runs[0][0].extend(self.paid(run, span))
        return runs[0]

    def statement(self, statement: t.Statement, following: t.Statement | None) -> Priced:
        match statement:
            case t.If():
                return self._if(statement)
            case t.Loop() if counter := _counter(statement):
                return self._counted(statement, counter), 0
            case t.Loop():
                return self._loop(statement), 0
            case t.ForEach():
                return self._for_each(statement), 0
            case t.Assign(targets=[target], operands=[value]) if (
                applies(value, op.LIST_OF) and not value.operands and target in self.flags
            ):
                is_gathered = isinstance(following, t.ForEach) and _gathers(following, target)
                code = self.start_list(target, statement.span, is_gathered=is_gathered)
            case t.Assign() if growth := appended(statement):
                code = self.append(*growth, statement.span)
            case t.Assign() if at := removed(statement):
                code = self.remove(statement, at)
            case t.Assign():
                keeps = bool(statement.targets) and not (
                    following and is_taken(statement, following)
                )
                code = self.store(statement, self.value(statement.operands[0]), keeps=keeps)
            case t.Put():
                code = self.put(statement)
            case t.Perform():
                code = self.perform(statement)
            case t.Call():
                code = self.call(statement)
            case t.OddsOf():
                function = self.unit.hold(statement.function)
                odds = self.code(
                    "rt.odds(F, (X,))", statement.span, F=function, X=self.values(statement)
                )
                code = self.store(statement, odds, keeps=True)
            case _:
                code = self.leave(statement)
        self.facts.after(statement)
        return code, 0

    def values(self, statement: t.Statement) -> list[ast.expr]:
        return [self.value(operand) for operand in statement.operands]

    def tupled(self, nodes: Sequence[ast.expr], span: Span, *, store: bool = False) -> ast.expr:
        """One node as it is, or else a tuple of them."""
        context = ast.Store() if store else ast.Load()
        return (
            nodes[0]
            if len(nodes) == 1
            else py.located(ast.Tuple, self.line(span), [*nodes], context)
        )

    def store(self, statement: t.Statement, value: ast.expr, *, keeps: bool) -> list[ast.stmt]:
        """Set the targets. `keeps` says that the operands' values may outlive the statement."""
        span = statement.span
        names = [
            py.name(self.unit.name(each), self.line(span), store=True) for each in statement.targets
        ]
        code = self.lines(
            "X = V", span, X=self.tupled(names, span, store=True) if names else "_", V=value
        )
        if keeps:
            code += self.escape(statement.operands, span, [x.type for x in statement.targets])
        return code + self.release(statement.targets, span)

    def perform(self, statement: t.Perform) -> list[ast.stmt]:
        builtin, count = statement.builtin, next(iter(statement.operands), None)
        is_one_die = builtin is DICE and isinstance(count, t.Literal) and count.value == 1
        template, helper = "rt.roll(X)" if is_one_die else "F(rt, X)", builtin.function
        call = self.code(
            template, statement.span, F=self.unit.hold(helper), X=self.values(statement)
        )
        code = self.store(statement, call, keeps=may_return_an_operand(statement))
        if builtin.effect is Effect.ASKS or Trait.NEEDS_ITS_LINE in builtin.traits:
            code[:0] = self.lines("rt.site = S", statement.span, S=self.unit.hold(statement.span))
        return code

    def call(self, statement: t.Call) -> list[ast.stmt]:
        if lent(statement):
            return self.lend(statement, self.link(statement.function))
        template = "rt.attempt(F, d, X)" if statement.catches else "F(d, X)"
        call = self.code(
            template, statement.span, F=self.link(statement.function), X=self.values(statement)
        )
        return self.store(statement, call, keeps=may_return_an_operand(statement))

    def leave(self, statement: t.Statement) -> list[ast.stmt]:
        span = statement.span
        if isinstance(statement, t.Return) and self.refs:
            names = [py.name(each, self.line(span)) for each in self.ownership(self.refs)]
            leave = self.lines("return (X,)", span, X=self.values(statement) + names)
            return self.escape(statement.operands[:1], span) + leave
        if isinstance(statement, t.Return):
            return self.lines("return X", span, X=self.tupled(self.values(statement), span))
        return self.lines("break" if isinstance(statement, t.Break) else "continue", span)

    def _if(self, statement: t.If) -> Priced:
        (condition,), span = statement.operands, statement.span
        test, before = self.test(condition), self.facts
        branches, ends, price = [], [], 0
        for block, holds in ((statement.then, True), (statement.otherwise, False)):
            self.facts = before.given(condition, holds)
            code, cost = self.block(block)
            if cost > _DEAREST_UNPAID_BRANCH:
                code, cost = self.paid((code, cost), block[0].span), 0
            branches.append(code)
            price = max(price, cost)
            if not (block and isinstance(block[-1], t.Return | t.Break | t.Continue)):
                ends.append(self.facts)
        self.facts = ends[0].joined(ends[-1]) if ends else before
        template = "if X: A\nelse: B" if branches[1] else "if X: A"
        return self.lines(template, span, X=test, A=branches[0], B=branches[1]), price

    def _loop(self, loop: t.Loop) -> list[ast.stmt]:
        (condition,), span = loop.operands, loop.span
        self.facts = always = self.facts.throughout(loop)
        test = self.test(condition)
        self.facts = always.given(condition, True)
        self.loops += 1
        body, price = self.block(loop.body)
        continues = any(isinstance(jump, t.Continue) for jump in own_jumps(loop.body))
        if continues:
            self.facts = always.given(condition, True).throughout(t.If(span, (), (), loop.body, []))
        step, step_price = self.block(loop.step)
        self.loops -= 1
        self.facts = always
        body = self.paid((body, price + step_price + price_of(loop) - bool(step)), span)
        if continues and step:
            return self.lines(
                _STEP_FIRST, span, F=f"again{self.loops}", STEP=step, X=test, BODY=body
            )
        return self.lines(_LOOP, span, X=test, BODY=body + step)

    def _counted(self, loop: t.Loop, counter: t.Variable) -> list[ast.stmt]:
        (condition,), span = loop.operands, loop.span
        assert isinstance(condition, t.Compare)
        names = {"I": self.unit.name(counter), "E": f"end{self.loops}", "R": "turns"}
        end = "E = X" if condition.symbol == "<" else "E = X + 1"
        code = self.lines(end, span, X=self.value(condition.operands[1]), **names)
        always = self.facts.throughout(loop)
        self.facts = always.given(condition, True)
        self.loops += 1
        body, price = self.block(loop.body)
        self.loops -= 1
        self.facts = always
        if _runs_to_its_end(loop):
            code += self.lines(_PAID_TURNS, span, N=self.constant(price + 1, span), **names)
        else:
            code += self.lines(_TURNS, span, **names)
            body = self.paid((body, price + 1), span)
        return code + self.lines(_COUNT, span, BODY=body, **names)

    def _for_each(self, loop: t.ForEach) -> list[ast.stmt]:
        span, (over,), gathered = loop.span, loop.operands, self.take_new_list()
        if isinstance(over, t.Apply) and (template := over.builtin.looped):
            # If the body writes the container, it is disowned below, and so the write copies it.
            (first, again), helper = (
                self.once(over.operands[0]),
                self.unit.hold(over.builtin.function),
            )
            items = self.code(template, span, X=first, A=again, F=helper)
        else:
            items = self.code("X.items", span, X=self.value(over))
        always = self.facts.throughout(loop)
        self.facts = always.copy()
        self.loops += 1
        body, price = self.block(loop.body)
        self.loops -= 1
        self.facts = always
        item = self.unit.name(loop.targets[0])
        match body:
            case [ast.Assign([ast.Name(named)], ast.Name(given)), _, *_] if given == item:
                # The first statement only names the item, and the loop itself can do that.
                if read_in(loop.body).count(loop.targets[0]) == 1:
                    item, body = named, body[1:]
        code = self.disown(_escaping_into(loop, is_comprehension=bool(gathered)), span)
        if not _runs_to_its_end(loop):
            return code + self.lines(
                "for X in L: B", span, X=item, L=items, B=self.paid((body, price), span)
            )
        code += self.lines(
            _PAID_ITEMS, span, X=item, L=items, B=body, N=self.constant(max(price, 1), span)
        )
        return code + (self.finish_list(gathered, span) if gathered else [])
