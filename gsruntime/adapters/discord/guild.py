"""One guild's game: its world, runtime and players, and the commands that act on them.

Everything here blocks, so the cog calls it in worker threads.
"""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any

import discord
from attrs import evolve

from gsruntime import (
    WORLD,
    AnswerError,
    Character,
    Confinement,
    InputError,
    Message,
    Prompt,
    Run,
    ScriptError,
    Source,
    Usage,
    World,
)
from gsruntime.adapters import players
from gsruntime.adapters.discord.messages import current_interaction, is_master, parts
from gsruntime.adapters.discord.sender import Backlog, Outgoing, Sender
from gsruntime.adapters.masters import Masters
from gsruntime.adapters.names import check_name
from gsruntime.adapters.saved_scripts import SavedScripts
from gsruntime.adapters.serving import (
    MOST_QUEUED,
    CommandQueue,
    ServerRuntime,
    WorldServer,
    not_for_scripts,
    own_message,
)

USER = "user "
_CHANNEL = "channel"
_HERE = "here"


class GuildServer(WorldServer):
    """The `Server` for one command. `last_named` is the last character that it looked up."""

    def __init__(self, world: World, is_master: bool = False) -> None:
        super().__init__(
            world,
            is_master=lambda _: is_master,
            is_player=lambda each: each.id.startswith(USER),
            is_command=lambda _: False,
        )
        self.last_named = WORLD

    def named(self, who: Character, name: str) -> Character:
        self.last_named = super().named(who, name)
        return self.last_named


class MasterSession:
    """The `/gs` commands of one user in one channel. Its methods block."""

    def __init__(
        self,
        runtime: ServerRuntime,
        server: GuildServer,
        who: Character,
        channel: int,
        player_scripts: Confinement | None,
    ) -> None:
        self._server, self.who, self._channel = server, who, str(channel)
        self.masters = Masters(runtime, server, player_scripts)

    def obey(self, line: str) -> list[str]:
        word, world = line.strip().partition(" ")[0].lower(), self._server.world
        is_master = self._server.is_master(self.who)
        if word == _HERE and is_master:
            world.set_private(WORLD, {_CHANNEL: self._channel})
            return ["Timers with no channel of their own now speak in this one."]
        lines = self.masters.obey(self.who, line, self._channel)
        if word == "attach":
            world.set_private(self._server.last_named, {_CHANNEL: self._channel})
            if _CHANNEL not in world.private(WORLD):
                world.set_private(WORLD, {_CHANNEL: self._channel})
        elif line.strip().lower() == "help" and is_master:
            lines.append(f"{_HERE}  Make this the channel for timers that have none")
        return lines

    def text_of(self, name: str) -> str:
        """What an editor starts with. Refuses a name under which they cannot save."""
        return self.masters.text_to_edit(self.who, name)


def channel_of(world: World, message: Message) -> int | None:
    """Return the channel in which a message's run began.

    A timer's run began in no channel, so it uses the one in which its script was attached.
    """
    if (channel := message.context.partition(" ")[0]).isdecimal():
        return int(channel)
    for each in (message.prompt.caller if message.prompt else message.speaker, WORLD):
        if each and (kept := world.private(each).get(_CHANNEL)):
            return int(kept)
    return None


# A channel takes about one message a second.
_LIMITS = evolve(players.PLAYER_LIMITS, messages=200)
# This is more than one run can send, and takes a channel about 15 minutes to drain.
_MOST_QUEUED = 1000
_MOST_DRAFTS = 5
log = logging.getLogger("gsruntime.discord")


def _user_of(character: Character | None) -> int | None:
    return int(character.id[len(USER) :]) if character and character.id.startswith(USER) else None


def _is_for_a_master(user: int | None) -> bool:
    """Whether this user is a master. We know permissions only during the user's interaction."""
    acting = current_interaction.get()
    return bool(acting and acting.user.id == user and is_master(acting))


def question_of(prompt: Prompt) -> str:
    """Return a prompt's text without its options, since the controls show those."""
    return players.shown(prompt._replace(options=()))


class _GuildRuntime(ServerRuntime):
    """With `privileged`, the operator's scripts are privileged, but not a guild's own."""

    def __init__(self, world: World, *, privileged: bool, **options: Any) -> None:
        roots = {Path(each).resolve().anchor for each in (".", *options["path"])}
        super().__init__(world, privileged=roots if privileged else False, **options)
        self._privileged = privileged

    def _with_privilege(self, script: Any, options: dict[str, Any]) -> Any:
        # A master's script is started by name, and a player's is confined.
        if self._privileged and isinstance(script, Source) and not options.get("confinement"):
            return evolve(script, privileged=True)
        return script

    def start(self, script: Any, caller: Character, **options: Any) -> Run:
        return super().start(self._with_privilege(script, options), caller, **options)

    def usage(self, script: Any, **options: Any) -> Usage:
        return super().usage(self._with_privilege(script, options), **options)


class GuildState:
    """One guild's game. Its methods block, and `job_slots` limits how many run at once."""

    def __init__(
        self,
        bot: discord.Client,
        world: World,
        folders: Sequence[str | PathLike[str]],
        privileged: bool,
        player_scripts: Confinement | None,
        sender_threads: Executor,
    ) -> None:
        self.world, self.job_slots = world, asyncio.Semaphore(2)
        self.queue = CommandQueue()
        # The channel of each player's last command, and how many gsDo has given for them since.
        self.last_typed: dict[Character, tuple[int, int]] = {}
        self.runtime = _GuildRuntime(
            world,
            path=[*folders, players.STARTER_SCRIPTS],
            loader=SavedScripts(GuildServer(world)),
            do=self.queue.add,
            limits=_LIMITS,
            deliver=self.deliver,
            npc=self._for_npc,
            privileged=privileged,
        )
        self._player_scripts = player_scripts
        # For completion, which cannot wait for the database. None until they are first listed.
        self.saved: list[str] | None = None
        # Each user's last texts that could not be saved, by name.
        self._drafts: dict[int, dict[str, str]] = {}
        self.backlog = Backlog(world.sibling(f"{world.name} backlog"))
        self.sender = Sender(bot, self.backlog, self.runtime.prompt, sender_threads)

    def character_of(self, user: int) -> Character | None:
        return self.world.find(id=f"{USER}{user}")

    def player(self, user: int) -> Character:
        if character := self.character_of(user):
            return character
        raise InputError("You have no character here yet. /join makes one.")

    def join(self, user: int, name: str) -> Character:
        with self.world.transaction():
            if character := self.character_of(user):
                raise InputError(f"You already play {character}.")
            players.prepare(self.world)
            check_name(self.world, name := " ".join(name.split()))
            return self.world.add_character(name, id=f"{USER}{user}")

    def session_of(self, who: Character, is_master: bool, channel: int) -> MasterSession:
        server = GuildServer(self.world, is_master)
        return MasterSession(self.runtime, server, who, channel, self._player_scripts)

    def typist(self, user: int, channel: int) -> Character:
        """The character of a user who has just given a command in this channel."""
        self.last_typed[me := self.player(user)] = channel, 0
        return me

    def play(
        self, me: Character, script: str, words: str, channel: int, master: bool = False
    ) -> tuple[str, Run, str | None]:
        """Run a staff script or the player's own. Return its name, its run and any reply."""
        self.check_room(channel)
        context = str(channel or "")
        if name := players.script_named(self.runtime.scripts(stdlib=False), script):
            return name, *players.play(self.runtime, me, name, words, context, master=master)
        if played := self.session_of(me, False, channel).masters.play_own(
            me, script, words, context
        ):
            return script, *played
        raise InputError(f"There is no script {script[:60]}.")

    def touch(self, me: Character, name: str, channel: int) -> str:
        owner = self.world.character(name)
        self.check_room(channel)
        # Otherwise one player could use up all the waiting runs that the owner may have.
        if any(each.to == me for each in self.runtime.waiting(owner)):
            return f"{owner} still waits for your answer."
        triggers, context = self.runtime.triggers, str(channel or "")
        refused, runs = triggers.before(owner, "touch", target=me, context=context)
        if refused is None:
            runs += triggers.fire(owner, "touch", target=me, context=context)
        for run in runs:
            self.runtime.played(run)
        if refused is not None:
            return f"You cannot touch {owner}."
        if any(run.error and run.error.kind != "refused" for run in runs):
            return f"A script of {owner} stopped."
        return f"You touch {owner}." if runs else "Nothing happens."

    def list_scripts(self) -> None:
        names = SavedScripts(GuildServer(self.world)).names()
        self.saved = [name for name in names if not name.startswith("_")]

    def draft(self, user: int, name: str) -> str:
        return self._drafts.get(user, {}).get(name, "")

    def set_draft(self, user: int, name: str, text: str | None) -> None:
        others = [each for each in self._drafts.get(user, {}).items() if each[0] != name]
        self._drafts[user] = dict([*others, (name, text)][-_MOST_DRAFTS:] if text else others)

    def check_room(self, channel: int) -> None:
        if self.sender.queued(channel) >= _MOST_QUEUED:
            raise InputError("Too many messages are waiting for this channel. Try again later.")

    def _for_npc(self, prompt: Prompt) -> str | None:
        return None if _user_of(prompt.to) else players.any_answer(prompt)

    def deliver(self, message: Message) -> None:
        """Store a message in the backlog. The runtime forgets it as soon as this returns."""
        user, prompt = _user_of(message.to), message.prompt
        if message.to and not user:
            return
        if not (channel := channel_of(self.world, message)):
            log.info("Message %s has no channel. /gs master here gives timers one", message.id)
            return
        # A timer sends whether or not the channel keeps up.
        if not (message.context or prompt) and self.sender.queued(channel) >= _MOST_QUEUED:
            log.warning("Message %s is dropped, since channel %s is behind", message.id, channel)
            return
        shown = (
            question_of(prompt) if prompt else players.shown(message, master=_is_for_a_master(user))
        )
        texts = parts(shown, prefix=f"<@{user}> " if prompt else "")
        items = [
            Outgoing(
                f"{message.id} {at}",
                channel,
                text,
                user,
                private=bool(user and not prompt),
                prompt=prompt.id if prompt else None,
                has_controls=bool(prompt) and at == len(texts),
                interaction=current_interaction.get(),
            )
            for at, text in enumerate(texts, 1)
        ]
        if items:
            self.backlog.add(items)


_TYPED_ONLY = "gs", "join", "waiting", "answer", "sheet", "odds"


def obey_script(game: GuildState, me: Character, line: str) -> None:
    """Run a gsDo command in the channel of the player's last command, and send them any reply."""
    channel, done = game.last_typed.get(me, (0, 0))
    if me.id.startswith(USER):
        # Nobody logs out of Discord, so only this count stops a script that gsDo runs again.
        if done >= MOST_QUEUED:
            return
        game.last_typed[me] = channel, done + 1
    try:
        reply = _reply(game, me, line.removeprefix("/"), channel)
    except (AnswerError, InputError, ScriptError) as error:
        reply = players.refusal(error)
    if reply:
        game.deliver(own_message("private", me, reply, str(channel or "")))


def _reply(game: GuildState, me: Character, line: str, channel: int) -> str | None:
    word, _, rest = line.partition(" ")
    if word.lower() == "run":
        word, _, rest = rest.strip().partition(" ")
    elif not players.script_named(game.runtime.scripts(stdlib=False), word):
        if word.lower() == "touch":
            return game.touch(me, rest.strip(), channel)
        if word.lower() == "roll":
            game.check_room(channel)
            players.roll_aloud(game.runtime, me, rest.strip(), str(channel or ""))
            return None
        if word[:1] == "@" or word.lower() in _TYPED_ONLY:
            raise not_for_scripts(word)
    return game.play(me, word, rest, channel)[2]
