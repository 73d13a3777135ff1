"""Lists the public Python API, for docs/embedding/api.md and for the test that pins it."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import gsruntime
from gsruntime import charts, report

# Other modules of the package use these, and embedders should not.
_INTERNAL = {
    "Problem": {"span", "stack"},
    "Source": {"internal", "is_test", "line", "position"},
    "Odds": {"outcomes", "size", "total", "unresolved", "weights"},
}
# Their fields are public, and their constructors are not.
_MADE_BY_THE_RUNTIME = {
    "Advice",
    "Balance",
    "Best",
    "CellChange",
    "Change",
    "ChoiceGrid",
    "Comparison",
    "Distribution",
    "Dominance",
    "LineChance",
    "LineOdds",
    "LiveGame",
    "Mailroom",
    "Matchups",
    "Mean",
    "Odds",
    "Option",
    "Policy",
    "Problem",
    "Rank",
    "Run",
    "ScriptError",
    "Shares",
    "SliceRecord",
    "Constant",
    "Stat",
    "StuckRun",
    "Study",
    "StudyMethod",
    "StudyQuestion",
    "TableCell",
    "TraceLine",
    "Trigger",
    "TunedStat",
    "Tuning",
    "Undone",
    "Usage",
    "WaitingRun",
    "Weight",
    "Weights",
    "runtime.log",
    "runtime.triggers",
}


class Member(NamedTuple):
    signature: str
    text: str


def _text(thing: Any) -> str:
    """The docstring, with each paragraph and each item of a list on one line."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if text.startswith(f"{getattr(thing, '__name__', '')}("):
        return ""
    return re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", text)


def _call(name: str, function: Any) -> str:
    """Without annotations, which the package itself has."""
    parameters = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    text = f"{name}{inspect.Signature(parameters)}".replace("Ellipsis", "...")
    return f"await {text}" if inspect.iscoroutinefunction(function) else text


def _default(value: object) -> object:
    is_plain = value is None or value == () or isinstance(value, int | float | str)
    return value if is_plain or value is inspect.Parameter.empty else ...


def _heading(name: str, thing: Any) -> str:
    is_bare = isinstance(thing, type) and (
        issubclass(thing, Exception)
        or name in _MADE_BY_THE_RUNTIME
        or "_is_protocol" in vars(thing)
    )
    return _call(name, thing) if callable(thing) and not is_bare else name


def _members(name: str, kind: type) -> Iterator[Member]:
    # Runtime's bases only divide its methods among files.
    parts = kind.__mro__ if kind is gsruntime.Runtime else (kind,)
    for key, member in (item for part in parts for item in vars(part).items()):
        if key.startswith("_") or key in _INTERNAL.get(name, ()):
            continue
        if isinstance(member, property | cached_property):
            yield Member(key, _text(member))
        elif inspect.isfunction(member) or isinstance(member, classmethod):
            yield Member(_call(key, getattr(kind, key)), _text(member))
    for key in (key for part in parts for key in inspect.get_annotations(part)):
        hidden = key.startswith("_") or key in _INTERNAL.get(name, ())
        if not hidden and (name in _MADE_BY_THE_RUNTIME or not hasattr(kind, "__match_args__")):
            yield Member(key, "")


def surface() -> Iterator[tuple[Member, list[Member]]]:
    """Each public name, with its members."""
    named = [(name, getattr(gsruntime, name)) for name in gsruntime.__all__]
    runtime = gsruntime.Runtime(gsruntime.World())
    named += [("runtime.log", type(runtime.log)), ("runtime.triggers", type(runtime.triggers))]
    named += [(f"charts.{name}", getattr(charts, name)) for name in charts.__all__]
    named += [(f"report.{name}", getattr(report, name)) for name in report.__all__]
    for name, thing in named:
        is_class = isinstance(thing, type)
        text = _text(thing) if is_class or inspect.isfunction(thing) else ""
        yield Member(_heading(name, thing), text), list(_members(name, thing)) if is_class else []
