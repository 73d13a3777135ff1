"""The Tests panel's work, which is done in a worker."""

from collections.abc import Iterator

from attrs import frozen

from gsruntime.studio.places import Fault, fault_of
from gsruntime.studio.snapshot import Snapshot


@frozen
class Outcome:
    """One test, which passed if it has no faults. `notes` are from gsDebug and estimates."""

    name: str
    faults: tuple[Fault, ...] = ()
    notes: tuple[str, ...] = ()


def run_tests(snapshot: Snapshot) -> Iterator[Outcome]:
    """Run the tests of the snapshot's script."""
    runtime, script, _ = snapshot.game()
    for verdict in runtime.test(script, snapshot.world):
        faults = (fault_of(verdict.error),) if verdict.error else ()
        notes = (*(each.summary for each in verdict.debug), *verdict.estimates)
        yield Outcome(verdict.name, faults, notes)
