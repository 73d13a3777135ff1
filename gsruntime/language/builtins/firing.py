"""A game's own events."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.context import Context
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, Container, Value, size_of
from gsruntime.values.text import printable, quoted
from gsruntime.world.triggers import CHANGE, EVERY, HOST_EVENTS, is_event_name

group = BuiltinGroup("Triggers")

# The name of its act. A host may have a builtin of its own named gsFire.
FIRE = "@fire"
_STEPS_PER_ITEM = 4
# Each of a character's 32 triggers builds its own copy, and a List or Map is slow to build.
_STEPS_PER_INNER_CONTAINER = 250


def _inner_containers(data: Value) -> int:
    count, waiting = 0, [data]
    while waiting:
        items = waiting.pop().items
        values = items.values() if isinstance(items, dict) else items
        inner = [each for each in values if isinstance(each, Container)]
        count += len(inner)
        waiting += inner
    return count


@group("gsFire", Effect.ACTS, since=2)
def fire(run: Context, character: Character, name: str, data: Value = None) -> int:
    """After the commit, starts the character's triggers on this event, with CALLER as TARGET."""
    run.pay_characters(len(name))
    if not is_event_name(folded := name.casefold()):
        raise Fault(f"{quoted(printable(name))} cannot be an event's name.", "Use one word.")
    if folded in (*HOST_EVENTS, CHANGE, EVERY):
        raise Fault(f"Only the game fires {folded}.", "Use a name of your own.")
    # The data is written out, and read again for each trigger.
    if isinstance(data, Container):
        run.pay(_STEPS_PER_ITEM * size_of(data))
        # A replay starts no trigger.
        run.pay(0 if run.replaying else _STEPS_PER_INNER_CONTAINER * _inner_containers(data))
    run.act(FIRE, (character, folded, "" if data is None else data))
    return 0
