"""Translates assignments, and writes into containers, to WebAssembly text.

Writes follow compiler/ownership.py exactly: each variable that is written into has a flag, and one
with nested writes has a token too. So a container is copied where Python would copy it.
"""

from collections.abc import Iterable

from gsruntime.language.compiler.ownership import escaping, may_be_container, written_into
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    appended,
    appended_below,
    applies,
    is_taken,
    removed,
)
from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.builtin_calls import BuiltinTranslator
from gsruntime.odds.native.expressions import ModuleParts
from gsruntime.odds.native.inline_lists import append, copy_to_append, is_one_item, start_list
from gsruntime.odds.native.traces import FIELD_TYPE
from gsruntime.odds.native.wat import bail_if, get, put, small, word
from gsruntime.values.kinds import ANY, NUMBERS
from gsruntime.values.types import Member, Type

# Python charges this for each level of a write.
_STEPS_PER_WRITE = 2


class WriteTranslator(BuiltinTranslator):
    def __init__(self, module: ModuleParts, function: t.Function, names: dict[object, str]) -> None:
        super().__init__(module)
        self.locals = names
        self.refs = [ref for ref in function.refs if may_be_container(ref.kind)]
        self.written = written = written_into(function.body) | dict.fromkeys(self.refs, True)
        self.flags = {x: self.local((x, "flag")) for x in written if x.kind is not str}
        self.tokens = {x: self.local((x, "token")) for x in self.flags if written[x]}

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

    def _own(self, variable: t.Variable, *, to_append: bool = False) -> str:
        name, flag = self.local(variable), self.flags[variable]
        if to_append:
            copy = copy_to_append(name, self.temporary())
        else:
            copy = put(name, self.call("copy", get(name)))
        return f"(if (i64.eqz {get(flag)}) (then {copy}{put(flag, word(1))}))"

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
                kinds = [part.kind for part in growth[1]]
                code += self._escape(growth[1]) + self._own(target, to_append=is_one_item(kinds[0]))
                return code + "".join(map(self._extend, [read] * len(parts), parts, kinds))
            if removed(statement):
                code, (_, index) = self.values(value.operands)
                return (
                    f"{code}{self._own(target)}(drop {self.call('remove_in_place', read, index)})"
                )
            if applies(value, op.LIST_OF) and not value.operands:
                return start_list(self.local(target), self.temporary()) + put(
                    self.flags[target], word(1)
                )
        keeps = not (following and is_taken(statement, following))
        return self._store(statement, self.value(value), keeps=keeps)

    def _extend(self, owned: str, added: str, kind: type) -> str:
        if is_one_item(kind):
            return append(owned, added, kind, self.temporary(), self.temporary())
        return f"(drop {self.call('extend', owned, added)})"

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
