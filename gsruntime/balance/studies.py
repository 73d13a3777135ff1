"""`runtime.balance`: the four studies of a roster."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Unpack

from gsruntime.balance import findings
from gsruntime.balance.constants import Constants
from gsruntime.balance.findings import Sum, mean_of, minus
from gsruntime.balance.question import Variant
from gsruntime.balance.results import (
    Comparison,
    Constant,
    LiveGame,
    Matchups,
    Mean,
    Stat,
    Study,
    Tuning,
    Weight,
    Weights,
)
from gsruntime.balance.setup import (
    Each,
    Game,
    Settings,
    Setup,
    StudyOptions,
    check_size,
    varied_in,
)
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import load
from gsruntime.odds.distribution import Distribution
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character

Version = Script | Settings | tuple[Script, Settings] | None

_MOST_WEIGHTS = 1000


class Balance:
    """Studies of a whole roster of units. Get it from `runtime.balance`.

    A study plays a script once for each cell of a table, and finds that cell's mean result. A play
    that fails raises ScriptError.

    - `each` maps one or two settings to the values to try, as in `{"A": "UNITS", "B": "UNITS"}`.
      The first setting gives the rows, and the second gives the columns. The values may be the name
      of a Map or List constant, text such as "1..5" or "Knight,Rogue", or a Python list.
    - `vary` is a pattern, or a list of them, for numbers in the script's constants. Examples are
      `MIN_DAMAGE`, `UNITS.Knight` and `UNITS.*.hp`.
    - `margin` is how close each estimate must be. For a chance, the default is 0.005.
    - `executor` plays the cells. Without one, `workers` threads do, by default one for each core.
    - `of`, `given`, `words`, `answers`, `always`, `choose`, `variables`, `settings`, `keys`,
      `confinement`, `sample`, `seed` and `progress` are as in `Runtime.odds`.
    - `max`, `min`, `hidden`, `all_knowing` and `never` are as in `Runtime.best`. With them, each
      cell is the value of best play.
    """

    def __init__(self, game: Game) -> None:
        self._game = game

    def matchups(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        each: Each | None = None,
        **options: Unpack[StudyOptions],
    ) -> Matchups:
        """The mean result for each row against each column, and the rows ranked by their means.

        Without `each`, the rows and columns are the first two `sides` that no setting fixes.
        """
        if not (each := each or self._free_sides(script, options)):
            raise InputError("Say what to try, as in --each A=UNITS --each B=UNITS.")
        setup = Setup(self._game, script, caller, each, options)
        return setup.table(setup.grid())

    def weights(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        vary: str | Sequence[str],
        each: Each | None = None,
        **options: Unpack[StudyOptions],
    ) -> Weights:
        """Find how much the mean result changes when each number is raised by one.

        If `each` has two settings, a unit's numbers are measured on that unit's row. When a unit
        meets itself, both sides get the raise. A range in decimals, such as `CRIT=0.00..1.00`,
        makes the raise one step of its last decimal place. A text of dice, such as `2d6+1`, has its
        bonus raised.
        """
        setup = Setup(self._game, script, caller, each, options)
        grid, varied = setup.grid(), setup.varied(vary, _MOST_WEIGHTS, with_dice=True)
        places, cells = grid.places, grid.settings
        variants: list[Settings] = []
        unchanged: dict[int, int] = {}
        gains: list[Sum] = []
        steps = [x.span.step if x.span else Decimal(1) for x in varied]
        for number, step in zip(varied, steps, strict=True):
            name, value, _ = number.stat
            owner = number.owner(grid.rows) if grid.column_setting else None
            field = list(places[owner].values() if owner else grid.cells)
            check_size(len(variants) + len(field))
            for at in field:
                if unchanged.setdefault(at, len(variants)) == len(variants):
                    variants.append(cells[at])
            start, more = len(variants), type(value)(Decimal(str(value)) + step)
            raised = f"{number.dice}{more:+}" if number.dice else more
            variants += (cells[at] | {name: raised} for at in field)
            gains.append(
                minus(mean_of(range(start, len(variants))), mean_of(unchanged[at] for at in field))
            )
        measured = setup.measure(variants, targets=gains)
        weights = [
            Weight(
                f"{number.stat.name} bonus" if number.dice else number.stat.name,
                gain.mean,
                gain.margin,
                findings.is_clear(gain, len(gains)),
                number.stat.value,
                1 if step == 1 else float(step),
            )
            for number, step, gain in zip(varied, steps, map(measured.combined, gains), strict=True)
            if gain
        ]
        if not (weights and (base := measured.combined(mean_of(unchanged.values())))):
            raise KeyboardInterrupt
        found = [cell for cell in measured.cells if cell]
        plays = sum(cell.plays for at in unchanged.values() if (cell := measured.cells[at]))
        return Weights(
            question=setup.question(grid),
            method=setup.method,
            is_chance=all(cell.is_chance for cell in found),
            weights=tuple(sorted(weights, key=lambda weight: -abs(weight.change))),
            base=Mean(base.mean, base.margin, plays),
        )

    def compare(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        each: Each | None = None,
        before: Version = None,
        after: Version = None,
        **options: Unpack[StudyOptions],
    ) -> Comparison:
        """What an edit does to each cell. Both versions are played on the same rolls.

        `before` and `after` are each a dict of settings, another script, or a pair of a script and
        settings. The one that is left out is `script` as it is.
        """
        if before is None and after is None:
            raise InputError("There is nothing to compare with. Give a before or an after.")
        setup = Setup(self._game, script, caller, each, options)
        versions = _version(before), _version(after)
        old = setup.grid(*versions[0])
        grids = old, setup.grid(*versions[1])._replace(start=len(old.cells))
        cells, rows = findings.pairs_of(*grids)
        if not cells:
            raise InputError("The two versions have no cell in common, so nothing can be compared.")
        variants = [
            Variant({**settings, **cell}, other)
            for grid, (other, settings) in zip(grids, versions, strict=True)
            for cell in grid.settings
        ]
        targets: list[Sum] = [minus(pair.after, pair.before) for pair in cells]
        targets += ({at: 1} for at in range(len(variants)))
        measured = setup.measure(variants, targets=targets)
        first, second = (
            findings.matchups(grid, measured, setup.question(grid, *version), setup.method)
            for grid, version in zip(grids, versions, strict=True)
        )
        return Comparison(
            question=setup.question(grids[1]),
            method=setup.method,
            is_chance=first.is_chance and second.is_chance,
            changes=findings.changes(cells, measured),
            row_changes=findings.changes(rows, measured),
            before=first,
            after=second,
        )

    def tune(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        vary: str | Sequence[str],
        aim: float = 0.5,
        tolerance: float | None = None,
        each: Each | None = None,
        **options: Unpack[StudyOptions],
    ) -> Tuning:
        """Find numbers, near the script's own, that bring every row's mean close to `aim`.

        Each pattern may have a range, as in `UNITS.*.hp=5..80`. Without one, a number may go from
        half its value to twice it. `tolerance` is how close counts as reached: 0.03 for a chance,
        and otherwise 3% of the aim. `margin` applies to the rows' means. If `each` has one setting
        and only one number or one unit is varied, the mean over all its values is tuned.

        Without `each`, the script's own matchup is tuned. But if `vary` names a unit that is not in
        that matchup, `each` is found as in `matchups`.
        """
        from gsruntime.balance.tuning import tune

        if not each:
            constants = self._constants(script, options)
            absent = constants.absent_units()
            if any(f"{x.stat.name}.".startswith(absent) for x in varied_in(constants, vary)):
                each = self._free_sides(script, options)
        return tune(Setup(self._game, script, caller, each, options), vary, aim, tolerance)

    def live_game(
        self,
        result: Study | Distribution,
        script: Script,
        caller: Character = WORLD,
        **options: Unpack[StudyOptions],
    ) -> LiveGame:
        """The game behind a result, for the `live` option of `html_report`.

        Give it the script and the options that made the result. For a comparison, that is the
        script after the edit. It raises InputError if some plays need Python, and names the line.
        """
        from gsruntime.balance.live import live_game

        return live_game(self._game, result, script, caller, options)

    def constants(
        self, script: Script, *, settings: Settings | None = None
    ) -> tuple[Constant, ...]:
        """The constants that are one number or one text, with the names that a text may be."""
        return tuple(self._constants(script, {"settings": settings}).simple())

    def sides(self, script: Script, *, settings: Settings | None = None) -> dict[str, str]:
        """The text constants that name a unit, each with the name of the Map that holds it.

        A script that reads `UNITS[A]` and `UNITS[B]` gives `{"A": "UNITS", "B": "UNITS"}`. Sides
        that share a Map come first.
        """
        return self._constants(script, {"settings": settings}).sides()

    def stats(
        self, script: Script, vary: str | Sequence[str] = "*", *, settings: Settings | None = None
    ) -> tuple[Stat, ...]:
        """The numbers that `vary` names, and where tables hold them."""
        constants = self._constants(script, {"settings": settings})
        return tuple(each.stat for each in varied_in(constants, vary))

    def _constants(self, script: Script, options: StudyOptions) -> Constants:
        given = options.get("variables"), options.get("settings")
        confinement = options.get("confinement")
        return Constants(load(self._game.programs, script, *given, confinement=confinement)[0])

    def _free_sides(self, script: Script, options: StudyOptions) -> dict[str, str]:
        sides, fixed = self._constants(script, options).sides(), options.get("settings") or {}
        return dict([side for side in sides.items() if side[0] not in fixed][:2])


def _version(version: Version) -> tuple[Script | None, Settings]:
    if isinstance(version, Mapping):
        return None, version
    return version if isinstance(version, tuple) else (version, {})
