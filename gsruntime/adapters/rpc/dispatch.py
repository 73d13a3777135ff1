"""Calls a method by its name, once the parameters fit its annotations."""

import json
from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from gsruntime import InputError
from gsruntime.adapters.rpc.connection import NO_SUCH_METHOD, RpcError
from gsruntime.values.text import did_you_mean, listed, quoted, shorten

_WORDS = {
    str: "string",
    int: "whole number",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


def shown(value: object) -> str:
    return shorten(json.dumps(value))


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin in (list, dict):
        items = value.values() if type(value) is dict else value
        return type(value) is origin and all(_fits(item, parts[-1]) for item in items)
    return kind is Any or type(value) is kind or (kind is float and type(value) is int)


def _described(kind: Any, *, plural: bool = False) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return listed(_described(part, plural=plural) for part in parts if part is not NoneType)
    word = _WORDS[origin or kind]
    text = f"{word}s" if plural else f"{'an' if word[0] in 'ao' else 'a'} {word}"
    return f"{text} of {_described(parts[-1], plural=True)}" if parts and parts[-1] != Any else text


class Dispatcher:
    """`aliases` give a parameter's name for another that a client might try. Null is left out."""

    def __init__(
        self, methods: Mapping[str, Callable[..., object]], aliases: Mapping[str, str]
    ) -> None:
        self._methods, self._aliases = methods, aliases
        self._parameters = {name: signature(each).parameters for name, each in methods.items()}

    def __call__(self, method: str, params: Any) -> object:
        if method not in self._methods:
            hint = did_you_mean(method, self._methods) or f"Use {listed(self._methods, most=99)}."
            raise RpcError(NO_SUCH_METHOD, f"There is no method {quoted(method)}. {hint}")
        if type(params) is list and params:
            raise InputError(f"The params of {method} are given by name, in an object.")
        return self._methods[method](**self._arguments(method, params or {}))

    def _arguments(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        known, arguments = self._parameters[method], {}
        for given, value in params.items():
            name = given if given in known else self._aliases.get(given, "")
            if name not in known:
                takes = f"It takes {listed(known, 'and', 99) if known else 'none'}."
                hint = did_you_mean(given, known) or takes
                raise InputError(f"{method} has no parameter {quoted(given)}. {hint}")
            if value is None:
                continue
            if name in arguments:
                raise InputError(f"{name} is given twice, under two names.")
            if not _fits(value, kind := known[name].annotation):
                raise InputError(f"{given} must be {_described(kind)}, not {shown(value)}.")
            arguments[name] = value
        needed = (name for name in known if known[name].default is Parameter.empty)
        if missing := [name for name in needed if name not in arguments]:
            raise InputError(f"{method} needs {listed(missing, 'and')}.")
        return arguments
