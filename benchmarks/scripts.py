"""The five workloads, with limits on, beside the same programs in plain Python."""

from functools import partial
from pathlib import Path
from statistics import geometric_mean

from benchmarks.timing import best_times, duration, table
from benchmarks.workloads import plain
from gsruntime import WORLD, Limits, Runtime, World

FOLDER = Path(__file__).with_name("workloads")


def play(runtime: Runtime, name: str) -> object:
    return runtime.start(name, WORLD).value


def report() -> str:
    runtime = Runtime(World(), path=[FOLDER], limits=Limits(steps=10**9))
    rows, ratios = [], []
    for name, python in plain.WORKLOADS.items():
        jobs = {"python": python, "gs": partial(play, runtime, name)}
        assert all(job() == plain.EXPECTED[name] for job in jobs.values())
        times = best_times(jobs, rounds=15)
        ratios.append(times["gs"] / times["python"])
        rows.append([name, duration(times["python"]), f"{ratios[-1]:.2f}"])
    rows.append(["geometric mean", "", f"{geometric_mean(ratios):.2f}"])
    return table(["Workload", "Plain Python", "gsruntime ÷ Python"], rows)


if __name__ == "__main__":
    print(report())
