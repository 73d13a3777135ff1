"""Plays a script once for each way in which its rolls can fall."""

from collections import Counter
from fractions import Fraction
from math import prod
from unittest.mock import patch

from gsruntime import as_text
from gsruntime.play.journal import Chance

MOST_PATHS = 600


def every_play(play, most):
    """What each call of `play` gave, with its chance. None if there are more than `most` ways."""
    found, untried = [], [()]
    while untried and len(found) < most:
        fixed, draws = untried.pop(), []

        def below(_, count, fixed=fixed, draws=draws):
            if len(draws) >= len(fixed):
                untried.extend((*[n for n, _ in draws], other) for other in range(1, count))
            draws.append((fixed[len(draws)] if len(draws) < len(fixed) else 0, count))
            return draws[-1][0]

        with patch.object(Chance, "below", below):
            found.append((play(), Fraction(1, prod(count for _, count in draws))))
    return None if untried else found


def by_playing(runtime, source):
    """Each result's chance, or None if there are too many ways for the rolls to fall."""
    ada, found = runtime.host.character("Ada"), Counter()

    def play():
        run = runtime.start(source, ada)
        runtime.host.set(ada, {"Health.Health": None, "k": None})
        return (run.error.line, run.error.message) if run.error else as_text(run.value)

    if not (plays := every_play(play, MOST_PATHS)):
        return None
    for result, chance in plays:
        found[result] += chance
    return found


def by_odds(runtime, source):
    odds = runtime.odds(source, runtime.host.character("Ada"))
    found = Counter({text: chance for _, text, chance in odds.outcomes})
    for problem, chance in odds.errors:
        found[problem.line, problem.message] += chance
    return found
