"""Builtins on the world's keys and its clock."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, KeyName, Trait
from gsruntime.language.builtins.catalogue import entry
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.status import active, memberships
from gsruntime.values.convert import expect, in_range, parse_integer, to_float, to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Value
from gsruntime.values.text import did_you_mean, quoted, shorten
from gsruntime.world.keys import PREFIX

group = BuiltinGroup("Keys")


def _bonus(run: Context, character: Character, key: str) -> int:
    """What the character's effects and groups add to a key."""
    names = active(run, character)[0].all() if run.may_have_effects(character) else ()
    effects = [entry(run, "effects", name) or {} for name in names]
    total, folded = 0, key.casefold()
    for source in (*effects, *memberships(run, character)):
        for name, amount in source.get("adds", {}).items():
            if name.casefold() == folded:
                total += amount
    return total


def _with_bonus(run: Context, text: str, bonus: int) -> str:
    """Text that is not a number stays as it is."""
    whole = parse_integer(text)
    try:
        return str((to_float(run, text) if whole is None else whole) + bonus)
    except Fault as fault:
        if fault.kind == "limit":
            raise
        return text


def check_unreserved(key: str) -> None:
    if key[: len(PREFIX)].casefold() == PREFIX:
        hint = "Use the builtins for effects, sets, inventories, coins, groups and zones."
        raise Fault(f"{shorten(key)} starts with {PREFIX} and so belongs to the runtime.", hint)


def no_such_key(run: Context, character: Character, key: str, advice: str) -> Fault:
    advice += f" For a default, put {quoted(key)} = 0 under [defaults] in the world file."
    message = f"{character} has no key {shorten(key)}."
    return Fault(message, lambda: did_you_mean(key, run.key_names(character)) or advice)


@group("gsGetKV", Effect.READS, traits=Trait.GETS_KEY, safe_on=lambda given: len(given) == 3)
def get(run: Context, character: Character, key: KeyName, fallback: Value = None) -> str:
    """A key's value, as text. If the character has no value, it gives the world's default, or else
    `fallback`. If there is neither, it is an error. A number includes the bonuses of effects and
    groups."""
    value = run.base_key(character, key)
    bonus = run.may_have_bonuses(character) and run.with_own_rights(_bonus, character, key)
    if value is None:
        if fallback is None and not bonus:
            advice = 'Set it first, or pass a fallback: gsGetKV(who, key, "0").'
            raise no_such_key(run, character, key, advice)
        value = "0" if fallback is None else to_text(run, fallback)
    return _with_bonus(run, value, bonus) if bonus else value


@group("gsGetCharacterKV", Effect.READS, fails=False, traits=Trait.GETS_KEY)
def get_own(run: Context, character: Character, key: KeyName) -> str:
    """The character's own value for a key, without defaults or bonuses. It is `""` if there is
    none.
    """
    return run.own_key(character, key) or ""


@group("gsSetKV", Effect.WRITES, traits=Trait.SETS_KEY)
def put(run: Context, character: Character, key: KeyName, value: Value) -> int:
    """Stores any value in a key, as text. The run fails with a conflict if it read the key before a
    prompt, and another run has changed the key since.
    """
    check_unreserved(key)
    run.set_key(character, key, to_text(run, value))
    return 0


@group("gsRemoveKV", Effect.WRITES)
def remove(run: Context, character: Character, key: KeyName) -> int:
    """Removes the character's own value, so that the default applies."""
    check_unreserved(key)
    run.set_key(character, key, None)
    return 0


@group("gsAddKV", Effect.WRITES, traits=Trait.ADDS_TO_KEY)
def add(run: Context, character: Character, key: KeyName, n: int) -> int:
    """Adds `n` to a key that holds a whole number, and gives the new value with its bonuses. Unlike
    gsSetKV, it never causes a conflict.
    """
    check_unreserved(key)
    text = run.base_key(character, key)
    bonus = run.may_have_bonuses(character) and run.with_own_rights(_bonus, character, key)
    if text is None and bonus:
        text = "0"
    if text is None:
        raise no_such_key(run, character, key, "Set it first with gsSetKV.")
    number = parse_integer(text)
    if number is None:
        raise Fault(f"{key} of {character} is {quoted(text)}, which is not a whole number.")
    run.set_sum(character, key, str(in_range(number + n)))
    return in_range(number + n + bonus)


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
    return run.unix_time()
