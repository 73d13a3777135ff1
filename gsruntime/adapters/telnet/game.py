"""The arena's commands. They block, so the server calls them in threads."""

import random
from collections.abc import Callable, Sequence
from os import PathLike

from gsruntime import Character, InputError, Prompt, Runtime, World, charts
from gsruntime.adapters import players
from gsruntime.adapters.telnet.accounts import is_player

DUMMY = "Dummy"
_STARTING_KEYS = {
    "Health.Health": 10,
    **{f"Characters.{name}": 0 for name in ("Attack", "Agility", "Block")},
}
_MOST_NAMES = 50
_HELP = {
    "look": "Who is here",
    "go PLACE": "Go to a place of any name; go alone leads back to the arena",
    "who": "Who is online",
    "say TEXT": "Speak; say /me waves is an emote",
    "sheet": "Your keys",
    "roll DICE": "Roll for all here to see: roll 4d6kh3",
    "odds DICE": "Exact odds",
    "odds SCRIPT [ANSWER] [of VARIABLE]": "The same for a script: odds attack dummy",
    "answer [#N] TEXT": "Answer your oldest question, or the Nth; answer alone lists them",
    "help": "This",
    "quit": "Leave",
}
_BUILT_IN = {usage.split()[0] for usage in _HELP}


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


class Game:
    def __init__(self, world: World, folders: Sequence[str | PathLike[str]]) -> None:
        self.world, self.mailroom = world, world.mailroom()
        self._arrived: set[Character] = set()
        path = [*folders, players.STARTER_SCRIPTS]
        self.runtime = Runtime(world, path=path, limits=players.PLAYER_LIMITS, npc=self._for_npc)
        with world.transaction():
            world.set_defaults(
                {k: v for k, v in _STARTING_KEYS.items() if k not in world.defaults()}
            )
            if not world.find(name=DUMMY):
                world.add_character(DUMMY, {"Health.Health": 1_000_000})

    def _for_npc(self, prompt: Prompt) -> str | None:
        """A character without a password, such as the dummy, answers at random."""
        if prompt.to is None or prompt.to in self._arrived or is_player(self.world, prompt.to):
            return None
        return random.choice(prompt.options) if prompt.options else prompt.default or prompt.to.name

    def arrive(self, me: Character) -> list[str]:
        self._arrived.add(me)
        missed = [*map(str, self.mailroom.join(me))]
        lines = [f"Welcome, {me}. Type help for the commands.", self._look(me, "")]
        lines += ["While you were away:", *missed] if missed else []
        if prompts := self.runtime.prompts(me):
            lines += ["Waiting for your answer:", *players.numbered(prompts)]
        return lines

    def obey(self, me: Character, line: str) -> str | None:
        """The reply, if the command has one besides the messages that it causes."""
        word, _, rest = line.partition(" ")
        if word.lower() in _BUILT_IN:
            command: Callable[[Character, str], str | None] = getattr(self, f"_{word.lower()}")
            return command(me, rest.strip())
        if script := players.script_named(self.runtime.scripts(stdlib=False), word):
            answers = [rest.strip()] if rest.strip() else []
            return players.result_of(self.runtime.start(script, me, answers=answers))
        if any(prompt.options for prompt in self.runtime.prompts(me)[:1]):
            return self._answer(me, line)
        raise InputError(f"There is no command {word[:30]}. Type help.")

    def _answer(self, me: Character, text: str) -> str | None:
        prompts = self.runtime.prompts(me)
        if prompts and not text:
            return "\n".join(players.numbered(prompts))
        prompt, answer = players.chosen_prompt(prompts, text)
        run = self.runtime.answer(prompt.id, answer, me)
        result = players.result_of(run) if prompt.caller == me else None
        heard = run.messages or run.error or (run.prompt and run.prompt.to == me)
        return result or (None if heard else "You have answered.")

    def _look(self, me: Character, _: str) -> str:
        others = [each for each in self.world.near(me) if each != me]
        shown = [
            f"{each} ({self.world.sheet(each).get('Health.Health')} health)"
            for each in others[:_MOST_NAMES]
        ]
        names = _some(shown + [""] * (len(others) - len(shown))) or "nobody else"
        return f"You are in {self.world.place(me) or 'the arena'}. Here: {names}."

    def _go(self, me: Character, place: str) -> str:
        place = " ".join(place.casefold().split())
        self.world.move(me, "" if place in ("arena", "the arena") else place)
        return self._look(me, "")

    def _who(self, me: Character, _: str) -> str:
        return f"Online: {_some([each.name for each in self.mailroom.online()])}."

    def _say(self, me: Character, text: str) -> None:
        if not text:
            raise InputError("Say what?")
        players.say(self.runtime, me, text)

    def _sheet(self, me: Character, _: str) -> str:
        keys = self.world.sheet(me)
        return "\n".join(f"{key} = {keys[key][:200]}" for key in sorted(keys, key=str.casefold))

    def _roll(self, me: Character, notation: str) -> None:
        roll = self.runtime.roll(notation or "1d20")
        shown = roll.text if len(roll.text) < 500 else f"{notation[:200]} = {roll.total}"
        players.say(self.runtime, me, f"/me rolls {shown}")

    def _odds(self, me: Character, question: str) -> str:
        series = players.odds(self.runtime, me, question, self.runtime.scripts(stdlib=False))
        return charts.text_chart(series, width=78, rows=24)

    def _help(self, me: Character, _: str) -> str:
        scripts = (name for name in self.runtime.scripts(stdlib=False) if name not in _BUILT_IN)
        entries = {f"{name} [ANSWER]": players.summary(self.runtime, name) for name in scripts}
        return "\n".join(f"{usage:<20} {does}" for usage, does in (entries | _HELP).items())
