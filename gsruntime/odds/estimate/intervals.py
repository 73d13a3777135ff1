"""95% intervals for estimates."""

import math
from collections.abc import Sequence

_Z = 1.959964


def wilson(count: int, plays: int) -> tuple[float, float]:
    """Wilson's interval for a chance, from how many of the plays had the outcome."""
    if not plays:
        return 0.0, 1.0
    centre = (count + _Z**2 / 2) / (plays + _Z**2)
    half = _Z * math.sqrt(count * (plays - count) / plays + _Z**2 / 4) / (plays + _Z**2)
    return 0.0 if count == 0 else centre - half, 1.0 if count == plays else centre + half


def reach(count: int, plays: int) -> float:
    """How far the interval goes from the frequency, on its longer side."""
    low, high = wilson(count, plays)
    return max(count / plays - low, high - count / plays) if plays else 1.0


def of_mean(counts: Sequence[tuple[float, int]]) -> tuple[float, float]:
    """The interval of a mean, from two or more numbers in rising order, each with its count.

    With two numbers, the mean is a chance in other units, so Wilson's interval applies. With more,
    the normal interval is too short if a rare outcome lies far out. So it is widened to cover about
    two more plays at each extreme, as Agresti and Coull do for a chance.
    """
    least, most, plays = counts[0][0], counts[-1][0], sum(count for _, count in counts)
    if len(counts) == 2:
        low, high = wilson(counts[-1][1], plays)
        return least + low * (most - least), least + high * (most - least)
    plain, padded = _normal(counts), _normal([*counts, (least, _Z**2 / 2), (most, _Z**2 / 2)])
    return min(plain[0], padded[0]), max(plain[1], padded[1])


def _normal(counts: Sequence[tuple[float, float]]) -> tuple[float, float]:
    plays = sum(count for _, count in counts)
    mean = math.fsum(x * (count / plays) for x, count in counts)
    # hypot does not overflow where the squares would.
    deviation = math.hypot(*((x - mean) * math.sqrt(count / (plays - 1)) for x, count in counts))
    half = _Z * deviation / math.sqrt(plays)
    return mean - half, mean + half
