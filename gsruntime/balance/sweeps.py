"""Reads the lists and ranges of values that a setting may take, such as `1..5` and `3,5,8`.

`gsr odds` and the balance studies both read their sweeps and tuning ranges here.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import product
from math import prod
from typing import NamedTuple

from gsruntime.values.errors import InputError

Swept = int | float | str

MOST_CELLS = 1000

_WHOLE = r"-?[0-9]{1,18}"
_RANGE = re.compile(rf"\s*({_WHOLE})\s*\.\.\s*({_WHOLE})\s*")
_NUMBER = r"\s*(-?[0-9]{1,15}(?:\.[0-9]{1,9})?)\s*"
_RANGE_ENDS = re.compile(rf"{_NUMBER}\.\.{_NUMBER}")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|.', re.DOTALL)


class TuningRange(NamedTuple):
    """The values from `low`, in `size` steps of the last decimal place that was written."""

    name: str
    low: Decimal
    step: Decimal
    size: int

    @classmethod
    def read(cls, text: str, option: str = "--tune") -> "TuningRange":
        if not (found := re.fullmatch(rf"\s*(.+?)\s*={_RANGE_ENDS.pattern}", text)):
            raise InputError(f"{option} takes NAME=LOW..HIGH, such as GOBLINS=1..12, not {text!r}.")
        low, high = Decimal(found[2]), Decimal(found[3])
        if low > high:
            raise InputError(f"In {text}, the lower bound comes first.")
        step = Decimal(1).scaleb(-max(len(end.partition(".")[2]) for end in found.groups()[1:]))
        return cls(found[1], low, step, int((high - low) / step) + 1)

    def value(self, at: int) -> int | float:
        return (int if self.step == 1 else float)(self.low + at * self.step)


def _range(name: str, text: str) -> range | None:
    """Read `1..5`. A longer range than a sweep allows is cut to one past the limit."""
    if not (ends := _RANGE.fullmatch(text)):
        return None
    if int(ends[1]) > int(ends[2]):
        raise InputError(f"In {name}={text}, the lower bound comes first.")
    return range(int(ends[1]), int(ends[2]) + 1)[: MOST_CELLS + 1]


def _decimals(name: str, text: str) -> list[Swept] | None:
    """0.1..0.5, in steps of the last place written, and cut short as `_range` is."""
    if not _RANGE_ENDS.fullmatch(text):
        return None
    span = TuningRange.read(f"{name}={text}")
    return [span.value(at) for at in range(min(span.size, MOST_CELLS + 1))]


def split_list(text: str) -> list[str]:
    """Split text at each comma that is outside brackets and double quotes."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def _value(text: str) -> Swept:
    """Convert text to a number only if that prints the same, so a String gets the exact text."""
    if re.fullmatch(_WHOLE, text) and str(int(text)) == text:
        return int(text)
    if re.fullmatch(rf"{_WHOLE}\.[0-9]+", text) and str(float(text)) == text:
        return float(text)
    return text


def listed_values(name: str, text: str) -> list[Swept]:
    """Read a list of values and ranges, such as `1..3,8` or `Knight,Rogue`."""
    values: dict[Swept, None] = {}
    for part in split_list(text):
        if len(values) <= MOST_CELLS:
            values |= dict.fromkeys(_range(name, part) or _decimals(name, part) or [_value(part)])
    return list(values)


class Sweeps:
    """The fixed and swept settings. `is_a_list` tells whether a `--set` is a sweep."""

    def __init__(
        self,
        assignments: Mapping[str, str],
        lists: Mapping[str, str],
        is_a_list: Callable[[str, str], bool],
    ) -> None:
        self.fixed: dict[str, str] = {}
        self.swept: dict[str, Sequence[Swept]] = {}
        for name, text in assignments.items():
            if name in lists:
                raise InputError(f"{name} is in both --set and --sweep.")
            if values := _range(name, text):
                self.swept[name] = values
            elif (split_list(text)[1:] or _RANGE_ENDS.fullmatch(text)) and is_a_list(name, text):
                self.swept[name] = listed_values(name, text)
            else:
                self.fixed[name] = text
        self.swept |= {name: listed_values(name, text) for name, text in lists.items()}

    @property
    def count(self) -> int:
        return prod(map(len, self.swept.values()))

    def __iter__(self) -> Iterator[dict[str, Swept]]:
        for values in product(*self.swept.values()):
            yield dict(zip(self.swept, values, strict=True))


def first_value(name: str, text: str) -> str:
    return str(listed_values(name, text)[0])
