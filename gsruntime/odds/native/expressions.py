"""Translates expressions and builtins to WebAssembly text.

Integer arithmetic, comparisons and the reading of items are written inline. The builtins in
`_IN_C` call the runtime. Any other builtin is left to Python, through `traces.py`.

No text of the script enters the module. Strings, containers and named constants are read from the
pool, so scripts that differ only in their numbers share one compiled module.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins import chance, collections, keys, numbers, prompts, text
from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.heap import TAGS, Unrepresentable, type_description
from gsruntime.odds.native.inline_lists import contains_text, is_free_text
from gsruntime.odds.native.traces import Traces
from gsruntime.odds.native.wat import after, bail_if, choose, get, put, small, word
from gsruntime.values import containers, convert, operators
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, NUMBERS, Handle, List, Map, Value
from gsruntime.values.limits import Meter

BAIL = "(block (result i64) unreachable)"
_MOST_ARGUMENTS = (heap.SLOTS - heap.ARGUMENTS) // 8
_LITERALS = op.LIST_OF, op.MAP_OF, op.RECORD_OF
_ORDERS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq"}
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
# Python compares shorter text without charging for it.
_SHORT_TEXT = 80
_MOST_STEPS_FOLDED = 200


class _InC(NamedTuple):
    """A function of the runtime. If it `asks`, it leaves rare cases to the builtin in Python."""

    name: str
    arguments: int
    asks: bool = False


_IN_C: dict[object, _InC] = {
    chance.chance: _InC("chance", 2),
    chance.pick: _InC("pick", 1),
    chance.pick_weighted: _InC("pick_weighted", 1),
    chance.pool: _InC("pool", 2),
    chance.rand: _InC("rand", 2),
    chance.roll: _InC("roll", 1, asks=True),
    chance.shuffle: _InC("shuffle", 1),
    collections.all_true: _InC("all", 1),
    collections.any_true: _InC("any", 1),
    collections.contains: _InC("contains", 2),
    collections.count: _InC("count", 2),
    collections.find: _InC("find", 2),
    collections.find_from: _InC("find_from", 3),
    collections.get: _InC("get", 3),
    collections.insert: _InC("insert", 3),
    collections.integers: _InC("range", 2),
    collections.keys: _InC("keys", 1),
    collections.length: _InC("length", 1),
    collections.part: _InC("slice", 3),
    collections.remove: _InC("remove", 2),
    collections.repeat: _InC("repeat", 2),
    collections.reverse: _InC("reverse", 1, asks=True),
    collections.sort: _InC("sort", 1),
    collections.sort_by: _InC("sort_by", 3),
    collections.total: _InC("total", 1),
    collections.values: _InC("values", 1),
    containers.join: _InC("join", 2),
    containers.loop_items: _InC("loop_items", 1),
    containers.loop_places: _InC("loop_places", 1),
    containers.map_key: _InC("map_key", 1),
    containers.merge: _InC("merge", 2),
    convert.to_float: _InC("to_float", 1, asks=True),
    convert.to_integer: _InC("to_integer", 1, asks=True),
    convert.to_text: _InC("to_text", 1),
    keys.add: _InC("add_to_key", 3, asks=True),
    keys.get: _InC("get_key", 3, asks=True),
    keys.put: _InC("set_key", 3),
    numbers.absolute: _InC("absolute", 1),
    numbers.ceiling: _InC("ceiling", 1),
    numbers.clamp: _InC("clamp", 3),
    numbers.float32: _InC("float32", 1),
    numbers.floor: _InC("floor", 1),
    numbers.greatest: _InC("greatest", 2),
    numbers.least: _InC("least", 2),
    numbers.nearest: _InC("nearest", 1),
    numbers.power: _InC("power", 2, asks=True),
    numbers.square_root: _InC("square_root", 1),
    operators.negate: _InC("negate", 1),
    text.fixed: _InC("fixed", 2, asks=True),
    text.join: _InC("join_text", 2),
    text.lower: _InC("lower", 1, asks=True),
    text.pad_left: _InC("pad_left", 2),
    text.pad_right: _InC("pad_right", 2),
    text.split: _InC("split", 2),
    text.starts_with: _InC("starts_with", 2),
    text.upper: _InC("upper", 1, asks=True),
}
# These give their argument back if it already has this tag.
_UNLESS_TAGGED: dict[object, int] = {
    containers.map_key: heap.STR,
    convert.to_integer: heap.INT,
    convert.to_text: heap.STR,
}


class ModuleParts:
    """What the functions of one module share."""

    def __init__(self, traces: Traces, constants: Mapping[t.Function, Value]) -> None:
        self.traces, self.constants = traces, constants
        self.pool: list[int] = []
        # The runtime's functions that are called, each with its number of parameters.
        self.imports: dict[str, int] = {}

    def call(self, name: str, *arguments: str) -> str:
        self.imports[name] = len(arguments)
        return f"(call ${name} {' '.join(arguments)})"

    def pooled(self, value: Value) -> str:
        try:
            self.pool.append(self.traces.heap.word(value))
        except Unrepresentable:
            return BAIL
        return f"(i64.load {small(heap.POOL + 8 * (len(self.pool) - 1))})"


def _plain_integer(value: t.Expression) -> int | None:
    """The value of an Integer that is written out in digits. A named constant is not."""
    if isinstance(value, t.Literal) and value.kind is int and abs(value.value) < 2**59:
        if not value.span.text[:1].isalpha() or value.span.text in ("true", "false"):
            return int(value.value)
    return None


class ExpressionTranslator:
    """`extra_steps` collects what Python charges for a statement besides its fixed price."""

    def __init__(self, module: ModuleParts) -> None:
        self.module, self.call = module, module.call
        self.locals: dict[object, str] = {}
        self.temporaries = self.extra_steps = 0

    def local(self, thing: object) -> str:
        return self.locals.setdefault(thing, f"$v{len(self.locals)}")

    def temporary(self) -> str:
        """A local that is free until the end of the statement."""
        self.temporaries += 1
        return self.local(self.temporaries)

    def held(self, *codes: str) -> tuple[str, list[str]]:
        """Returns code that works out these words in order, and code that reads each again."""
        setup, reads = "", []
        for code in codes:
            if code.count("(") > 1 and not code.startswith("(i64.load (i32.const"):
                setup += put(name := self.temporary(), code)
                code = get(name)
            reads.append(code)
        return setup, reads

    def values(self, values: Sequence[t.Expression]) -> tuple[str, list[str]]:
        return self.held(*map(self.value, values))

    def value(self, value: t.Expression) -> str:
        """Code that gives the expression's word."""
        operands = value.operands
        if (number := _plain_integer(value)) is not None:
            return word(8 * number)
        match value:
            case t.Literal():
                return self.module.pooled(value.value)
            case t.Constant():
                return self.module.pooled(self.module.constants[value.function])
            case t.Load():
                read = get(self.local(value.variable))
                is_unset = f"(i64.eq {read} {word(heap.NONE)})"
                return after(bail_if(is_unset), read) if value.checked else read
            case t.Arithmetic():
                return self._arithmetic(value)
            case t.Compare() | t.Logic() | t.IsSet():
                return wat.as_integer(self.test(value))
            case t.Choose():
                test, (yes, no) = self.test(operands[0]), map(self.value, operands[1:])
                is_simple = yes.count("(") == no.count("(") == 1
                return f"(select {yes} {no} {test})" if is_simple else choose(test, yes, no)
            case t.Field():
                offset = heap.BODY + 8 * value.at
                return wat.header(self.value(operands[0]), offset, heap.RECORD, "i64.load")
            case t.Index():
                setup, (container, index) = self.values(operands)
                address = self.address(container, operands[0].kind, index, operands[1].kind)
                return after(setup, f"(i64.load {address})")
            case t.Concat():
                return self._with_arguments("concat", [*map(self.value, operands)])
            case t.Apply():
                return self.builtin(value.builtin, operands, value)
        return self.module.pooled(self.module.traces.caller)

    def test(self, value: t.Expression) -> str:
        """Code that gives 1 if the Integer is not 0, and otherwise 0."""
        if isinstance(value, t.IsSet):
            return f"(i64.ne {self.value(value.operands[0])} {word(heap.NONE)})"
        if isinstance(value, t.Compare):
            if value.symbol == "!=":
                return f"(i32.eqz {self._compare('==', *value.operands)})"
            return self._compare(value.symbol, *value.operands)
        if not isinstance(value, t.Logic):
            return wat.is_true(self.value(value))
        *others, test = map(self.test, value.operands)
        for other in reversed(others):
            test = wat.both(other, test) if value.symbol == "&&" else wat.either(other, test)
        return f"(i32.eqz {test})" if value.symbol == "!" else test

    def lookup(self, container: str, kind: type, index: str, index_kind: type) -> tuple[str, str]:
        """Returns a test of whether an item can be found at once, and its address if so."""
        if kind is List or (kind is ANY and index_kind is not str):
            tag, place = heap.LIST, f"(i32.wrap_i64 {index})"
            test = f"(i64.lt_u {index} {wat.length(container, tag)})"
            if index_kind is not int:
                test = wat.both(wat.has_tag(index, heap.INT), test)
        elif index_kind is str:
            tag, hint = heap.MAP, wat.header(index, heap.HINT, heap.STR)
            place, keys = f"(i32.shl {hint} {small(3)})", wat.header(container, heap.AUX, tag)
            names = f"(i32.load offset={heap.ITEMS - heap.LIST} {keys})"
            test = wat.both(
                f"(i32.lt_u {hint} {wat.header(container, heap.COUNT, tag)})",
                f"(i64.eq {index} (i64.load (i32.add {names} {place})))",
            )
        else:
            return small(0), small(0)
        if kind is ANY:
            test = wat.both(wat.has_tag(container, tag), test)
        return test, f"(i32.add {wat.header(container, heap.ITEMS, tag)} {place})"

    def address(self, container: str, kind: type, index: str, index_kind: type) -> str:
        """The address of an item, which must be there."""
        is_found, address = self.lookup(container, kind, index, index_kind)
        if kind is List:
            return after(bail_if(f"(i32.eqz {is_found})"), address, "i32")
        search = f"(i32.wrap_i64 {self.call('item_address', container, index)})"
        return choose(is_found, address, search, "i32")

    def _double(self, value: t.Expression) -> str:
        """A number as an f64. It may be infinite, which whoever uses it must check."""
        if value.kind is int:
            return f"(f64.convert_i64_s (i64.shr_s {self.value(value)} {word(3)}))"
        if not self._is_on_doubles(value):
            return wat.header(self.value(value), 0, None, "f64.load")
        assert isinstance(value, t.Arithmetic)
        left, right = value.operands
        # Any other operation keeps a result infinite, but dividing by infinity gives 0.
        read_right = self._finite if value.symbol == "/" else self._double
        return f"(f64.{_OPERATORS[value.symbol]} {self._double(left)} {read_right(right)})"

    def _is_on_doubles(self, value: t.Expression) -> bool:
        is_operator = isinstance(value, t.Arithmetic) and value.symbol in _OPERATORS
        return (
            is_operator and value.kind is float and all(x.kind in NUMBERS for x in value.operands)
        )

    def _finite(self, value: t.Expression) -> str:
        if not self._is_on_doubles(value):
            return self._double(value)
        setup, (bits,) = self.held(f"(i64.reinterpret_f64 {self._double(value)})")
        x = f"(f64.reinterpret_i64 {bits})"
        return after(setup + bail_if(f"(f64.ne (f64.sub {x} {x}) (f64.const 0))"), x, "f64")

    def _arithmetic(self, value: t.Arithmetic) -> str:
        if self._is_on_doubles(value):
            return self.call("new_float", f"(i64.reinterpret_f64 {self._double(value)})")
        symbol, kinds = value.symbol, {each.kind for each in value.operands}
        setup, (a, b) = self.values(value.operands)
        general = self.call("arithmetic", word(ord(symbol)), a, b)
        if not kinds <= {int, ANY}:
            return after(setup, general)
        known = _plain_integer(value.operands[1])
        if symbol in "+-":
            result = get(name := self.temporary())
            # The result overflowed if it lies on the wrong side of `a`.
            is_lower = f"(i64.lt_s {b} {word(0)})" if known is None else small(known < 0)
            side = f"(i64.{'lt_s' if symbol == '+' else 'gt_s'} {result} {a})"
            steps = put(name, f"(i64.{_OPERATORS[symbol]} {a} {b})")
            fast = after(steps + bail_if(f"(i32.ne {side} {is_lower})"), result)
        elif symbol == "*":
            raised = (f"(i64.add {each} {word(2**32)})" for each in (a, b))
            are_small = f"(i64.lt_u (i64.or {' '.join(raised)}) {word(2**33)})"
            fast = choose(are_small, f"(i64.mul (i64.shr_s {a} {word(3)}) {b})", general)
        elif symbol == "%":
            fast = f"(i64.rem_s {a} {b})"
        else:
            fast = f"(i64.shl (i64.div_s {a} {b}) {word(3)})"
            if known is None or known < 0:
                fast = choose(f"(i64.gt_s {b} {word(0)})", fast, general)
        are_integers = wat.has_tag(f"(i64.or {a} {b})", heap.INT)
        return after(setup, fast if kinds == {int} else choose(are_integers, fast, general))

    def _compare(self, symbol: str, left: t.Expression, right: t.Expression) -> str:
        kinds, name = {left.kind, right.kind}, _ORDERS[symbol]
        on_words = "i64.eq" if symbol == "==" else f"i64.{name}_s"
        if kinds == {int} or (symbol == "==" and any(issubclass(x, Handle) for x in kinds)):
            return f"({on_words} {self.value(left)} {self.value(right)})"
        if all(
            x.kind is float or abs(_plain_integer(x) or 0) in range(1, 2**53) for x in (left, right)
        ):
            return f"(f64.{name} {self._finite(left)} {self._finite(right)})"
        if symbol == "==" and kinds in ({List}, {Map}):
            if isinstance(right, t.Apply) and right.builtin in _LITERALS and not right.operands:
                return f"(i32.eqz {wat.header(self.value(left), heap.COUNT, TAGS[left.kind])})"
        setup, (a, b) = self.values((left, right))
        if symbol == "==":
            test = f"(i32.wrap_i64 {self.call('equal', a, b)})"
        else:
            test = f"({on_words} {self.call('order', a, b)} {word(0)})"
        if kinds <= {int, ANY}:
            are_integers = wat.has_tag(f"(i64.or {a} {b})", heap.INT)
            test = choose(are_integers, f"({on_words} {a} {b})", test, "i32")
        elif symbol == "==" and kinds == {str}:
            starts = " ".join(wat.header(each, heap.BODY, heap.STR, "i64.load") for each in (a, b))
            quick = wat.both(f"(i64.eq {starts})", wat.either(f"(i64.eq {a} {b})", test))
            is_short = f"(i32.lt_u {wat.header(a, heap.COUNT, heap.STR)} {small(_SHORT_TEXT)})"
            has_literal = isinstance(left, t.Literal) or isinstance(right, t.Literal)
            test = quick if has_literal else choose(is_short, quick, test, "i32")
        return after(setup, test, "i32")

    def _with_arguments(self, name: str, codes: Sequence[str], *first: str) -> str:
        """Calls a function that takes any number of values, which it finds in ARGUMENTS."""
        if len(codes) > _MOST_ARGUMENTS:
            return BAIL
        setup, reads = self.held(*codes)
        for at, read in enumerate(reads):
            setup += f"(i64.store {small(heap.ARGUMENTS + 8 * at)} {read})"
        return after(setup, self.call(name, *first, word(len(codes))))

    def _built(self, value: t.Expression) -> Value:
        """The value of a literal that is made only of constants, or else None."""
        if isinstance(value, t.Literal):
            return value.value
        if isinstance(value, t.Constant):
            return self.module.constants[value.function]
        if isinstance(value, t.Apply) and value.builtin in _LITERALS:
            parts = [*map(self._built, value.operands)]
            if not any(part is None for part in parts):
                try:
                    return value.builtin.function(Meter(self.module.traces.limits), *parts)
                except Fault:
                    pass
        return None

    def _literal(self, value: t.Apply) -> str:
        if (built := self._built(value)) is not None:
            return self.module.pooled(built)
        made, parts = get(name := self.temporary()), [*map(self.value, value.operands)]
        if value.builtin is op.MAP_OF:
            code = put(name, self.call("new_map", word(len(parts) // 2)))
            for key, item in zip(parts[::2], parts[1::2], strict=True):
                code += f"(drop {self.call('set_item', made, key, item)})"
            return after(code, made)
        if value.builtin is op.LIST_OF:
            tag, code = heap.LIST, put(name, self.call("new_list", word(len(parts))))
        else:
            layout, *parts = parts
            tag, code = heap.RECORD, put(name, self.call("new_record", word(len(parts)), layout))
        for at, part in enumerate(parts):
            code += f"(i64.store offset={heap.BODY + 8 * at - tag} (i32.wrap_i64 {made}) {part})"
        return after(code, self.call("measured", made))

    def builtin(
        self, builtin: Builtin, operands: Sequence[t.Expression], use: t.Apply | t.Perform
    ) -> str:
        if isinstance(use, t.Apply) and builtin in _LITERALS:
            return self._literal(use)
        if inline := self._folded(builtin, operands) or self._inline(builtin, operands):
            return inline
        has_site = builtin.effect is Effect.ASKS or Trait.NEEDS_ITS_LINE in builtin.traits
        site = use.span if has_site else None
        number = word(self.module.traces.number(builtin, len(operands), site))
        if special := self._special(builtin, operands, number):
            return special
        if not (in_c := _IN_C.get(builtin.function)):
            roles = [each.role for each in builtin.parameters] + [None] * len(operands)
            return self._with_arguments("ask", [*map(self._argument, operands, roles)], number)
        if (tag := _UNLESS_TAGGED.get(builtin.function)) is not None and operands[0].kind is ANY:
            setup, (x,) = self.values(operands)
            converted = self.call(in_c.name, *[number] * in_c.asks, x)
            return after(setup, choose(wat.has_tag(x, tag), x, converted))
        left_out = [word(heap.NONE)] * (in_c.arguments - len(operands))
        return self.call(in_c.name, *[number] * in_c.asks, *map(self.value, operands), *left_out)

    def _folded(self, builtin: Builtin, operands: Sequence[t.Expression]) -> str | None:
        """A call on constants is worked out now, if that is quick. Its steps are still paid."""
        if builtin.effect is not Effect.PURE or builtin.function not in _IN_C:
            return None
        given = [*map(self._built, operands)]
        if any(each is None for each in given):
            return None
        meter = Meter(evolve(self.module.traces.limits, steps=_MOST_STEPS_FOLDED))
        try:
            result = builtin.function(*[meter] * builtin.metered, *given)
        except Fault:
            return None
        payment = wat.pay(word(_MOST_STEPS_FOLDED - meter.steps.cell_contents), checks=False)
        return after(payment, self.module.pooled(result))

    def _argument(self, value: t.Expression, role: str | None) -> str:
        """Text that only people read is blanked, or each wording would need a trace of its own."""
        if role != "speech" or value.kind is not str:
            return self.value(value)
        size = wat.header(self.value(value), heap.SIZE, heap.STR, "i64.load32_u")
        payment = wat.pay(f"(i64.shr_u {size} {word(3)})", checks=False)
        return after(payment, self.module.pooled(""))

    def _inline(self, builtin: Builtin, operands: Sequence[t.Expression]) -> str | None:
        """The common cases of a few builtins, which are too quick to be worth a call."""
        function, kinds = builtin.function, tuple(each.kind for each in operands)
        if builtin is op.LENGTH and kinds[0] is not ANY:
            return wat.length(self.value(operands[0]), TAGS[kinds[0]])
        if function in (numbers.least, numbers.greatest) and kinds == (int, int):
            setup, (a, b) = self.values(operands)
            order = "lt_s" if function is numbers.least else "gt_s"
            return after(setup, f"(select {a} {b} (i64.{order} {a} {b}))")
        if function is collections.get or (function is collections.contains and kinds[0] is Map):
            setup, reads = self.values(operands)
            is_found, address = self.lookup(reads[0], kinds[0], reads[1], kinds[1])
            found = f"(i64.load {address})" if function is collections.get else word(8)
            search = self.call(_IN_C[function].name, *reads)
            if kinds[:2] == (Map, str):
                is_empty = f"(i32.eqz {wat.header(reads[0], heap.COUNT, heap.MAP)})"
                missing = reads[2] if function is collections.get else word(0)
                search = choose(wat.both(is_empty, is_free_text(reads[1])), missing, search)
            return after(setup, choose(is_found, found, search))
        if function is collections.contains and kinds == (List, str):
            setup, (items, item) = self.values(operands)
            search = self.call("contains", items, item)
            return after(
                setup, contains_text(items, item, search, self.temporary(), self.temporary())
            )
        if builtin is chance.DICE:
            count, sides = map(self._built, operands)
            if count is not None and sides is not None and max(count, sides) < 2**29:
                self.extra_steps += count
                return self.call("dice", word(count), word(sides))
        if Trait.ASSERTS in builtin.traits:
            setup, (holds, *_) = self.values(operands)
            return after(setup + bail_if(f"(i64.eqz {holds})"), word(heap.NONE))
        return None

    def _special(
        self, builtin: Builtin, operands: Sequence[t.Expression], number: str
    ) -> str | None:
        """The operations whose function in the runtime takes other arguments than in Python."""
        pooled = self.module.pooled
        if builtin is op.ADD_TO_TEXT:
            return self._with_arguments("add_to_text", [*map(self.value, operands)])
        if builtin.function is prompts.get_choice and (choose_by := self.module.traces.choose_by):
            if operands[2].kind is List and len(operands) < 5:
                setup, (_, _, *rest) = self.held(
                    *map(self._argument, operands, [None, "speech", None, None])
                )
                chosen = [word(choose_by == "random"), *rest, word(heap.NONE)]
                return after(setup, self.call("choice", *chosen[:3]))
        if builtin is op.HOLE_TEXT:
            return self.call("hole_text", self.value(operands[0]), pooled(", "))
        if builtin is op.FIELD:
            address = self.call("field_address", *map(self.value, operands))
            return f"(i64.load (i32.wrap_i64 {address}))"
        if builtin is op.EXPECT:
            tags = [TAGS[kind] for kind in self._built(operands[1]) if kind in TAGS]
            setup, (x, *rest) = self.values(operands)
            checked = self.call("expect", number, word(sum(1 << tag for tag in tags)), x, *rest)
            return after(setup, choose(wat.has_tag(x, tags[0]), x, checked) if tags else checked)
        if builtin in (op.CONVERT, op.EXACTLY, op.CONVERT_ADDITION):
            wanted = self._built(operands[1])
            setup, (x, *what) = self.values([operands[0], *operands[2:]])
            given = number, x, pooled(type_description(wanted))
            if builtin is op.CONVERT_ADDITION:
                return after(setup, self.call("conform_addition", *given))
            checked = self.call("conform", *given, *what or [word(heap.NONE)])
            if wanted.is_plain and wanted.kind in TAGS:
                checked = choose(wat.has_tag(x, TAGS[wanted.kind]), x, checked)
            return after(setup, checked)
        return None
