"""Packs up the game behind a result, so that a live report can play it again in a browser."""

from gsruntime.balance.findings import ONLY, Grid
from gsruntime.balance.portable import portable
from gsruntime.balance.question import Variant
from gsruntime.balance.results import Comparison, LiveGame, Matchups, Study, Tuning
from gsruntime.balance.setup import Game, Setup, StudyOptions
from gsruntime.language.loading.finder import Script
from gsruntime.odds.distribution import Distribution
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character

# A browser cannot work out exact odds. It plays such a cell this often, for ±0.5% in a chance.
_PLAYS_IF_EXACT = 40_000
# A browser keeps every result of a cell in memory, so it plays one at most this often.
_MOST_PLAYS = 4_000_000


def _table_of(study: Study) -> Matchups:
    if isinstance(study, Comparison | Tuning):
        return study.after
    if not isinstance(study, Matchups):
        raise InputError("Weights have no live report. Matchups have one, with every stat.")
    return study


def _grid_of(table: Matchups) -> Grid:
    # A study that was stopped early may lack some of the rows that were asked for.
    grid = Grid.of(table.question.each)._replace(rows=table.rows)
    if grid.column_setting is None and table.columns != (ONLY,):
        # When one unit is tuned, a lone `each` gives the columns.
        return Grid(None, table.rows, grid.row_setting, table.columns)
    return grid


def live_game(
    game: Game,
    result: Study | Distribution,
    script: Script,
    caller: Character,
    options: StudyOptions,
) -> LiveGame:
    if options.get("max") or options.get("min"):
        raise InputError("A live report cannot solve for best play, since that needs Python.")
    table = None
    if isinstance(result, Distribution):
        if not result.is_numeric:
            raise InputError(
                "A live report needs outcomes that are numbers. Give --of a number or a condition."
            )
        options = options | {"of": result.question}
        cells: list[dict[str, object]] = [{}]
        plays = [round((result.samples or _PLAYS_IF_EXACT) / (result.given_chance or 1))]
    else:
        table = _table_of(result)
        asked = table.question
        options = options | {"of": asked.of, "settings": asked.settings, "seed": table.method.seed}
        cells = _grid_of(table).settings
        plays = [x.plays or _PLAYS_IF_EXACT for row in table.cells.values() for x in row.values()]
    engine = Setup(game, script, caller, None, options).engine
    plays = [min(each, _MOST_PLAYS) for each in plays]
    # A tuned table is measured on the second set of rolls.
    data = portable(engine, [*map(Variant, cells)], plays, rolls=int(isinstance(result, Tuning)))
    return LiveGame(data, tuple(plays), table)
