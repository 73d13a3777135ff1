"""A character's sets: counts under names that a script makes up."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.catalogue import Counts, keep, known, name_list
from gsruntime.language.builtins.context import Context
from gsruntime.values.containers import new_list
from gsruntime.values.kinds import Character, List
from gsruntime.world.keys import SET

group = BuiltinGroup("Sets")


def _key(run: Context, name: str) -> str:
    return f"{SET}{known(run, 'sets', name)['name']}"


def _set(run: Context, character: Character, name: str) -> Counts:
    return Counts(run, character, _key(run, name))


@group("gsSetAdd", Effect.WRITES)
def add(run: Context, character: Character, set: str, element: str, n: int) -> int:
    """Adds to an element's count and gives the new one, which may be negative. 0 removes it."""
    counts = _set(run, character, set)
    counts[element] += n
    counts.save()
    return counts[element]


@group("gsSetSet", Effect.WRITES)
def replace(run: Context, character: Character, set: str, element: str, count: int) -> int:
    """Replaces a count, and gives it. A conflict if the set was read, and has since changed."""
    run.check_unchanged(character, key := _key(run, set))
    counts = Counts(run, character, key)
    counts[element] = count
    counts.save()
    return count


@group("gsSetGet", Effect.READS)
def get(run: Context, character: Character, set: str, element: str) -> int:
    """An element's count, or 0."""
    return _set(run, character, set)[element]


@group("gsSetCount", Effect.READS)
def count(run: Context, character: Character, set: str) -> int:
    """The number of different elements."""
    return len(_set(run, character, set).all())


@group("gsSetQuantity", Effect.READS)
def quantity(run: Context, character: Character, set: str) -> int:
    """The total of the counts."""
    return _set(run, character, set).total()


@group("gsSetWipe", Effect.WRITES)
def wipe(run: Context, character: Character, set: str) -> int:
    """Empties the set, and gives the total that it had."""
    key = _key(run, set)
    total = Counts(run, character, key).total()
    keep(run, character, key, {})
    return total


@group("gsSetCopy", Effect.WRITES)
def copy(run: Context, character: Character, source: str, target: str) -> int:
    """Adds one set's counts to another's, and gives that one's new total."""
    added, counts = _set(run, character, source), _set(run, character, target)
    counts.add_all(added.all())
    counts.save()
    return counts.total()


@group("gsSetList", Effect.READS)
def names(run: Context, character: Character, set: str) -> List:
    """The elements, sorted."""
    return name_list(run, _set(run, character, set).all())


@group("gsSetMap", Effect.READS)
def pairs(run: Context, character: Character, set: str) -> List:
    """`[element, count, element, count...]`, sorted by element."""
    return new_list(run, [x for pair in _set(run, character, set).all().items() for x in pair])
