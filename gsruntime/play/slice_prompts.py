"""The part of a `Slice` that asks questions. `slice.py` explains its two modes.

A live question takes an answer that `start` was given, or else the `npc` hook's. If there is
neither, the slice ends by raising `Suspension`.
"""

import logging
from collections.abc import Sequence
from contextvars import ContextVar
from operator import attrgetter
from types import CoroutineType
from typing import Any, NoReturn

from gsruntime.language.builtins.context import Context, Question
from gsruntime.play import format1, groups
from gsruntime.play.budget import STEPS_PER_ACCESS, RunBudget, stored_size
from gsruntime.play.journal import GroupMember, History, Journal
from gsruntime.play.results import Answerer
from gsruntime.values.errors import Fault, GSError
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import breach
from gsruntime.values.plain import decode
from gsruntime.values.text import quoted
from gsruntime.world.messages import Prompt, character_data, from_fields
from gsruntime.world.synchronous import finished
from gsruntime.world.view import WorldView

log = logging.getLogger("gsruntime")

# The slice that is calling the `npc` hook. A policy reads the script's state through this.
asking: ContextVar[Any] = ContextVar("asking", default=None)
_name_of = attrgetter("name")


class Unjournalled(Fault):
    """A fault that a replay would not meet again. gsAPI must not let the script catch it."""


class Suspension(Exception):
    """Unwinds the script when it reaches a prompt that has to wait."""

    def __init__(self, prompt: Prompt, question: Question, members: Sequence[GroupMember]) -> None:
        self.prompt, self.question, self.members = prompt, question, members


class Replayed(Exception):
    """A replay reached the prompt that the run waits on, and has no answer to go on with."""


class Prompting(Context):
    history: History
    journal: Journal
    view: WorldView
    budget: RunBudget
    # The caller and everyone who was asked, by id.
    players: dict[str, Character]
    # Those whom an earlier slice asked.
    earlier_players: tuple[Character, ...] = ()
    # How many of the `words` and `answers` from `start` have been taken.
    answers_used = 0
    _npc: Answerer | None

    def _next_stage(self) -> None:
        """Give a seeded run the stream of rolls that follows its latest prompt."""
        raise NotImplementedError

    def offered(self, character: Character) -> tuple[Sequence[Character], int]:
        if (journal := self.journal).left:
            near, count = [], journal.value("offered")
        else:
            # The layout is only needed if someone has moved, or the character may be gone.
            if self.view.has_moves or not (near := self.adapter.near(character)):
                near = self.layout().near(character)
            if self.adapter.visible:
                near = self.adapter.visible(near)
            journal.entries.append(["offered", count := len(near)])
        self.pay(STEPS_PER_ACCESS + count)
        return near, count

    def _note_question(self, question: Question) -> None:
        """Count a question and pay for it, whether it is live or replayed."""
        if (history := self.history).asking:
            hint = "Ask in a trigger on the event itself, or on one that gsFire starts."
            raise Unjournalled("A before trigger may not ask or wait.", hint)
        limits, budget, steps = self.limits, self.budget, self.steps
        budget.prompts += 1
        if budget.prompts > limits.prompts and not budget.replaying:
            raise breach(limits, "prompts")
        if (size := len(question.text)) > limits.value_size:
            raise breach(limits, "value_size")
        steps.cell_contents = left = steps.cell_contents - STEPS_PER_ACCESS - size // 16
        if left < 0:
            self.out_of_steps()
        if (default := question.default) and len(default) > limits.answer_length:
            self.pay_characters(len(default) - limits.answer_length)
        if to := question.to:
            self.players[to.id] = to
        if history.seed is not None:
            self._next_stage()
        self.journal.sent.append(question)

    def ask(self, question: Question) -> Value:
        self._note_question(question)
        journal, budget, history = self.journal, self.budget, self.history
        if question.to is None and question.seconds is not None:
            budget.count_wait(question.seconds)
        if journal.left:
            budget.journalled.append(str(answer := self._past_answer(question)))
            return answer
        answer = self._given_answer(question) if history.words or history.answers else None
        if answer is None:
            prompt = self._prompt(question, budget.prompts, self.adapter.now())
            if not self._npc or (answer := self._answer_at_once(prompt, question)) is None:
                self._suspend(prompt, question)
        if isinstance(answer, str):
            journal.entries.append(["answer", answer])
            budget.journalled.append(answer)
        else:
            journal.entries.append(["answer", character_data(answer)])
            budget.journalled.append(answer.name)
        return answer

    def ask_together(self, questions: Sequence[Question]) -> list[str]:
        first = self.budget.prompts + 1
        for question in questions:
            self._note_question(question)
        if self.journal.left:
            answers = list[str](self._past_answer(questions[0]).items)
        else:
            answers = self._new_answers(questions, first)
        self.budget.journalled += answers
        return answers

    def _past_answer(self, question: Question) -> Value:
        """Replay an answer. If it is the journal's last entry, the slice goes live here."""
        journal = self.journal
        journal.check(question)
        if journal.left == 1:
            if not journal.checkpoints:
                format1.add_checkpoint(journal, self.budget.spent(), self.limits)
            self.budget.resume(journal.checkpoints[-1].spent)
            self.may_write, self.earlier_players = self.hosts_may_write, (*self.players.values(),)
        if (data := journal.value("answer")) is None:
            raise Replayed
        return data if type(data) is str else decode(self, data)

    def _new_answers(self, questions: Sequence[Question], first: int) -> list[str]:
        """Answer a live group of questions, or suspend. `first` is the first prompt's number."""
        now = self.adapter.now()
        members = [
            GroupMember(self._prompt(x, at, now), x) for at, x in enumerate(questions, first)
        ]
        for at, (prompt, question, _) in enumerate(members):
            if (answer := self._given_answer(question)) is None:
                answer = self._answer_at_once(prompt, question)
            if answer is not None:
                members[at] = GroupMember(prompt, question, str(answer))
                if answer and question.together == "first":
                    break
        if not groups.is_settled(members):
            self._suspend(members[0].prompt, questions[0], members)
        self.journal.entries.append(["answer", answers := groups.answers(members)])
        return answers

    def _suspend(
        self, prompt: Prompt, question: Question, members: Sequence[GroupMember] = ()
    ) -> NoReturn:
        """Check that the run is small enough to store, make a checkpoint, and stop the script."""
        if question.to and question.seconds is not None:
            self.budget.count_wait(question.seconds)
        # A group's questions are stored with the run, and again in a row each.
        size = self.budget.journal_bytes()
        for shown, asked, _ in [*members] * 2 or [GroupMember(prompt, question)]:
            size += stored_size(
                "".join((shown.text, asked.default or "", *shown.options, *asked.keys))
            )
        self.budget.count_output(size)
        self.journal.checkpoint(self.budget.spent())
        raise Suspension(prompt, question, members)

    def _given_answer(self, question: Question) -> str | Character | None:
        """The next of the `words` or `answers` from `start`, if the question is to the caller."""
        words, answers, at = self.history.words, self.history.answers, self.answers_used
        if at >= len(words) + len(answers) or question.to != self.caller:
            return None
        self.answers_used += 1
        given = words[at] if at < len(words) else answers[at - len(words)]
        return question.accept(given, self.adapter, self.limits, abbreviated=at < len(words))

    def _prompt(self, question: Question, number: int, now: float) -> Prompt:
        history = self.history
        kind, to, text, options, default, anyone, seconds, keys, bounds, together, _ = question
        fields = (
            f"{history.id}-{number}",
            kind,
            to,
            text,
            tuple(map(_name_of, options) if kind == "character" else options),
            question.shown_default if keys or together else default,
            now + (self.limits.prompt_seconds if seconds is None else seconds),
            history.id,
            self.caller,
            history.context,
            anyone,
            bounds,
            together,
        )
        return from_fields(Prompt, fields)

    def _answer_at_once(self, prompt: Prompt, question: Question) -> str | Character | None:
        """Ask the `npc` hook. None means that a player must answer."""
        if not (self._npc and question.to):
            return None
        token = asking.set(self)
        try:
            given: Any = self._npc(prompt)
            if type(given) is CoroutineType:
                given = finished("npc", given)
        except GSError:
            raise
        except Exception as error:
            log.info("The npc hook raised", exc_info=True)
            raise Unjournalled(
                f"The host failed to answer for {prompt.to}: {quoted(repr(error))}."
            ) from None
        finally:
            asking.reset(token)
        if given is None:
            return None
        if type(given) is str and given in (shown := prompt.options):
            return (question.keys or question.options)[shown.index(given)]
        answer = question.match(given, self.adapter)
        if answer is None:
            raise Unjournalled(
                f"The host's answer for {prompt.to} was refused. {question.refusal(str(given))}"
            )
        return answer
