"""What a confined run may do, as data. `builtins/guard.py` holds a run to it."""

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
# Each kind of person, with the patterns that apply to them.
Rules: TypeAlias = tuple[tuple[str, Patterns], ...]

# A wildcard does not reach the keys that start with this.
SECRET = "secret."

_WHOM = "caller", "near", "editable", "anyone", "world"
_KINDS = {"speak": ("say", "hud", "private"), "prompt": ("choice", "text", "character")}


def _either(patterns: Iterable[str], *, exactly: bool = False) -> re.Pattern[str]:
    folded = [each.casefold() for each in patterns]
    starred = (translate(each.replace("[", "[[]").replace("?", "[?]")) for each in folded)
    return re.compile("|".join(map(re.escape, folded) if exactly else starred) or "(?!)")


@lru_cache(maxsize=1024)
def _compiled(patterns: Patterns, exactly: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What they take in, and what they shut out."""
    taken = _either((each for each in patterns if each[0] != "!"), exactly=exactly)
    return taken, _either(each[1:] for each in patterns if each[0] == "!")


@lru_cache(maxsize=4096)
def matches(patterns: Patterns, name: str, *, exactly: bool = False) -> bool:
    """Whether a pattern takes the name in, and none shuts it out. `exactly` ignores wildcards."""
    folded, (taken, shut) = name.casefold(), _compiled(patterns, exactly)
    return bool(taken.fullmatch(folded)) and not shut.fullmatch(folded)


def always_allows(rules: Rules, caller: Character, character: Character, name: str) -> bool:
    """Whether the rules allow it wherever the character is."""
    whom = ["world" if character.id == WORLD.id else "anyone"]
    whom += ("caller", "near") if character.id == caller.id else ()
    return any(each in whom and matches(patterns, name) for each, patterns in rules)


def is_secret(key: str) -> bool:
    return key.casefold().startswith(SECRET)


def is_anothers(rules: "Confinement | None", caller: Character, reader: Character | None) -> bool:
    """Whether a confined script was written by someone other than the reader of its words."""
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
    """What a run may do. It is stored with the run. What is left out is as for a stranger.

    `read`, `write`, `speak` and `prompt` each take "caller", "near" (the caller too), "anyone"
    or "world"; a list of those; or a dict from those to patterns. Patterns ignore case, `*` stands
    for any text, and one that starts with `!` shuts out what it fits. They are keys for `read` and
    `write`, and kinds of message or prompt for the other two. `builtins` and `commands` are
    patterns too. Only a pattern that starts with `Secret.` lets such keys be read. `limits`
    changes those of the runtime's limits that it names. A run may make `trusted_calls` calls of
    trusted code, and pass it only the characters that `trusted_on` takes in.

    `authors` are the ids of those who answer for a script that others may start. A rule for
    "editable" covers what the host says that they all may edit. The script never acts on or for
    anyone who outranks one of them.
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
        """Reads the caller's keys, writes their `My.*` keys, and speaks as and prompts them."""
        return cls()

    def to_data(self) -> dict[str, Any]:
        """As plain values, for JSON."""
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
        """From what `to_data` gave, or any part of that. Raises InputError."""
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
    """The limits of a run under this confinement, in a runtime that has the `usual` ones.

    The odds of a confined script get only the budget of a gsOdds, unless more is named.
    """
    if confinement is None:
        return usual
    for_odds = {
        "analysis_steps": min(usual.analysis_steps, usual.odds_steps),
        "analysis_states": min(usual.analysis_states, usual.odds_states),
    }
    return evolve(usual, **(for_odds | named_limits(confinement.limits)))


def stored_confinement(data: Mapping[str, Any]) -> Confinement:
    """A run or trigger keeps its rights, so a rule that was not stored restricts nothing."""
    stored = Confinement.from_data(data)
    if "trusted_calls" in data:
        return stored
    # Version 0.2 stored it. There wildcards reached secrets, and limits lifted the cap on length.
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
