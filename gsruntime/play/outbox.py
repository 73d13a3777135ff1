"""Delivers messages, events and acts to the host after the commit, at least once.

An *act* is a call of one of the host's own builtins that affects the outside world. Each item is
stored with its slice as a `Letter`, and deleted once it is delivered. If a crash or a failed
delivery leaves one behind, `retry` delivers it from any process.

A command from gsDo is the exception. It must never run twice, so it is not stored, and is delivered
at most once.
"""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from itertools import repeat
from typing import Any, NamedTuple

from gsruntime.language.builtins.game import DO
from gsruntime.language.builtins.hosted import HostFunction
from gsruntime.values.errors import Fault
from gsruntime.values.plain import decoded
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import EVENTS, Event, Message, dumps, message_data, message_from
from gsruntime.world.stores import Letter

log = logging.getLogger("gsruntime")
_act_id: ContextVar[str | None] = ContextVar("act_id", default=None)

# Long enough for the process that committed a letter to deliver it itself.
RETRY_SECONDS = 30
_BATCH = 200
# The format of letters, which is numbered separately from that of runs.
FORMAT = 1


class Act(NamedTuple):
    """A call of a host's function, or an event, with its arguments in their stored form."""

    id: str
    name: str
    arguments: list[Any]
    context: str

    def event(self) -> Event | None:
        kind = EVENTS.get(self.name)
        return kind(self.id, self.context, *map(decoded, self.arguments)) if kind else None


def current_act_id() -> str | None:
    """The id of the current call of an `acts` builtin. A repeat after a crash has the same id."""
    return _act_id.get()


def _is_command(item: Message | Act) -> bool:
    return isinstance(item, Act) and item.name == DO


def _letter(item: Message | Act, now: float) -> Letter:
    body = {"act": item._asdict()} if isinstance(item, Act) else {"message": message_data(item)}
    return Letter(item.id, now, dumps({"format": FORMAT, **body}))


def _item(letter: Letter, quiet: bool) -> Message | Act | None:
    """Read a letter. Return None if it is damaged or in a newer format; it then stays stored."""
    try:
        body = json.loads(letter.body)
        if body["format"] > FORMAT:
            return None
        return Act(**body["act"]) if "act" in body else message_from(body["message"])
    except (ValueError, LookupError, TypeError):
        if not quiet:
            log.error("The stored message %s is damaged", letter.id)
        return None


class Outbox:
    def __init__(
        self,
        adapter: HostAdapter,
        deliver: Callable[[Message], object] | None,
        acts: Mapping[str, HostFunction],
    ) -> None:
        self.adapter, self.acts = adapter, acts
        self.deliver = deliver
        self.on_event: Callable[[Event], object] | None = adapter.on_event
        self._post: Callable[[Sequence[Message]], object] | None = adapter.post
        self._under_way: set[str] = set()
        self._passed_over: set[str] = set()

    def _has_taker(self, item: Message | Act) -> bool:
        if isinstance(item, Message):
            return self.deliver is not None
        return self.on_event is not None if item.name in EVENTS else item.name in self.acts

    def store(self, items: Sequence[Message | Act]) -> list[Message | Act]:
        """Store the items in the slice's transaction. Return those to `send` after the commit."""
        messages: Any = items
        commands: list[Message | Act] = []
        if Act in map(type, items):
            messages = [item for item in items if isinstance(item, Message)]
            commands += filter(_is_command, items if self.adapter.do else ())
        if self._post and messages:
            self._post([*messages])
        if self.deliver is None and self.on_event is None and not self.acts:
            return commands
        if kept := [*filter(self._has_taker, items)]:
            self.adapter.runs.post([*map(_letter, kept, repeat(self.adapter.now()))])
        return kept + commands

    def send(self, items: Sequence[Message | Act]) -> list[str]:
        """Deliver the items. Return an error message for each act that failed. Never raises."""
        failures = self._send_stored([item for item in items if not _is_command(item)])
        for item in items:
            if isinstance(item, Act) and item.name == DO and self.adapter.do:
                try:
                    self.adapter.do(*map(decoded, item.arguments))
                except Exception:
                    log.exception("The command of %s could not be queued", item.id)
                    failures.append("The game did not take a command from gsDo.")
        return failures

    def _send_stored(self, items: Sequence[Message | Act]) -> list[str]:
        if not items:
            return []
        ids = [item.id for item in items]
        done: list[str] = []
        failures: list[str] = []
        self._under_way.update(ids)
        try:
            done += (item.id for item in items if self._hand_over(item, failures))
            if drafts := self.adapter.drafts:
                drafts.run(lambda: self._discard(done))
            else:
                self._discard(done)
        except Exception:
            # The slice is committed. A caller that saw an error would play it a second time.
            log.warning(
                "Delivered messages could not be marked, and will be sent again", exc_info=True
            )
        finally:
            self._under_way.difference_update(ids)
        return failures

    def _discard(self, ids: Sequence[str]) -> None:
        # It reads nothing, so it has no conflicts.
        with self.adapter.committing():
            self.adapter.runs.discard(ids)

    def _hand_over(self, item: Message | Act, failures: list[str]) -> bool:
        take: Callable[[Any], object] | None = self.deliver
        given: object = item
        if isinstance(item, Act):
            if item.name not in EVENTS:
                return self._perform(item, failures)
            take, given = self.on_event, item.event()
        if not take:
            return False
        try:
            take(given)
        except Exception:
            log.exception("%s could not be delivered, and will be tried again", item.id)
            return False
        return True

    def _perform(self, act: Act, failures: list[str]) -> bool:
        token = _act_id.set(act.id)
        try:
            self.acts[act.name].call([decoded(value) for value in act.arguments])
        except Fault as fault:
            log.error("Act %s: %s", act.id, fault.message)
            failures.append(fault.message)
        finally:
            _act_id.reset(token)
        return True

    def _late(self, now: float) -> list[tuple[Letter, Message | Act]]:
        """The overdue letters that this process can deliver. Others are left for one that can."""
        known, passed_over, late = self._passed_over, set(), []
        for letter in self.adapter.runs.unsent(now - RETRY_SECONDS, _BATCH + len(known)):
            if (item := _item(letter, letter.id in known)) and self._has_taker(item):
                late.append((letter, item))
            else:
                passed_over.add(letter.id)
        self._passed_over = passed_over
        return late

    def retry(self) -> None:
        now = self.adapter.now()
        with self.adapter.reading():
            if not self._late(now):
                return
        with self.adapter.transaction():
            if late := self._late(now):
                self.adapter.runs.post([letter._replace(sent=now) for letter, _ in late])
        self.send([item for letter, item in late if letter.id not in self._under_way])
