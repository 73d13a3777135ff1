"""Builtins that find characters and send messages."""

from typing import Literal

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Speech
from gsruntime.language.builtins.context import Context
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List
from gsruntime.values.text import did_you_mean, quoted
from gsruntime.world.layout import Layout

group = BuiltinGroup("Characters and speech")


def _named(run: Context, name: str) -> Character | None:
    run.pay(len(name) // 4)
    run.pay_for_matching(name)
    found = run.survey("find", lambda layout, text: layout.find(text, run.caller) or 0, name)
    return found or None


@group("gsGetCharacter", Effect.READS)
def get_character(run: Context, name: str) -> Character:
    """The character of this name, wherever they are."""
    if found := _named(run, name):
        return found
    message = f"There is no character named {quoted(name)}."
    raise Fault(
        message, lambda: did_you_mean(name, map(str, (run.caller, *run.adapter.near(run.caller))))
    )


@group("gsIsCharacter", Effect.READS, fails=False)
def is_character(run: Context, name: str) -> int:
    """1 if there is a character of this name, and otherwise 0."""
    return int(_named(run, name) is not None)


@group("gsNearby", Effect.READS, fails=False)
def nearby(run: Context, character: Character) -> List:
    """The other characters in the same place."""
    others: List = run.survey("near", Layout.near, character)
    run.pay(len(others.items))
    return others


@group("gsSayAsChar", Effect.ACTS, fails=False)
def say(run: Context, character: Character, text: Speech) -> int:
    """The character says the text aloud. Text that starts with `/me` is shown as an emote."""
    run.say("say", character, text)
    return 0


@group("gsSayAsHUD", Effect.ACTS, fails=False)
def narrate(run: Context, character: Character, text: Speech) -> int:
    """The game narrates the text to everyone where the character is."""
    run.say("hud", character, text)
    return 0


@group("gsSayToChar", Effect.ACTS, fails=False)
def tell(run: Context, character: Character, text: Speech) -> int:
    """Sends the text privately to the character."""
    run.say("private", character, text)
    return 0


def _audience(run: Context, character: Character, _: str) -> list[Character]:
    def players(layout: Layout, who: Character) -> list[Character]:
        is_player = layout.is_player if run.adapter.places else run.adapter.player
        return [each for each in layout.near(who) if is_player(each)]

    return [x for x in run.survey("audience", players, character).items if is_online(run, x)]


@group("gsSayToOthers", Effect.ACTS, fails=False)
def tell_others(run: Context, character: Character, text: Speech) -> int:
    """Sends the text to each other player who is online where the character is. NPCs and objects
    are not told, and no trigger hears it.
    """
    for listener in run.with_own_rights(_audience, character, "gs.place"):
        run.say("private", listener, text)
    return 0


def is_online(run: Context, character: Character) -> int:
    return int(run.observe("online", run.adapter.online, character))


def _if_online(
    run: Context, kind: Literal["say", "hud", "private"], character: Character, text: str
) -> int:
    online = is_online(run, character)
    if online:
        run.say(kind, character, text)
    return online


@group("gsSayAsCharIfOnline", Effect.ACTS, fails=False)
def say_if_online(run: Context, character: Character, text: Speech) -> int:
    """Does gsSayAsChar and gives 1 if the character is online. Otherwise gives 0."""
    return _if_online(run, "say", character, text)


@group("gsSayAsHUDIfOnline", Effect.ACTS, fails=False)
def narrate_if_online(run: Context, character: Character, text: Speech) -> int:
    """Does gsSayAsHUD and gives 1 if the character is online. Otherwise gives 0."""
    return _if_online(run, "hud", character, text)


@group("gsSayToCharIfOnline", Effect.ACTS, fails=False)
def tell_if_online(run: Context, character: Character, text: Speech) -> int:
    """Does gsSayToChar and gives 1 if the character is online. Otherwise gives 0."""
    return _if_online(run, "private", character, text)
