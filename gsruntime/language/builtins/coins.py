"""Purses, and sums of money as text. A sum is a number of the smallest coin."""

import re
from typing import NamedTuple

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.catalogue import Entry, held, keep, known
from gsruntime.language.builtins.context import Context
from gsruntime.values.convert import in_range, to_integer
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character
from gsruntime.values.text import listed, loosely, quoted
from gsruntime.world.keys import CURRENCY

group = BuiltinGroup("Currencies")


class Coin(NamedTuple):
    value: int
    name: str
    short: str


def _coins(currency: Entry) -> list[Coin]:
    """The largest first."""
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
    """The character's money, in the smallest coin."""
    return int(held(run, character, CURRENCY + known(run, "currencies", currency)["name"], int))


@group("gsAddBalance", Effect.WRITES)
def add(run: Context, character: Character, currency: str, amount: int) -> str:
    """Adds money, or takes it if `amount` is negative. Gives `""`, or why nothing changed."""
    money = known(run, "currencies", currency)
    before = held(run, character, CURRENCY + money["name"], int)
    if amount < 0 and before + amount < 0:
        has, needs = (_written(money, each, short=True) for each in (before, -amount))
        return f"{character} has {has}, not {needs}."
    keep(run, character, CURRENCY + money["name"], in_range(before + amount))
    return ""


@group("gsFormatCoins", Effect.READS)
def format_short(run: Context, currency: str, amount: int) -> str:
    """As in `1g 5c`."""
    return run.new_text(_written(known(run, "currencies", currency), amount, short=True))


@group("gsFormatCoinsLong", Effect.READS)
def format_long(run: Context, currency: str, amount: int) -> str:
    """As in `1 gold 5 copper`."""
    return run.new_text(_written(known(run, "currencies", currency), amount, short=False))


@group("gsParseCoins", Effect.READS)
def parse(run: Context, currency: str, text: str) -> int:
    """The amount that either form spells. A bare number counts the smallest coin."""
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
