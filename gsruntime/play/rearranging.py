"""Commits a slice's spawns, moves and destructions, and takes them back for an undo.

A slice holds these among its writes (see `world/view.py`), so whatever drops its writes drops them
too. In the commit's transaction, the host is told of the spawns, then the keys, then the moves, and
last the destructions. The log keeps each as a `Write` whose `how` is `place`.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from gsruntime.play import fairness, formats, groups
from gsruntime.play.notices import notices
from gsruntime.play.outbox import Act
from gsruntime.play.recorder import Change, Pending, Recorder, Write
from gsruntime.play.results import Run
from gsruntime.play.slice import Slice
from gsruntime.values.errors import InputError, Problem, UnreadableRun
from gsruntime.values.kinds import Character
from gsruntime.world import pending
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import DESTROYED, PLACE, SPAWNED
from gsruntime.world.layout import Layout
from gsruntime.world.messages import Message
from gsruntime.world.triggers import period, triggers_in

HOW = "place"
_TALLY_SECONDS = 60


def planned(attempt: Slice) -> list[Change]:
    """What the slice has done to places, in sum. Call it before the host is told."""
    after, before, changes = attempt.view.layout(), Layout(attempt.adapter), []
    for character, place in after.moved.items():
        if character in after.spawned:
            changes += [] if place is None else [Change(character, SPAWNED, None, place)]
        elif (old := before.place_of(character)) != place:
            changes.append(Change(character, DESTROYED if place is None else PLACE, old, place))
    return changes


def logged(adapter: HostAdapter, changes: Sequence[Change]) -> Iterator[tuple[Any, ...]]:
    """The fields of each `Write`. An undo needs all the keys of one who is destroyed."""
    for who, key, old, new in changes:
        yield who.id, who.name, key, old, new, HOW, None
        if key == DESTROYED:
            yield from (
                (who.id, who.name, *x, None, "set", None) for x in adapter.keys(who).items()
            )


@contextmanager
def spawning(attempt: Slice, changes: Sequence[Change]) -> Iterator[None]:
    """Add the new characters. If the host then refuses their keys, remove them again."""
    layout, added = attempt.view.layout(), []
    try:
        for who, key, _, place in changes:
            if key == SPAWNED:
                layout.spawning.spawn_character(who, attempt.view.templates[who.id], place or "")
                added.append(who)
        _check_writes(attempt, added)
        yield
    except Exception:
        # A host without transactions cannot roll back. In one that has failed, this fails too.
        with suppress(Exception):
            for who in added:
                layout.spawning.destroy_character(who)
        raise


def _check_writes(attempt: Slice, added: Sequence[Character]) -> None:
    """Ask the host's `may_write` about the keys that the script gave the new characters."""
    if may_write := attempt.hosts_may_write:
        for place, (who, key, _) in attempt.view.key_writes().items():
            is_scripts = place in attempt.budget.keys or place in attempt.assigned
            if is_scripts and who in added and not may_write(who, key):
                raise InputError(f"Scripts may not change {key} of {who}.")


def move_and_destroy(adapter: HostAdapter, changes: Iterable[Change]) -> None:
    layout = Layout(adapter)
    for who, key, _, place in sorted(changes, key=lambda change: change.key == DESTROYED):
        if key == PLACE:
            layout.places.move_character(who, place or "")
        elif key == DESTROYED:
            layout.spawning.destroy_character(who)


def addressed(attempt: Slice, items: Sequence[Message | Act]) -> list[Message | Act]:
    """Address speech to the players who were there, if the slice's moves have changed who is."""
    adapter, audiences = attempt.adapter, attempt.view.audiences
    layout, result = Layout(adapter), list[Message | Act]()
    players: dict[Character, bool] = {}
    for item in items:
        if isinstance(item, Message) and item.speaker and (then := audiences.get(item.id)):
            now = {item.speaker, *adapter.near(item.speaker)} if adapter.has(item.speaker) else None
            if now != set(then):
                for each in set(then).difference(players):
                    players[each] = adapter.has(each) and layout.places.is_player(each)
                heard = enumerate(filter(players.get, then))
                result += (item._replace(id=f"{item.id}.{at}", to=each) for at, each in heard)
                continue
        result.append(item)
    return result


def settle_runs(
    adapter: HostAdapter, recorder: Recorder, changes: Iterable[Change], run_id: str
) -> tuple[list[Message], list[Pending]]:
    """Start the timers of the spawned, and end the timers and waiting runs of the destroyed.

    The run that did it goes on. Return the notices to send, and the log's records.
    """
    runs, told, records = adapter.runs, list[Message](), list[Pending]()
    for who, key, _, _ in changes:
        if key == SPAWNED:
            for trigger in triggers_in(who, adapter.keys(who)):
                if seconds := period(trigger):
                    pending.save_timer(runs, trigger, adapter.now() + seconds)
        elif key == DESTROYED:
            error = Problem("runtime", f"{who} is gone.")
            for row in pending.of_owner(runs, who):
                runs.remove(row.id)
            for row in runs.started_by(who.id):
                if row.id == run_id or formats.is_member(row):
                    continue
                with suppress(UnreadableRun):
                    history, prompt = formats.restore(row)
                    asked = [each.to for each in groups.open_prompts(history.members) or [prompt]]
                    others = [each for each in asked if each and each != who]
                    told += notices(row.id, prompt.context, others, error.message)
                records.append(recorder.ending(row, who, "cancelled", error))
                for each in (*groups.member_rows(runs, row), row):
                    runs.remove(each.id)
                fairness.release(runs, row)
    return told, records


def count_spawns(attempt: Slice, run: Run) -> None:
    """Add the slice's spawns to those of its chain of triggers, which share one limit."""
    runs, cause = attempt.adapter.runs, attempt.history.cause
    firings = [each for each in map(pending.read, run._caused) if each]
    count = sum(change.key == SPAWNED for change in run.rearranged)
    count += 0 if cause else attempt.earlier_spawns
    if count and (cause := cause or (firings[0].cause if firings else None)):
        members = [run.id, *(each.run for each in firings)]
        until = attempt.adapter.now() + _TALLY_SECONDS
        pending.add_spawns(runs, cause.chain, count, members, until)


def reversal(
    adapter: HostAdapter, writes: Iterable[Write]
) -> tuple[list[Change], list[tuple[Change, str | None, str]]]:
    """The changes that take back a run's, and those that are left, each with its place and why."""
    by_character: dict[Character, list[Change]] = {}
    for write in writes:
        by_character.setdefault(write.change.character, []).append(write.change)
    layout, undone, left = Layout(adapter), [], list[tuple[Change, str | None, str]]()
    for who, changes in by_character.items():
        old, new = changes[0].old, changes[-1].new
        whole = Change(who, SPAWNED if old is None else changes[-1].key, old, new)
        now = layout.place_of(who) if adapter.has(who) else None
        if old in (now, new):
            continue
        if old is None:
            undone.append(Change(who, DESTROYED, now, None))
        elif now != new:
            left.append((whole, now, "It has moved since." if now else "It is gone."))
        elif layout.find_place(old) is None:
            left.append((whole, now, "Its old place is gone."))
        else:
            undone.append(Change(who, SPAWNED if now is None else PLACE, now, old))
    return undone, left
