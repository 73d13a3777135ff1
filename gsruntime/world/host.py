"""What a game must supply, and the defaults for all that it may leave out."""

import inspect
import threading
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar, cast

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Avatar, Character
from gsruntime.values.text import listed
from gsruntime.world.catalogue import Catalogue, Tables
from gsruntime.world.keys import BUILT_IN_DEFAULTS, Changes, Keys
from gsruntime.world.messages import Event, Message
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

# MERGED What the engine needs of a host that can commit without its lock. Only `World` is one.


T = TypeVar("T")


class Conflict(Exception):
    """Nothing was saved. Commit the same slice again, if what it read still holds."""


class Drafts(Protocol):
    def run(self, command: Callable[[], T]) -> T:
        """Call it, and once more if it had saved nothing and had read out-of-date data."""

    def committing(self) -> AbstractContextManager[object]:
        """Inside `run`, in the place of a transaction. It may raise Conflict, a few times."""


# MERGED Warns of a host's method that is one slip away from an optional one, and so is never called.


# One slip from a member, but words that a game may well use.
_WORDS = "payer", "delver"
_SHORTEST = 6


def _is_slip(name: str, member: str) -> bool:
    """Whether a letter was left out, added, changed, or swapped with the next."""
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
    # Among single words, most neighbours are words too: players, prayer, delivery, on_line.
    is_doubled = added and given[0] == name[at - 1]
    is_inside = bool(given and wanted) and len(member) >= _SHORTEST
    return is_inside and name not in _WORDS and (left_out or swapped or is_doubled)


def warn_of_near_misses(host: object, members: Collection[str]) -> None:
    lacking = [member for member in members if not hasattr(host, member)]
    for name in dir(host) if lacking else ():
        for member in lacking:
            if name[0] == member[0] and name not in members and _is_slip(name, member):
                if inspect.isroutine(inspect.getattr_static(host, name, None)):
                    text = f"The runtime never calls the host's {name}. Did you mean {member}?"
                    warnings.warn(text, stacklevel=4)


# MERGED A host's `may_write`, which may also take the run's caller and then the script's name.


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


D = TypeVar("D")
F = TypeVar("F", bound=Callable[..., object])

_REQUIRED = ("find", "near", "keys", "commit")
_STORES = ("runs", "log")


class Host(Protocol):
    """The four methods that a game needs. `gsruntime.protocols` has the optional ones."""

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        """The character of this name (in any case) or of this id. One of the two is given."""

    def near(self, character: Character) -> Iterable[Character]:
        """The characters in the same place. It may include the one asked about."""

    def keys(self, character: Character) -> Mapping[str, object]:
        """The character's own keys, without defaults. `WORLD` is asked about too."""

    def commit(self, changes: Changes) -> None:
        """Write all of these keys or none. A value of None removes a key; storing None will do."""


class AsyncHost(Protocol):
    """A `Host` whose methods may be coroutines. Use its runtime through `aio` and `play`."""

    def find(
        self, *, name: str | None = None, id: str | None = None
    ) -> MaybeAwaitable[Character | None]: ...
    def near(self, character: Character, /) -> MaybeAwaitable[Iterable[Character]]: ...
    def keys(self, character: Character, /) -> MaybeAwaitable[Mapping[str, object]]: ...
    def commit(self, changes: Changes, /) -> MaybeAwaitable[None]: ...


class FullHost(Host, Protocol):
    """Every member that a host may have, as the runtime calls it. Each is optional."""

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


def _async_part(host: object) -> str | None:
    """The first async method among those that the runtime calls straight on the host."""
    for name in (*_REQUIRED, "transaction", "reading"):
        if is_async(getattr(host, name, None)):
            return name
    for store, name in (("runs", "save"), ("runs", "load"), ("log", "add")):
        if is_async(getattr(getattr(host, store, None), name, None)):
            return f"{store}.{name}"
    return None


def _member(read: Callable[[], T], default: D) -> T | D:
    # Not isinstance, which misses the members of a host that forwards with __getattr__.
    try:
        return read()
    except AttributeError:
        return default


def _method(name: str, read: Callable[[], F], default: D) -> F | D:
    method = _member(read, None)
    return default if method is None else cast(F, synchronous(f"The host's {name}", method))


def _takes_two(method: Any) -> bool:
    """A host from before `search` or `do` was a member may have something else by that name."""
    try:
        inspect.signature(method).bind("first", "second")
    except TypeError:
        return False
    except ValueError:
        # One that is written in C may have no signature.
        pass
    return True


def _own_player(character: Character, /) -> Avatar | None:
    return None if character == WORLD else Avatar(character.id, character.name)


class HostAdapter:
    """A host, with every optional part filled in."""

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
        searches = _takes_two(getattr(host, "search", None))
        does = _takes_two(getattr(host, "do", None))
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
        self.search = _method("search", lambda: full.search, None) if searches else None
        self.may_edit = _method("may_edit", lambda: full.may_edit, None)
        self.outranks = _method("outranks", lambda: full.outranks, None)
        self.post = _method("post", lambda: full.post, None)
        self.on_event = _method("on_event", lambda: full.on_event, None)
        # Not checked here, since the runtime's own `deliver` and `do` may take their place.
        self.deliver = _member(lambda: full.deliver, None)
        self.do = _member(lambda: full.do, None) if does else None
        self._host_catalogue: Callable[[], Tables]
        self._host_catalogue = _method("catalogue", lambda: full.catalogue, lambda: catalogue)
        self._own_catalogue = catalogue
        self._host_defaults = _method("defaults", lambda: full.defaults, Keys)
        self._own_defaults = Keys(defaults)
        self._defaults: tuple[object, Keys] = (None, Keys())

    def plain(self, name: str, function: Any) -> Any:
        """A function that the embedder gave, if any, made to wait for its coroutine."""
        waiting = synchronous(name, function)
        if is_async(function):
            self._needs_loop(name)
        return waiting

    def _needs_loop(self, name: str) -> None:
        """From now on a plain call is refused before it commits, and not half way through."""
        if not self.is_async:
            begin, self.is_async = self.transaction, True
            self.transaction = lambda: uninterrupted(waiter_for(name), begin())
            commit = self.committing
            self.committing = lambda: uninterrupted(waiter_for(name), commit())

    def defaults(self) -> Keys:
        """The built-in defaults, under the runtime's, under the host's."""
        hosts = self._host_defaults()
        merged_from, merged = self._defaults
        if hosts is not merged_from or type(hosts) is not Keys:
            merged = Keys(BUILT_IN_DEFAULTS, self._own_defaults, hosts)
            self._defaults = hosts, merged
        return merged

    def catalogue(self) -> Catalogue:
        """The runtime's entries, under the host's."""
        hosts, own = Catalogue.checked(self._host_catalogue()), self._own_catalogue
        if hosts is not own and hosts.entries and own.entries:
            return Catalogue(Keys(own.entries, hosts.entries))
        return hosts if hosts.entries else own

    def keys(self, character: Character) -> Keys:
        keys = self.host.keys(character)
        return keys if type(keys) is Keys else Keys(finished("The host's keys", keys))

    def find(self, name: str, seeker: Character | None = None) -> Character | None:
        """A whole name comes first, and of several who have it, the one near the seeker."""
        found = finished("The host's find", self.host.find(name=name))
        if self.search and seeker and (at_hand := self.search(name, seeker)):
            if not found or (at_hand.name == found.name and at_hand in self.near(seeker)):
                return at_hand
        return found

    def near(self, character: Character) -> list[Character]:
        if character.id == WORLD.id:
            return []
        near = finished("The host's near", self.host.near(character))
        return [other for other in near if other.id != character.id]
