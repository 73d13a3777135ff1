"""Answers a script's prompts while its odds are worked out.

An `AnswerPlan` fixes one option for each prompt in the source and each character who is asked. Each
plan gives one series of odds. The plans are found by trial: the script is first run with an empty
plan, and whenever it meets a prompt that the plan lacks, it starts again once for each option.

The prompts of a group are answered one by one, and none sees the others' answers. With `choose`, a
prompt takes its default or a random option, and so makes no further series.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from gsruntime.language.builtins.context import Context, Question
from gsruntime.odds.context import OddsContext
from gsruntime.odds.distribution import UnusedAnswers
from gsruntime.values.errors import AnswerError, Fault, InputError
from gsruntime.values.kinds import Character
from gsruntime.values.source import Span
from gsruntime.values.text import listed, loosely, printable, quoted

T = TypeVar("T")
Option = str | Character
Asked = tuple[Span | None, Character | None, int]
Choices = tuple[tuple[Asked, Option], ...]

# How many of the given answers a path has used is kept in its overlay, where no key can be.
_ANSWERS_USED = ("", "answers used")
_WORDS_USED = ("", "words used")


# A gsGetInteger of up to this many numbers has a series for each.
_MOST_NUMBERS = 20


def _possible_answers(question: Question) -> Sequence[Option]:
    if question.bounds and question.bounds[1] - question.bounds[0] < _MOST_NUMBERS:
        return [str(number) for number in range(question.bounds[0], question.bounds[1] + 1)]
    return [*question.results, ""] if question.together == "first" else question.results


def _default(question: Question) -> Option:
    """The prompt's default. If it has none: the first option, the least number, or empty text."""
    if question.default is not None:
        return question.default
    return str(question.bounds[0]) if question.bounds else next(iter(question.results), "")


def _drawn(run: OddsContext, question: Question) -> Option:
    if question.bounds:
        return str(run.roll(*question.bounds))
    options = _possible_answers(question)
    return options[run.draw(len(options))] if options else _default(question)


def _shown(option: Option, question: Question) -> str:
    return "passes" if option == "" and question.together == "first" else str(option)


class _Undecided(Exception):
    """The script met a prompt for which the plan has no option."""


class Answers(NamedTuple):
    """The answers that the user supplied, from the highest priority down.

    `words` answer the caller's prompts. `in_order` answer the first prompts of each path. `always`
    lists preferred options by the name of who is asked. `choose` answers all the remaining prompts.
    """

    in_order: Sequence[str]
    always: Mapping[str, Sequence[str]]
    words: Sequence[str] = ()
    choose: str | None = None

    def check(self) -> None:
        if self.choose not in (None, "default", "random"):
            raise InputError(f'choose is "default" or "random", unlike {self.choose!r}.')


def _always_flag(to: Character | None, options: Sequence[str]) -> str:
    """An `--always` that picks one of the options, ready to paste into a shell."""
    # The flag splits at commas, so an option that has one goes by its number.
    plain = (x for x in options if "," not in x and x.isprintable() and 0 < len(x) <= 60)
    word = f"{to}={next(plain, '1')}"
    if re.fullmatch(r"[\w=.+-]+", word):
        return f"--always {word}"
    # Double quotes work on Windows too, but a POSIX shell expands these within them.
    return "--always " + (shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"')


class AnswerPlan:
    """One way of answering every prompt. It also records which options were offered and given."""

    def __init__(self, answers: Answers, choices: Choices) -> None:
        self.answers, self.choices = answers, dict(choices)
        self.always = {loosely(name): wanted for name, wanted in answers.always.items()}
        self.offered: dict[Asked, dict[Option, str]] = {}
        self.given: dict[object, str] = {}
        self.refused: dict[object, str] = {}
        self._preferences_taken: set[tuple[str, str]] = set()

    def attach(self, run: OddsContext) -> None:
        run.answer = self
        run.answer_together = self._race if self.answers.choose == "random" else None

    @property
    def progress(self) -> int:
        """A number that grows whenever the plan learns something new about the prompts."""
        return len(self.given) + len(self.refused) + sum(map(len, self.offered.values()))

    @property
    def only_rule(self) -> str | None:
        """The `choose` of the answers, if the user supplied nothing else."""
        in_order, always, words, choose = self.answers
        return None if in_order or always or words else choose

    def __call__(self, run: OddsContext, question: Question) -> Option:
        if (answer := self._supplied(run, question)) is not None:
            return answer
        if self.answers.choose:
            return _drawn(run, question) if self.answers.choose == "random" else _default(question)
        return self._series_option(run, question)

    def _race(self, run: OddsContext, questions: Sequence[Question]) -> list[str]:
        """Answers a group. If the first answer wins, random choosers go in a random order."""
        if run.answer is None or questions[0].together != "first":
            return Context.ask_together(run, questions)
        answers, undecided = [""] * len(questions), []
        for at, question in enumerate(questions):
            if (answer := self._supplied(run, question)) is None:
                undecided.append(at)
            elif answer:
                answers[at] = str(answer)
                return answers
        while undecided and not any(answers):
            at = undecided.pop(run.draw(len(undecided)))
            answers[at] = str(_drawn(run, questions[at]))
        return answers

    def _supplied(self, run: OddsContext, question: Question) -> Option | None:
        if (answer := self._next_word(run, question)) is not None:
            return answer
        used = int(run.world.written(_ANSWERS_USED, None) or 0) if self.answers.in_order else 0
        if used < len(self.answers.in_order):
            run.world.write(_ANSWERS_USED, str(used + 1), None)
            typed = self.answers.in_order[used]
            answer = question.match(typed, run.adapter)
            if answer is None:
                raise Fault(self.refused.setdefault(used, question.refusal(typed)))
            self.given[used] = str(answer)
            return answer
        name = loosely(str(question.to)) if self.always else ""
        for typed in self.always.get(name, ()):
            if (answer := question.match(typed, run.adapter)) is not None:
                self.given[name, str(answer)] = str(answer)
                self._preferences_taken.add((name, typed))
                return answer
        return None

    def _series_option(self, run: OddsContext, question: Question) -> Option:
        asked = run.site, question.to, question.repeat
        if not (options := _possible_answers(question)):
            line = f"{run.site.source.name}:{run.site.line}" if run.site else "the script"
            how = f"--answer TEXT or {_always_flag(question.to, ['TEXT'])}"
            raise InputError(
                printable(
                    f"{question.to} is asked to type an answer at {line}. Give it with {how}."
                )
            )
        self.offered.setdefault(asked, {}).update({x: _shown(x, question) for x in options})
        if asked not in self.choices:
            raise _Undecided(asked)
        answer = self.choices[asked]
        if answer not in options:
            raise Fault(f"{question.to} is not offered {quoted(str(answer))} here.")
        self.given[asked] = str(answer)
        return answer

    def _next_word(self, run: OddsContext, question: Question) -> Option | None:
        words = self.answers.words
        if not words or question.to != run.caller:
            return None
        if (used := int(run.world.written(_WORDS_USED, None) or 0)) == len(words):
            return None
        run.world.write(_WORDS_USED, str(used + 1), None)
        try:
            answer = question.accept(words[used], run.adapter, run.limits, abbreviated=True)
        except AnswerError as refusal:
            raise Fault(self.refused.setdefault(("word", used), str(refusal))) from None
        self.given["word", used] = str(answer)
        return answer

    @property
    def label(self) -> str:
        """The choices that set this series apart."""
        real = [
            (asked[1], self.offered[asked].get(x, x))
            for asked, x in self.choices.items()
            if len(self.offered.get(asked, ())) > 1
        ]
        several = len({to for to, _ in real}) > 1
        return ", ".join(f"{to}: {option}" if several else str(option) for to, option in real)

    def unused(self) -> UnusedAnswers:
        """The supplied answers that no prompt has taken so far."""
        in_order = (x for at, x in enumerate(self.answers.in_order) if at not in self.given)
        always = (
            (name, text)
            for name, texts in self.answers.always.items()
            for text in texts
            if (loosely(name), text) not in self._preferences_taken
        )
        return UnusedAnswers(tuple(in_order), frozenset(always))

    def check_answers_were_used(self) -> None:
        for used, refusal in self.refused.items():
            if used not in self.given:
                raise InputError(printable(refusal))


def each_answer_plan(
    answers: Answers, most: int, work: Callable[[AnswerPlan], T]
) -> Iterator[tuple[AnswerPlan, T]]:
    """Yields each complete plan with the result of `work`. More than `most` plans is an error."""
    untried: list[Choices] = [()]
    seen, found = set(untried), 0
    while untried:
        choices = untried.pop()
        answer_plan = AnswerPlan(answers, choices)
        asked = [place for place, _ in choices]
        try:
            result = work(answer_plan)
        except _Undecided as undecided:
            asked += undecided.args
        else:
            answer_plan.check_answers_were_used()
            found += 1
            yield answer_plan, result
        # A prompt may offer other options on other paths.
        for at, place in enumerate(asked):
            others = [
                (*choices[:at], (place, option)) for option in answer_plan.offered.get(place, ())
            ]
            untried += reversed([each for each in others if each not in seen])
            seen.update(others)
        if found + len(untried) > most:
            to, options = asked[-1][1], [str(option) for option in answer_plan.offered[asked[-1]]]
            how = f"--answer TEXT, or as in {_always_flag(to, options)}"
            offer = f"{to} is offered {listed(options)}. --choose default answers them all."
            message = f"The prompts make more than {most} series. Answer some with {how}. {offer}"
            raise InputError(printable(message))
