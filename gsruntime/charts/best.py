"""The figures of a solved game in words, for the terminal and for reports."""

from fractions import Fraction

from gsruntime import Best
from gsruntime.charts.notes import percent
from gsruntime.values.text import listed


def play_text(best: Best) -> str:
    """Names the play that was solved, with what its players know if that is worth saying."""
    if best.all_knowing:
        return "All-knowing best play"
    facts = [f"{listed(names, 'and')} hidden from {who}" for who, names in best.hidden_from.items()]
    return f"Best play with {', and '.join(facts)}" if facts else "Best play"


AVERAGE_NOTE = "Each value is for taking that option whatever was rolled before this choice."
TIES_NOTE = "Tied is the part of the share in which another option is just as good."


def value_text(number: Fraction | None, digits: int = 6) -> str:
    if number is None:
        return "no value, as play may not end"
    return f"{float(number):.{digits}g}" if abs(number) < 10**digits else f"{round(number):,}"


def turns_text(turns: Fraction) -> str:
    return "once a game" if turns == 1 else f"{value_text(turns, 3)} times a game"


def mix_text(chances: dict[str, Fraction]) -> str:
    return ", ".join(f"{x} {percent(p)}" if p < 1 else x for x, p in chances.items())


def loss_text(loss: Fraction | None) -> str:
    if loss is None:
        return "What this rule loses could not be measured."
    return f"This rule loses {value_text(loss, 3) if loss else 'nothing'} against best play."
