"""The Play panel: the script's story so far, and buttons for the prompt that it waits on."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from nicegui import ui

from gsruntime import Prompt, printable
from gsruntime.studio import play_search, playing
from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.panels.faults import place_link, show_fault
from gsruntime.studio.panels.frame import Frame
from gsruntime.studio.play_search import Wanted
from gsruntime.studio.playing import Entry, Opponent, Play
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.solving import Goal
from gsruntime.studio.state import Shared, Studio

_MOST_ENTRIES, _MOST_BUTTONS, _LONGEST_TEXT = 200, 24, 2_000
_ICONS = {
    "said": "chat_bubble_outline",
    "roll": "casino",
    "key": "edit_note",
    "answer": "touch_app",
    "note": "more_horiz",
    "error": "error_outline",
}
_NOBODY = {"": "Nobody"}
# The button that had the keyboard's focus is gone, so the next prompt takes it.
_FOCUS_PROMPT = """setTimeout(() => document.activeElement === document.body
    && document.querySelector(".play-prompt :is(input, button)")?.focus())"""


def _new_seed() -> int:
    return random.randrange(1, 100_000)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


class PlayPanel:
    """Every button changes the seed, the answers or the opponent, and has the play told again."""

    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self._seed, self._answers = _new_seed(), list[str]()
        self._script = studio.script
        studio.on("change", self._forget)
        self._against = self._remark = ""
        self._opponent: Opponent | None = None
        # What the opponent plays for, if the Best play panel chose it.
        self._goal: Goal | None = None
        self._wanted: Wanted | None = None
        # The play whose buttons may be pressed. It is None while another is on its way.
        self._current: Play | None = None
        self.frame = Frame()
        self.frame.root.classes("play")
        with self.frame.controls, ui.element().classes("toolbar"):
            ui.button("New play", on_click=lambda: self._restart(_new_seed())).props("unelevated")
            ui.button("Replay", on_click=lambda: self._restart(self._seed)).props("flat dense")
            self._back = ui.button("Back", on_click=lambda: self._step_back(-1)).props("flat dense")
            self._seed_box = ui.input("Seed").props("inputmode=numeric").style("width: 76px")
            self._seed_box.on("keydown.enter", self._seed_typed).on("blur", self._seed_typed)
            self._menu = ui.select(_NOBODY, value="", label="Best play for").classes("grow")
            self._menu.props("options-dense").on_value_change(self._opponent_chosen)

    async def refresh(self, **details: Any) -> None:
        self._current = self.studio.shared = None
        snapshot = self.studio.snapshot()
        self._take(details)
        self.frame.working("Playing…")
        try:
            if self._wanted and not await self._find(snapshot, self._wanted):
                return
            if self._against and not self._opponent:
                side, _, name = self._against.partition(" ")
                self.frame.working(f"Working out best play for {name}…")
                game = snapshot, name, side == "high", self._goal
                solving = self.studio.ask("play", playing.solve, *game)
                async for opponent in solving:
                    self._opponent = opponent
            asked = snapshot, self._seed, self._answers, self._opponent
            async for play in self.studio.ask("play", playing.play, *asked):
                self._show(play)
        except QuestionFailed as error:
            self.frame.body.clear()
            self.frame.fail(error, self.studio)

    def _forget(self) -> None:
        """The answers and the policy belong to a game that has just changed."""
        if self._script != self.studio.script:
            self._script, self._against, self._remark = self.studio.script, "", ""
        elif self._answers or self._remark:
            self._remark = "The game changed, so this play has started again."
        self._answers, self._opponent, self._wanted, self._current = [], None, None, None

    def _take(self, details: dict[str, Any]) -> None:
        seed = _whole_number(details.get("seed"))
        if (outcome := details.get("outcome")) is not None:
            of, given, choose = (details.get(name) or None for name in ("of", "given", "choose"))
            self._wanted = Wanted(str(outcome), of, given, (*details.get("answers", ()),), choose)
            self._against, self._opponent = "", None
        elif isinstance(goal := details.get("goal"), Goal):
            self._against, self._goal, self._opponent = details["against"], goal, None
            self._seed, self._answers, self._remark, self._wanted = _new_seed(), [], "", None
            self._menu.set_options(_NOBODY | {self._against: "…"}, value=self._against)
        elif seed is not None and seed != self._seed:
            self._seed, self._answers, self._remark = seed, _texts(details.get("played")), ""
        self._seed_box.value, self._menu.value = str(self._seed), self._against
        self._back.set_enabled(bool(self._answers))

    async def _find(self, snapshot: Snapshot, wanted: Wanted) -> bool:
        looking, tries = _cut(f"Looking for a play in which {wanted}…"), 0
        self.frame.working(looking)
        searching = self.studio.ask("play", play_search.search, snapshot, wanted, _new_seed())
        async for found in searching:
            tries = found.tries
            self.frame.working(f"{looking} {tries:,} tried", found.fraction)
            if found.seed is not None:
                self._seed, self._answers, self._wanted = found.seed, [*found.answers], None
                self._seed_box.value = str(self._seed)
                self._remark = f"One play in which {wanted}."
        if self._wanted is None:
            return True
        self._wanted = None
        self.frame.empty(
            _cut(f"No play was found in which {wanted}.")
            + f" It did not come up in {tries:,} plays, so it may be too rare."
        )
        return False

    def _again(self) -> None:
        """The screen runs `refresh`, so that it can cancel one that is out of date."""
        self._current, self._wanted, self._remark = None, None, ""
        self.studio.show("play")

    def _restart(self, seed: int) -> None:
        self._seed, self._answers = seed, []
        self._again()

    def _step_back(self, step: int) -> None:
        del self._answers[step:]
        self._again()

    def _seed_typed(self) -> None:
        if (seed := _whole_number(self._seed_box.value)) is None:
            self._seed_box.value = str(self._seed)
        elif seed != self._seed:
            self._restart(seed)

    def _opponent_chosen(self) -> None:
        if (self._menu.value or "") != self._against:
            self._against, self._opponent, self._goal = self._menu.value or "", None, None
            self._restart(self._seed)

    def _answer(self, play: Play, answer: str) -> None:
        # A second click must not answer the next prompt, which the user has not seen.
        if play is self._current:
            self._answers = [*play.answers, answer]
            self._again()

    def _show(self, play: Play) -> None:
        self._current, self._answers = play, [*play.answers]
        self._back.set_enabled(bool(play.answers))
        sides = {
            f"{side} {name}": f"{name}, for a {side} result"
            for name in play.characters
            for side in ("low", "high")
        }
        self._menu.set_options(_NOBODY | sides, value=self._against)
        with self.frame.body.clear():
            if self._remark:
                ui.label(_cut(self._remark)).classes("play-remark")
            # Its reversed column keeps the story scrolled to its end.
            scroll = ui.element().classes("play-scroll")
            with scroll, ui.element().classes("play-story").props("role=log"):
                if (earlier := len(play.entries) - _MOST_ENTRIES) > 0:
                    self._show_entry(Entry("note", f"{earlier:,} earlier lines are left out."))
                for entry in play.entries[-_MOST_ENTRIES:]:
                    self._show_entry(entry)
            if play.fault:
                show_fault(play.fault, self.studio)
            elif play.result is not None:
                with ui.element().classes("play-card"):
                    ui.label("Result").classes("quiet")
                    lines = " mono has-lines" if "\n" in play.result else ""
                    ui.label(_cut(play.result)).classes(f"play-result{lines}")
            if play.prompt:
                self._show_prompt(play, play.prompt)
        status = f"{self._opponent.name} follows best play." if self._opponent else ""
        self.frame.done(status + " Rolls and keys are hidden until the end." * play.has_secrets)
        # The address names no opponent, and without one these answers would meet other prompts.
        played = json.dumps(play.answers) if play.answers and not self._opponent else ""
        self.studio.remember(seed=self._seed, played=played if len(played) < _LONGEST_TEXT else "")
        if play.moves is not None:
            self.studio.shared = Shared(None, self._command(play.moves))

    def _command(self, moves: Sequence[str]) -> list[str]:
        studio, snapshot = self.studio, self.studio.snapshot()
        words = ["run", studio.name(snapshot.script), "--seed", str(self._seed)]
        if world := snapshot.world_file():
            words += "--world", studio.name(world)
        for name, value in snapshot.settings.items():
            words += "--set", f"{name}={value}"
        return words + [word for move in moves for word in ("--answer", move)]

    def _show_entry(self, entry: Entry) -> None:
        with ui.element().classes(f"play-entry is-{entry.kind}"):
            ui.icon(_ICONS[entry.kind])
            ui.label(_cut(entry.text)).classes("play-text")
            ui.label(_cut(entry.detail)).classes("play-detail")
            place_link(entry.place, self.studio)
            if entry.step is not None:
                back = ui.button("Change", on_click=partial(self._step_back, entry.step))
                back.props("flat dense size=12px")

    def _show_prompt(self, play: Play, prompt: Prompt) -> None:
        answer = partial(self._answer, play)
        with ui.element().classes("play-card play-prompt").props("role=group aria-label=Prompt"):
            how = {"all": ", in secret", "first": ", and the first to answer wins", None: ""}
            ui.label(f"{prompt.to} is asked{how[prompt.together]}").classes("quiet")
            ui.label(_cut(printable(prompt.text))).classes("play-question")
            with ui.element().classes("toolbar"):
                for at, option in enumerate(prompt.options[:_MOST_BUTTONS]):
                    pick = partial(answer, playing.answer_for(prompt, at))
                    button = ui.button(_cut(printable(option)) or "(nothing)", on_click=pick)
                    button.props("outline")
                if others := prompt.options[_MOST_BUTTONS:]:
                    ui.select(
                        dict(enumerate(map(printable, others), _MOST_BUTTONS)),
                        label=f"{len(others):,} more",
                        with_input=True,
                        on_change=lambda x: answer(playing.answer_for(prompt, x.value)),
                    )
                if prompt.together == "first":
                    ui.button("Pass", on_click=lambda: answer("")).props("flat")
                if prompt.kind == "text" or prompt.anyone:
                    box = ui.input(_what_to_type(prompt)).classes("grow")
                    box.on("keydown.enter", lambda: answer(box.value or ""))
                    ui.button("Answer", on_click=lambda: answer(box.value or "")).props("outline")
            if play.refusal:
                ui.label(_cut(play.refusal)).classes("play-refusal").props("role=alert")
        if play.answers or play.refusal:
            ui.run_javascript(_FOCUS_PROMPT)


def _what_to_type(prompt: Prompt) -> str:
    if prompt.bounds:
        return f"A whole number from {prompt.bounds[0]:,} to {prompt.bounds[1]:,}"
    return "Another character's name" if prompt.anyone else "Your answer"


def _texts(written: object) -> list[str]:
    """The answers that an address holds, or none if it has been edited into something else."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(str(written)), list):
            return [*map(str, found)]
    return []


def _whole_number(text: object) -> int | None:
    try:
        return int(str(text))
    except ValueError:
        return None
