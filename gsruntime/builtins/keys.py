"""Builtins on the world's keys and its clock."""

from gsruntime.builtins.context import Context
from gsruntime.builtins.table import BuiltinGroup, Effect, KeyName
from gsruntime.errors import Fault
from gsruntime.text import did_you_mean, quoted, shorten
from gsruntime.values.convert import expect, in_range, parse_integer, to_text
from gsruntime.values.kinds import Character, List, Value

group = BuiltinGroup("Keys")


def base_value(run: Context, character: Character, key: str) -> str | None:
    own = run.own_key(character, key)
    return run.default_key(key) if own is None else own


def no_such_key(run: Context, character: Character, key: str, advice: str) -> Fault:
    message = f"{character} has no key {shorten(key)}."
    return Fault(message, lambda: did_you_mean(key, run.key_names(character)) or advice)


@group("gsGetKV", Effect.READS)
def get(run: Context, character: Character, key: KeyName, fallback: Value = None) -> str:
    """The character's own value, else the world's default, else the fallback, else an error."""
    value = base_value(run, character, key)
    if value is not None:
        return value
    if fallback is None:
        advice = 'Set it, give it a default, or pass a fallback: gsGetKV(who, key, "0").'
        raise no_such_key(run, character, key, advice)
    return to_text(run, fallback)


@group("gsGetCharacterKV", Effect.READS, fails=False)
def get_own(run: Context, character: Character, key: KeyName) -> str:
    """The character's own value, or `""`."""
    return run.own_key(character, key) or ""


@group("gsSetKV", Effect.WRITES)
def put(run: Context, character: Character, key: KeyName, value: Value) -> int:
    """Stores any value as text. A conflict if it was read before a prompt and has changed."""
    run.set_key(character, key, to_text(run, value))
    return 0


@group("gsAddKV", Effect.WRITES)
def add(run: Context, character: Character, key: KeyName, n: int) -> int:
    """Adds to the key's current whole number and gives the new one. It never conflicts."""
    text = base_value(run, character, key)
    if text is None:
        raise no_such_key(run, character, key, "Set it with gsSetKV, or give it a default.")
    number = parse_integer(text)
    if number is None:
        raise Fault(f"{key} of {character} is {quoted(text)}, which is not a whole number.")
    run.set_key(character, key, str(in_range(number + n)))
    return number + n


@group("gsSetCharacterKVs", Effect.WRITES)
def put_many(run: Context, character: Character, pairs: List) -> int:
    """Sets several keys from `[key, value, key, value...]`, all Strings."""
    texts = [expect(item, (str,), "Each key and value") for item in pairs.items]
    if len(texts) % 2:
        raise Fault(f"The key {shorten(texts[-1])} has no value after it.")
    for key, value in zip(texts[::2], texts[1::2], strict=True):
        put(run, character, key, value)
    return 0


@group("gsGetUnixTime", Effect.READS, fails=False)
def unix_time(run: Context) -> int:
    """Seconds since 1970, by the host's clock."""
    return int(run.observe("time", run.game.now))
