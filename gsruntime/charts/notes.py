"""The words and figures around a chart: what kind of answer it is, and what its bars leave out."""

import math
from collections.abc import Sequence
from fractions import Fraction

from rich.cells import cell_len, set_cell_size

from gsruntime import Distribution, Outcome, Problem
from gsruntime.values.text import counted, one_line

_PLAIN_SIGNS = {"≤": "<=", "≥": ">=", "±": "+/-", "…": "~"}
_MOST_ERRORS = 5


def clipped(text: str, width: int) -> str:
    text = one_line(text).replace("\t", " ")
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def percent(chance: float | Fraction) -> str:
    """Formats a chance. Only an impossible or a certain one is shown as 0% or 100%."""
    if 0 < chance < 0.00005:
        return "<0.01%"
    return ">99.99%" if 0.99995 <= chance < 1 else f"{float(chance):.2%}"


def can_show(encoding: str, characters: str) -> bool:
    return characters.encode(encoding, "ignore").decode(encoding) == characters


def plain_signs(encoding: str) -> dict[int, str]:
    """For `str.translate`: ASCII for each sign that the encoding lacks."""
    return {ord(x): plain for x, plain in _PLAIN_SIGNS.items() if not can_show(encoding, x)}


def chance_margin(chance: float, each: Distribution) -> float:
    """Returns the ± of an estimated chance: the longer side of its 95% interval."""
    low, high = each.interval(Outcome(None, "", Fraction(min(chance, 1))))
    return max(high - chance, chance - low)


def margin_text(chance: float, each: Distribution) -> str:
    """The ± of a chance in percentage points, or "" if the chance is exact."""
    return f"±{max(0.01, 100 * chance_margin(chance, each)):.2f}" if each.samples else ""


def mean_margin(each: Distribution) -> float:
    """Returns the ± of an estimated mean, or 0 if the mean is exact or has no interval."""
    if not each.samples or each.mean is None or each.mean_interval is None:
        return 0
    low, high = each.mean_interval
    return float(max(high - each.mean, each.mean - low))


def mean_text(each: Distribution, digits: int = 6) -> str:
    """Formats the mean. An estimate is rounded at the second digit of its margin."""
    if each.mean is None:
        return ""
    mean, margin = float(each.mean), mean_margin(each)
    if each.samples and each.mean_interval is None:
        return f"{mean:.{digits if abs(mean) < 1000 else 6}g} ± ?"
    if 0 < margin < math.inf and abs(mean) < 1e15:
        places = max(0, 1 - math.floor(math.log10(margin)))
        return f"{mean:.{places}f} ± {margin:.{places}f}"
    return f"{mean:.{digits if abs(mean) < 1000 else 6}g}" + (f" ± {margin:.2g}" if margin else "")


def _span(numbers: Sequence[int], noun: str) -> str:
    low, high = min(numbers), max(numbers)
    return ("" if low == high else f"{low:,} to ") + counted(high, noun)


def _kind(each: Distribution) -> str:
    """Returns the series' method. One that was allowed to round, but lost nothing, is exact."""
    return "exact" if each.method == "within" and not each.unresolved else each.method


def headlines(series: Sequence[Distribution]) -> list[str]:
    """A line for each kind of answer that is not exact, with the reason for it."""
    lines = []
    for method in ("estimate", "within"):
        if not (some := [each for each in series if _kind(each) == method]):
            continue
        if method == "estimate":
            plays = _span([each.samples or 0 for each in some], "play")
            widest = max(each.margin or 1 for each in some)
            line = f"Estimate from {plays}: each chance is within ±{widest:.2%} (95%)"
        else:
            line = f"Not exact: each chance is within {max(float(x.unresolved) for x in some):.1e}"
        if len(some) < len(series):
            line += f", in {len(some):,} of the {len(series):,} series"
        why = next((each.why for each in some if each.why), "")
        lines.append(clipped(f"{line}. {why}".rstrip(), 400))
    return lines


def _notes_on_the_mean(each: Distribution) -> list[str]:
    if not each.is_numeric:
        return []
    if each.samples and any(problem.kind == "limit" for problem, _ in each.errors):
        return ["The mean leaves out the plays that a limit cut short, so it may be far off."]
    if each.deviation is None:
        figure = "mean" if each.mean is None else "sd"
        return [f"No {figure} is given, because what is unresolved could change it."]
    return []


def _place(problem: Problem) -> str:
    return f" at {problem.file}:{problem.line}" if problem.file else ""


def notes_of(series: Sequence[Distribution], most: int | None = None) -> list[str]:
    """Returns notes on what the bars leave out, such as plays that fail or never end."""
    notes = []
    for each in series:
        own = [
            f"{percent(chance)} fails{_place(problem)}: {problem.message}"
            for problem, chance in each.errors[:_MOST_ERRORS]
        ]
        if others := each.errors[_MOST_ERRORS:]:
            own.append(f"{percent(sum(chance for _, chance in others))} fails in other ways")
        if each.given_chance == 0:
            path = "path that was followed" if each.unresolved else "path"
            own.append(f"The condition holds in no {path if each.samples is None else 'play'}.")
        if each.never_ends:
            own.append(f"{percent(each.never_ends)} never ends")
        if each.unresolved and each.method == "exact":
            own.append(f"Unbounded outcomes: {float(each.unresolved):.1e} is unresolved.")
        own += _notes_on_the_mean(each)
        own += [each.limits] if each.limits else []
        notes += [clipped(f"{each.label}: {note}" if series[1:] else note, 300) for note in own]
    if most and (more := notes[most:]):
        notes[most:] = [f"There are {len(more):,} more such notes."]
    return notes


def given_text(each: Distribution) -> str:
    """The chance that the condition holds."""
    if each.given_chance is None:
        return ""
    return ("about " if each.samples else "") + percent(each.given_chance)
