"""`Confinement`, which describes what an untrusted script may do.

This file holds only the rules and their stored form. `language/builtins/` enforces them.
"""

import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from functools import lru_cache
from typing import Any, TypeAlias

from attrs import evolve, field, fields, frozen

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.limits import Limits, named_limits
from gsruntime.values.text import listed

Patterns: TypeAlias = tuple[str, ...]
# Pairs of a kind of person and patterns, such as ("caller", ("My.*",)).
Rules: TypeAlias = tuple[tuple[str, Patterns], ...]

# Keys with this prefix can be read only through a pattern that has the prefix too.
SECRET = "secret."

_WHOM = "caller", "near", "editable", "anyone", "world"
_KINDS = {"speak": ("say", "hud", "private"), "prompt": ("choice", "text", "character")}


def _either(patterns: Iterable[str], *, exactly: bool = False) -> re.Pattern[str]:
    folded = [each.casefold() for each in patterns]
    starred = (translate(each.replace("[", "[[]").replace("?", "[?]")) for each in folded)
    return re.compile("|".join(map(re.escape, folded) if exactly else starred) or "(?!)")


@lru_cache(maxsize=1024)
def _compiled(patterns: Patterns, exactly: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return one regular expression for the allowing patterns, and one for the `!` patterns."""
    taken = _either((each for each in patterns if each[0] != "!"), exactly=exactly)
    return taken, _either(each[1:] for each in patterns if each[0] == "!")


@lru_cache(maxsize=4096)
def matches(patterns: Patterns, name: str, *, exactly: bool = False) -> bool:
    """Whether a pattern allows the name and none excludes it. `exactly` turns off wildcards."""
    folded, (taken, shut) = name.casefold(), _compiled(patterns, exactly)
    return bool(taken.fullmatch(folded)) and not shut.fullmatch(folded)


def always_allows(rules: Rules, caller: Character, character: Character, name: str) -> bool:
    """Whether the rules allow `name` for this character, wherever in the world it stands."""
    whom = ["world" if character.id == WORLD.id else "anyone"]
    whom += ("caller", "near") if character.id == caller.id else ()
    return any(each in whom and matches(patterns, name) for each, patterns in rules)


def is_secret(key: str) -> bool:
    return key.casefold().startswith(SECRET)


def is_anothers(rules: "Confinement | None", caller: Character, reader: Character | None) -> bool:
    """Whether the script is confined and was written by someone other than `reader`."""
    return bool(rules and reader and {*(rules.authors or [caller.id])} != {reader.id})


def _patterns(given: str | Iterable[str]) -> Patterns:
    found = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(each, str) and each.lstrip("!") for each in found):
        raise InputError(f'A pattern is text, such as "Notes.*", unlike {given!r}.')
    return found


def _rules(given: str | Iterable[str] | Mapping[str, str | Iterable[str]] | Rules) -> Rules:
    parts: Any = given.items() if isinstance(given, Mapping) else given
    rules = []
    for part in parts if isinstance(parts, Iterable) and not isinstance(parts, str) else [parts]:
        whom, patterns = part if isinstance(part, tuple) and len(part) == 2 else (part, "*")
        if whom not in _WHOM:
            raise InputError(f"A confinement's rule is for {listed(_WHOM)}, not {whom!r}.")
        rules.append((whom, _patterns(patterns)))
    if len(dict(rules)) < len(rules):
        raise InputError(f"A confinement has two rules for the same people in {given!r}.")
    return tuple(sorted(rules))


def _ids(given: Iterable[str]) -> tuple[str, ...]:
    ids = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else None
    if ids is None or not all(isinstance(each, str) for each in ids):
        raise InputError(f"A confinement's authors are a list of characters' ids, not {given!r}.")
    return tuple(sorted(set(ids)))


def _comparable(limits: Limits | None) -> tuple[tuple[str, int], ...]:
    return tuple(named_limits(limits).items())


@frozen(kw_only=True, cache_hash=True)
class Confinement:
    """What a run may do. It is stored with the run. The defaults are a stranger's rights.

    `read`, `write`, `speak` and `prompt` say whom the script may act on. Each takes "caller",
    "near" (which includes the caller), "editable", "anyone" or "world"; a list of those; or a dict
    from those to patterns, as in `write={"caller": "Notes.*"}`. The patterns match keys for `read`
    and `write`, and kinds of message or prompt for the other two. `builtins` and `commands` are
    patterns for names.

    Patterns ignore case, and `*` stands for any text. A pattern that starts with `!` excludes what
    it matches. Keys that start with `Secret.` can be read only through a pattern that does too.

    `limits` overrides the runtime's limits that it names. A run may call trusted code
    `trusted_calls` times, and may pass it only the characters that `trusted_on` allows.

    `authors` are the ids of the characters who are responsible for a script that others may start.
    "editable" means whatever the host lets all of them edit. The script never acts on or for anyone
    who outranks one of them.
    """

    read: Rules = field(default="caller", converter=_rules)
    write: Rules = field(default=(("caller", "My.*"),), converter=_rules)
    speak: Rules = field(default=(("caller", ("say", "private")),), converter=_rules)
    prompt: Rules = field(default="caller", converter=_rules)
    builtins: Patterns = field(default="*", converter=_patterns)
    commands: Patterns = field(default="*", converter=_patterns)
    limits: Limits | None = field(default=None, eq=_comparable)
    authors: tuple[str, ...] = field(default=(), converter=_ids)
    trusted_calls: int = 1
    trusted_on: Rules = field(default="near", converter=_rules)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.limits, Limits | None):
            raise InputError(f"A confinement's limits are a Limits, not {self.limits!r}.")
        if type(self.trusted_calls) is not int or self.trusted_calls < 0:
            raise InputError(f"trusted_calls takes a whole number, not {self.trusted_calls!r}.")
        for name, kinds in _KINDS.items():
            for pattern in (each for _, patterns in getattr(self, name) for each in patterns):
                if not any(map(_either([pattern.removeprefix("!")]).fullmatch, kinds)):
                    raise InputError(f"The kinds for {name} are {listed(kinds)}, not {pattern!r}.")

    @classmethod
    def stranger(cls) -> "Confinement":
        """Return the default confinement, which is the same as `Confinement()`."""
        return cls()

    def to_data(self) -> dict[str, Any]:
        """Return it as plain values that can be stored as JSON."""
        names = "read", "write", "speak", "prompt", "trusted_on"
        rules = {name: getattr(self, name) for name in names}
        return {
            **{name: {whom: [*x] for whom, x in each} for name, each in rules.items()},
            "builtins": [*self.builtins],
            "commands": [*self.commands],
            "trusted_calls": self.trusted_calls,
            "limits": named_limits(self.limits) or None,
            **({"authors": [*self.authors]} if self.authors else {}),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Confinement":
        """Build one from what `to_data` returned, or a part of that. Raises InputError."""
        given = _known(data, cls, "A confinement")
        if given.get("limits") is not None:
            given["limits"] = Limits(**_known(given["limits"], Limits, "A confinement's limits"))
        return cls(**given)


def read_rules(confinement: Confinement, key: str) -> Rules:
    """The rules that decide whether this key may be read."""
    if not is_secret(key):
        return confinement.read
    return tuple(
        (whom, tuple(each for each in patterns if each[0] == "!" or is_secret(each)))
        for whom, patterns in confinement.read
    )


def limits_under(confinement: Confinement | None, usual: Limits) -> Limits:
    """The limits of a confined run, given the runtime's `usual` ones.

    Its odds get only the budget of one gsOdds call, unless the confinement sets a larger one.
    """
    if confinement is None:
        return usual
    for_odds = {
        "analysis_steps": min(usual.analysis_steps, usual.odds_steps),
        "analysis_states": min(usual.analysis_states, usual.odds_states),
    }
    return evolve(usual, **(for_odds | named_limits(confinement.limits)))


def stored_confinement(data: Mapping[str, Any]) -> Confinement:
    """Read a stored confinement, so that the run or trigger keeps the rights it was stored with."""
    stored = Confinement.from_data(data)
    if "trusted_calls" in data:
        return stored
    # Version 0.2 stored this one. In it, wildcards match secret keys, calls of trusted code are
    # unlimited, and setting any limits lifts the cap on a confined script's length.
    read = {
        whom: [*patterns, *(f"Secret.{each}" for each in patterns if each[0] == "*")]
        for whom, patterns in stored.read
    }
    limits = stored.limits and Limits(
        **{"confined_length": stored.limits.source_bytes} | named_limits(stored.limits)
    )
    anyone = ["anyone", "world"]
    return evolve(stored, read=read, limits=limits, trusted_calls=10**9, trusted_on=anyone)


def _known(data: object, kind: type, what: str) -> dict[str, Any]:
    names = [each.name for each in fields(kind)]
    if not isinstance(data, Mapping):
        raise InputError(f"{what} must be a table, not {data!r}.")
    for name in data:
        if name not in names:
            raise InputError(f"{what} may have {listed(names, 'and')}, but not {name!r}.")
    return dict(data)
