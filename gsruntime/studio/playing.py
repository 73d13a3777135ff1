"""The Play panel's work, which is done in a worker.

No run is kept between clicks. A play is a seed and the answers so far, and each click plays it
again from the start in a new world. Stepping back is therefore only a shorter list of answers.
Prompts are answered in the order that `gsr run` answers them, so that it can replay the play.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

from attrs import Factory, define, frozen

import gsruntime
from gsruntime import WORLD, AnswerError, Prompt, Run, TraceLine, World, as_text, printable
from gsruntime.studio.places import Fault, Place, fault_of, place_of
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.solving import Goal, solved

# A play is stopped after this many waits and opponent's moves with no question for the user.
MOST_UNATTENDED = 300

Kind = Literal["said", "roll", "key", "answer", "note", "error"]


@frozen
class Opponent:
    """A character who plays by a policy, which is given as the text of its file."""

    name: str
    policy: str


@define
class Entry:
    """One line of a play's story. The user's own answers have a `step`, which counts from 0."""

    kind: Kind
    text: str
    detail: str = ""
    place: Place | None = None
    step: int | None = None


@define
class Play:
    """`answers` are the user's that were accepted. `moves` also has the opponent's.

    `moves` is None while it would give away a secret.
    """

    characters: list[str]
    entries: list[Entry] = Factory(list)
    answers: list[str] = Factory(list)
    moves: list[str] | None = None
    prompt: Prompt | None = None
    refusal: str = ""
    result: str | None = None
    fault: Fault | None = None
    has_secrets: bool = False


class Game:
    """A script in a new world, whose clock jumps over each gsWait."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.now = time.time()
        self.runtime, self.script, self.caller = snapshot.game(clock=lambda: self.now)
        assert isinstance(self.runtime.host, World)
        self.world = self.runtime.host
        self.settings = snapshot.settings

    def slices(self, run: Run, answer: Callable[[Prompt], Run | None]) -> Iterator[Run]:
        """Yield each slice of the run and of those that it triggers, until `answer` gives None."""
        own, waiting, latest = run.id, dict[str, Prompt](), [run]
        while True:
            for each in latest:
                yield each
                waiting.pop(each.id, None)
                if each.prompt:
                    waiting[each.id] = each.prompt
                latest += [x for x in each.triggered if x not in latest]
            prompts = [x for x in waiting.values() if self.runtime.prompt(x.id)]
            if not prompts:
                return
            # Questions come before waits, since a wait moves the clock past their deadlines.
            prompt = min(prompts, key=lambda x: (x.run != own, x.to is None, x.deadline))
            if prompt.to is None:
                self.now = max(self.now, prompt.deadline)
                latest = [*self.runtime.tick(seconds=None)]
            elif following := answer(prompt):
                latest = [following]
            else:
                return


@lru_cache(1)
def _loaded(policy: str) -> "gsruntime.Policy":
    # Naming Policy imports SciPy, which the server does not need.
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "policy.json")).write_text(policy, encoding="utf-8")
        return gsruntime.Policy.load(path)


def solve(
    snapshot: Snapshot, name: str, wants_high: bool, goal: Goal | None = None
) -> Iterator[Opponent]:
    """Find best play for one character, against all the others unless a goal gives the sides."""
    others = tuple(each.name for each in snapshot.world().characters() if each.name != name)
    best = solved(
        snapshot, goal or (Goal((name,), others) if wants_high else Goal(others, (name,)))
    )
    with tempfile.TemporaryDirectory() as folder:
        best.policy.save(path := Path(folder, "policy.json"))
        text = path.read_text(encoding="utf-8")
    yield Opponent(name, text)


class Narrator:
    """Plays a script with the given answers, and writes down what happens."""

    def __init__(
        self, snapshot: Snapshot, answers: Sequence[str], opponent: Opponent | None
    ) -> None:
        self.snapshot, self.game, self.answers = snapshot, Game(snapshot), answers
        self.play = Play([each.name for each in self.game.world.characters()])
        self.opponent = self.game.world.character(opponent.name) if opponent else None
        self.policy = _loaded(opponent.policy) if opponent else None
        self.play.has_secrets = bool(self.policy and self.policy.has_hidden_facts)
        self._sheets = self._read_sheets()
        self._unattended = self._rolls_listed = 0
        self._prompt_ids: set[str] = set()
        self._moves: list[str] = []
        # The answers to a gsAskAll, which are shown once everyone has answered.
        self._sealed: list[tuple[Entry, str]] = []

    def told(self, seed: int) -> Play:
        game, play, now = self.game, self.play, self.game.now
        first = game.runtime.start(
            game.script, game.caller, seed=seed, trace=True, settings=game.settings
        )
        for run in game.slices(first, self._answer):
            if game.now > now:
                self._add("note", f"{game.now - now:,.0f} s later")
                now = game.now
            self._tell(run)
            fault = fault_of(run.error) if run.error else None
            if run.id == first.id:
                play.fault = fault
                play.result = printable(as_text(run.value)) if run.status == "done" else None
            elif fault:
                play.entries.append(Entry("error", fault.text, place=fault.place))
            self._unattended += bool(run.prompt)
            if self._unattended > MOST_UNATTENDED:
                text = f"The play was stopped. It waited {MOST_UNATTENDED} times with no question"
                play.fault = Fault(f"{text} for you, and may never end.")
                break
        play.has_secrets &= bool(play.prompt)
        if play.has_secrets:
            play.entries = [x for x in play.entries if x.kind not in ("roll", "key")]
        elif not (self.opponent and self._sealed):
            play.moves = self._moves
        return play

    def _add(self, kind: Kind, text: str, detail: str = "") -> Entry:
        self.play.entries.append(entry := Entry(kind, printable(text), printable(detail)))
        return entry

    def _answer(self, prompt: Prompt) -> Run | None:
        play, runtime = self.play, self.game.runtime
        assert prompt.to
        is_opponent = prompt.to == self.opponent
        if self.policy and is_opponent:
            if (answer := runtime.best_answer(prompt, self.policy)) is None:
                play.fault = Fault(f"Best play has no move for {prompt.to} here.")
                return None
        elif len(play.answers) < len(self.answers):
            answer = self.answers[len(play.answers)]
        else:
            play.prompt = prompt
            return None
        try:
            run = runtime.answer(prompt.id, answer, prompt.to)
        except AnswerError as refusal:
            play.prompt, play.refusal = prompt, str(refusal)
            return None
        self._moves.append(answer)
        entry = self._add("answer", f"{prompt.to} has answered", "" if is_opponent else prompt.text)
        if not is_opponent:
            entry.step, self._unattended = len(play.answers), 0
            play.answers.append(answer)
        if not (is_opponent and play.has_secrets):
            self._sealed.append((entry, printable(f"{prompt.to}: {_label(prompt, answer)}")))
        is_group_open = run.prompt and run.prompt.id in self._prompt_ids
        if prompt.together != "all" or not is_group_open:
            for each, text in self._sealed:
                each.text = text
            self._sealed.clear()
        return run

    def _tell(self, run: Run) -> None:
        self._prompt_ids |= {each.id for each in run.prompts}
        shown = 0
        for line in run.trace:
            self._tell_messages(run, shown, line.messages)
            shown = max(shown, line.messages)
            self._tell_rolls(line)
        self._tell_messages(run, shown, len(run.messages))
        for each in () if self.play.has_secrets else run.debug:
            self._add("note", each.summary)
        for event in run.events:
            self._add("note", f"{type(event).__name__}: {', '.join(map(str, event[2:]))}")
        for change in run.rearranged:
            self._add("key", str(change))
        before, self._sheets = self._sheets, self._read_sheets()
        for name, keys in self._sheets.items():
            old = before.get(name, keys)
            for key in {**old, **keys}:
                if old.get(key) != keys.get(key):
                    values = (each.get(key, "(none)") for each in (old, keys))
                    self._add("key", f"{name}.{key}: {' → '.join(values)}")

    def _tell_messages(self, run: Run, start: int, end: int) -> None:
        for message in run.messages[start:end]:
            if message.kind != "prompt" and (message.to is None or message.to != self.opponent):
                self._add("said", str(message), f"to {message.to}" if message.to else "")

    def _tell_rolls(self, line: TraceLine) -> None:
        if line.file is None:
            self._add("note", "The play is long, so its later rolls are not listed.")
        rolls = [note for note in line.notes if note.startswith(("rolled ", "drew "))]
        # A line that waits is listed again in the next slice, with the same rolls.
        listed, self._rolls_listed = self._rolls_listed, len(rolls) if line.waits else 0
        if rolls := rolls[listed:]:
            more = ", …" if line.notes[-1] == "…" else ""
            entry = self._add("roll", ", ".join(rolls) + more, line.text)
            entry.place = place_of(line.file, line.line, self.snapshot)

    def _read_sheets(self) -> dict[str, dict[str, str]]:
        world = self.game.world
        return {world.label(x): dict(world.sheet(x)) for x in (*world.characters(), WORLD)}


def answer_for(prompt: Prompt, at: int) -> str:
    """The text that picks an option. Of two with the same label, the second goes by its number."""
    option = prompt.options[at]
    return option if prompt.options.index(option) == at else str(at + 1)


def _label(prompt: Prompt, answer: str) -> str:
    numbered = {str(at): option for at, option in enumerate(prompt.options, 1)}
    label = answer if answer in prompt.options else numbered.get(answer, answer)
    return label or ("(passes)" if prompt.together == "first" else "(nothing)")


def play(
    snapshot: Snapshot, seed: int, answers: Sequence[str], opponent: Opponent | None
) -> Iterator[Play]:
    yield Narrator(snapshot, answers, opponent).told(seed)
