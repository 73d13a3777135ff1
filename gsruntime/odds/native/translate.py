"""Translates a lowered program to the text of a WebAssembly module.

Each function becomes a function on words, whose first parameter is the call depth that is left.
Anything that fails or is not covered traps, and Python then plays that play.

Steps are paid in advance, at the start of a function, a loop's turn or a long branch. A `for in`
loop that cannot be left early pays for all its turns at once. The prices are Python's or higher, so
a play that ends here would not have run out of steps there.
"""

from collections.abc import Sequence
from itertools import zip_longest

from gsruntime.language.builtins import collections
from gsruntime.language.compiler.ownership import lent, written_into
from gsruntime.language.compiler.statements import may_return_an_operand, price_of
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    statements_in,
)
from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.expressions import ExpressionTranslator, ModuleParts
from gsruntime.odds.native.wat import bail_if, get, put, word
from gsruntime.odds.native.writes import WriteTranslator
from gsruntime.odds.result_expression import UNMET
from gsruntime.values import containers
from gsruntime.values.kinds import Map, Value

# Code, and the steps that must be paid for it beforehand.
Priced = tuple[str, int]

_DEAREST_UNPAID_BRANCH = 12
_KEYS_OF = collections.keys, containers.loop_items, containers.loop_places
# A function with no loops or writes is put in place of its calls, if it has this few statements.
_LONGEST_INLINED = 16
# Deeper recursion might pass Python's own limit on frames, which only Python can tell.
_MOST_CALL_DEPTH = 400


class Translation:
    """The module's `text`. Each statement in it is marked with its index in `spans`.

    Each play first works out the `derived` constants, in order, and puts them in their slots. If
    `scores` is true, each result is written out as a number instead of being counted.
    """

    def __init__(
        self,
        parts: ModuleParts,
        main: t.Function,
        inputs: Sequence[Value],
        derived: Sequence[t.Function] = (),
        *,
        scores: bool = False,
    ) -> None:
        self.parts, self.main, self.spans = parts, main, [main.span]
        # Translating a function adds those that it calls and does not inline.
        self._called = [main, *derived]
        functions = "\n".join(_FunctionTranslator(self, each).text() for each in self._called)
        depth = word(min(parts.traces.limits.call_depth, _MOST_CALL_DEPTH) + 1)
        play = f"(call $f0 {depth} {' '.join(map(parts.pooled, inputs))})"
        start = f"(drop {parts.call('start_play')})" + "".join(
            f"(i64.store {wat.small(parts.slots[each])} (call {self.name_of(each)} {depth}))"
            for each in derived
        )
        if scores:
            to_integer = word(parts.traces.number(op.TO_INTEGER, 1, None))
            finish = parts.call("score_play", play, parts.pooled(UNMET), to_integer)
        else:
            finish = parts.call("finish_play", play)
        batch = f"(loop $play {start} (br_if $play (i32.wrap_i64 {finish})))"
        imports = "\n".join(
            f'(import "runtime" "{name}" (func ${name} (param{" i64" * count}) (result i64)))'
            for name, count in parts.imports.items()
        )
        run = f'(func (export "run") {batch})'
        pages = heap.END // 2**16
        memory = f'(import "runtime" "memory" (memory {pages} {pages}))'
        self.text = f"(module ${wat.MODULE} {memory}\n{imports}\n{run}\n{functions})"

    def name_of(self, function: t.Function) -> str:
        if function not in self._called:
            self._called.append(function)
        return f"$f{self._called.index(function)}"

    def results_of(self, function: t.Function) -> int:
        """How many values it returns, not counting the flags and tokens of its refs."""
        returns = (each for each in statements_in(function.body) if isinstance(each, t.Return))
        return 1 if function is self.main else next((len(x.operands) for x in returns), 0)


def _inlined_size(function: t.Function, most: int) -> int:
    """Its statements, with those of what it calls. It is over `most` if it cannot be inlined."""
    statements = list(statements_in(function.body))
    if (
        function.refs
        or written_into(function.body)
        or any(type(each) in (t.Loop, t.ForEach) for each in statements)
    ):
        return most + 1
    size = len(statements)
    for each in statements:
        if type(each) is t.Call and size <= most:
            size += _inlined_size(each.function, most - size)
    return size


class _FunctionTranslator(WriteTranslator):
    """If it has a `caller`, its code goes inside that function, and shares its locals."""

    def __init__(
        self,
        translation: Translation,
        function: t.Function,
        caller: ExpressionTranslator | None = None,
    ) -> None:
        super().__init__(translation.parts, function, caller.locals if caller else {})
        self.translation, self.function = translation, function
        self.setup_steps = (
            1 + (len(function.parameters) + len(function.unset) + len(self.written)) // 8
        )
        self.loops, self.depth = 0, self.local((function, "depth"))
        self.parameters = [
            self.depth,
            *map(self.local, function.parameters),
            *self._ownership(self.refs),
        ]

    def body(self) -> tuple[str, str, int]:
        """The code for entering the function, the code of its statements, and their price."""
        function, depth = self.function, self.depth
        start = put(depth, f"(i64.sub {get(depth)} {word(1)})")
        start += bail_if(f"(i64.lt_s {get(depth)} {word(0)})")
        for variable in function.unset:
            if variable not in function.parameters:
                start += put(self.local(variable), word(heap.NONE))
        body, price = self.block(function.body)
        return start, body, price + self.setup_steps + len(function.body) // 8

    def text(self) -> str:
        start, body, price = self.body()
        start += wat.pay(word(price), checks=True)
        results = " i64" * (self.translation.results_of(self.function) + 2 * len(self.refs))
        head = "".join(f"(param {name} i64)" for name in self.parameters) + f"(result{results})"
        head += "".join(
            f"(local {x} i64)" for x in self.locals.values() if x not in self.parameters
        )
        body = f"(block $return (result{results})\n{body} unreachable)"
        return f"(func {self.translation.name_of(self.function)} {head}\n{start}{body})"

    def block(self, block: t.Block) -> Priced:
        lines, price, spans = [], 0, self.translation.spans
        for statement, following in zip_longest(block, block[1:]):
            self.temporaries = self.extra_steps = 0
            lines.append(wat.marker(len(spans)))
            spans.append(statement.span)
            lines.append(self._statement(statement, following))
            price += price_of(statement) + self.extra_steps
        return "\n".join(lines), price

    def _statement(self, statement: t.Statement, following: t.Statement | None) -> str:
        operands = statement.operands
        match statement:
            case t.If():
                return self._if(statement)
            case t.Loop():
                return self._loop(statement)
            case t.ForEach():
                return self._for_each(statement)
            case t.Break() | t.Continue():
                return f"(br ${'break' if type(statement) is t.Break else 'continue'}{self.loops})"
            case t.Return():
                count = self.translation.results_of(self.function)
                given = *map(self.value, operands[:count]), *map(get, self._ownership(self.refs))
                escapes = self._escape(operands[:1]) if self.refs else ""
                return f"{escapes}(br $return {' '.join(given)})"
            case t.Put():
                return self._put(statement)
            case t.Call():
                return self._call(statement)
            case t.Perform():
                result = self.builtin(statement.builtin, operands, statement)
                return self._store(statement, result, keeps=may_return_an_operand(statement))
            case t.OddsOf():
                number = word(self.module.traces.number(statement.function, len(operands), None))
                odds = self._with_arguments("ask", [*map(self.value, operands)], number)
                return self._store(statement, odds, keeps=True)
        return self._assign(statement, following) if operands else ""

    def _call(self, call: t.Call) -> str:
        """A failure that gsAPI would catch traps like any other, so here its message is empty."""
        function, variables, targets = call.function, lent(call), call.targets
        names = self._ownership(variables)
        given = [word(0) if name == self.local("unused") else get(name) for name in names]
        arguments = get(self.depth), *map(self.value, call.operands), *given
        if _inlined_size(function, _LONGEST_INLINED) <= _LONGEST_INLINED:
            code = self._inlined(function, arguments)
        else:
            code = f"(call {self.translation.name_of(function)} {' '.join(arguments)})"
        results = [*map(self.local, targets[: 1 if call.catches else None])]
        count = self.translation.results_of(function)
        results = (results + [self.local("unused")] * count)[:count] + names
        code += "".join(f"(local.set {name})" for name in reversed(results))
        if call.catches:
            code += put(self.local(targets[1]), self.module.pooled(""))
        if not variables:
            escapes = self._escape(call.operands) if may_return_an_operand(call) else ""
            return code + escapes + self._release(targets)
        pairs = list(zip(function.parameters, call.operands, strict=True))
        kept = [x for _, x in pairs if not (isinstance(x, t.Load) and x.variable in variables)]
        kept += [x for parameter, x in pairs if parameter not in function.refs]
        return self._escape(kept) + code + self._release(x for x in targets if x not in variables)

    def _inlined(self, function: t.Function, arguments: Sequence[str]) -> str:
        inner = _FunctionTranslator(self.translation, function, self)
        start, body, price = inner.body()
        self.extra_steps += price
        given = "".join(map(put, inner.parameters, arguments))
        results = " i64" * self.translation.results_of(function)
        return f"{given}(block $return (result{results}) {start}{body} unreachable)"

    def _if(self, statement: t.If) -> str:
        otherwise, end = self.label(), self.label()
        jump, branches, dearest = self.jump(statement.operands[0], False, otherwise), [], 0
        for block in statement.blocks:
            code, price = self.block(block)
            if price > _DEAREST_UNPAID_BRANCH:
                code, price = wat.pay(word(price), checks=False) + code, 0
            branches.append(code)
            dearest = max(dearest, price)
        self.extra_steps = dearest
        return f"(block {end} (block {otherwise} {jump}{branches[0]}(br {end})){branches[1]})"

    def _turns(
        self, test: str, first: str, loop: t.Statement, step: Priced, turns: str = ""
    ) -> str:
        """If the number of `turns` is known, they are all paid for at once."""
        self.loops += 1
        number, (body, price) = self.loops, self.block(loop.blocks[0])
        self.loops -= 1
        self.extra_steps = 0
        each, advance = word(price + step[1] + 1), ""
        payment = wat.pay(each, checks=True)
        if turns:
            advance, payment = wat.pay(f"(i64.mul {turns} {each})", checks=True), ""
        return (
            f"{advance}(block $break{number} (loop $turn{number} "
            f"(br_if $break{number} (i32.eqz {test}))"
            f"{payment}{first}(block $continue{number} {body}){step[0]}(br $turn{number})))"
        )

    def _loop(self, loop: t.Loop) -> str:
        test, (step, price) = self.test(loop.operands[0]), self.block(loop.step)
        return self._turns(test, "", loop, (step, price + price_of(loop) - 1))

    def _for_each(self, loop: t.ForEach) -> str:
        """Counts through the addresses of the items, or through the Integers of a gsRange."""
        (over,), at, end = loop.operands, self.local((loop, "at")), self.local((loop, "end"))
        function = over.builtin.function if isinstance(over, t.Apply) else None
        if function is collections.integers:
            code, (start, stop) = self.values(over.operands)
            code += (
                f"(drop {self.call('range_length', start, stop)})" + put(at, start) + put(end, stop)
            )
            item = get(at)
        else:
            is_keys = function in _KEYS_OF and over.operands[0].kind is Map
            holder = over.operands[0] if is_keys or function is collections.values else over
            code, (items,) = self.values([holder])
            tag = heap.LIST if holder is over else heap.MAP
            # A Map's List of keys is only ever added to, so it needs no copy.
            source = wat.header(items, heap.AUX, tag, "i64.load32_u") if is_keys else items
            code += put(
                at, wat.header(source, heap.ITEMS, heap.LIST if is_keys else tag, "i64.load32_u")
            )
            code += put(end, f"(i64.add {get(at)} {wat.length(items, tag)})")
            if holder is not over:
                # Python pays for the List that is not made here.
                half = f"(i64.shr_u {wat.length(items, tag)} {word(4)})"
                code += wat.pay(f"(i64.add {half} {word(1)})", checks=False)
            item = f"(i64.load (i32.wrap_i64 {get(at)}))"
        first = put(self.local(loop.targets[0]), item) + self._release(loop.targets)
        step = put(at, f"(i64.add {get(at)} {word(8)})")
        test, count = f"(i64.lt_s {get(at)} {get(end)})", ""
        if not any(type(each) in (t.Break, t.Return) for each in statements_in(loop.blocks[0])):
            count = wat.choose(
                test, f"(i64.shr_u (i64.sub {get(end)} {get(at)}) {word(3)})", word(0)
            )
        turns = self._turns(test, first, loop, (step, 0), count)
        return code + self._escape(loop.operands) + turns
