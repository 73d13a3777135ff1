"""A seed gives the same table on any `Executor`, whose workers have no files and no world."""

import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from gsruntime import Runtime, World
from gsruntime.balance.question import PlayFailed, Variant
from tests.balance.engines import engine_for, figures
from tests.databases import need_module

ROSTER = Path(__file__).parents[2] / "scripts" / "roster"
UNITS = "Militia", "Knight", "Rogue", "Troll", "Mage"
GRID = [Variant({"A": a, "B": b}) for a in UNITS for b in UNITS]


class Watched:
    """Passes jobs on to an executor, and keeps each parcel with its future."""

    def __init__(self, executor):
        self.executor, self.parcels, self.futures = executor, [], []

    def submit(self, function, parcel):
        self.parcels.append(parcel)
        self.futures.append(self.executor.submit(function, parcel))
        return self.futures[-1]

    @property
    def played(self):
        return [future.result() is not None for future in self.futures]


def duels(executor=None, folder=ROSTER, **options):
    engine = engine_for(folder / "duel.gs", executor=executor)
    return figures(engine.measure(GRID, exact=False, **options))


def test_processes_need_no_files(tmp_path):
    folder = shutil.copytree(ROSTER, tmp_path / "roster")

    class FilesHidden(Watched):
        def submit(self, function, parcel):
            folder.rename(tmp_path / "hidden")
            (future := super().submit(function, parcel)).result()
            (tmp_path / "hidden").rename(folder)
            return future

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        watched = FilesHidden(processes)
        assert duels(watched, folder, margin=0.015) == duels(margin=0.015)
    assert watched.played and all(watched.played)


def on_threads(text, runtime, caller, variants):
    with ThreadPoolExecutor(2) as threads:
        watched = Watched(threads)
        engine = engine_for(text, runtime=runtime, caller=caller, executor=watched)
        sent = figures(engine.measure(variants, exact=False))
    here = engine_for(text, runtime=runtime, caller=caller).measure(variants, exact=False)
    assert sent == figures(here)
    return watched


def test_a_parcel_carries_the_keys_that_plays_read_and_no_others():
    world = World()
    ada = world.add_character("Ada", {"Luck": 4, "Rare": 3, "Password": "swordfish"})
    text = """const Integer N = 1; Integer luck = gsGetKV(gsGetCharacter("Ada"), "Luck");
    if (gsChance(N, 3000)) luck = gsGetKV(CALLER, "Rare"); gsSetKV(CALLER, "Seen", 1); return 1d8 > luck;"""
    watched = on_threads(text, Runtime(world), ada, [Variant({"N": 0})])
    assert all(watched.played) and not any(b"swordfish" in each for each in watched.parcels)
    assert not all(on_threads(text, Runtime(world), ada, [Variant()]).played)


def test_a_game_with_the_hosts_own_builtins_is_played_here():
    runtime = Runtime(world := World())

    @runtime.builtin("pure")
    def gsTwice(n: int) -> int:
        return 2 * n

    assert not on_threads(
        "return gsTwice(1d6) > 20;", runtime, world.add_character("Ada"), [Variant()]
    ).parcels


@pytest.mark.parametrize(("result", "is_chance"), [("1d6 > N", True), ("gsChance(1, N) ? 2 : 0", False), ("1d2 > 1 ? 1 : -1", False)])  # fmt: skip
def test_best_play_is_solved_on_workers(result, is_chance):
    world = World()
    text = f'const Integer N = 1; if (gsGetChoice(CALLER, "?", ["a", "b"]) == "a") return 1d4 > 3; return {result};'
    options = {"runtime": Runtime(world), "caller": world.add_character("Ada"), "max": "Ada"}
    variants = [Variant({"N": n}) for n in (3, 4, 5)]
    with ThreadPoolExecutor(2) as threads:
        sent = engine_for(text, executor=(watched := Watched(threads)), **options).measure(variants)
    assert figures(sent) == figures(engine_for(text, **options).measure(variants))
    assert watched.played == [True, True]
    assert all(cell.is_chance == is_chance for cell in sent.cells)


def test_a_play_that_fails_on_a_worker_is_reported_as_it_is_here():
    def error(executor):
        with pytest.raises(PlayFailed) as raised:
            engine_for("return 1 / gsRand(0, 999);", executor=executor).measure([Variant()], plays=20_000, exact=False)  # fmt: skip
        return str(raised.value)

    with ThreadPoolExecutor(2) as threads:
        assert error(threads) == error(None)


def test_a_dask_cluster_gives_the_same_table_though_a_worker_is_killed():
    need_module("distributed", "cluster")
    import distributed

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        victims = [min(client.run(os.getpid).values())]

        class Killing(Watched):
            def submit(self, function, parcel):
                future = super().submit(function, parcel)
                if len(self.futures) == 4:
                    os.kill(victims.pop(), signal.SIGKILL)
                return future

        watched = Killing(client.get_executor())
        assert duels(watched) == duels()
        assert not victims and all(watched.played)
