import re
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from gsruntime import InputError, Runtime, World, protocols
from gsruntime.world.host import FullHost, WriteGuard
from tests.databases import need_module

TYPED = """
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from gsruntime import AsyncHost, Character, World, protocols as p

class Good(p.GuardsWrites, p.HasTransaction, p.KnowsWhoIsOnline):
    async def find(self, *, name: str | None = None, id: str | None = None) -> None: ...
    async def near(self, who: Character) -> list[Character]: return []
    def keys(self, who: Character) -> dict[str, int]: return {}
    async def commit(self, changes: object) -> None: ...
    async def may_write(self, who: Character, key: str) -> bool: return True
    def online(self, who: Character) -> bool: return True
    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        yield

class Slip(p.GuardsWrites):
    def may_writ(self, who: Character, key: str) -> bool: return True

class Wrong(p.KnowsWhoIsOnline, p.HasRuns):
    def online(self, name: str) -> bool: return True  # override
    runs = 3  # assignment

hosts: list[AsyncHost] = [Good(), World()]
clock: p.HasClock = Good()  # assignment
Slip()  # abstract
"""


def test_mypy_checks_the_optional_members(tmp_path):
    need_module("mypy", "lint")
    (tmp_path / "game.py").write_text(TYPED)
    options = "--strict", "--follow-imports=silent", tmp_path / "game.py"
    command, root = [sys.executable, "-m", "mypy", *options], Path(__file__).parents[1]
    said = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    found = set(re.findall(r"game.py:(\d+): error: .*\[(\w+)\]", said))
    lines = enumerate(TYPED.splitlines(), 1)
    assert found == {(str(at), x.partition("# ")[2]) for at, x in lines if "# " in x}, said


def test_every_optional_member_has_a_protocol():
    kinds = [
        x for x in vars(protocols).values() if getattr(x, "__module__", "") == protocols.__name__
    ]
    classes = [x for x in kinds if isinstance(x, type) and not x.__name__.endswith("Store")]
    typed = {name for x in classes for name in (*vars(x), *x.__annotations__)}
    assert {name for name in vars(FullHost) if not name.startswith("_")} <= typed


def host_with(names):
    return type(
        "Game", (), dict.fromkeys(["find", "near", "keys", "commit", *names], lambda *_: {})
    )()


SLIPS = """may_writ maywrite mayWrite may_wrtie may_writes has_permision has_permissions onevent on_evnt
transation transcation onlien delivr deliiver defualts catalouge"""


@pytest.mark.parametrize("name", SLIPS.split())
def test_a_near_miss_is_warned_of_where_the_runtime_is_made(name):
    with pytest.warns(
        UserWarning, match=rf"never calls the host's {name}\. Did you mean"
    ) as caught:
        Runtime(host_with([name]))
    assert [each.filename for each in caught] == [__file__]


def test_ordinary_names_are_not():
    names = """players play played prayer payer layer run logs login row new posts port cost default
    delivery delivered delver on_line offline on_enter emit_event events transactions catalog read
    loading heading ready searched research may_read can_write write _may_write permissions"""
    with warnings.catch_warnings(action="error"):
        for host in (World(), host_with(names.split()), host_with(["may_write", "may_writ"])):
            assert Runtime(host).host is host


@pytest.mark.parametrize(
    "guard, extras",
    [
        (lambda who, key: (who, key), ()),
        (lambda who, key, by: (who, key, by), ("Ada",)),
        (lambda who, key, by, name: (who, key, by, name), ("Ada", "s")),
        (lambda who, key, caller=0, script=0: (who, key, caller, script), ("Ada", "s")),
        (lambda who, key, strict=0, script=0: (who, key, strict, script), (0, 0)),
        (lambda *given: given, ()),
    ],
)
def test_may_write_is_given_what_it_asks_for(guard, extras):
    assert WriteGuard(guard).for_run("Ada", "s")("Bram", "k") == ("Bram", "k", *extras)


@pytest.mark.parametrize("guard", [lambda key: True, lambda who, key, *, caller: True])
def test_a_may_write_of_another_shape_is_refused_at_once(guard):
    world = World()
    world.may_write = guard
    with pytest.raises(InputError, match=r"Write may_write\(character, key\) or"):
        Runtime(world)
