"""The steps, states and processor time that one question of odds may use."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from math import log2

from gsruntime.values.errors import Problem
from gsruntime.values.limits import Limits, Meter
from gsruntime.values.source import Span

# A script can choose values whose hashes collide, and steps do not see that. So processor time is
# charged when it comes to more: at about half the usual speed, but a budget always lasts at least
# two seconds.
SLOWEST_STEPS_PER_SECOND, SHORTEST_BUDGET_SECONDS = 750_000, 2
# Reading the processor's clock is a system call, so it is done seldom.
STEPS_BETWEEN_CHECKS, CHECKS_BETWEEN_REPORTS = 5_000, 20

TOO_MANY = "there are too many cases here"

Progress = Callable[[float], object]


class TooBig(Exception):
    """The budget ran out. `what` is "steps" or "states".

    Each call in progress adds a note of its place and variables, innermost first, for the message.
    """

    def __init__(self, what: str) -> None:
        self.what = what
        self.notes: list[tuple[Callable[[], str], Span]] = []

    def problem(self, limit: str, most: int, fallback: Span, hint: str) -> Problem:
        notes = [note for note in self.notes if not note[1].source.internal][:4]
        causes = ((cause, span) for describe, span in notes if (cause := describe()))
        cause, span = next(causes, (TOO_MANY, notes[0][1] if notes else fallback))
        message = (
            f"The exact odds need more than {most:,} {self.what}, past the {limit} limit: {cause}."
        )
        return Problem("limit", message, span, hint)


class Budget(Meter):
    """Counts steps and states, and holds the accuracy that the solvers must reach.

    `tolerance` is the chance that one endless loop or roll may leave unresolved. If `within` is
    set, the solvers may use floats and drop unlikely states, and leave that much unresolved in all.
    `tail` is then the chance that one loop may drop. `is_coarse` records that some weight may have
    been rounded down to under half of its true value.
    """

    within: float | None = None
    # The total chance that exact odds may leave unresolved.
    most_unresolved = Fraction(1, 10**12)
    tail, is_coarse = 1e-14, False
    # The most states that were ever held at once.
    peak_states = 0
    # This is called every few thousand steps. It may raise an exception to stop the work early.
    on_check: Callable[[], None] | None = None

    def __init__(self, limits: Limits, steps: int, states: int, progress: Progress | None) -> None:
        super().__init__(limits)
        self.most_steps, self.most_states, self.progress = steps, states, progress
        self.tolerance, self.last_step = 1e-14, steps
        self.held_states = self._granted = self.steps.cell_contents = self._checks = 0
        self._started = time.thread_time()
        # A part of a budget pays for time at the rate of the whole, so that the parts add up.
        whole = max(steps, min(limits.odds_steps, limits.analysis_steps))
        self._rate = min(SLOWEST_STEPS_PER_SECOND, whole / SHORTEST_BUDGET_SECONDS)

    @property
    def spent(self) -> int:
        return int(self._granted - self.steps.cell_contents)

    @property
    def tail_bits(self) -> int:
        """The length to which weights can be rounded while losing far less than `tail`."""
        return 80 - int(log2(self.tail))

    def charged(self) -> int:
        """The steps spent, or the processor time converted to steps if that is more."""
        return max(self.spent, int((time.thread_time() - self._started) * self._rate))

    def out_of_steps(self) -> None:
        spent = self.spent
        if self.charged() > self.most_steps or spent > self.last_step:
            raise TooBig("steps")
        self._granted = min(spent + STEPS_BETWEEN_CHECKS, self.last_step)
        self.steps.cell_contents = self._granted - spent
        self._checks += 1
        if self.progress and self._checks % CHECKS_BETWEEN_REPORTS == 1:
            self.progress(spent / max(1, self.most_steps))
        if self.on_check:
            self.on_check()

    @contextmanager
    def allowance(self, steps: int | None) -> Iterator[None]:
        """The work inside raises TooBig after this many steps. None adds no limit."""
        outer = self.last_step
        self.last_step = outer if steps is None else min(outer, self.spent + steps)
        try:
            yield
        finally:
            self.last_step = outer

    @contextmanager
    def optional(self, steps: int) -> Iterator[None]:
        """The work inside is abandoned if it is too big for these steps.

        If the solver's turn ends first, TooBig is passed on, so that a longer turn tries again.
        """
        turn_ends_first = self.last_step < min(self.spent + steps, self.most_steps)
        try:
            with self.allowance(steps):
                yield
        except TooBig as too_big:
            if turn_ends_first and too_big.what == "steps":
                raise

    @contextmanager
    def part(self, steps: int) -> Iterator[None]:
        """As `optional`, but the solvers inside plan as if these steps were the whole budget."""
        most, self.most_steps = self.most_steps, min(self.most_steps, self.charged() + steps)
        try:
            with self.optional(steps):
                yield
        finally:
            self.most_steps = most

    def check_room(self, states: int) -> None:
        """Raises TooBig unless there is room for these states beside those that are held."""
        if (held := self.held_states + states) > self.peak_states:
            if held > self.most_states:
                raise TooBig("states")
            self.peak_states = held
