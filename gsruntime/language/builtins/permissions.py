"""What only the host knows or can do: players, permissions and events."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Speech
from gsruntime.language.builtins.catalogue import held, known
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.people import is_online
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List
from gsruntime.values.text import quoted, shorten
from gsruntime.world.keys import PERMISSIONS

group = BuiltinGroup("Players, permissions and events")


@group("gsGetPlayersName", Effect.READS, fails=False)
def player_name(run: Context, character: Character) -> str:
    """The name of whoever plays the character, or `""`."""
    player = run.player(character)
    return player.name if player else ""


@group("gsGetPlayersUUID", Effect.READS, fails=False)
def player_id(run: Context, character: Character) -> str:
    """Their id, or `""`."""
    player = run.player(character)
    return player.id if player else ""


def _is_permitted(run: Context, character: Character, permission: str) -> bool:
    """The host's answer is journalled even if it has none, since it may gain one in an update."""
    ask = run.adapter.has_permission
    answer = run.observe(
        "permission", lambda *asked: bool(ask(*asked)) if ask else -1, character, permission
    )
    if answer >= 0:
        return bool(answer)
    patterns = held(run, character, PERMISSIONS, list)
    run.pay(len(patterns) * (2 + len(permission) // 16))
    return any(fnmatchcase(permission.casefold(), each.casefold()) for each in patterns)


@group("gsHasPermission", Effect.READS)
def has_permission(run: Context, permission: str) -> int:
    """1 if the CALLER has it."""
    run.pay_characters(len(permission))
    return int(_is_permitted(run, run.caller, permission))


def require(
    needed: Callable[[list[str]], str], run: Context, actor: Character, texts: List
) -> None:
    """The CALLER needs it too, or any script could borrow the permissions of anyone it names."""
    permission = needed(texts.items)
    for character in dict.fromkeys((run.caller, actor)):
        if not _is_permitted(run, character, permission):
            raise Fault(f"{character} lacks the permission {shorten(permission)}.")


@group("gsTeleport", Effect.ACTS)
def teleport(run: Context, character: Character, landmark: str) -> int:
    """Sends the host a `Teleport`. An error if the character is offline."""
    name = known(run, "landmarks", landmark)["name"]
    if not is_online(run, character):
        raise Fault(f"{character} is offline, and cannot be teleported.")
    run.act("gsTeleport", (character, name))
    return 0


@group("gsOfferWebsite", Effect.ACTS)
def offer_website(run: Context, character: Character, url: str, text: Speech) -> int:
    """Sends the host a `WebsiteOffer` and gives 0, or gives 1 if the character is offline."""
    run.pay_characters(len(url))
    if not (re.fullmatch(r"(?i)https?://\S+", url) and url.isprintable()):
        raise Fault(f"{quoted(url)} is not an http:// or https:// address.")
    if not is_online(run, character):
        return 1
    run.act("gsOfferWebsite", (character, url, text))
    return 0


@group("gsObjectEmitLinkMessage", Effect.ACTS, fails=False)
def link_message(run: Context, uuid: str, number: int, text: Speech, key: str) -> int:
    """Sends the host a `LinkMessage` for an object."""
    run.act("gsObjectEmitLinkMessage", (uuid, number, text, key))
    return 0
