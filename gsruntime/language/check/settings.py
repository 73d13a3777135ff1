"""Applies settings: the values that a host or `--set` gives in place of a script's initial ones.

A plain name, such as `hp`, is a top-level variable or constant of the script. A dotted name, such
as `rules.WEAPONS.axe.damage`, is an optional module, then a constant, then the path to one part of
it.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import PurePath

from gsruntime.language.builtins.language import from_json
from gsruntime.language.check.emitter import Emitter
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.symbols import Module
from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.convert import convert
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import ANY, Character, Container, List, Map, Record, Value
from gsruntime.values.limits import Meter
from gsruntime.values.records import conform
from gsruntime.values.source import Span
from gsruntime.values.text import did_you_mean, listed, printable, quoted
from gsruntime.values.types import Type, type_of

_MOST_SHOWN = 12


def _read(meter: Meter, text: str, kind: Type) -> Value:
    is_json = issubclass(kind.kind, Container) or (kind.kind is int and text in ("true", "false"))
    return from_json(meter, text) if is_json else text


def setting(emit: Emitter, name: str, kind: Type, span: Span) -> t.Expression:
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


def _name_of(module: Module) -> str:
    return PurePath(module.source.name).stem


def with_settings(emit: Emitter, constant: str, value: t.Expression) -> t.Expression:
    """A constant's value, after the dotted settings that name it or a part of it."""
    settings, starts = emit.linker.settings, [f"{_name_of(emit.module)}.{constant}"]
    if emit.source is emit.linker.request.source:
        starts.append(constant)
    # A part is set after whatever holds it.
    for name in sorted((name for name in settings if "." in name), key=len):
        for start in starts:
            if name == start or name.startswith(start + "."):
                path = name.split(".")[start.count(".") + 1 :]
                change = partial(_changed, name, path, settings.pop(name), value.type)
                value = t.Apply(value.type, value.span, (value,), op.operation(change, name="set"))
                break
    return value


def _changed(name: str, path: list[str], text: str, kind: Type, meter: Meter, old: Value) -> Value:
    """A copy of `old`, whose declared type is `kind`, with the part at `path` read from `text`."""
    if not path:
        kind = type_of(old) if kind.kind is ANY else kind
        try:
            return conform(meter, _read(meter, text, kind), kind)
        except Fault as fault:
            raise InputError(printable(f"Cannot set {name}. {fault.message}")) from None
    holder = name.removesuffix("." + ".".join(path))
    if not isinstance(old, Container):
        raise InputError(printable(f"Cannot set {name}. {holder} is {type_of(old).in_words}."))
    if isinstance(old, List):
        parts = {str(at): item for at, item in enumerate(old.items)}
    else:
        parts = old.fields() if isinstance(old, Record) else dict(old.items)
    # A key may have dots of its own.
    length = next((n for n in range(len(path), 0, -1) if ".".join(path[:n]) in parts), 0)
    if not length:
        noun = {List: "item", Map: "key"}.get(type(old), "field")
        raise _lacking(name, f"{holder} has no {noun} {quoted(path[0])}", path[0], parts)
    key = ".".join(path[:length])
    inner = old.layout.types[key] if isinstance(old, Record) else kind.item or Type(ANY)
    parts[key] = _changed(name, path[length:], text, inner, meter, parts[key])
    if isinstance(old, Record):
        return record_of(meter, old.layout, *parts.values())
    return new_list(meter, [*parts.values()]) if isinstance(old, List) else new_map(meter, parts)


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
    named = {_name_of(each): each for each in modules if not each.source.name.startswith("<")}
    if module := named.get(first):
        raise _lacking(name, f"{first} has no constant {rest[0]}", rest[0], module.constants)
    problem = f"{script.source.name} has no constant or module {first}"
    raise _lacking(name, problem, first, (*script.constants, *named))
