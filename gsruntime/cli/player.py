"""Plays a run to its end, answering prompts from a policy, `--answer` or the terminal."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from gsruntime import (
    AnswerError,
    Change,
    Character,
    Event,
    InputError,
    Message,
    Problem,
    Prompt,
    Run,
    Runtime,
    TraceLine,
)
from gsruntime.cli.options import RunOptions
from gsruntime.cli.output import (
    echo,
    is_secret,
    show,
    show_debug,
    show_events,
    show_messages,
    show_rearranged,
    show_triggered,
)
from gsruntime.values.text import one_line

if TYPE_CHECKING:
    from gsruntime import Policy


def players_of(
    policy: "Policy", run_options: RunOptions, variables: Mapping[str, Character]
) -> list[Character]:
    """Return the characters of this world for whom the policy has moves."""
    roles = {
        each: f"<{name}>" for name, each in {**variables, "CALLER": run_options.caller}.items()
    }
    return [x for x in run_options.world.characters() if roles.get(x, x.name) in policy.players]


def load_policy(path: str) -> "Policy":
    from gsruntime import Policy  # It brings in the solver, which most commands do not need.

    return Policy.load(path)


@frozen
class PolicyOpponent:
    policy: "Policy"
    characters: Sequence[Character]
    skill: float

    @classmethod
    def load(
        cls,
        path: str,
        run_options: RunOptions,
        names: Sequence[str],
        skill: float,
        variables: Mapping[str, Character],
    ) -> "PolicyOpponent":
        if not 0 <= skill <= 1:
            raise InputError(f"--skill is from 0 to 1, unlike {skill}.")
        policy, chosen = load_policy(path), run_options.characters(names)
        players = players_of(policy, run_options, variables)
        if len(players) < len(policy.players):
            raise InputError(
                f"The policy is for {' and '.join(policy.players)}. Give the --world, --as and "
                "--set that it was solved with; --for NAME says whom it plays."
            )
        for each in chosen:
            if each not in players:
                raise InputError(f"The policy has no moves for {each}.")
        return cls(
            policy, chosen or [x for x in players if x != run_options.caller] or players, skill
        )


class RunDriver:
    """Answers a run's prompts until it ends or nobody can answer.

    In a temporary world it skips over a gsWait. In a database, the run is left waiting.
    """

    def __init__(
        self,
        runtime: Runtime,
        run_options: RunOptions,
        answers: Iterable[str] = (),
        *,
        quiet: bool = False,
        on_slice: Callable[[Run], object] = lambda _: None,
        opponent: PolicyOpponent | None = None,
    ) -> None:
        self.opponent, self.unseen = opponent, opponent.characters if opponent else ()
        self.runtime, self.clock, self.ask = runtime, run_options.clock, run_options.ask
        self.answers, self.quiet, self.on_slice = list(answers), quiet, on_slice
        self.messages: list[Message] = []
        self.events: list[Event] = []
        self.rearranged: list[Change] = []
        self.debug: list[Problem] = []
        self.trace: list[TraceLine] = []
        # Each slice of the runs that triggers started, and those runs that still wait, by id.
        self.triggered: list[Run] = []
        self._waiting: dict[str, Run] = {}

    @property
    def left_waiting(self) -> list[Run]:
        return list(self._waiting.values())

    def play(self, run: Run) -> Run:
        """Play a run as far as it can go, and then the runs that it triggered."""
        run, tried = self._play(run), set[str]()
        while untried := [
            x.prompt for x in self.left_waiting if x.prompt and x.prompt.id not in tried
        ]:
            # Questions first, since a wait moves the clock past their deadlines.
            prompt = min(untried, key=lambda each: (each.to is None, each.deadline))
            tried.add(prompt.id)
            if not self.runtime.prompt(prompt.id):
                del self._waiting[prompt.run]
            elif following := self._go_on(prompt):
                self._see([following, *following.triggered])
        return run

    def _see(self, runs: Iterable[Run], *, follow: bool = True) -> None:
        for run in runs:
            self.triggered.append(run)
            if not self.quiet:
                show_triggered(run)
            if (self._waiting.pop(run.id, None) or follow) and run.prompt:
                self._waiting[run.id] = run

    def _play(self, run: Run) -> Run:
        while True:
            self.on_slice(run)
            self.messages += run.messages
            self.events += run.events
            self.rearranged += run.rearranged
            self.debug += run.debug
            if run.trace:
                self.trace = [*(x for x in self.trace if not x.waits), *run.trace]
            if not self.quiet:
                show_debug(run.debug)
                self._show_slice(run)
                show_events(run.events)
                show_rearranged(run.rearranged)
            self._see(run.triggered)
            following = self._go_on(run.prompt) if run.prompt else None
            if following is None:
                for line in self.trace if not self.quiet else ():
                    if line.waits:
                        show(line, dim=True)
                return run
            run = following

    def _show_slice(self, run: Run) -> None:
        """Print a slice's messages and trace. A line that waits comes later, with its answer."""
        shown = 0
        for line in (x for x in run.trace if not x.waits):
            show_messages(x for x in run.messages[shown : line.messages] if x.to not in self.unseen)
            show(line, dim=True)
            shown = max(shown, line.messages)
        show_messages(x for x in run.messages[shown:] if x.to not in self.unseen)

    def _go_on(self, prompt: Prompt) -> Run | None:
        if prompt.to is None:
            return self._skip_to(prompt)
        if (move := self._opponents_move(prompt)) is not None:
            return self.runtime.answer(prompt.id, move, prompt.to)
        if self.answers:
            answer = self.answers.pop(0)
            if not self.quiet:
                echo(prompt, answer)
            try:
                return self.runtime.answer(prompt.id, answer, prompt.to)
            except AnswerError as error:
                raise InputError(f"{prompt.to} was asked {prompt.text!r}. {error}") from None
        while (typed := self.ask(prompt)) is not None:
            if not typed and prompt.default is not None and not prompt.together:
                if self.clock:
                    return self._skip_to(prompt)
                typed = prompt.default
            try:
                return self.runtime.answer(prompt.id, typed, prompt.to)
            except AnswerError as error:
                is_open = self.runtime.prompt(prompt.id)
                # The refusal quotes what was typed, which may be a slip for the secret answer.
                hide = is_open and is_secret(prompt)
                show("That answer was refused." if hide else error, err=True, fg="red")
                if not is_open:
                    break
        return None

    def _opponents_move(self, prompt: Prompt) -> str | None:
        if self.opponent is None or prompt.to not in self.opponent.characters:
            return None
        policy = self.opponent.policy
        move = self.runtime.best_answer(prompt, policy, skill=self.opponent.skill)
        if move is None:
            show(one_line(f"The policy has no move for {prompt.to} here."), err=True, fg="yellow")
        elif not self.quiet:
            # With hidden facts, a player learns of a move only if the script tells them.
            shown = "(hidden)" if is_secret(prompt) or policy.has_hidden_facts else move
            show(one_line(f"{prompt.to}> {shown}"), err=True, dim=True)
        return move

    def _skip_to(self, prompt: Prompt) -> Run | None:
        if self.clock is None:
            return None
        if prompt.to is None and not self.quiet:
            show(f"… {prompt.deadline - self.clock.now:,.0f} s later", err=True, dim=True)
        self.clock.now = max(self.clock.now, prompt.deadline)
        runs = self.runtime.tick(seconds=None)
        own = next((run for run in runs if run.id == prompt.run), None)
        # A timer's runs are shown but not played on, or the command might never end.
        its = (own, *own.triggered) if own else ()
        self._see((run for run in runs if run not in its), follow=False)
        return own
