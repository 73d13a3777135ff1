"""Questions for the tests of the workers. A worker imports this, so it must stay light."""

import os
import signal
import time

from gsruntime import Limits, Runtime, Source, World


def pid():
    yield os.getpid()


def count():
    yield from range(10**9)


def endless_script():
    world = World().load_sample()
    runtime = Runtime(world, limits=Limits(steps=10**15))
    yield os.getpid()
    while True:
        runtime.start(Source("Integer n = 0; while (true) n = 1 - n;"), world.characters()[0])


def deaf():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield os.getpid()
    time.sleep(600)


def holds_the_interpreter():
    yield os.getpid()
    time.sleep(0.1)
    sum(range(10**15))


def greedy():
    kept = b"x" * (400 << 20)
    time.sleep(600)
    yield len(kept)


def odds(snapshot):
    runtime, script, caller = snapshot.game()
    yield runtime.odds(script, caller).mean
