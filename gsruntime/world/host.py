"""How a game connects to the runtime.

A *host* is any object that gives the runtime a game's characters and their keys. To add one:

1. Write the four methods of `Host`. That is enough to play scripts and to work out their odds.
2. Add the members of `FullHost` that the game needs. `deliver` sends messages to players. `runs`
   and `transaction` let a waiting run survive a crash; `adapters/sqlalchemy/` is an example.
3. Test it with a subclass of `gsruntime.testing.HostContract`.

The runtime wraps each host in a `HostAdapter`, which supplies a default for every missing member
and makes async methods callable as plain ones. So no other code checks what a host has.
"""

import inspect
import threading
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import Any, Protocol, TypeVar, cast

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Avatar, Character
from gsruntime.values.text import listed
from gsruntime.world.catalogue import Catalogue, Tables
from gsruntime.world.keys import BUILT_IN_DEFAULTS, Changes, Keys
from gsruntime.world.messages import Event, Message
from gsruntime.world.places import PLACE_METHODS, SPAWN_METHODS, Places, Spawning, part_of
from gsruntime.world.stores import LogStore, MemoryStore, RunStore
from gsruntime.world.synchronous import (
    Awaited,
    MaybeAwaitable,
    finished,
    is_async,
    plain_transaction,
    refuse_async,
    synchronous,
    uninterrupted,
    waiter_for,
)

T = TypeVar("T")
D = TypeVar("D")
F = TypeVar("F", bound=Callable[..., object])

_REQUIRED = ("find", "near", "keys", "commit")
_STORES = ("runs", "log")


class Host(Protocol):
    """The four methods that a game needs. `gsruntime.protocols` has the optional ones."""

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        """Return the character with this name (in any case) or id, or None. Only one is given."""

    def near(self, character: Character) -> Iterable[Character]:
        """Return the characters in the same place. They may include the one asked about."""

    def keys(self, character: Character) -> Mapping[str, object]:
        """Return the character's own keys, without defaults. The character may be `WORLD`."""

    def commit(self, changes: Changes) -> None:
        """Write all of these keys or none. A value of None means that the key is removed."""


class AsyncHost(Protocol):
    """A `Host` whose methods may be coroutines. Use its runtime through `aio` and `play`."""

    def find(
        self, *, name: str | None = None, id: str | None = None
    ) -> MaybeAwaitable[Character | None]: ...
    def near(self, character: Character, /) -> MaybeAwaitable[Iterable[Character]]: ...
    def keys(self, character: Character, /) -> MaybeAwaitable[Mapping[str, object]]: ...
    def commit(self, changes: Changes, /) -> MaybeAwaitable[None]: ...


class FullHost(Host, Protocol):
    """The optional members of a host. `docs/embedding/hosts.md` gives the meaning of each."""

    @property
    def runs(self) -> RunStore: ...
    @property
    def log(self) -> LogStore: ...

    def transaction(self) -> AbstractContextManager[object]: ...
    def reading(self) -> AbstractContextManager[object]: ...
    def now(self) -> float: ...
    def defaults(self) -> Mapping[str, object]: ...
    def catalogue(self) -> Tables: ...
    def may_write(self, character: Character, key: str, /) -> bool: ...
    def online(self, character: Character, /) -> bool: ...
    def player(self, character: Character, /) -> Avatar | None: ...
    def search(self, name: str, seeker: Character, /) -> Character | None: ...
    def has_permission(self, character: Character, permission: str, /) -> bool: ...
    def may_edit(self, author: Character, character: Character, /) -> bool: ...
    def outranks(self, character: Character, author: Character, /) -> bool: ...
    def post(self, messages: Sequence[Message], /) -> object: ...
    def deliver(self, message: Message, /) -> object: ...
    def on_event(self, event: Event, /) -> object: ...
    def do(self, character: Character, command: str, /) -> object: ...


_OPTIONAL = [name for name in vars(FullHost) if not name.startswith("_")]


class HostAdapter:
    """A host as the runtime calls it, with plain methods and a default for each optional member.

    An optional member that has no sensible default, such as `search`, is None if the host lacks it.
    """

    def __init__(
        self,
        host: Host,
        defaults: Mapping[str, object],
        catalogue: Catalogue,
        clock: Callable[[], float] | None,
    ) -> None:
        missing = [name for name in _REQUIRED if not hasattr(host, name)]
        if missing:
            raise InputError(f"The host lacks {listed(missing, 'and')}.")
        warn_of_near_misses(host, _OPTIONAL)
        refuse_async("The clock", clock or getattr(host, "now", None))
        begin, look = getattr(host, "transaction", None), getattr(host, "reading", None)
        replaceable = "deliver", "do"
        optional = [
            x for x in _OPTIONAL if x not in replaceable and is_async(getattr(host, x, None))
        ]
        # A server may set this, to leave hidden characters out of a prompt's options.
        self.visible: Callable[[list[Character]], list[Character]] | None = None
        self.places: Places | None = part_of(host, PLACE_METHODS)
        self.spawning: Spawning | None = part_of(host, PLACE_METHODS + SPAWN_METHODS)
        used = vars(self.spawning or self.places) if self.places else {}
        optional += [x for x in used if is_async(getattr(host, x, None))]
        if part := _async_part(host):
            host = cast(Host, Awaited("The host's ", host, _STORES))
        self.host, full, lock = host, cast(FullHost, host), threading.RLock()
        self.transaction: Callable[[], AbstractContextManager[object]]
        self.transaction = (
            plain_transaction("The host's transaction", begin) if begin else lambda: lock
        )
        self.reading = (
            plain_transaction("The host's reading", look, begin) if look else self.transaction
        )
        own_drafts = vars(type(host)).get("_own_drafts")
        self.drafts: Drafts | None = own_drafts(host) if own_drafts else None
        self.committing = self.drafts.committing if self.drafts else self.transaction
        self.is_async = False
        if part or optional:
            self._needs_loop(f"The host's {part or optional[0]}")
        self.runs: RunStore = _member(lambda: full.runs, MemoryStore())
        self.now = synchronous("clock", clock) or _method("now", lambda: full.now, time.time)
        may_write = _method("may_write", lambda: full.may_write, None)
        self.write_guard = WriteGuard(may_write) if may_write else None
        self.online: Callable[[Character], bool]
        self.online = _method("online", lambda: full.online, lambda _: True)
        self.player = _method("player", lambda: full.player, _own_player)
        self.has_permission = _method("has_permission", lambda: full.has_permission, None)
        self.search = _method("search", lambda: full.search, None)
        self.may_edit = _method("may_edit", lambda: full.may_edit, None)
        self.outranks = _method("outranks", lambda: full.outranks, None)
        self.post = _method("post", lambda: full.post, None)
        self.on_event = _method("on_event", lambda: full.on_event, None)
        # Not checked here, since the runtime's own `deliver` and `do` may take their place.
        self.deliver = _member(lambda: full.deliver, None)
        self.do = _member(lambda: full.do, None)
        self._host_catalogue: Callable[[], Tables]
        self._host_catalogue = _method("catalogue", lambda: full.catalogue, lambda: catalogue)
        self._own_catalogue = catalogue
        self._host_defaults = _method("defaults", lambda: full.defaults, Keys)
        self._own_defaults = Keys(defaults)
        self._defaults: tuple[object, Keys] = (None, Keys())

    def plain(self, name: str, function: Any) -> Any:
        """Wrap a callback of the game's, which may be async or None, so that it is not async."""
        waiting = synchronous(name, function)
        if is_async(function):
            self._needs_loop(name)
        return waiting

    def _needs_loop(self, name: str) -> None:
        """Note that `name` is async, so that the runtime must be used through `runtime.aio`.

        Any other call is then refused when it opens a transaction, before it has changed anything.
        """
        if not self.is_async:
            begin, self.is_async = self.transaction, True
            self.transaction = lambda: uninterrupted(waiter_for(name), begin())
            commit = self.committing
            self.committing = lambda: uninterrupted(waiter_for(name), commit())

    def defaults(self) -> Keys:
        """All default keys. The host's override the runtime's, which override the built-in ones."""
        hosts = self._host_defaults()
        merged_from, merged = self._defaults
        if hosts is not merged_from or type(hosts) is not Keys:
            merged = Keys(BUILT_IN_DEFAULTS, self._own_defaults, hosts)
            self._defaults = hosts, merged
        return merged

    def catalogue(self) -> Catalogue:
        """The whole catalogue. The host's entries override the runtime's."""
        hosts, own = Catalogue.checked(self._host_catalogue()), self._own_catalogue
        if hosts is not own and hosts.entries and own.entries:
            return Catalogue(Keys(own.entries, hosts.entries))
        return hosts if hosts.entries else own

    def keys(self, character: Character) -> Keys:
        keys = self.host.keys(character)
        return keys if type(keys) is Keys else Keys(finished("The host's keys", keys))

    def find(self, name: str, seeker: Character | None = None) -> Character | None:
        """Find a character by name, or else by the host's `search`.

        If several characters have the name, prefer the one who is near the seeker.
        """
        found = finished("The host's find", self.host.find(name=name))
        if self.search and seeker and (at_hand := self.search(name, seeker)):
            if not found or (at_hand.name == found.name and at_hand in self.near(seeker)):
                return at_hand
        return found

    def has(self, character: Character) -> bool:
        """Whether the character is still in the game."""
        return character == WORLD or bool(
            finished("The host's find", self.host.find(id=character.id))
        )

    def near(self, character: Character) -> list[Character]:
        if character.id == WORLD.id:
            return []
        near, own = finished("The host's near", self.host.near(character)), character.id
        return [other for other in near if other.id != own]


def _async_part(host: object) -> str | None:
    """Name the first async method among the host's required ones, transactions and stores."""
    for name in (*_REQUIRED, "transaction", "reading"):
        if is_async(getattr(host, name, None)):
            return name
    for store, name in (("runs", "save"), ("runs", "load"), ("log", "add")):
        if is_async(getattr(getattr(host, store, None), name, None)):
            return f"{store}.{name}"
    return None


def _member(read: Callable[[], T], default: D) -> T | D:
    """Read an optional member. Unlike `isinstance`, this works if the host has a `__getattr__`."""
    try:
        return read()
    except AttributeError:
        return default


def _method(name: str, read: Callable[[], F], default: D) -> F | D:
    method = _member(read, None)
    return default if method is None else cast(F, synchronous(f"The host's {name}", method))


def _own_player(character: Character, /) -> Avatar | None:
    return None if character == WORLD else Avatar(character.id, character.name)


class Conflict(Exception):
    """Another commit came first, so nothing was saved. The engine checks its reads and retries."""


class Drafts(Protocol):
    """Commits without a lock. Only a `World` on PostgreSQL has it: see `optimistic_commit.py`."""

    def run(self, command: Callable[[], T]) -> T:
        """Call `command`. Call it once more if it read stale data and saved nothing."""

    def committing(self) -> AbstractContextManager[object]:
        """Used inside `run` in place of a transaction. It raises Conflict at most a few times."""


# These are one letter away from an optional member, but are words that a game may well use.
_WORDS = "payer", "delver"
_SHORTEST = 6


def _is_slip(name: str, member: str) -> bool:
    """Whether `name` looks like `member` with one letter missing, added, changed or swapped.

    `difflib` does not serve here: it finds `players` as close to `player` as a real typo is.
    """
    if "_" in member and name.replace("_", "").lower() == member.replace("_", ""):
        return True
    pairs = enumerate(zip(name, member, strict=False))
    at = next((at for at, (a, b) in pairs if a != b), min(len(name), len(member)))
    given, wanted = name[at:], member[at:]
    left_out, added = given == wanted[1:], given[1:] == wanted
    swapped = given[:2] == wanted[1::-1] and given[2:] == wanted[2:]
    if at == 0:
        return False
    if "_" in member:
        return left_out or added or swapped or given[1:] == wanted[1:]
    # A single word's neighbours are often real words (players, prayer), so fewer slips count.
    is_doubled = added and given[0] == name[at - 1]
    is_inside = bool(given and wanted) and len(member) >= _SHORTEST
    return is_inside and name not in _WORDS and (left_out or swapped or is_doubled)


def warn_of_near_misses(host: object, members: Collection[str]) -> None:
    """Warn about a method such as `may_wrtie`, which the runtime would silently never call."""
    lacking = [member for member in members if not hasattr(host, member)]
    for name in dir(host) if lacking else ():
        for member in lacking:
            if name[0] == member[0] and name not in members and _is_slip(name, member):
                if inspect.isroutine(inspect.getattr_static(host, name, None)):
                    text = f"The runtime never calls the host's {name}. Did you mean {member}?"
                    warnings.warn(text, stacklevel=4)


def _is_filled_in(parameter: inspect.Parameter) -> bool:
    """An optional parameter of the host's own, such as `strict=False`, keeps its default."""
    is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    is_required = parameter.default is parameter.empty and not is_starred
    return is_required or parameter.name in ("caller", "script")


class WriteGuard:
    """Calls a host's `may_write(character, key)` or `may_write(character, key, caller, script)`."""

    def __init__(self, may_write: Callable[..., bool]) -> None:
        signature = inspect.signature(may_write)
        extras = [*signature.parameters.values()][2:4]
        self._may_write, self._extras = may_write, len([*takewhile(_is_filled_in, extras)])
        try:
            signature.bind(*range(2 + self._extras))
        except TypeError:
            raise InputError(
                "Write may_write(character, key) or may_write(character, key, caller, script)."
            ) from None

    def for_run(self, caller: Character, script: str) -> Callable[[Character, str], bool]:
        if not self._extras:
            return self._may_write
        extras = (caller, script)[: self._extras]
        return lambda character, key: self._may_write(character, key, *extras)
