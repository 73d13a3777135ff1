"""Says what made a problem too big."""

from collections.abc import Sequence

from gsruntime.odds.passes.flow import Place
from gsruntime.odds.tables import State
from gsruntime.values.text import listed

_SAMPLE = 50_000


def too_many(place: Place, states: Sequence[State]) -> str:
    """The variables that vary most among these states, as the end of a sentence; or nothing."""
    here = [state for state in states[-_SAMPLE:] if state[0] == place.label.value]
    counts = {
        variable.name: len({state[at] for state in here})
        for at, variable in enumerate(place.variables, 1)
        if variable.name
    }
    names = sorted((name for name in counts if counts[name] > 1), key=lambda name: -counts[name])
    return listed(names[:5], "and") if names else ""
