"""Applies settings: the values that a host or `--set` gives in place of a script's initial ones.

A plain name, such as `hp`, is a top-level variable or constant of the script. A dotted name, such
as `rules.WEAPONS.axe.damage`, is an optional module, then a constant, then the path to one part of
it.

A name that ends in `+` or `-` changes a number instead of replacing it. So `--set hp+=1` is the
setting named `hp+`, with the text `1`.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePath

from attrs import evolve

from gsruntime.language.builtins.language import from_json
from gsruntime.language.check.emitter import Emitter
from gsruntime.language.check.tables import lower_declared
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.symbols import Module
from gsruntime.language.syntax import nodes as n
from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.convert import convert
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import (
    ANY,
    MAX_INTEGER,
    NUMBERS,
    Character,
    Container,
    List,
    Map,
    Record,
    Value,
)
from gsruntime.values.limits import Meter
from gsruntime.values.operators import arithmetic
from gsruntime.values.records import conform
from gsruntime.values.source import Span
from gsruntime.values.text import did_you_mean, listed, printable, quoted
from gsruntime.values.types import Type, type_of

_MOST_SHOWN = 12


def _read(meter: Meter, text: str, kind: Type) -> Value:
    if issubclass(kind.kind, Container) and text.lstrip()[:1].isalpha():
        raise Fault(
            f"It is a {kind}, which is set with JSON, and not with a name such as {quoted(text)}."
        )
    is_json = issubclass(kind.kind, Container) or (kind.kind is int and text in ("true", "false"))
    return from_json(meter, text) if is_json else text


def split_sign(name: str) -> tuple[str, str]:
    """The `hp` and `+` of `hp+`. The sign is empty if the setting replaces a value."""
    return (name[:-1].rstrip(), name[-1]) if name.endswith(("+", "-")) else (name, "")


def _is_main(emit: Emitter) -> bool:
    """Whether this is the script itself, or an earlier entry of its session."""
    request = emit.linker.request
    return emit.source is request.source or emit.source in (request.earlier or ())


def first_value(emit: Emitter, name: str, node: n.Expression, kind: Type) -> t.Expression:
    """The value that is written for a variable or constant, after the settings of its name."""
    settings, span = emit.linker.settings, emit.span(node)
    if not (_is_main(emit) and (emit.is_top_level or emit.is_constant)):
        return lower_declared(emit, node, kind)
    if name in settings:
        with emit.block():
            kind = emit.lower(node).type if kind.kind is ANY else kind
        value = _replacement(emit, name, kind, span)
    else:
        value = lower_declared(emit, node, kind)
    for change in [each for each in settings if each != name and split_sign(each)[0] == name]:
        value = emit.rules.convert(value, kind)
        text, sign = settings.pop(change), change[-1]
        # A value whose error has been reported has no type to go by.
        if not emit.report.errors:
            amount = _amount(Meter(emit.limits), name, text, value.type)
            value = emit.rules.binary(sign, value, t.literal(amount, span), span)
    return value


def _amount(meter: Meter, name: str, text: str, kind: Type) -> Value:
    """How much a setting adds to, or takes from, a value of this type."""
    try:
        if kind.kind not in NUMBERS:
            raise Fault(f"+= and -= need an Integer or a Float, and it is {kind.in_words}.")
        return convert(meter, text, kind.kind)
    except Fault as fault:
        raise InputError(printable(f"Cannot change {name}. {fault.message}")) from None


def _replacement(emit: Emitter, name: str, kind: Type, span: Span) -> t.Expression:
    """The value of a setting. A List, Map or record is JSON, and a Character is a name."""
    text, meter = emit.linker.settings.pop(name), Meter(emit.limits)
    if kind.kind is Character:
        return emit.use(op.CHARACTER_NAMED, kind, span, t.literal(text, span))
    try:
        value = _read(meter, text, kind)
        if not kind.is_plain:
            # A record's defaults are not known until the script's constants are.
            return t.Apply(kind, span, (t.literal(value, span), t.literal(kind, span)), op.CONVERT)
        return t.literal(convert(meter, value, kind.kind), span)
    except Fault as fault:
        raise InputError(f"Cannot set {name}. {fault.message}") from None


def name_of(module: Module) -> str:
    return PurePath(module.source.name).stem


def _names_of(emit: Emitter, constant: str) -> list[str]:
    """The names by which a setting may refer to this constant."""
    return [f"{name_of(emit.module)}.{constant}", *[constant] * _is_main(emit)]


def _refers_to(name: str, start: str) -> bool:
    return split_sign(name)[0] == start or name.startswith(start + ".")


def varied_by(emit: Emitter, constant: str) -> dict[str, str]:
    """The request's `varied` settings that name this constant, each with the name that it uses."""
    names = [name for name in emit.linker.request.varied if name not in emit.linker.varied]
    starts = _names_of(emit, constant)[::-1] if names else []
    return {name: start for name in names for start in starts if _refers_to(name, start)}


def after_settings(
    meter: Meter, value: Value, kind: Type, settings: Iterable[tuple[str, str, str]]
) -> Value:
    """A constant's value after some settings, as if they had been given when it was compiled.

    Each setting is its name, the start of that name which refers to the constant, and its text.
    """
    # This is the order of `first_value` followed by `with_settings`.
    for name, start, text in sorted(
        settings, key=lambda x: (True, len(x[0])) if "." in x[0] else (False, x[0] != x[1])
    ):
        value = _with_setting(name, start, text, kind, meter, value)
    return value


def with_settings(emit: Emitter, constant: str, value: t.Expression) -> t.Expression:
    """A constant's value, after the dotted settings that name it or a part of it."""
    settings, starts = emit.linker.settings, _names_of(emit, constant)
    # A part is set after whatever holds it, and a number is replaced before it is changed.
    for name in sorted((name for name in settings if "." in name), key=len):
        for start in starts:
            if _refers_to(name, start):
                change = partial(_with_setting, name, start, settings.pop(name), value.type)
                value = t.Apply(value.type, value.span, (value,), op.operation(change, name="set"))
                break
    return value


def _with_setting(
    name: str, constant: str, text: str, kind: Type, meter: Meter, old: Value
) -> Value:
    """A copy of the constant `old`, whose declared type is `kind`, after one setting."""
    target, sign = split_sign(name)

    def replaced(part: Value, kind: Type) -> Value:
        try:
            return conform(meter, _read(meter, text, kind), kind)
        except Fault as fault:
            raise InputError(printable(f"Cannot set {name}. {fault.message}")) from None

    def changed(part: Value, kind: Type) -> Value:
        return arithmetic(meter, sign, part, _amount(meter, target, text, kind))

    # A table may be larger than any value that a run can make.
    free = Meter(evolve(meter.limits, steps=MAX_INTEGER, value_size=MAX_INTEGER))
    depth = constant.count(".") + 1
    # A key may end in a sign of its own, as in `PRICES.Sword+=3`. Such a key is replaced.
    path = name.split(".")[depth:]
    if not sign or (path and _has_part(old, path)):
        return _rebuilt(free, name, path, old, kind, replaced)
    return _rebuilt(free, target, target.split(".")[depth:], old, kind, changed)


def _rebuilt(
    meter: Meter,
    name: str,
    path: list[str],
    old: Value,
    kind: Type,
    change: Callable[[Value, Type], Value],
) -> Value:
    """A copy of `old`, with `change` applied to the part at `path`."""
    if not path:
        return change(old, type_of(old) if kind.kind is ANY else kind)
    holder = name.removesuffix("." + ".".join(path))
    if not isinstance(old, Container):
        raise InputError(printable(f"Cannot set {name}. {holder} is {type_of(old).in_words}."))
    parts = parts_of(old)
    if not (length := _key_length(path, parts)):
        noun = {List: "item", Map: "key"}.get(type(old), "field")
        raise _lacking(name, f"{holder} has no {noun} {quoted(path[0])}", path[0], parts)
    key = ".".join(path[:length])
    inner = old.layout.types[key] if isinstance(old, Record) else kind.item or Type(ANY)
    parts[key] = _rebuilt(meter, name, path[length:], parts[key], inner, change)
    if isinstance(old, Record):
        return record_of(meter, old.layout, *parts.values())
    return new_list(meter, [*parts.values()]) if isinstance(old, List) else new_map(meter, parts)


def parts_of(whole: Value) -> dict[str, Value]:
    """The items or fields of a value, by the words that name them in a setting."""
    if isinstance(whole, List):
        return {str(at): item for at, item in enumerate(whole.items)}
    if isinstance(whole, Record):
        return whole.fields()
    return dict(whole.items) if isinstance(whole, Map) else {}


def _key_length(path: list[str], parts: dict[str, Value]) -> int:
    """How many words of the path make the next key, since a key may have dots. 0 if none does."""
    return next((at for at in range(len(path), 0, -1) if ".".join(path[:at]) in parts), 0)


def _has_part(whole: Value, path: list[str]) -> bool:
    while path and isinstance(whole, Container):
        if not (length := _key_length(path, parts := parts_of(whole))):
            return False
        whole, path = parts[".".join(path[:length])], path[length:]
    return not path


def _lacking(name: str, problem: str, word: str, known: Iterable[str]) -> InputError:
    names = list(known)
    shown = names[:_MOST_SHOWN] + ["more"] * (len(names) > _MOST_SHOWN)
    hint = did_you_mean(word, names) or f"It has {listed(shown or ['none'], 'and')}."
    return InputError(printable(f"Cannot set {name}. {problem}. {hint}"))


def check_dotted(name: str, script: Module, modules: Iterable[Module]) -> None:
    """Raise the error for an unused setting, if its name is dotted."""
    first, *rest = name.split(".")
    if not rest:
        return
    named = {name_of(each): each for each in modules if not each.source.name.startswith("<")}
    if module := named.get(first):
        raise _lacking(name, f"{first} has no constant {rest[0]}", rest[0], module.constants)
    problem = f"{script.source.name} has no constant or module {first}"
    raise _lacking(name, problem, first, (*script.constants, *named))
