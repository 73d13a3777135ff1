"""Translates calls of builtins to WebAssembly text.

The quickest builtins are written inline, and those in `_IN_C` call the runtime. Any other is left
to Python, through `traces.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins import chance, collections, keys, numbers, prompts, text
from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.expressions import LITERALS, ExpressionTranslator
from gsruntime.odds.native.heap import TAGS, type_description
from gsruntime.odds.native.inline_lists import contains_text, is_free_text
from gsruntime.odds.native.wat import after, bail_if, choose, get, put, word
from gsruntime.values import containers, convert, operators
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, List, Map
from gsruntime.values.limits import Meter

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


class BuiltinTranslator(ExpressionTranslator):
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
        if isinstance(use, t.Apply) and builtin in LITERALS:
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
            return after(setup, contains_text(items, item, self.temporary(), self.temporary()))
        if builtin is chance.DICE:
            dice, sides = map(self._built, operands)
            if dice is not None and sides is not None and max(dice, sides) < 2**29:
                self.extra_steps += dice
                return self.call("dice", word(dice), word(sides))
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
