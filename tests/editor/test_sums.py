"""The closed form for plain dice, against the solver."""

import pytest

from gsruntime import Runtime, Source, World
from gsruntime.editor.server.hover import plain_sum


@pytest.mark.parametrize(
    "code",
    [
        "1d6",
        "3D4 + 2",
        "1d4 - 2d6 - 1",
        "1 - 1d2",
        'gsRoll("4dF")',
        'gsRoll("-d% + 3 # why")',
        'gsRoll("2d6kh5")',
    ],
)
def test_a_sum_has_the_solvers_mean_and_range(code):
    odds, found = Runtime(World()).odds(Source(f"return {code};")), plain_sum(code)
    assert found == (odds.mean, odds.outcomes[0].value, odds.outcomes[-1].value)
    assert str(found).startswith(f"Mean {float(odds.mean):g},")


def test_dropped_dice_have_only_a_range():
    assert str(plain_sum('gsRoll("10000d6kh3")')) == "Range 3 to 18."


@pytest.mark.parametrize(
    "code", ["1d0", "10001d6", "2 * 1d6", 'gsRoll("1d6!")', 'gsRoll("")', "d6"]
)
def test_anything_else_is_left_to_the_solver(code):
    assert plain_sum(code) is None
