"""Builtins on a character's sets, inventories and money, which are kept in reserved keys.

A set counts elements whose names a script makes up. An inventory counts items from the catalogue.
An amount of money is a number of the currency's smallest coin.
"""

import re
from typing import NamedTuple

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.catalogue import Counts, Entry, entry, held, keep, known, name_list
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.places import announce
from gsruntime.language.builtins.status import zone
from gsruntime.values.containers import new_list
from gsruntime.values.convert import in_range, to_integer
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List
from gsruntime.values.text import listed, loosely, quoted
from gsruntime.world.keys import CURRENCY, INVENTORY, SET

group = BuiltinGroup("Sets, inventories and currencies")


def _key(run: Context, name: str) -> str:
    return f"{SET}{known(run, 'sets', name)['name']}"


def _set(run: Context, character: Character, name: str) -> Counts:
    return Counts(run, character, _key(run, name))


@group("gsSetAdd", Effect.WRITES)
def set_add(run: Context, character: Character, set: str, element: str, n: int) -> int:
    """Adds to an element's count in a set, and gives the new count, which may be negative. An
    element whose count reaches 0 is removed.
    """
    counts = _set(run, character, set)
    counts[element] += n
    counts.save()
    return counts[element]


@group("gsSetSet", Effect.WRITES)
def set_replace(run: Context, character: Character, set: str, element: str, count: int) -> int:
    """Sets an element's count, and gives it. The run fails with a conflict if it read the set
    earlier, and another run has changed the set since.
    """
    run.check_unchanged(character, key := _key(run, set))
    counts = Counts(run, character, key)
    counts[element] = count
    counts.save()
    return count


@group("gsSetGet", Effect.READS)
def set_get(run: Context, character: Character, set: str, element: str) -> int:
    """An element's count in a set, or 0."""
    return _set(run, character, set)[element]


@group("gsSetCount", Effect.READS)
def set_count(run: Context, character: Character, set: str) -> int:
    """The number of different elements in a set."""
    return len(_set(run, character, set).all())


@group("gsSetQuantity", Effect.READS)
def set_quantity(run: Context, character: Character, set: str) -> int:
    """The total of all the counts in a set."""
    return _set(run, character, set).total()


@group("gsSetWipe", Effect.WRITES)
def set_wipe(run: Context, character: Character, set: str) -> int:
    """Empties a set, and gives the total count that it had."""
    key = _key(run, set)
    total = Counts(run, character, key).total()
    keep(run, character, key, {})
    return total


@group("gsSetCopy", Effect.WRITES)
def set_copy(run: Context, character: Character, source: str, target: str) -> int:
    """Adds the counts of `source` to those of `target`, and gives the new total of `target`."""
    added, counts = _set(run, character, source), _set(run, character, target)
    counts.add_all(added.all())
    counts.save()
    return counts.total()


@group("gsSetList", Effect.READS)
def set_names(run: Context, character: Character, set: str) -> List:
    """The elements of a set, sorted."""
    return name_list(run, _set(run, character, set).all())


@group("gsSetMap", Effect.READS)
def set_pairs(run: Context, character: Character, set: str) -> List:
    """A set as the List `[element, count, element, count...]`, sorted by element."""
    return new_list(run, [x for pair in _set(run, character, set).all().items() for x in pair])


def _contents(run: Context, character: Character, inventory: str) -> Counts:
    return Counts(run, character, INVENTORY + known(run, "inventories", inventory)["name"])


def _weight(run: Context, contents: Counts) -> int:
    """An item that has left the catalogue weighs nothing."""
    return sum(max(0, item_weight(run, name)) * n for name, n in contents.all().items())


def _why_no_room(run: Context, rules: Entry, contents: Counts, item: str) -> str:
    """Why the inventory cannot hold these contents, which include the new item. Or `""`."""
    name, counts = rules["name"], contents.all()
    if item.casefold() in map(str.casefold, rules.get("barred", ())):
        return f"{item} is barred from {name}."
    for limit, used in (("max_items", len(counts)), ("max_quantity", sum(counts.values()))):
        if used > rules.get(limit, used):
            return f"{name} is full."
    if "max_weight" in rules and _weight(run, contents) > rules["max_weight"]:
        return f"{name} would be too heavy."
    return ""


def _with_added(
    run: Context, character: Character, inventory: str, item: str, n: int
) -> Counts | str:
    """The inventory with `n` more of the item, not yet saved. Or the reason that it cannot be."""
    rules, item = known(run, "inventories", inventory), known(run, "items", item)["name"]
    if "zone" in rules and zone(run, character).casefold() != rules["zone"].casefold():
        return f"{rules['name']} is out of reach outside {rules['zone']}."
    contents = Counts(run, character, INVENTORY + rules["name"])
    if contents[item] + n < 0:
        return f"{rules['name']} has {contents[item]} {item}, not {-n}."
    contents[item] += n
    return (n > 0 and _why_no_room(run, rules, contents, item)) or contents


@group("gsInventoryAdd", Effect.WRITES)
def inventory_add(run: Context, character: Character, inventory: str, item: str, n: int) -> str:
    """Adds items to an inventory, or takes them if `n` is negative. Gives `""` on success, and
    otherwise the reason that nothing changed.
    """
    if isinstance(contents := _with_added(run, character, inventory, item, n), str):
        return contents
    contents.save()
    return ""


@group("gsGive", Effect.WRITES, traits=Trait.NEEDS_OWN_GRANT)
def give(
    run: Context, giver: Character, receiver: Character, inventory: str, item: str, n: int
) -> str:
    """Moves `n` of an item from one character's inventory to another's. Gives `""` on success,
    and otherwise the reason that nothing moved. That is `"Refused."` if a `before give` trigger of
    the receiver refused, and has told the giver why. After the commit, the receiver's `give`
    triggers run. The giver is their TARGET, and their EVENT has `"item"` and `"count"`.
    """
    key = INVENTORY + known(run, "inventories", inventory)["name"]
    item = known(run, "items", item)["name"]
    for each in (giver, receiver):
        run.require_change(each, key)
    if n < 1 or giver == receiver:
        return "A gift is at least one item, for someone else."

    def after() -> list[Counts] | str:
        sides = []
        for who, change in ((giver, -n), (receiver, n)):
            if isinstance(contents := _with_added(run, who, inventory, item, change), str):
                return contents
            sides.append(contents)
        return sides

    fields: dict[str, str | int] = {"data": item, "item": item, "count": n}
    if isinstance(reason := after(), str):
        return reason
    if run.unconfined.is_refused(lambda: [receiver], "give", giver, fields):
        return "Refused."
    # The receiver's triggers may have changed either inventory.
    if isinstance(sides := after(), str):
        return sides
    for contents in sides:
        contents.save()
    announce(run.unconfined, new_list(run, [receiver]), "give", giver, fields)
    return ""


@group("gsInventoryGet", Effect.READS)
def inventory_get(run: Context, character: Character, inventory: str, item: str) -> int:
    """How many of this item the inventory holds."""
    return _contents(run, character, inventory)[known(run, "items", item)["name"]]


@group("gsInventoryCount", Effect.READS)
def inventory_count(run: Context, character: Character, inventory: str) -> int:
    """The number of different items in the inventory."""
    return len(_contents(run, character, inventory).all())


@group("gsInventoryQuantity", Effect.READS)
def inventory_quantity(run: Context, character: Character, inventory: str) -> int:
    """The total number of items in the inventory."""
    return _contents(run, character, inventory).total()


@group("gsInventoryWeight", Effect.READS)
def inventory_weight(run: Context, character: Character, inventory: str) -> int:
    """The total weight of the items in the inventory."""
    return in_range(_weight(run, _contents(run, character, inventory)))


@group("gsInventoryList", Effect.READS)
def inventory_names(run: Context, character: Character, inventory: str) -> List:
    """The names of the items in the inventory, sorted."""
    return name_list(run, _contents(run, character, inventory).all())


@group("gsItemDescription", Effect.READS, fails=False)
def item_description(run: Context, item: str) -> str:
    """The item's description, or `""` if the game has no such item."""
    return run.new_text((entry(run, "items", item) or {}).get("description", ""))


@group("gsItemWeight", Effect.READS, fails=False)
def item_weight(run: Context, item: str) -> int:
    """The item's weight, or -1 if the game has no such item."""
    found = entry(run, "items", item)
    return int(found.get("weight", 0)) if found else -1


class Coin(NamedTuple):
    value: int
    name: str
    short: str


def _coins(currency: Entry) -> list[Coin]:
    """The currency's coins, the largest first."""
    coins = currency.get("coins") or {currency["name"]: {"value": 1}}
    made = (
        Coin(coin["value"], name, coin.get("short", f" {name}")) for name, coin in coins.items()
    )
    return sorted(made, reverse=True)


def _written(currency: Entry, amount: int, *, short: bool) -> str:
    parts: list[str] = []
    left = abs(amount)
    for coin in _coins(currency):
        count, left = divmod(left, coin.value)
        if count or (coin.value == 1 and not parts):
            parts.append(f"{count}{coin.short}" if short else f"{count} {coin.name}")
    return " ".join(["-", *parts] if amount < 0 else parts)


@group("gsGetBalance", Effect.READS)
def balance(run: Context, character: Character, currency: str) -> int:
    """The character's money in this currency, counted in its smallest coin."""
    return int(held(run, character, CURRENCY + known(run, "currencies", currency)["name"], int))


@group("gsAddBalance", Effect.WRITES)
def add_balance(run: Context, character: Character, currency: str, amount: int) -> str:
    """Adds money, or takes it if `amount` is negative. Gives `""` on success, and otherwise the
    reason that nothing changed.
    """
    money = known(run, "currencies", currency)
    before = held(run, character, CURRENCY + money["name"], int)
    if amount < 0 and before + amount < 0:
        has, needs = (_written(money, each, short=True) for each in (before, -amount))
        return f"{character} has {has}, not {needs}."
    keep(run, character, CURRENCY + money["name"], in_range(before + amount))
    return ""


@group("gsFormatCoins", Effect.READS)
def format_short(run: Context, currency: str, amount: int) -> str:
    """An amount as short text, such as `1g 5c`."""
    return run.new_text(_written(known(run, "currencies", currency), amount, short=True))


@group("gsFormatCoinsLong", Effect.READS)
def format_long(run: Context, currency: str, amount: int) -> str:
    """An amount as long text, such as `1 gold 5 copper`."""
    return run.new_text(_written(known(run, "currencies", currency), amount, short=False))


@group("gsParseCoins", Effect.READS)
def parse_coins(run: Context, currency: str, text: str) -> int:
    """The amount in text such as `1g 5c` or `1 gold 5 copper`. A number with no coin counts the
    smallest coin.
    """
    coins = _coins(known(run, "currencies", currency))
    run.pay(len(text) + 4 * len(coins))
    run.pay_for_matching(text)
    values = {loosely(word): coin.value for coin in coins for word in (coin.name, coin.short)}
    sign, *parts = re.split("([0-9]+)", re.sub("(?<=[0-9]),(?=[0-9]{3})", "", text))
    words = [loosely(word.replace(",", "")) for word in parts[1::2]]
    is_read = all(word in values for word in words[:-1]) and parts and words[-1] in (*values, "")
    if not is_read or sign.strip() not in ("", "+", "-", "−"):
        hint = f"Write numbers with their coins: {listed(coin.name for coin in coins)}."
        raise Fault(f"{quoted(text)} is not a sum of {currency}.", hint)
    counts = (to_integer(run, number) for number in parts[::2])
    total = sum(count * values.get(word, 1) for count, word in zip(counts, words, strict=True))
    return in_range(-total if sign.strip() in ("-", "−") else total)
