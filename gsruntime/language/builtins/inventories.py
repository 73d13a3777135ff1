"""The items that a character carries or stores."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.catalogue import Counts, Entry, entry, known, name_list
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.groups import zone
from gsruntime.values.convert import in_range
from gsruntime.values.kinds import Character, List
from gsruntime.world.keys import INVENTORY

group = BuiltinGroup("Inventories")


def _contents(run: Context, character: Character, inventory: str) -> Counts:
    return Counts(run, character, INVENTORY + known(run, "inventories", inventory)["name"])


def _weight(run: Context, contents: Counts) -> int:
    """An item that has left the catalogue weighs nothing."""
    return sum(max(0, item_weight(run, name)) * n for name, n in contents.all().items())


def _why_no_room(run: Context, rules: Entry, contents: Counts, item: str) -> str:
    """For contents that already have the item."""
    name, counts = rules["name"], contents.all()
    if item.casefold() in map(str.casefold, rules.get("barred", ())):
        return f"{item} is barred from {name}."
    for limit, used in (("max_items", len(counts)), ("max_quantity", sum(counts.values()))):
        if used > rules.get(limit, used):
            return f"{name} is full."
    if "max_weight" in rules and _weight(run, contents) > rules["max_weight"]:
        return f"{name} would be too heavy."
    return ""


@group("gsInventoryAdd", Effect.WRITES)
def add(run: Context, character: Character, inventory: str, item: str, n: int) -> str:
    """Adds items, or takes them if `n` is negative. Gives `""`, or why nothing changed."""
    rules, item = known(run, "inventories", inventory), known(run, "items", item)["name"]
    if "zone" in rules and zone(run, character).casefold() != rules["zone"].casefold():
        return f"{rules['name']} is out of reach outside {rules['zone']}."
    contents = Counts(run, character, INVENTORY + rules["name"])
    if contents[item] + n < 0:
        return f"{rules['name']} has {contents[item]} {item}, not {-n}."
    contents[item] += n
    if n > 0 and (refusal := _why_no_room(run, rules, contents, item)):
        return refusal
    contents.save()
    return ""


@group("gsInventoryGet", Effect.READS)
def get(run: Context, character: Character, inventory: str, item: str) -> int:
    """How many of the item it has."""
    return _contents(run, character, inventory)[known(run, "items", item)["name"]]


@group("gsInventoryCount", Effect.READS)
def count(run: Context, character: Character, inventory: str) -> int:
    """The number of different items."""
    return len(_contents(run, character, inventory).all())


@group("gsInventoryQuantity", Effect.READS)
def quantity(run: Context, character: Character, inventory: str) -> int:
    """The total number of items."""
    return _contents(run, character, inventory).total()


@group("gsInventoryWeight", Effect.READS)
def weight(run: Context, character: Character, inventory: str) -> int:
    """Their total weight."""
    return in_range(_weight(run, _contents(run, character, inventory)))


@group("gsInventoryList", Effect.READS)
def names(run: Context, character: Character, inventory: str) -> List:
    """The items' names, sorted."""
    return name_list(run, _contents(run, character, inventory).all())


@group("gsItemDescription", Effect.READS, fails=False)
def item_description(run: Context, item: str) -> str:
    """Its description, or `""` if the game has no such item."""
    return run.new_text((entry(run, "items", item) or {}).get("description", ""))


@group("gsItemWeight", Effect.READS, fails=False)
def item_weight(run: Context, item: str) -> int:
    """Its weight, or -1 if the game has no such item."""
    found = entry(run, "items", item)
    return int(found.get("weight", 0)) if found else -1
