import json

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from gsruntime import Runtime, World
from gsruntime.cli import main

pytest_plugins = ["tests.databases", "tests.browser"]

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


class Clock:
    now = 1_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def world():
    return World().load_sample()


@pytest.fixture
def ada(world):
    return world.character("Ada")


@pytest.fixture
def bram(world):
    return world.character("Bram")


@pytest.fixture
def delivered():
    return []


@pytest.fixture
def runtime(world, clock, delivered, tmp_path):
    return Runtime(world, path=[tmp_path], clock=clock, deliver=delivered.append)


@pytest.fixture
def gsr(tmp_path, monkeypatch):
    """Runs the command in an empty folder. With --json, the result has the parsed `data`."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, input=None):
        result = CliRunner().invoke(main, [*map(str, arguments)], input, catch_exceptions=False)
        result.data = json.loads(result.stdout) if "--json" in arguments else None
        return result

    return invoke
