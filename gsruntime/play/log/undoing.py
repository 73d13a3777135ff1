"""Works out what a key would hold without a run's writes.

The writes are taken back from last to first. One whose value still stands gives way to the old
value. If the key has changed since, an addition is subtracted, and a table has only the run's own
entries put back. A key is taken back whole or left as it is.
"""

from collections.abc import Sequence

from gsruntime.play.log.records import Write
from gsruntime.values.convert import in_range, parse_integer
from gsruntime.values.errors import Fault
from gsruntime.world.keys import key_text
from gsruntime.world.reserved import INVENTORY, parsed, shape_of

_CHANGED = "It has changed since."
_SPENT = "What the run gave has been spent."


def without(writes: Sequence[Write], value: str | None) -> str | None:
    """Raises Fault, with the reason, if the key must be left."""
    for write in reversed(writes):
        if write.how == "cut":
            raise Fault("Its value was too large for the log.")
        value = write.old if value == write.new else _merged(write, value)
    return value


def _merged(write: Write, value: str | None) -> str:
    if value is None or write.new is None:
        raise Fault(_CHANGED)
    before = write.default if write.old is None else write.old
    shape = shape_of(write.key)
    if shape is dict:
        return _merged_table(write.key, before or "{}", write.new, value)
    old, new, now = map(parse_integer, (before or "0", write.new, value))
    if old is None or new is None or now is None or not (shape is int or write.how == "add"):
        raise Fault(_CHANGED)
    result = in_range(now - (new - old))
    if shape is int and result < min(0, old):
        raise Fault(_SPENT)
    return str(result)


def _merged_table(key: str, *texts: str) -> str:
    tables = [parsed(text, dict) for text in texts]
    if None in tables:
        raise Fault(_CHANGED)
    spellings = {name.casefold(): name for table in tables for name in table}
    folded = [{name.casefold(): n for name, n in table.items()} for table in tables]
    merged = {}
    for name in sorted(spellings):
        old, new, now = (table.get(name, 0) for table in folded)
        if key.casefold().startswith(INVENTORY):
            if now < new - old:
                raise Fault(_SPENT)
        elif new not in (old, now):
            raise Fault(_CHANGED)
        if count := in_range(now - (new - old)):
            merged[spellings[name]] = count
    return key_text(merged)
