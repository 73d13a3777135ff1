"""Database transactions that also keep Evennia's caches right.

Evennia keeps one Python object for each row, and a list of each room's contents. A rollback changes
neither. So code that changes one gives `on_rollback` a job that repairs it. What cannot be taken
back, such as a message to a player, is given to `call_after_commit`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db.models.signals import post_save
from django.db.transaction import atomic
from django.dispatch import receiver
from evennia.objects.models import ObjectDB
from evennia.scripts.models import ScriptDB
from evennia.utils.idmapper.models import SharedMemoryModel

Job = Callable[[], object]

# For each open transaction, outermost first: its jobs for a rollback, and those for a commit.
_open: list[tuple[list[Job], list[Job]]] = []


def is_open() -> bool:
    return bool(_open)


def on_rollback(job: Job) -> None:
    _open[-1][0].append(job)


def call_after_commit(job: Job) -> None:
    if _open:
        _open[-1][1].append(job)
    else:
        job()


@contextmanager
def transaction() -> Iterator[None]:
    repairs, jobs = list[Job](), list[Job]()
    _open.append((repairs, jobs))
    try:
        with atomic():
            yield
    except BaseException:
        for repair in reversed(repairs):
            repair()
        raise
    finally:
        _open.pop()
    if _open:
        _open[-1][0].extend(repairs)
    for job in jobs:
        call_after_commit(job)


@receiver(post_save)
def _note_new_row(instance: Any, created: bool, **_: object) -> None:
    """A spawn's hooks may create anything, such as a monster's weapon or its timer."""
    if _open and created and isinstance(instance, SharedMemoryModel):
        on_rollback(partial(_forget, instance))


def _forget(instance: Any) -> None:
    if isinstance(instance, ObjectDB) and instance.db_location:
        instance.db_location.contents_cache.remove(instance)
    if isinstance(instance, ScriptDB) and (task := instance.ndb._task) and task.running:
        task.stop()
    instance.flush_from_cache(force=True)
