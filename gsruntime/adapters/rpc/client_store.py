"""Hosts whose data is stored by the client of `gsr rpc`.

`ClientHost` asks the client for characters and keys. `ClientStoreHost` also has the client store
the waiting runs, as texts under names, and looks runs up in an in-memory copy. All the changes of
a transaction go to the client in one `commit` call. If anything fails, the copy is dropped and
read again, because only the client knows whether it wrote them.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from attrs import Factory, define

from gsruntime import Character, Letter, RunStore, StoredRun, World
from gsruntime.adapters.rpc.connection import ClientError, RpcConnection, shown
from gsruntime.values.text import quoted

Changes = Mapping[Character, Mapping[str, str | None]]


def character_json(character: Character) -> dict[str, object]:
    return {"id": character.id, "name": character.name}


def changes_json(changes: Changes) -> list[object]:
    return [character_json(each) | {"keys": dict(keys)} for each, keys in changes.items()]


def misfit(method: str, wanted: str, given: object) -> ClientError:
    return ClientError(f"The client's {method} must give {wanted}, not {shown(given)}.")


def read_character(method: str, data: Any) -> Character:
    if type(data) is dict and type(data.get("id")) in (str, int) and type(data.get("name")) is str:
        return Character(data["id"], data["name"])
    raise misfit(method, "a character as an object with an id and a name", data)


class ClientHost:
    """Asks the client for characters and keys. Waiting runs stay in this process's memory."""

    def __init__(self, connection: RpcConnection) -> None:
        self._call = connection.call

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        found = self._call("find", {"id": id} if name is None else {"name": name})
        return None if found is None else read_character("find", found)

    def near(self, character: Character) -> list[Character]:
        if type(near := self._call("near", character_json(character))) is not list:
            raise misfit("near", "an array of characters", near)
        return [read_character("near", each) for each in near]

    def keys(self, character: Character) -> Mapping[str, object]:
        if type(keys := self._call("keys", character_json(character))) is not dict:
            raise misfit("keys", f"an object for {character}, even an empty one", keys)
        return keys

    def commit(self, changes: Changes) -> None:
        self._call("commit", {"changes": changes_json(changes)})


_FORMAT = 1


class _Runs:
    """A `RunStore` that collects its changes in `unwritten`. Texts are numbered to keep order."""

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read, self._number = read, 0
        self._held: RunStore | None = None
        self.unwritten: dict[str, str | None] = {}

    def forget(self) -> None:
        self._held, self.unwritten = None, {}

    @property
    def _copy(self) -> RunStore:
        if self._held is None:
            self._held = self._restored(self._read())
        return self._held

    def _restored(self, texts: Any) -> RunStore:
        if type(texts) is not dict:
            raise misfit("stored", "an object, even an empty one", texts)
        store, rows, name = World().runs, [], ""
        try:
            for name, text in texts.items():
                if name.startswith(("run:", "letter:")):
                    version, number, fields = json.loads(text)
                    if version != _FORMAT:
                        raise ClientError(f"The stored {quoted(name)} needs a newer gsruntime.")
                    rows.append((int(number), name, fields))
            for number, name, fields in sorted(rows):
                self._number = max(self._number, number)
                if name.startswith("run:"):
                    run = StoredRun(*fields)
                    store.save(run, texts[f"program:{run.program}"])
                else:
                    store.post([Letter(*fields)])
        except (ValueError, TypeError, KeyError):
            raise ClientError(f"The stored {quoted(name)} is not as commit gave it.") from None
        return store

    def _note(self, name: str, row: StoredRun | Letter) -> None:
        self._number += 1
        self.unwritten[name] = json.dumps([_FORMAT, self._number, row])

    def save(self, run: StoredRun, sources: str) -> None:
        if self._copy.sources(run.program) is None:
            name = f"program:{run.program}"
            # A run that goes on to its next prompt was removed just now, and its program with it.
            if self.unwritten.get(name, "") is None:
                del self.unwritten[name]
            else:
                self.unwritten[name] = sources
        self._copy.save(run, sources)
        self._note(f"run:{run.id}", run)

    def remove(self, run_id: str) -> None:
        if run := self._copy.load(run_id):
            self._copy.remove(run_id)
            self.unwritten[f"run:{run_id}"] = None
            if self._copy.sources(run.program) is None:
                name = f"program:{run.program}"
                if self.unwritten.pop(name, None) is None:
                    self.unwritten[name] = None

    def post(self, letters: Sequence[Letter]) -> None:
        self._copy.post(letters)
        for letter in letters:
            self._note(f"letter:{letter.id}", letter)

    def discard(self, letter_ids: Sequence[str]) -> None:
        self._copy.discard(letter_ids)
        self.unwritten |= dict.fromkeys(f"letter:{each}" for each in letter_ids)

    def load(self, run_id: str) -> StoredRun | None:
        return self._copy.load(run_id)

    def sources(self, program: str) -> str | None:
        return self._copy.sources(program)

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        return self._copy.waiting_for(character_id)

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        return self._copy.started_by(character_id)

    def due(self, now: float, most: int) -> Sequence[StoredRun]:
        return self._copy.due(now, most)

    def unsent(self, before: float, most: int) -> Sequence[Letter]:
        return self._copy.unsent(before, most)


@define
class _Unsent:
    """What the open transaction has done. A spawned character has its template and its place."""

    changes: dict[Character, dict[str, str | None]] = Factory(dict)
    spawned: dict[Character, tuple[str | None, str]] = Factory(dict)
    moved: dict[Character, str] = Factory(dict)
    destroyed: list[Character] = Factory(list)

    def places(self) -> dict[Character, str]:
        return {each: place for each, (_, place) in self.spawned.items()} | self.moved

    def to_json(self) -> dict[str, object]:
        """An empty list is left out, so a client gets only what it has opted in to."""
        parts = {
            "spawned": [
                character_json(each) | {"template": template, "place": place}
                for each, (template, place) in self.spawned.items()
            ],
            "moved": [character_json(each) | {"place": x} for each, x in self.moved.items()],
            "destroyed": [*map(character_json, self.destroyed)],
        }
        return {"changes": changes_json(self.changes)} | {k: x for k, x in parts.items() if x}


class ClientStoreHost(ClientHost):
    """Unless the client `keeps_runs`, their texts stay in this process's memory."""

    def __init__(self, connection: RpcConnection, *, keeps_runs: bool = True) -> None:
        super().__init__(connection)
        self._keeps_runs, self._texts = keeps_runs, dict[str, str]()
        self.runs = _Runs(lambda: self._call("stored", {}) if keeps_runs else self._texts)
        self._unsent, self._is_open = _Unsent(), False

    def keys(self, character: Character) -> dict[str, object]:
        return {**super().keys(character), **self._unsent.changes.get(character, {})}

    def commit(self, changes: Changes) -> None:
        with self.transaction():
            for character, keys in changes.items():
                self._unsent.changes.setdefault(character, {}).update(keys)

    def reading(self) -> AbstractContextManager[object]:
        return nullcontext()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._is_open:
            yield
            return
        self._is_open = True
        try:
            yield
            self._send()
        finally:
            self._unsent, self._is_open = _Unsent(), False
            if self.runs.unwritten:
                self.runs.forget()

    def _send(self) -> None:
        texts = self.runs.unwritten
        if self._unsent != _Unsent() or (texts and self._keeps_runs):
            store = {"store": texts} if self._keeps_runs else {}
            self._call("commit", self._unsent.to_json() | store)
        for name, text in () if self._keeps_runs else texts.items():
            if text is None:
                self._texts.pop(name, None)
            else:
                self._texts[name] = text
        self.runs.unwritten = {}
