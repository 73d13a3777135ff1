"""Translates a lowered program to the text of a WebAssembly module.

Each function becomes a function on words, whose first parameter is the call depth that is left.
Anything that fails or is not covered traps, and Python then plays that play.

Writes follow compiler/ownership.py exactly: each variable that is written into has a flag, and one
with nested writes has a token too. So a container is copied where Python would copy it.

Steps are paid in advance, at the start of a function, a loop's turn or a long branch. A `for in`
loop that cannot be left early pays for all its turns at once. The prices are Python's or higher, so
a play that ends here would not have run out of steps there.
"""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from gsruntime.language.builtins import collections
from gsruntime.language.compiler.ownership import escaping, lent, may_be_container, written_into
from gsruntime.language.compiler.statements import may_return_an_operand, price_of
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    appended,
    appended_below,
    applies,
    is_taken,
    removed,
    statements_in,
)
from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.expressions import ExpressionTranslator, ModuleParts
from gsruntime.odds.native.inline_lists import append
from gsruntime.odds.native.traces import FIELD_TYPE
from gsruntime.odds.native.wat import bail_if, get, put, small, word
from gsruntime.odds.rewrites import reached
from gsruntime.values import containers
from gsruntime.values.kinds import ANY, NUMBERS, Map, Value
from gsruntime.values.types import Member, Type

# Code, and the steps that must be paid for it beforehand.
Priced = tuple[str, int]

_DEAREST_UNPAID_BRANCH = 12
_KEYS_OF = collections.keys, containers.loop_items, containers.loop_places
# A function with no loops or writes is put in place of its calls, if it has this few statements.
_LONGEST_INLINED = 8
# Python charges this for each level of a write.
_STEPS_PER_WRITE = 2
# Deeper recursion might pass Python's own limit on frames, which only Python can tell.
_MOST_CALL_DEPTH = 400


class Translation:
    """The module's `text`. When a play traps, the state's LINE is an index into `spans`."""

    def __init__(self, parts: ModuleParts, main: t.Function, inputs: Sequence[Value]) -> None:
        self.parts, self.main, self.spans = parts, main, [main.span]
        self.names = {function: f"$f{at}" for at, function in enumerate(reached(main))}
        functions = "\n".join(_FunctionTranslator(self, each).text() for each in self.names)
        depth = word(min(parts.traces.limits.call_depth, _MOST_CALL_DEPTH) + 1)
        play = f"(call $f0 {depth} {' '.join(map(parts.pooled, inputs))})"
        goes_on = f"(i32.wrap_i64 {parts.call('finish_play', play)})"
        batch = f"(loop $play (drop {parts.call('start_play')}) (br_if $play {goes_on}))"
        imports = "\n".join(
            f'(import "runtime" "{name}" (func ${name} (param{" i64" * count}) (result i64)))'
            for name, count in parts.imports.items()
        )
        pages = heap.END // 2**16
        memory = f'(import "runtime" "memory" (memory {pages} {pages}))'
        self.text = f'(module {memory}\n{imports}\n{functions}\n(func (export "run") {batch}))'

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


class _FunctionTranslator(ExpressionTranslator):
    """If it has a `caller`, its code goes inside that function, and shares its locals."""

    def __init__(
        self,
        translation: Translation,
        function: t.Function,
        caller: ExpressionTranslator | None = None,
    ) -> None:
        super().__init__(translation.parts)
        self.translation, self.function = translation, function
        self.locals = caller.locals if caller else {}
        self.refs = [ref for ref in function.refs if may_be_container(ref.kind)]
        written = written_into(function.body) | dict.fromkeys(self.refs, True)
        self.flags = {x: self.local((x, "flag")) for x in written if x.kind is not str}
        self.tokens = {x: self.local((x, "token")) for x in self.flags if written[x]}
        self.setup_steps = 1 + (len(function.parameters) + len(function.unset) + len(written)) // 8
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
        return f"(func {self.translation.names[self.function]} {head}\n{start}{body})"

    def _ownership(self, variables: Iterable[t.Variable | None]) -> list[str]:
        """Each variable's flag and token. An item has neither, and gets a local that is unused."""
        kinds = self.flags, self.tokens
        return [x[each] if each else self.local("unused") for each in variables for x in kinds]

    def _disown(self, escaped: Iterable[tuple[t.Variable, bool]]) -> str:
        names: dict[str, None] = {}
        for variable, is_whole in escaped:
            for held in (self.flags, self.tokens) if is_whole else (self.tokens,):
                if variable in held:
                    names[held[variable]] = None
        return "".join(put(name, word(0)) for name in names)

    def _escape(self, values: Iterable[t.Expression]) -> str:
        return self._disown(escaping(values))

    def _release(self, variables: Iterable[t.Variable]) -> str:
        return self._disown((variable, True) for variable in variables)

    def _own(self, variable: t.Variable) -> str:
        name, flag = self.local(variable), self.flags[variable]
        copy = put(name, self.call("copy", get(name))) + put(flag, word(1))
        return f"(if (i64.eqz {get(flag)}) (then {copy}))"

    def block(self, block: t.Block) -> Priced:
        lines, price, spans = [], 0, self.translation.spans
        for statement, following in zip_longest(block, block[1:]):
            self.temporaries = self.extra_steps = 0
            lines.append(f"(i32.store {small(heap.LINE)} {small(len(spans))})")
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

    def _store(self, statement: t.Statement, value: str, *, keeps: bool) -> str:
        if not statement.targets:
            return f"(drop {value})"
        code = put(self.local(statement.targets[0]), value)
        return (
            code
            + (self._escape(statement.operands) if keeps else "")
            + self._release(statement.targets)
        )

    def _assign(self, statement: t.Statement, following: t.Statement | None) -> str:
        value, target = statement.operands[0], next(iter(statement.targets), None)
        if target in self.flags:
            assert target
            read = get(self.local(target))
            if growth := appended(statement):
                code, (_, *parts) = self.values([growth[0], *growth[1]])
                # The variable itself may be a part, and must be read before it is copied.
                for at, part in enumerate(parts):
                    if part == read:
                        code += put(kept := self.temporary(), read)
                        parts[at] = get(kept)
                code += self._escape(growth[1]) + self._own(target)
                kinds = (part.kind for part in growth[1])
                return code + "".join(map(self._extend, [read] * len(parts), parts, kinds))
            if removed(statement):
                code, (_, index) = self.values(value.operands)
                return (
                    f"{code}{self._own(target)}(drop {self.call('remove_in_place', read, index)})"
                )
            if applies(value, op.LIST_OF) and not value.operands:
                return put(self.local(target), self.call("empty_list")) + put(
                    self.flags[target], word(1)
                )
        keeps = not (following and is_taken(statement, following))
        return self._store(statement, self.value(value), keeps=keeps)

    def _extend(self, owned: str, added: str, kind: type) -> str:
        return append(owned, added, kind, f"(drop {self.call('extend', owned, added)})")

    def _put(self, statement: t.Put) -> str:
        """Goes down the path, taking ownership of each container, and writes in the last one."""
        (target,), (read, *path, value) = statement.targets, statement.operands
        added, at = appended_below(statement), removed(statement)
        value = added or at or value
        code, (_, *steps, item) = self.values([read, *path, value])
        if item == (root := get(self.local(target))):
            code += put(kept := self.temporary(), item)
            item = get(kept)
        code += "" if at else self._escape([value])
        self.extra_steps += _STEPS_PER_WRITE * len(path)
        write, holders, kind = self._own(target), [root], target.type
        below = len(path) if added or at else len(path) - 1
        if below:
            token = self.tokens[target]
            latest = f"(i64.load32_u {small(heap.TOKEN)})"
            write += (
                f"(if (i64.eqz {get(token)}) (then {put(token, f'(i64.add {latest} {word(1)})')}"
                f"(i64.store32 {small(heap.TOKEN)} {get(token)})))"
            )
        for step, index in zip(path[:below], steps, strict=False):
            address, kind = self._address(holders[-1], kind, step, index)
            write += self._descend(address, kind, get(token), inner := self.temporary())
            holders.append(get(inner))
        checks = "".join(map(self._check_field, holders, path, holders[1:]))
        if added:
            change = self._extend(holders[-1], item, value.kind)
            return code + write + self._resizing(holders, change) + checks
        if at:
            change = f"(drop {self.call('remove_in_place', holders[-1], item)})"
            return code + write + self._resizing(holders, change) + checks
        write += self._set(holders, kind, path[-1], steps[-1], item, value.kind)
        if not below and may_be_container(value.kind) and kind.kind is not ANY:
            # A function often hands back the item that it was given, and then nothing is copied.
            if kind.layout:
                is_found, (address, _) = small(1), self._address(root, kind, path[0], steps[0])
            else:
                is_found, address = self.lookup(root, kind.kind, steps[0], path[0].kind)
            is_there = wat.both(is_found, f"(i64.eq {item} (i64.load {address}))")
            write = f"(if (i32.eqz {is_there}) (then {write}))"
        return code + write + checks

    def _check_field(self, holder: str, step: t.Expression, inner: str) -> str:
        """A write inside a field of an untyped record may need converting, which Python does."""
        if not isinstance(step, t.Literal) or step.kind is not Member or step.value.layout:
            return ""
        layout = wat.header(holder, heap.AUX, heap.RECORD, "i64.load32_u")
        field = layout, self.module.pooled(step.value.name)
        wanted = self._with_arguments("ask", field, word(FIELD_TYPE))
        number = word(self.module.traces.number(op.CONVERT, 2, None))
        converted = self.call("conform", number, inner, wanted, word(heap.NONE))
        return bail_if(f"(i64.ne {inner} {converted})")

    def _address(self, holder: str, kind: Type, step: t.Expression, index: str) -> tuple[str, Type]:
        """The address and the type of the item or field that one step of a path leads to."""
        if step.kind is not Member:
            return self.address(holder, kind.kind, index, step.kind), kind.item or Type(ANY)
        assert isinstance(step, t.Literal)
        name, layout = step.value
        if layout is None:
            address = self.call("field_address", holder, self.module.pooled(name))
            return f"(i32.wrap_i64 {address})", Type(ANY)
        offset = heap.BODY + 8 * layout.places[name] - heap.RECORD
        return f"(i32.add (i32.wrap_i64 {holder}) {small(offset)})", layout.types[name]

    def _descend(self, address: str, kind: Type, token: str, inner: str) -> str:
        """Sets `inner` to the container at this address, copied there first if it is not owned."""
        place = f"(i32.wrap_i64 {get(name := self.temporary())})"
        code = put(name, f"(i64.extend_i32_u {address})") + put(inner, f"(i64.load {place})")
        if kind.kind is ANY or not may_be_container(kind.kind):
            tag = f"(i32.sub {wat.tag_of(get(inner))} {small(heap.LIST)})"
            code += bail_if(f"(i32.gt_u {tag} {small(heap.RECORD - heap.LIST)})")
        owner = wat.header(get(inner), heap.OWNER, heap.TAGS.get(kind.kind), "i64.load32_u")
        copy = put(inner, self.call("adopt", get(inner), token))
        return code + f"(if (i64.ne {owner} {token}) (then {copy}(i64.store {place} {get(inner)})))"

    def _set(
        self,
        holders: list[str],
        kind: Type,
        step: t.Expression,
        index: str,
        item: str,
        item_kind: type,
    ) -> str:
        """The last step of a write. A number in place of a number changes no size."""
        holder = holders[-1]
        if step.kind is not Member:
            write = self._resizing(holders, f"(drop {self.call('set_item', holder, index, item)})")
            if item_kind not in (*NUMBERS, ANY):
                return write
            is_quick, address = self.lookup(holder, kind.kind, index, step.kind)
            if not (kind.item and kind.item.kind in NUMBERS):
                are_integers = wat.has_tag(f"(i64.or {item} (i64.load {address}))", heap.INT)
                is_quick = wat.both(is_quick, are_integers)
            return f"(if {is_quick} (then (i64.store {address} {item})) (else {write}))"
        assert isinstance(step, t.Literal)
        if step.value.layout is None:
            write = self.call("set_field", holder, self.module.pooled(step.value.name), item)
        else:
            address, field = self._address(holder, kind, step, index)
            if field.kind in NUMBERS:
                return f"(i64.store {address} {item})"
            write = self.call("store", holder, f"(i64.extend_i32_u {address})", item)
        return self._resizing(holders, f"(drop {write})")

    def _resizing(self, holders: list[str], change: str) -> str:
        """Makes a change to the last container, and corrects the sizes of those around it."""
        if len(holders) == 1:
            return change
        name, extent = self.temporary(), wat.header(holders[-1], heap.SIZE, None, "i64.load")
        resized = get(name)
        for inner, outer in zip(holders[:0:-1], holders[-2::-1], strict=True):
            resized = self.call("resize", outer, inner, resized)
        return (
            f"{put(name, extent)}{change}(if (i64.ne {get(name)} {extent}) (then (drop {resized})))"
        )

    def _call(self, call: t.Call) -> str:
        """A failure that gsAPI would catch traps like any other, so here its message is empty."""
        function, variables, targets = call.function, lent(call), call.targets
        names = self._ownership(variables)
        given = [word(0) if name == self.local("unused") else get(name) for name in names]
        arguments = get(self.depth), *map(self.value, call.operands), *given
        code = f"(call {self.translation.names[function]} {' '.join(arguments)})"
        if _inlined_size(function, _LONGEST_INLINED) <= _LONGEST_INLINED:
            code = self._inlined(function, arguments)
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
        test, branches, dearest = self.test(statement.operands[0]), [], 0
        for block in statement.blocks:
            code, price = self.block(block)
            if price > _DEAREST_UNPAID_BRANCH:
                code, price = wat.pay(word(price), checks=False) + code, 0
            branches.append(code)
            dearest = max(dearest, price)
        self.extra_steps = dearest
        return f"(if {test} (then {branches[0]}) (else {branches[1]}))"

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
