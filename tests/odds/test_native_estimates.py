"""Whole estimates that are large enough for the native engine."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from gsruntime import Runtime, Source, World
from gsruntime.odds.estimate import batches
from gsruntime.odds.native import instance

LOOP = "Integer n = 0; for (Integer i = 0; i < 20; i++) n += 1d6;"


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_STEPS", 5000)
    monkeypatch.setattr(batches, "_WORTH_COMPILING", 0)


def estimated(code, **options):
    world = World()
    ada = world.add_character("Ada", {"hp": 3})
    world.add_character("Bram", {"hp": 4})
    return Runtime(world).odds_series(Source(LOOP + code), ada, seed=5, **options)


def test_threads_that_start_the_engine_together_can_all_use_it(small_batches, monkeypatch):
    # Without its cache, the function makes a new engine each time, as it does in such a race.
    monkeypatch.setattr(instance, "_runtime", instance._runtime.__wrapped__)
    (found,) = estimated("return n % 11 == 3;", sample=5000)
    assert found.engine == "native", found.engine_note


def summary(series):
    return [(x.label, x.answers, x.samples, x.outcomes, x.errors, x.why) for x in series]


@pytest.mark.parametrize("options", [{"sample": 5003}, {"margin": 0.015}], ids=["sample", "margin"])
@pytest.mark.parametrize(
    "code",
    [
        'return [n % 2, gsRoll(1d3 + "d2")];',
        "return 6 / (n % 40) > 0;",
        'return gsChance(1, 300) ? gsGetChoice(CALLER, "?", ["a", "b"]) : gsGetKV(CALLER, "hp") + 1d2;',
        'return gsAddKV(gsGetCharacter(gsPick(["Ada", "Bram"])), "hp", n % 3);',
        "return gsMean(gsOdds(gsRand(0, n % 3))) > 0.1;",
        "return (gsChance(1, 50) ? 4000000000000000000 : n) % 3;",
    ],
)
def test_a_seed_gives_the_same_with_any_workers_and_either_engine(
    small_batches, monkeypatch, code, options
):
    one, two = (estimated(code, workers=count, **options) for count in (1, 2))
    monkeypatch.setattr(batches.Estimate, "_native_player", lambda _: None)
    python = estimated(code, **options)
    assert summary(one) == summary(two) == summary(python)
    assert {x.engine for x in one + two} == {"native"} and python[0].engine == "python"


def test_giving_up_changes_no_result_and_names_the_line(small_batches, monkeypatch):
    code = "\nreturn (n + 4000000000000000000) % 3;"
    one, two = (estimated(code, sample=8000, workers=count) for count in (1, 2))
    assert two[0].engine == "python" and "too often, most often at line 2" in two[0].engine_note
    monkeypatch.setattr(batches.Estimate, "_native_player", lambda _: None)
    assert summary(one) == summary(two) == summary(estimated(code, sample=8000))


@pytest.mark.parametrize("workers", [1, 2])
def test_the_host_is_called_only_on_the_calling_thread(small_batches, workers):
    runtime, threads = Runtime(World()), set()

    @runtime.builtin("reads")
    def gsTwice(number: int) -> int:
        threads.add(threading.current_thread())
        return 2 * number

    odds = runtime.odds(Source("return gsTwice(1d3000) % 4;"), sample=5000, workers=workers)
    assert (odds.engine, threads) == ("native", {threading.current_thread()})


ENDLESS = """
import sys, threading
from gsruntime import Runtime, Source, World

odds = Runtime(World()).odds(
    Source(sys.argv[1]), sample=10**9, workers=int(sys.argv[2]), progress=lambda _: print(flush=True)
)
print(odds.engine, odds.interrupted, odds.resolved, threading.active_count())
"""
# Now and then it asks Python something new, so Ctrl-C is first noticed in a call from the engine.
CALLS_PYTHON = "if (1d200 == 1) n = gsLength(gsToJson(1d1000000000)); return n % 2;"


@pytest.mark.skipif(os.name != "posix", reason="It sends a signal.")
@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.parametrize("code", ["return n % 2;", CALLS_PYTHON])
def test_ctrl_c_keeps_the_plays_so_far(workers, code):
    command = [sys.executable, "-c", ENDLESS, LOOP + code, workers]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            for _ in range(5):
                child.stdout.readline()
            # The signal should come in the middle of a batch, and not during the report of one.
            time.sleep(0.02)
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=30)
        finally:
            child.kill()
    assert (output.split(), errors) == (["native", "True", "1", "1"], "")


WITH_FEW_ADDRESSES = f"""
import resource, sys
from gsruntime import Runtime, Source, World

resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]) * 2**30,) * 2)
odds = Runtime(World()).odds(Source("{LOOP} return n;"), sample=30_000, seed=5, workers=2)
print(odds.engine, odds.mean, odds.engine_note)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this limit.")
def test_under_a_limit_on_addresses_fewer_threads_play_or_python_does():
    def printed(gigabytes):
        command = [sys.executable, "-c", WITH_FEW_ADDRESSES, gigabytes]
        return subprocess.check_output(command, text=True).strip().split(" ", 2)

    mean = str(estimated("return n;", sample=30_000)[0].mean)
    engine, found, note = printed("3")
    assert (engine, found) == ("python", mean) and "could not start" in note
    assert printed("7") == ["native", mean, "None"]
