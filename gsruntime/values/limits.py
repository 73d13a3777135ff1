"""Every bound on what a script may use, and the meter that enforces those on running code."""

from types import CellType
from typing import Any, Self

from attrs import fields, frozen

from gsruntime.values.errors import Fault, InputError

ITEMS_PER_STEP = 4
CHARACTERS_PER_STEP = 16
# What a second of waiting earns back of `replay_steps`: about a hundredth of a processor.
REPLAY_STEPS_PER_SECOND = 20_000
# A longer line of a confined script's speech counts as several.
LINE_LENGTH = 1_024
_DEFAULT_STEPS = 1_000_000


class _Named:
    """Remembers which limits were passed to the constructor, for `named_limits`."""

    __slots__ = ("_named",)
    _named: frozenset[str]

    def __new__(cls, *_: object, **named: object) -> Self:
        made = super().__new__(cls)
        object.__setattr__(made, "_named", frozenset(named))
        return made

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, None]]:
        return (), dict.fromkeys(self._named)


@frozen(kw_only=True, cache_hash=True)
class Limits(_Named):
    """The bounds on what a script may use. Pass one to `Runtime` to change any of them."""

    # Bounds the time of a run, and its memory too, since making a value is paid for in steps.
    steps: int = _DEFAULT_STEPS
    # Each call is a Python frame, and Python allows 1,000 by default.
    call_depth: int = 200
    # Nested items count each time they appear. Lists share their parts, so one that takes little
    # memory could otherwise take for ever to compare.
    value_size: int = 1_000_000
    value_depth: int = 32
    source_bytes: int = 256 * 1024
    # A table is read at compile time, so these bound it in place of `steps` and `value_size`.
    table_bytes: int = 20_000_000
    table_rows: int = 200_000
    table_cells: int = 2_000_000
    # A workbook is zipped XML. LibreOffice writes about 140 bytes for each cell of an .ods file.
    table_unpacked_bytes: int = 150_000_000
    # Compiling is not paid for in steps, so a stranger may give only a short script.
    confined_length: int = 32_000
    # The checker and CPython's compiler both recurse.
    nesting: int = 100
    # CPython cannot compile 21 nested loops.
    nested_loops: int = 16
    dice: int = 10_000
    # What one run may do to other people, and to the host's storage.
    messages: int = 1_000
    keys_written: int = 1_000
    # For one run together with all the triggers that follow from it.
    spawns: int = 100
    prompts: int = 1_000
    waiting_runs: int = 20
    prompts_from_one: int = 1_000_000
    # What one payer's confined scripts may say to one listener: as much as a player can type.
    lines_at_once: int = 20
    lines_per_second: int = 5
    sheet_size: int = 2_000_000
    # In stored form, where an emoji takes 12 bytes. Plain text runs out of steps first.
    stored_bytes: int = 20_000_000
    # A run is replayed after each gsWait. No player's typing limits how often, so this does.
    replay_steps: int = 1_500_000
    key_length: int = 200
    answer_length: int = 1_024
    # All of one run's gsOdds together: about a second's work, and 100 MB.
    odds_steps: int = 1_500_000
    odds_states: int = 200_000
    # One series of Runtime.odds: about half a minute, and 1 GB.
    analysis_steps: int = 40_000_000
    analysis_states: int = 2_000_000
    series: int = 32
    # Waiting runs end by themselves.
    prompt_seconds: int = 15 * 60
    wait_seconds: int = 366 * 24 * 60 * 60

    def __attrs_post_init__(self) -> None:
        for limit in fields(Limits):
            value = getattr(self, limit.name)
            if type(value) is not int or value < 0:
                raise InputError(f"The limit {limit.name} must be a whole number, 0 or more.")


_BREACHES = {
    "steps": "The script ran for more than {} steps",
    "call_depth": "Calls are nested more than {} deep",
    "value_size": "A value holds more than {} characters and items",
    "value_depth": "Lists and maps are nested more than {} deep",
    "source_bytes": "The script is longer than {} bytes",
    "table_bytes": "The table takes more than {} bytes",
    "table_rows": "The table has more than {} rows",
    "table_cells": "The table has more than {} cells",
    "table_unpacked_bytes": "The workbook unpacks to more than {} bytes",
    "nesting": "This is nested more than {} deep",
    "nested_loops": "Loops are nested more than {} deep",
    "dice": "One roll has more than {} dice",
    "messages": "The script sent more than {} messages",
    "keys_written": "The script wrote more than {} keys",
    "spawns": "One cause spawned more than {} characters",
    "prompts": "The script asked or waited more than {} times",
    "waiting_runs": "The caller would have more than {} runs waiting",
    "prompts_from_one": "Someone would have more than {} of the caller's questions waiting",
    "lines_at_once": "Someone would be told more than {} lines in a short time",
    "sheet_size": "A character's keys would hold more than {} characters",
    "stored_bytes": "The script's messages, keys and journal take more than {} bytes",
    "replay_steps": "Going on after the script's waits takes more than {} steps",
    "key_length": "A key's name is longer than {} characters",
    "wait_seconds": "A wait is longer than {} seconds",
}
_HINTS = {
    "steps": "Check that each loop can end.",
    "replay_steps": "After each wait the run is replayed. Wait longer, or less often.",
    "lines_at_once": "Say less, or pause with gsWait between the parts.",
    "table_cells": "Empty cells count if there is anything below or to the right of them.",
    "call_depth": "Check that the recursion can end.",
}


def named_limits(limits: Limits | None) -> dict[str, int]:
    """The limits that were given when it was made, even if given at their default values."""
    names = (each.name for each in fields(Limits))
    return {name: getattr(limits, name) for name in names if limits and name in limits._named}


def replay_allowance(limits: Limits) -> int:
    """The steps that a replay may take. It is generous, since a builtin's price may have risen."""
    return 10 * max(limits.steps, _DEFAULT_STEPS)


def most_nodes(limits: Limits, *, confined: bool = False) -> int:
    """The size of the Python that one program may compile to. A node takes about 500 bytes.

    Ordinary code makes one or two nodes for each byte of source, and the densest over ten.
    """
    usual = max(400_000, limits.source_bytes * 3 // 2)
    return min(usual, max(100_000, limits.confined_length * 3)) if confined else usual


def breach(limits: Limits, name: str) -> Fault:
    """Returns the error for going past the limit of this name."""
    what = _BREACHES[name].format(f"{getattr(limits, name):,}")
    return Fault(f"{what}, past the {name} limit.", _HINTS.get(name), "limit")


class Meter:
    """Counts a run's steps down. A closure cell holds them, which compiled code reads fast."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.steps: Any = CellType(limits.steps)

    def pay(self, steps: int) -> None:
        cell = self.steps
        cell.cell_contents = left = cell.cell_contents - steps
        if left < 0:
            self.out_of_steps()

    def pay_items(self, count: int) -> None:
        if count >= ITEMS_PER_STEP:
            self.pay(count // ITEMS_PER_STEP)

    def pay_characters(self, count: int) -> None:
        if count >= CHARACTERS_PER_STEP:
            self.pay(count // CHARACTERS_PER_STEP)

    def out_of_steps(self) -> None:
        raise breach(self.limits, "steps")

    def check_size(self, size: int) -> None:
        if size > self.limits.value_size:
            raise breach(self.limits, "value_size")

    def new_text(self, text: str) -> str:
        """Check and pay for a string that was just made."""
        self.check_size(len(text))
        self.pay_characters(len(text))
        return text
