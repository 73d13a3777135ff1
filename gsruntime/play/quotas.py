"""Counts waiting runs against whoever caused them.

A store finds runs by their caller, which for a trigger's run is the trigger's owner. So each such
run that waits has a second row, a receipt, which the store finds by the run's payer.

A typed or confined run fails if its payer has too many waiting. A trusted trigger never does, since
a player could then escape it. Instead, older runs of that trigger for that payer make room for it.
"""

from gsruntime.play import formats
from gsruntime.values.limits import Limits
from gsruntime.world import pending
from gsruntime.world.host import HostAdapter
from gsruntime.world.pending import Payer
from gsruntime.world.store import RunStore, StoredRun

# One trusted trigger may have this many times `waiting_runs` waiting for one payer.
TRUSTED_FACTOR = 10


def is_trusted_trigger(payer: Payer) -> bool:
    return bool(payer.trigger) and payer.author is None


def is_full(runs: RunStore, payer: Payer, limits: Limits) -> bool:
    """Whether the payer may have no further waiting run."""
    if is_trusted_trigger(payer):
        return False
    # Another author's scripts are counted apart, or they could use up a player's own runs.
    author = payer.author or payer.id
    rows = (row for row in runs.started_by(payer.id) if not formats.is_member(row))
    own = sum(not x.trigger and (x.author or x.id) == author for x in map(formats.payer_of, rows))
    receipts = pending.receipts(runs, payer.id)
    caused = [run for run, each in receipts if (each.author or each.id) == author]
    room = limits.waiting_runs - own
    return len(caused) >= room and len(_waiting(runs, caused)) >= room


def _waiting(runs: RunStore, run_ids: list[str]) -> list[StoredRun]:
    """Also drops the receipt of any run that a host has removed by itself."""
    rows = {run_id: runs.load(run_id) for run_id in run_ids}
    for run_id in run_ids:
        if not rows[run_id]:
            pending.remove_receipt(runs, run_id)
    return [row for row in rows.values() if row]


def release(runs: RunStore, row: StoredRun) -> None:
    """Call this when a waiting run is removed."""
    if formats.payer_of(row).trigger:
        pending.remove_receipt(runs, row.id)


def make_room(adapter: HostAdapter, payer: Payer, limits: Limits) -> list[str]:
    """Call this after a trusted trigger's run begins to wait. Gives the runs to cancel.

    The payer's oldest questions time out early, as they would if the payer went on ignoring them.
    """
    runs, most_asked = adapter.runs, max(1, min(limits.waiting_runs, limits.prompts_from_one))
    with adapter.reading():
        same = [run for run, each in pending.receipts(runs, payer.id) if each == payer]
    if len(same) <= most_asked:
        return []
    with adapter.transaction():
        rows = _waiting(runs, same)
        for row in [row for row in rows if row.to == payer.id][:-most_asked]:
            if row.deadline > adapter.now():
                sources = runs.sources(row.program) or ""
                runs.remove(row.id)
                runs.save(row._replace(deadline=adapter.now()), sources)
    return [row.id for row in rows[: -TRUSTED_FACTOR * max(1, limits.waiting_runs)]]
