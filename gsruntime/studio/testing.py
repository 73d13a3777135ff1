"""The Tests panel's work, which is done in a worker."""

from collections.abc import Iterator

from attrs import frozen

from gsruntime import ScriptError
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
    try:
        verdicts = runtime.test(script, snapshot.world)
    except ScriptError as error:
        errors = (each for each in error.problems if each.kind != "warning")
        yield Outcome("The file could not be run", tuple(map(fault_of, errors)))
        return
    for verdict in verdicts:
        faults = (fault_of(verdict.error),) if verdict.error else ()
        notes = (*(each.summary for each in verdict.debug), *verdict.estimates)
        yield Outcome(verdict.name, faults, notes)
