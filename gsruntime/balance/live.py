"""Packs up the game behind a result, so that a live report can play it again in a browser."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gsruntime.balance.findings import Grid
from gsruntime.balance.portable import portable
from gsruntime.balance.question import Variant
from gsruntime.balance.results import Comparison, Matchups, Study, Tuning
from gsruntime.balance.setup import Game, Setup, StudyOptions
from gsruntime.language.loading.finder import Script
from gsruntime.odds.distribution import Distribution
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character

# A browser cannot work out exact odds. It plays such a cell this often, for ±0.5% in a chance.
_PLAYS_IF_EXACT = 40_000
# A browser keeps every result of a cell in memory, so it plays one at most this often.
_MOST_PLAYS = 4_000_000


class LiveGame(NamedTuple):
    """A game in the form that a browser plays. Pass it to `html_report` as `live`.

    `data` has the rules and the tables. `plays` says how often each cell is to be played.
    """

    data: Mapping[str, Any]
    plays: tuple[int, ...]


def live_table(study: Study) -> Matchups:
    """The table of a study that a live report plays again."""
    if isinstance(study, Comparison | Tuning):
        return study.after
    if not isinstance(study, Matchups):
        raise InputError("Weights have no live report. One of matchups has a slider for each stat.")
    return study


def live_game(
    game: Game,
    result: Study | Distribution,
    script: Script,
    caller: Character,
    options: StudyOptions,
) -> LiveGame:
    if options.get("max") or options.get("min"):
        raise InputError("A live report cannot solve for best play, since that needs Python.")
    if isinstance(result, Distribution):
        if not result.is_numeric:
            raise InputError(
                "A live report needs outcomes that are numbers. Give --of a number or a condition."
            )
        options = options | {"of": result.question}
        cells: list[dict[str, object]] = [{}]
        plays = [round((result.samples or _PLAYS_IF_EXACT) / (result.given_chance or 1))]
    else:
        table = live_table(result)
        asked = table.question
        options = options | {"of": asked.of, "settings": asked.settings, "seed": table.method.seed}
        # A study that was stopped early may lack some of the rows that were asked for.
        cells = Grid.of(asked.each)._replace(rows=table.rows).settings
        plays = [x.plays or _PLAYS_IF_EXACT for row in table.cells.values() for x in row.values()]
    engine = Setup(game, script, caller, None, options).engine
    # A tuned table is measured on the second set of rolls.
    data = portable(engine, [*map(Variant, cells)], rolls=int(isinstance(result, Tuning)))
    return LiveGame(data, tuple(min(each, _MOST_PLAYS) for each in plays))
