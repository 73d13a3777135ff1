"""Subclasses of those in `tables.py` that read and write through the thread's draft, if any.

See `optimistic_commit.py`. The version of each read must be computed exactly as `gs_version` does
it. A write outside a draft drops the cached reads that it outdates, which saves the next command a
retry.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial

from gsruntime.values.kinds import Character
from gsruntime.values.text import loosely, printable
from gsruntime.world.keys import Keys
from gsruntime.world.messages import dumps
from gsruntime.world.storage.database import Database
from gsruntime.world.storage.optimistic_commit import Draft, WorldDrafts
from gsruntime.world.storage.postgres import PostgreSQL
from gsruntime.world.storage.read_cache import Read
from gsruntime.world.storage.tables import COLUMNS, SqlLogStore, SqlRecords, SqlRunStore
from gsruntime.world.stores import Letter, LogEntry, StoredRun

_SEARCHES = {
    "id": "id = ?",
    "name": "loose_name = ?",
    "near": "place = (SELECT place FROM gs_characters WHERE id = ? AND world = found.world)",
}


def _digest(lines: str | None) -> str | None:
    return hashlib.sha256(lines.encode()).hexdigest() if lines else None


def _size(run: StoredRun) -> int:
    return len(run.prompt) + len(run.record)


def _listed(runs: list[StoredRun]) -> Read:
    """A list's version covers only the runs' ids, since a commit only counts the runs."""
    return Read(runs, _digest("\n".join(sorted(run.id for run in runs))), sum(map(_size, runs)))


class DraftedRecords(SqlRecords):
    def __init__(self, database: PostgreSQL, drafts: WorldDrafts) -> None:
        super().__init__(database, drafts.world)
        self._drafts, self._memory = drafts, database.memory
        self._fetch = partial(database.fetch, self.world)
        self.runs = DraftedStore(database, drafts)

    def _fetch_characters(self, kind: str, text: str) -> Read:
        ((lines,),) = self._fetch(
            "SELECT string_agg(id || '\n' || name, '\n' ORDER BY number)"
            f" FROM gs_characters AS found WHERE world = ? AND {_SEARCHES[kind]}",
            *(self.world, text),
        )
        parts = lines.split("\n") if lines else []
        return Read(list(map(Character, parts[::2], parts[1::2])), _digest(lines), 50 * len(parts))

    def _search(self, draft: Draft, kind: str, text: str) -> list[Character]:
        if printable(text) != text:
            return []
        return list(draft.read((kind, text), partial(self._fetch_characters, kind)))

    def by_id(self, id: str) -> Character | None:
        if draft := self._drafts.current():
            return next(iter(self._search(draft, "id", id)), None)
        return super().by_id(id)

    def by_name(self, name: str) -> Character | None:
        if draft := self._drafts.current():
            return next(iter(self._search(draft, "name", loosely(name))), None)
        return super().by_name(name)

    def near(self, character: Character) -> list[Character]:
        if draft := self._drafts.current():
            return self._search(draft, "near", character.id)
        return super().near(character)

    def add(self, character: Character, place: str, *, spawned: bool = False) -> None:
        super().add(character, place, spawned=spawned)
        self._memory.forget_searches(self.world)

    def move(self, character: Character, place: str) -> None:
        super().move(character, place)
        self._memory.forget_searches(self.world)

    def remove(self, character: Character, *sheets: str) -> None:
        super().remove(character, *sheets)
        self._memory.forget_searches(self.world)
        for owner in sheets:
            self._memory.forget(self.world, ("sheet", owner))

    def _fetch_sheet(self, owner: str) -> Read:
        sql = "SELECT body, xmin::text FROM gs_sheets WHERE world = ? AND owner = ?"
        rows = self._fetch(sql, self.world, owner)
        body, version = rows[0] if rows else ("", None)
        return Read(self._parsed(owner, rows), version, len(body))

    def keys(self, owner: str) -> Keys:
        if not (draft := self._drafts.current()):
            return super().keys(owner)
        if owner in draft.sheets:
            return draft.sheets[owner][0]
        keys: Keys = draft.read(("sheet", owner), self._fetch_sheet)
        return keys

    def write(self, owner: str, changes: Mapping[str, object]) -> None:
        if draft := self._drafts.writing():
            keys = Keys(self.keys(owner), changes)
            draft.sheets[owner] = keys, dumps(dict(keys.folded.values()))
        else:
            super().write(owner, changes)
            self._memory.forget(self.world, ("sheet", owner))


class DraftedStore(SqlRunStore):
    def __init__(self, database: PostgreSQL, drafts: WorldDrafts) -> None:
        super().__init__(database, drafts.world)
        self._drafts, self._memory = drafts, database.memory
        self._fetch = partial(database.fetch, self._world)

    def _fetch_run(self, run_id: str) -> Read:
        sql = f"SELECT {COLUMNS}, xmin::text FROM gs_runs WHERE world = ? AND id = ?"
        for *columns, version in self._fetch(sql, self._world, run_id):
            return Read(run := StoredRun(*columns), version, _size(run))
        return Read(None, None, 0)

    def load(self, run_id: str) -> StoredRun | None:
        if not (draft := self._drafts.current()):
            return super().load(run_id)
        if run_id in draft.runs:
            return draft.runs[run_id]
        run: StoredRun | None = draft.read(("run", run_id), self._fetch_run)
        return run

    def _fetch_list(self, column: str, who: str) -> Read:
        sql = f"SELECT {COLUMNS} FROM gs_runs WHERE world = ? AND {column} = ? ORDER BY number + 0"
        return _listed([StoredRun(*row) for row in self._fetch(sql, self._world, who)])

    def _list(self, draft: Draft, column: str, who: str) -> Sequence[StoredRun]:
        if draft.runs:
            draft.close()
        runs: Sequence[StoredRun] = draft.read((column, who), partial(self._fetch_list, column))
        return runs

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        if draft := self._drafts.writing():
            return self._list(draft, "caller", character_id)
        return super().started_by(character_id)

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        if draft := self._drafts.writing():
            return self._list(draft, "addressee", character_id)
        return super().waiting_for(character_id)

    def sources(self, program: str) -> str | None:
        sources = super().sources(program)
        if sources is None and (draft := self._drafts.current()):
            # The run may have ended since the draft read it.
            draft.close()
        return sources

    def save(self, run: StoredRun, sources: str) -> None:
        if draft := self._drafts.writing():
            draft.runs[run.id], draft.sources[run.program] = run, sources
            draft.when_saved.append(partial(self._remember, run, True))
        else:
            super().save(run, sources)

    def remove(self, run_id: str) -> None:
        if not (draft := self._drafts.writing()):
            super().remove(run_id)
            self._memory.forget(self._world, ("run", run_id))
        elif run := self.load(run_id):
            draft.runs[run_id] = None
            draft.when_saved.append(partial(self._remember, run, False))

    def _remember(self, run: StoredRun, is_stored: bool, version: str) -> None:
        memory, world = self._memory, self._world
        if is_stored:
            memory.put(world, ("run", run.id), Read(run, version, _size(run)))
        else:
            memory.forget(world, ("run", run.id))
        for key in ("caller", run.caller), ("addressee", run.to or ""):
            if known := memory.get(world, key):
                others = [each for each in known.value if each.id != run.id]
                memory.put(world, key, _listed([*others, run] if is_stored else others))

    def post(self, letters: Sequence[Letter]) -> None:
        if draft := self._drafts.writing():
            draft.ordered += [("letter", *letter) for letter in letters]
        else:
            super().post(letters)

    def discard(self, letter_ids: Sequence[str]) -> None:
        if draft := self._drafts.writing():
            # In one order, so that two servers that both delivered them cannot deadlock.
            draft.writes += [("remove letter", each) for each in sorted(letter_ids)]
        else:
            super().discard(letter_ids)


class DraftedLog(SqlLogStore):
    def __init__(self, database: PostgreSQL, drafts: WorldDrafts) -> None:
        super().__init__(database, drafts.world)
        self._drafts = drafts

    def _add_sources(self, program: str, at: float, size: int, sources: str) -> None:
        if draft := self._drafts.writing():
            draft.ordered.append(("log sources", program, at, size, sources))
            draft.when_saved.append(lambda _: self._noted.update({program: at}))
        else:
            super()._add_sources(program, at, size, sources)

    def _add_entry(self, size: int, entry: LogEntry) -> None:
        if draft := self._drafts.writing():
            draft.ordered.append(("log", size, *entry))
        else:
            super()._add_entry(size, entry)


def drafted(database: Database, world: str) -> tuple[WorldDrafts, SqlRecords, SqlLogStore]:
    assert isinstance(database, PostgreSQL)
    drafts = WorldDrafts(database, world)
    return drafts, DraftedRecords(database, drafts), DraftedLog(database, drafts)
