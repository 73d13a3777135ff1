"""Types for a host's optional members.

Inherit the ones that your host supplies. mypy then checks their signatures, and Python refuses to
create a host that lacks one of their methods.
"""

from abc import abstractmethod
from collections.abc import AsyncIterable, Awaitable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, Protocol, TypeAlias, TypeVar

from gsruntime import (
    Avatar,
    Character,
    Event,
    Letter,
    LogEntry,
    LogStore,
    Message,
    RunStore,
    StoredRun,
)
from gsruntime.world.places import Veto as Veto
from gsruntime.world.triggers import trigger_keys as trigger_keys

_T = TypeVar("_T")
_Given: TypeAlias = _T | Awaitable[_T]
_Manager: TypeAlias = AbstractContextManager[object] | AbstractAsyncContextManager[object]


class AsyncRunStore(Protocol):
    """A `RunStore` of coroutines."""

    async def save(self, run: StoredRun, sources: str, /) -> None: ...
    async def remove(self, run_id: str, /) -> None: ...
    async def load(self, run_id: str, /) -> StoredRun | None: ...
    async def sources(self, program: str, /) -> str | None: ...
    async def waiting_for(self, character_id: str, /) -> Sequence[StoredRun]: ...
    async def started_by(self, character_id: str, /) -> Sequence[StoredRun]: ...
    async def due(self, now: float, most: int, /) -> Sequence[StoredRun]: ...
    async def post(self, letters: Sequence[Letter], /) -> None: ...
    async def unsent(self, before: float, most: int, /) -> Sequence[Letter]: ...
    async def discard(self, letter_ids: Sequence[str], /) -> None: ...


class AsyncLogStore(Protocol):
    """A `LogStore` of coroutines. `entries` may also be an async generator."""

    async def add(self, entry: LogEntry, sources: str, /) -> None: ...
    def entries(
        self, run: str | None, since: float, /
    ) -> Awaitable[Iterable[LogEntry]] | AsyncIterable[LogEntry]: ...
    async def sources(self, program: str, /) -> str | None: ...
    async def oldest(self) -> float | None: ...
    async def prune(self, before: float, /) -> None: ...


class HasRuns(Protocol):
    runs: RunStore | AsyncRunStore


class HasLog(Protocol):
    log: LogStore | AsyncLogStore


class HasTransaction(Protocol):
    @abstractmethod
    def transaction(self) -> _Manager: ...


class HasReading(Protocol):
    @abstractmethod
    def reading(self) -> _Manager: ...


class HasClock(Protocol):
    @abstractmethod
    def now(self) -> float: ...


class HasDefaults(Protocol):
    @abstractmethod
    def defaults(self) -> _Given[Mapping[str, object]]: ...


class HasCatalogue(Protocol):
    @abstractmethod
    def catalogue(self) -> _Given[Mapping[str, Mapping[str, Mapping[str, Any]]]]: ...


class GuardsWrites(Protocol):
    @abstractmethod
    def may_write(self, character: Character, key: str, /) -> _Given[bool]: ...


class GuardsWritesByRun(Protocol):
    @abstractmethod
    def may_write(
        self, character: Character, key: str, caller: Character, script: str, /
    ) -> _Given[bool]: ...


class KnowsWhoIsOnline(Protocol):
    @abstractmethod
    def online(self, character: Character, /) -> _Given[bool]: ...


class KnowsPlayers(Protocol):
    @abstractmethod
    def player(self, character: Character, /) -> _Given[Avatar | None]: ...


class Searches(Protocol):
    @abstractmethod
    def search(self, name: str, seeker: Character, /) -> _Given[Character | None]: ...


class HasPermissions(Protocol):
    @abstractmethod
    def has_permission(self, character: Character, permission: str, /) -> _Given[bool]: ...


class KnowsAuthors(Protocol):
    @abstractmethod
    def may_edit(self, author: Character, character: Character, /) -> _Given[bool]: ...
    @abstractmethod
    def outranks(self, character: Character, author: Character, /) -> _Given[bool]: ...


class Posts(Protocol):
    @abstractmethod
    def post(self, messages: Sequence[Message], /) -> object: ...


class Delivers(Protocol):
    @abstractmethod
    def deliver(self, message: Message, /) -> object: ...


class TakesEvents(Protocol):
    @abstractmethod
    def on_event(self, event: Event, /) -> object: ...


class DoesCommands(Protocol):
    @abstractmethod
    def do(self, character: Character, command: str, /) -> object: ...


class HasPlaces(Protocol):
    @abstractmethod
    def place_of(self, character: Character, /) -> _Given[str]: ...
    @abstractmethod
    def find_place(self, name: str, /) -> _Given[str | None]: ...
    @abstractmethod
    def exits_from(self, place: str, /) -> _Given[Mapping[str, str]]: ...
    @abstractmethod
    def characters_in(self, place: str, /) -> _Given[Iterable[Character]]: ...
    @abstractmethod
    def move_character(self, character: Character, place: str, /) -> object: ...
    @abstractmethod
    def is_player(self, character: Character, /) -> _Given[bool]: ...
    @abstractmethod
    def online_players(self) -> _Given[Iterable[Character]]: ...


class Spawns(HasPlaces, Protocol):
    @abstractmethod
    def find_template(self, name: str, /) -> _Given[tuple[str, Mapping[str, object]] | None]: ...
    @abstractmethod
    def spawn_character(self, who: Character, template: str | None, place: str, /) -> object: ...
    @abstractmethod
    def destroy_character(self, character: Character, /) -> object: ...
