"""Builtins that make a run wait, for one player, for several, or for the clock."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Speech
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.question import Question
from gsruntime.values.containers import new_list, new_map
from gsruntime.values.convert import to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Map, Value
from gsruntime.values.limits import breach
from gsruntime.values.text import counted
from gsruntime.values.types import Type, type_of
from gsruntime.world.messages import Together, from_fields

group = BuiltinGroup("Prompts")

# Each question of a group is a stored row and a message.
_STEPS_PER_MEMBER = 20


def _time_allowed(run: Context, seconds: int | None) -> int | None:
    if seconds is not None and seconds < 1:
        raise Fault(f"There is no way to answer in {seconds} seconds.")
    if seconds is not None and seconds > run.limits.wait_seconds:
        raise breach(run.limits, "wait_seconds")
    return seconds


def _as_texts(run: Context, values: Iterable[Value]) -> list[str]:
    return [to_text(run, value) for value in values]


def _choice(
    run: Context,
    who: Character,
    text: str,
    options: List | Map,
    default: str | None,
    seconds: int | None,
) -> Question:
    labels: Collection[Value] = options.items
    if not labels:
        raise Fault("There are no options to choose from.")
    run.pay(len(labels) + options.size // 4)
    keys: Sequence[str] = ()
    if isinstance(labels, dict):
        keys, labels = [*labels], labels.values()
    try:
        offered, texts = [*labels], "".join(labels)
    except TypeError:
        texts = "".join(offered := _as_texts(run, labels))
    if keys or not texts.isascii() or (default and not default.isascii()):
        run.pay_for_matching(*offered, *keys, default or "")
    if keys and default is not None and default not in keys and default in offered:
        default = keys[offered.index(default)]
    if seconds is not None:
        _time_allowed(run, seconds)
    fields = "choice", who, text, offered, default, False, seconds, keys, None, None, 0
    return from_fields(Question, fields)


@group("gsGetChoice", Effect.ASKS)
def get_choice(
    run: Context,
    who: Character,
    text: Speech,
    options: List | Map,
    default: str | None = None,
    seconds: int | None = None,
) -> str:
    """Waits for `who` to pick an option, and gives it. If time runs out, it gives `default`. With a
    Map of options, the player sees the values and the script gets the key. The player may type
    either.
    """
    return str(run.ask(_choice(run, who, text, options, default, seconds)))


@group("gsGetText", Effect.ASKS)
def get_text(
    run: Context,
    who: Character,
    text: Speech,
    default: str | None = None,
    seconds: int | None = None,
) -> str:
    """Waits for `who` to type some text, and gives it. If time runs out, it gives `default`."""
    return str(
        run.ask(Question("text", who, text, (), default, False, _time_allowed(run, seconds)))
    )


@group("gsGetInteger", Effect.ASKS)
def get_integer(
    run: Context,
    who: Character,
    text: Speech,
    low: int,
    high: int,
    default: int | None = None,
    seconds: int | None = None,
) -> int:
    """Waits for `who` to type a whole number from `low` to `high`. After any other answer they are
    asked again.
    """
    if low > high:
        raise Fault(f"There is no number from {low} to {high}.")
    if default is not None and not low <= default <= high:
        raise Fault(f"The default {default} is not from {low} to {high}.")
    shown, seconds = None if default is None else str(default), _time_allowed(run, seconds)
    return int(run.ask(Question("text", who, text, (), shown, False, seconds, (), (low, high))))


def _for_each(value: Value, is_several: bool, count: int, noun: str) -> Sequence[Value]:
    if not is_several:
        return [value] * count
    if len(value.items) != count:
        given = counted(len(value.items), noun)
        raise Fault(f"There must be one {noun} for all or one for each, not {given} for {count}.")
    items: list[Value] = value.items
    return items


def _ask_together(
    run: Context,
    together: Together,
    who: List,
    text: str | List,
    options: List | Map,
    default: Value,
    seconds: int | None,
) -> list[str]:
    count = len(who.items)
    run.pay(_STEPS_PER_MEMBER * count + len(options.items))
    for each in who.items:
        if type(each) is not Character:
            raise Fault(f"Only Characters can be asked, not {type_of(each).in_words}.")
    own_options = type(options) is List and {List, Map}.issuperset(map(type, options.items))
    members = zip(
        who.items,
        _for_each(text, type(text) is List, count, "text"),
        _for_each(options, own_options and bool(options.items), count, "option list"),
        _for_each(default, type(default) is List, count, "default"),
        strict=True,
    )
    questions, asked = [], Counter[Character]()
    for to, words, offer, fallback in members:
        question = _choice(run, to, to_text(run, words), offer, to_text(run, fallback), seconds)
        if together == "first":
            if not all(str(each).strip() for each in (*question.options, *question.keys)):
                raise Fault("An option cannot be blank here, since a blank answer passes.")
        questions.append(question._replace(together=together, repeat=asked[to]))
        asked[to] += 1
    return run.ask_together(questions) if questions else []


@group("gsAskAll", Effect.ASKS, typed=lambda _: Type(List, Type(str)))
def ask_all(
    run: Context,
    who: List,
    text: str | List,
    options: List | Map,
    default: Any,
    seconds: int | None = None,
) -> List:
    """Asks a List of characters at once, and gives their answers in the same order. Nobody learns
    another's answer until all have answered. Each of `text`, `options` and `default` is either one
    value for everyone, or a List with one for each character. Whoever is too late gets the default.
    """
    return new_list(run, [*_ask_together(run, "all", who, text, options, default, seconds)])


@group("gsAskFirst", Effect.ASKS)
def ask_first(
    run: Context, who: List, text: str | List, options: List | Map, seconds: int | None = None
) -> Map:
    """Asks like gsAskAll, but gives `{"who": ..., "answer": ...}` for the first to answer, and
    withdraws the other prompts. A blank answer is a pass. If everyone passes or time runs out, it
    gives `{}`.
    """
    answers = _ask_together(run, "first", who, text, options, "", seconds)
    for character, answer in zip(who.items, answers, strict=True):
        if answer:
            return new_map(run, {"who": character, "answer": answer})
    return new_map(run, {})


def nobody_near(who: Character) -> str:
    return f"There is nobody near {who} to pick."


@group("gsSelectCharacter", Effect.ASKS)
def select(run: Context, who: Character, text: Speech) -> Character:
    """Waits for `who` to pick a character who is near them."""
    return select_or_name(run, who, text, 0)


@group("gsSelectCharacterSpecifyManual", Effect.ASKS)
def select_or_name(run: Context, who: Character, text: Speech, anyone: int) -> Character:
    """Like gsSelectCharacter. If `anyone` is true, `who` may also name a character who is not
    near.
    """
    offered, count = run.offered(who)
    if not count and not anyone:
        raise Fault(nobody_near(who))
    fields = "character", who, text, offered, None, anyone != 0, None, (), None, None, 0
    picked: Character = run.ask(from_fields(Question, fields))
    return picked


@group("gsWait", Effect.ASKS)
def wait(run: Context, seconds: int) -> int:
    """Commits what the run has done so far, and continues after this many seconds. The wait
    survives a restart.
    """
    if seconds < 0:
        raise Fault(f"There is no way to wait for {seconds} seconds.")
    if seconds > run.limits.wait_seconds:
        raise breach(run.limits, "wait_seconds")
    run.ask(Question("wait", None, "", default="", seconds=seconds))
    return 0
