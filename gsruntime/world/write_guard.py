"""A host's `may_write`, which may also take the run's caller and then the script's name."""

import inspect
from collections.abc import Callable

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character

_EXTRAS = "caller", "script"


class WriteGuard:
    def __init__(self, may_write: Callable[..., bool]) -> None:
        self._may_write, self._extras = may_write, 0
        try:
            parameters = [*inspect.signature(may_write).parameters.values()]
        except ValueError:
            # One that is written in C may have no signature.
            parameters = []
        for each, name in zip(parameters[2:], _EXTRAS, strict=False):
            is_starred = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if is_starred or (each.name != name and each.default is not each.empty):
                break
            if each.kind is each.KEYWORD_ONLY:
                raise InputError("Write may_write(character, key, caller, script), with no *.")
            self._extras += 1

    def for_run(self, caller: Character, script: str) -> Callable[[Character, str], bool]:
        if not self._extras:
            return self._may_write
        extras = (caller, script)[: self._extras]
        return lambda character, key: self._may_write(character, key, *extras)
