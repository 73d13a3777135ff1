"""The arena's commands and its line editor. They block, so the server calls them in threads."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike

from gsruntime import WORLD, Character, Confinement, InputError, Message, Prompt, World, charts
from gsruntime.adapters import masters, players
from gsruntime.adapters.saved_scripts import SavedScripts, allowance, table
from gsruntime.adapters.serving import (
    CommandQueue,
    ServerRuntime,
    WorldServer,
    not_for_scripts,
    own_message,
)
from gsruntime.adapters.telnet import accounts
from gsruntime.adapters.telnet.accounts import ban_on, is_player
from gsruntime.adapters.telnet.opponent import DUEL, Opponent, context, skill_from
from gsruntime.adapters.telnet.places import Rooms, some
from gsruntime.values.text import one_line

DRAFT_HELP = (
    "Type or paste lines. A dot alone saves, and .quit gives up. "
    ".list shows the lines, .3 TEXT replaces the third, and .clear empties it."
)


class ScriptDraft:
    def __init__(self, name: str, text: str, longest: int) -> None:
        self.name, self._longest = name, longest
        self._lines = text.split("\n") if text else []

    @property
    def text(self) -> str:
        return "\n".join(self._lines)

    def listing(self) -> str:
        return "\n".join(f"{at:>3} {line}" for at, line in enumerate(self._lines, 1))

    def take(self, line: str) -> str | None:
        """Add a line or obey a dot command other than `.` and `.quit`. Return any reply."""
        if line.strip() == ".list":
            return self.listing() or "It is empty."
        if line.strip() == ".clear":
            self._lines = []
            return "It is empty."
        if numbered := re.fullmatch(r"\.([0-9]{1,6})(?: (.*))?", line):
            if not 0 < (at := int(numbered[1])) <= len(self._lines):
                raise InputError(f"There is no line {at}.")
            self._change([*self._lines[: at - 1], numbered[2] or "", *self._lines[at:]])
            return f"Replaced line {at}."
        self._change([*self._lines, line])
        return None

    def _change(self, lines: list[str]) -> None:
        if len("\n".join(lines)) > self._longest:
            raise InputError(
                f"A script may have {self._longest:,} characters. That line is left out."
            )
        self._lines = lines


log = logging.getLogger("gsruntime.arena")

_STARTERS = "Arena.Starters"
_STARTERS_NOTE = (
    "The arena adds its own attack and rest, which change Health.Health."
    f" To leave them out, set {_STARTERS} = 0 under [world]."
)
_HELP = {
    "look": "Who is here, and the exits",
    "go PLACE": "Take an exit: go north, north or n. With no exits, go to a place of any name",
    "who": "Who is online",
    "say TEXT": "Speak; say /me waves is an emote",
    "sheet": "Your keys",
    "roll DICE": "Roll for all here to see: roll 4d6kh3",
    "odds DICE": "The odds, exact if they can be",
    "odds SCRIPT [WORDS]": "The same for a public script or your own: odds attack dummy",
    "answer [#N] TEXT": "Answer your oldest question, or the Nth; answer alone lists them",
    "help [NAME]": "This; or a script, module or builtin, which help builtins lists",
    "quit": "Leave",
}
_BUILT_IN = {usage.split()[0] for usage in _HELP}
# An operator's spar.gs takes its place.
_SPAR = {"spar [SCRIPT] [SKILL]": "Duel the dummy, which plays its best at skill 1: spar 0.5"}
_EXTRAS = {
    "touch NAME": "Touch someone or something here",
    "give ITEM to NAME": "Hand something over: give 2 potions to mabel",
    "inventory": "What you carry",
    "@password": "Change your password",
    "@help": "Scripts of your own, and the admins' commands",
}
# An operator's script may have one of these names. The bare word then runs the script, and the word
# with an @ always runs the command.
_ACTIONS = {"touch", "give", "inventory"}
_AT_COMMANDS = {*_ACTIONS, *masters.COMMANDS, *accounts.COMMANDS}

# These decide for the player or use an admin's rights, so gsDo cannot give them.
_TYPED_ONLY = {"answer", "quit", "password", *_AT_COMMANDS} - {*_ACTIONS, "help"}


def _why_hidden(script: str) -> str:
    return f"{script}.gs cannot be played, since {script.lower()} is a command. Rename the file."


class Commands:
    def __init__(
        self,
        world: World,
        folders: Sequence[str | PathLike[str]],
        privileged: bool,
        opponent: Opponent | None = None,
        player_scripts: Confinement | None = masters.OWN_SCRIPTS,
    ) -> None:
        self.world, self.mailroom = world, world.mailroom()
        self.opponent = opponent or Opponent()
        self._arrived: set[Character] = set()
        self._warned: set[str] = set()
        has_starters = world.keys(WORLD).get(_STARTERS) != "0"
        path = [*folders, players.STARTER_SCRIPTS] if has_starters else folders
        if folders and has_starters:
            log.info("%s", _STARTERS_NOTE)
        self.moderation = accounts.Moderation(world, self.mailroom)
        server = WorldServer(
            world,
            is_master=self.moderation.is_admin,
            is_player=partial(is_player, world),
            is_command={*_BUILT_IN, *_AT_COMMANDS, "spar", "password"}.__contains__,
        )
        self._saved, self.queue = SavedScripts(server), CommandQueue()
        self.runtime = ServerRuntime(
            world,
            path=path,
            limits=players.PLAYER_LIMITS,
            npc=self._for_npc,
            privileged=privileged,
            loader=self._saved,
            do=self.queue.add,
        )
        self.masters = masters.Masters(self.runtime, server, player_scripts)
        self.places = Rooms(world, self.runtime)
        # The unsaved script of each player who is in the editor.
        self.drafts: dict[Character, ScriptDraft] = {}
        players.prepare(world)
        self.places.mark_npcs()
        self.warn_of_hidden_scripts()
        for name in sorted({x for each in self.opponent.policies for x in each.players}):
            if not name.startswith("<") and not world.find(name=name):
                log.warning(
                    "A policy plays for %s, who is not in this world. Add them with --world FILE.",
                    one_line(name),
                )

    def _hidden_scripts(self) -> list[str]:
        return [name for name in self.runtime.scripts(stdlib=False) if name.lower() in _BUILT_IN]

    def warn_of_hidden_scripts(self) -> None:
        """Logs each script that has a command's name, once."""
        hidden = set(self._hidden_scripts())
        for script in sorted(hidden - self._warned):
            log.warning("%s", _why_hidden(script))
        self._warned = hidden

    def _for_npc(self, prompt: Prompt) -> str | None:
        """A character without a password, such as the dummy, answers by a policy or at random."""
        if prompt.to is None or prompt.to in self._arrived or is_player(self.world, prompt.to):
            return None
        given = self.opponent.answer(prompt)
        return players.any_answer(prompt) if given is None else given

    def shown(self, message: Message) -> str | None:
        """Return a message's text, or None if its speaker is muted."""
        if players.is_silenced(message, self.moderation.is_muted):
            return None
        reader = message.to if message.for_staff else None
        return players.delivered(message, master=bool(reader and self.moderation.is_admin(reader)))

    def arrive(self, me: Character) -> list[str]:
        self._arrived.add(me)
        self.places.admit(me)
        missed = [*filter(None, map(self.shown, self.mailroom.join(me)))]
        lines = [f"Welcome, {me}. Type help for the commands.", self._look(me, "")]
        lines += ["While you were away:", *missed] if missed else []
        lines += players.reminder(self.runtime, me)
        if unsaved := self.drafts.get(me):
            lines += [f"You are still writing {unsaved.name}.", DRAFT_HELP]
        return lines

    def obey(self, me: Character, line: str) -> str | None:
        """Run a typed line. Return its reply, if it has one besides the messages that it causes."""
        if me in self.drafts:
            return self._write(me, line)
        word, _, rest = line.partition(" ")
        if word[:1] == "@" and word[1:].lower() in _AT_COMMANDS:
            return self._at_command(me, word[1:].lower(), rest.strip())
        if command := self._command(me, word, self.moderation.is_admin(me)):
            return command(rest)
        oldest = self.runtime.prompts(me)[:1]
        is_option = any(line.casefold() in x.casefold() for each in oldest for x in each.options)
        # While a question waits, `n` means No rather than north.
        options = (x.casefold() for each in oldest for x in each.options)
        if not any(x.startswith(line.casefold()) for x in options) and self.places.is_direction(
            me, line
        ):
            return self._go(me, line)
        if word.lower() in _AT_COMMANDS and not is_option:
            return self._at_command(me, word.lower(), rest.strip())
        if line.lower() == "i" and not oldest:
            return self._at_command(me, "inventory", "")
        if any(prompt.options or prompt.bounds for prompt in oldest):
            return self._answer(me, line)
        advice = "To reply to the question, type answer first." if oldest else "Type help."
        raise InputError(f"There is no command {word[:30]}. {advice}")

    def obey_script(self, me: Character, line: str) -> str | None:
        """As `obey`, for a command from gsDo. It never reaches a prompt or the editor."""
        word, _, rest = line.partition(" ")
        if is_player(self.world, me) and (ban_on(self.world, me) or not self.world.online(me)):
            return None
        if word.lower() not in _BUILT_IN & _TYPED_ONLY and (command := self._command(me, word)):
            return command(rest)
        if (action := word.lower().removeprefix("@")) in _ACTIONS:
            return self._at_command(me, action, rest.strip())
        if self.places.is_direction(me, line):
            return self._go(me, line)
        if word[:1] == "@" or word.lower() in _TYPED_ONLY:
            raise not_for_scripts(word)
        raise InputError(f"There is no command {word[:30]}.")

    def tell(self, me: Character, reply: str) -> None:
        """Send a reply through the world's mail, since the player may be on another server."""
        if is_player(self.world, me):
            lines = reply.split("\n")
            self.world.post([own_message("private", me, x) for x in lines])

    def _command(
        self, me: Character, word: str, master: bool = False
    ) -> Callable[[str], str | None] | None:
        """Find the built-in command or script of this name, as a function of the line's rest."""
        if word.lower() in _BUILT_IN:
            command: Callable[[Character, str], str | None] = getattr(self, f"_{word.lower()}")
            return lambda rest: command(me, rest.strip())
        if script := players.script_named(self.runtime.scripts(stdlib=False), word):
            return partial(self._play_staffs, me, script, master)
        if word.lower() == "spar":
            return partial(self._spar, me)
        if word.lower() in self._saved.names(me):
            return partial(self._play_own, me, word)
        return None

    def _play_staffs(self, me: Character, script: str, master: bool, rest: str) -> str | None:
        self._check_no_turn(me, script)
        return players.play(self.runtime, me, script, rest, master=master)[1]

    def _play_own(self, me: Character, script: str, rest: str) -> str | None:
        self.moderation.check_may_speak(me)
        played = self.masters.play_own(me, script, rest)
        return played[1] if played else None

    def _at_command(self, me: Character, word: str, text: str) -> str | None:
        if word == "touch":
            return self.places.touch(me, text)
        if word == "give":
            if not self.world.catalogue()["inventories"]:
                raise InputError("You have nothing to give.")
            return players.give(self.runtime, me, text)
        if word == "inventory":
            return players.inventory(self.runtime, self.world, me)
        if word in accounts.COMMANDS:
            return self.moderation.obey(me, word, text)
        if word == "help":
            return self._help(me, text) if text else "\n".join(table(self._usage(me)))
        if word == "script" and (asked := re.fullmatch(r"(?i)(edit|save) +([^\s=]+) *=?", text)):
            return self._open_draft(me, asked[2], asked[1].lower() == "edit")
        if word == "script" and text.lower().startswith("run"):
            self.moderation.check_may_speak(me)
        return "\n".join(self.masters.obey(me, f"{word} {text}"))

    def _usage(self, me: Character) -> dict[str, str]:
        usage = {"script edit NAME": "Write or change a script, a line at a time"}
        usage |= self.masters.usage(me)
        usage |= accounts.USAGE if self.moderation.is_admin(me) else {}
        return {f"@{form}": does for form, does in usage.items()}

    def _open_draft(self, me: Character, name: str, keep: bool) -> str:
        text = self.masters.text_to_edit(me, name)
        owner = WORLD if self.moderation.is_admin(me) else me
        opened = ScriptDraft(name, text if keep else "", allowance(owner).characters)
        self.drafts[me] = opened
        return "\n".join(filter(None, [opened.listing(), DRAFT_HELP]))

    def _write(self, me: Character, line: str) -> str | None:
        unsaved = self.drafts[me]
        if line.strip() == ".quit":
            del self.drafts[me]
            return "Not saved."
        if line.strip() != ".":
            return unsaved.take(line)
        report = self.masters.save(me, unsaved.name, unsaved.text)
        if report[-1].startswith("Saved"):
            del self.drafts[me]
            return "\n".join(report)
        return "\n".join([*report, DRAFT_HELP])

    def _answer(self, me: Character, text: str) -> str | None:
        return players.answer(self.runtime, me, text)

    def _spar(self, me: Character, text: str) -> str | None:
        words = text.split()
        script = None
        if words and not words[0].lstrip("-.")[:1].isdigit():
            name = words.pop(0)
            if not (script := players.script_named(self.runtime.scripts(stdlib=False), name)):
                raise InputError(f"There is no script {name[:30]}. Type spar alone for the duel.")
        skill = skill_from(" ".join(words)) if words else self.opponent.skill
        if not script:
            self.opponent.duel_policy()
        run = self.runtime.start(
            script or DUEL,
            me,
            variables={"TARGET": self.world.find(name="Dummy")},
            context=context(skill, not script),
        )
        return players.result_of(run)

    def _look(self, me: Character, _: str) -> str:
        return self.places.look(me)

    def _go(self, me: Character, typed: str) -> str | None:
        self._check_no_turn(me)
        return self.places.go(me, typed)

    def _check_no_turn(self, me: Character, script: str | None = None) -> None:
        """Refuse if it is the player's turn in a run that they started, of this script or of any.

        A turn is a question with a default, since the run goes on even if the player stays silent.
        Without this rule, a player could walk away to heal, or fight one monster twice at once.
        """
        turns = [x for x in self.runtime.prompts(me) if x.caller == me and x.default is not None]
        if turns and script:
            runs = {each.id for each in self.runtime.runs(script=script, caller=me)}
            turns = [each for each in turns if each.run in runs]
        if turns:
            raise InputError(f"Answer this first: {turns[0]}")

    def _who(self, me: Character, _: str) -> str:
        names = [each.name for each in self.mailroom.online()]
        return f"Online: {some(names, len(names))}."

    def _say(self, me: Character, text: str) -> None:
        if not text:
            raise InputError("Say what?")
        self.moderation.check_may_speak(me)
        self.places.say(me, text)

    def _sheet(self, me: Character, _: str) -> str:
        return players.sheet(self.runtime, self.world, me)

    def _roll(self, me: Character, notation: str) -> None:
        self.moderation.check_may_speak(me)
        players.roll_aloud(self.runtime, me, notation)

    def _odds(self, me: Character, question: str) -> str:
        return charts.text_chart(self.masters.odds(me, question), width=78, rows=24)

    def _help(self, me: Character, topic: str) -> str:
        if topic:
            known = _HELP | _SPAR | _EXTRAS | self._usage(me)
            word = topic.lower().lstrip("@")
            forms = {x: known[x] for x in known if x.lstrip("@").split()[0] == word}
            if forms and not players.script_named(self.runtime.scripts(), topic):
                return "\n".join(table(forms))
            return "\n".join(self.masters.obey(me, f"help {topic}"))
        hidden = self._hidden_scripts()
        scripts = (name for name in self.runtime.scripts(stdlib=False) if name not in hidden)
        entries = {f"{name} [WORDS]": players.summary(self.runtime, name) for name in scripts}
        if not players.script_named(self.runtime.scripts(stdlib=False), "spar"):
            entries |= _SPAR
        lines = [f"{usage:<20} {does}" for usage, does in (entries | _HELP | _EXTRAS).items()]
        return "\n".join([*lines, *map(_why_hidden, hidden)])
