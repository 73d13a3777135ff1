"""Carries messages to players, whichever server they are connected to.

A slice adds its messages to the world's mail table in its own transaction, each with an addressee
or a place. Mail is numbered in the order of the commits. Each server reads the new mail, and every
few seconds saves a *bookmark* for its players: the last number that they were shown. After a crash
they go on from the bookmark, so a message may come twice but is never lost.

Speech is kept only for players who have not left. A private message is kept until it is read.
"""

import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

from gsruntime.values.kinds import Character
from gsruntime.world.messages import Message, dumps, message_data, message_from
from gsruntime.world.storage.database import Database, Row

_SAVE_SECONDS = 2
_SILENT_SERVER_SECONDS = 30
_SPEECH_KEPT_SECONDS = 24 * 3600
_PRIVATE_KEPT_SECONDS = 30 * 24 * 3600
_BATCH = 1000


def columns(message: Message) -> tuple[str | None, float, str, str | None]:
    """Its addressee, time and body, and the speaker if it is for all in the speaker's place."""
    to, speaker = (each.id if each else None for each in (message.to, message.speaker))
    return to, time.time(), dumps(message_data(message)), None if to else speaker


def post(database: Database, world: str, messages: Sequence[Message]) -> None:
    """Add messages to the mail. A world that no mailroom has ever read keeps none."""
    with database.transaction(world):
        for message in messages:
            to, sent, body, speaker = columns(message)
            database.write(
                "INSERT INTO gs_mail (world, addressee, sent, body, place) SELECT ?, ?, ?, ?,"
                " (SELECT place FROM gs_characters WHERE world = ? AND id = ?)"
                " WHERE EXISTS (SELECT 1 FROM gs_readers WHERE world = ?)",
                *(world, to, sent, body, world, speaker, world),
            )
        database.to_notify.add(world)


def is_online(database: Database, world: str, character: Character) -> bool:
    sql = "SELECT server, seen FROM gs_readers WHERE world = ? AND id = ?"
    rows = database.execute(sql, world, character.id)
    return all(server and seen > time.time() - _SILENT_SERVER_SECONDS for server, seen in rows)


def has_readers(database: Database, world: str) -> bool:
    return bool(database.execute("SELECT 1 FROM gs_readers WHERE world = ? LIMIT 1", world))


def online(database: Database, world: str) -> list[Character]:
    # CROSS JOIN and the + keep SQLite from walking through every character in key order.
    rows = database.execute(
        "SELECT c.id, c.name FROM gs_readers r CROSS JOIN gs_characters c"
        " WHERE r.world = ? AND c.world = r.world AND c.id = r.id"
        " AND server IS NOT NULL AND seen > ? ORDER BY c.number + 0",
        *(world, time.time() - _SILENT_SERVER_SECONDS),
    )
    return [Character(*row) for row in rows]


class Mailroom:
    """Receives a world's messages for the players on one server.

    `join` and `leave` may be called while another thread is in `collect`.
    """

    def __init__(self, database: Database, world: str) -> None:
        self._database, self._world, self._id = database, world, os.urandom(8).hex()
        self._execute, self._listener = database.execute, database.listener(world)
        self._lock = threading.Lock()
        # Each player here, and the number up to which they have had their mail already.
        self._players: dict[str, tuple[Character, int]] = {}
        self._read = self._shown = self._latest()
        self._saved_at = 0.0

    @property
    def _server(self) -> str:
        # Processes forked from one must not move each other's bookmarks.
        return f"{self._id}-{os.getpid()}"

    def _latest(self) -> int:
        sql = "SELECT COALESCE(MAX(number), 0) FROM gs_mail WHERE world = ?"
        return int(self._execute(sql, self._world)[0][0])

    def join(self, character: Character) -> list[Message]:
        """Register a player on this server. Return the messages they missed, except prompts."""
        with self._lock:
            rows, latest = self._claim(character)
            self._players[character.id] = character, latest
        missed = (message_from(json.loads(body)) for (body,) in rows)
        return [message for message in missed if message.kind != "prompt"]

    def _claim(self, character: Character) -> tuple[list[Row], int]:
        """Record that they are here. Gives the mail that they missed, and the latest number."""
        who = self._world, character.id
        with self._database.transaction(self._world):
            latest = max(self._latest(), self._read)
            sql = "SELECT server, bookmark FROM gs_readers WHERE world = ? AND id = ?"
            ((server, bookmark),) = self._execute(sql, *who) or [(None, latest)]
            place = "(SELECT place FROM gs_characters WHERE world = ? AND id = ?)"
            rows = self._execute(
                "SELECT body FROM gs_mail WHERE world = ? AND number > ?"
                f" AND (addressee = ? OR (? AND place = {place})) ORDER BY number",
                *(self._world, bookmark, character.id, server is not None, *who),
            )
            self._execute(
                "INSERT INTO gs_readers VALUES (?,?,?,?,?) ON CONFLICT (world, id)"
                " DO UPDATE SET server = excluded.server, seen = excluded.seen",
                *(*who, self._server, bookmark, time.time()),
            )
        return rows, latest

    def leave(self, character: Character) -> None:
        """Sign a player out. Their messages wait for them, even if this call raises."""
        with self._lock:
            _, joined_at = self._players.pop(character.id, (None, 0))
            with self._database.transaction(self._world):
                self._execute(
                    "UPDATE gs_readers SET server = NULL, bookmark = ?"
                    " WHERE world = ? AND id = ? AND server = ?",
                    *(max(joined_at, self._shown), self._world, character.id, self._server),
                )

    def online(self) -> list[Character]:
        """The players on every server."""
        return online(self._database, self._world)

    def collect(self, seconds: float = 1.0) -> dict[Character, list[Message]]:
        """Wait up to `seconds` for new messages, and return them by character.

        The next call marks them as shown.
        """
        with self._lock:
            self._shown = self._read
            if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                self._save()
        give_up = time.monotonic() + seconds
        while not (mail := self._new_mail()) and (left := give_up - time.monotonic()) > 0:
            self._listener.wait(left)
        return mail

    def _new_mail(self) -> dict[Character, list[Message]]:
        mail: defaultdict[str, list[Message]] = defaultdict(list)
        with self._lock:
            rows = self._execute(
                "SELECT number, addressee, place, body FROM gs_mail"
                " WHERE world = ? AND number > ? ORDER BY number LIMIT ?",
                *(self._world, self._read, _BATCH),
            )
            players, spoken = self._players, [row[0] for row in rows if row[2] is not None]
            present = self._hearers(spoken[0], spoken[-1]) if spoken else {}
            for number, addressee, place, body in rows:
                self._read, message = number, message_from(json.loads(body))
                for hearer in present.get(place, [addressee]):
                    if hearer in players and number > players[hearer][1]:
                        mail[hearer].append(message)
            return {players[hearer][0]: messages for hearer, messages in mail.items()}

    def _hearers(self, first: int, last: int) -> dict[str, list[str]]:
        """The ids of the characters in each place that the mail with these numbers is for."""
        lines = self._database.lines(
            "SELECT place || '\n' || id AS line FROM gs_characters WHERE world = ? AND place IN"
            " (SELECT place FROM gs_mail WHERE world = ? AND number BETWEEN ? AND ?)",
            *(self._world, self._world, first, last),
        )
        ids: defaultdict[str, list[str]] = defaultdict(list)
        for place, id in zip(lines[::2], lines[1::2], strict=True):
            ids[place].append(id)
        return ids

    def _save(self) -> None:
        """Save the bookmarks, and drop the mail that nobody is owed."""
        world, now, self._saved_at = self._world, time.time(), time.monotonic()
        with self._database.transaction(world):
            # A `join` or `leave` that failed can leave someone recorded as here. Their bookmark
            # must not move past mail that they were never shown.
            sql = "SELECT id AS line FROM gs_readers WHERE world = ? AND server = ?"
            recorded = set(self._database.lines(sql, world, self._server))
            for absent in recorded.difference(self._players):
                sql = "UPDATE gs_readers SET server = NULL WHERE world = ? AND id = ?"
                self._execute(sql, world, absent)
            self._execute(
                "UPDATE gs_readers SET seen = ?, bookmark = CASE WHEN bookmark > ? THEN bookmark"
                " ELSE ? END WHERE world = ? AND server = ?",
                *(now, self._shown, self._shown, world, self._server),
            )
            self._execute(
                "DELETE FROM gs_mail WHERE world = ? AND addressee IS NULL AND (sent < ? OR number"
                " <= (SELECT COALESCE(MIN(bookmark), ?) FROM gs_readers"
                " WHERE world = ? AND server IS NOT NULL))",
                *(world, now - _SPEECH_KEPT_SECONDS, self._shown, world),
            )
            self._execute(
                "DELETE FROM gs_mail WHERE world = ? AND addressee IS NOT NULL AND (sent < ? OR NOT"
                " EXISTS (SELECT 1 FROM gs_readers r WHERE r.world = gs_mail.world"
                " AND r.id = gs_mail.addressee AND r.bookmark < gs_mail.number))",
                *(world, now - _PRIVATE_KEPT_SECONDS),
            )

    def close(self) -> None:
        """Sign every player out. Call it after you have shown the last messages."""
        self._shown = self._read
        with closing(self._listener):
            for character, _ in list(self._players.values()):
                self.leave(character)
