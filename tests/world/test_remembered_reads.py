"""A world on SQLite keeps what it has read in memory, and must never give a stale answer."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest

from gsruntime import Character, InputError, World

PEOPLE = [Character(name.lower(), name) for name in ("Ada", "Bram", "Cy")]
PLACES = "", "inn", "road"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.db"


def everything(world):
    people = [
        (world.find(id=x.id), world.find(name=x.name), world.place_of(x), world.near(x))
        for x in PEOPLE
    ]
    keys = [(dict(world.keys(x)), dict(world.private(x))) for x in PEOPLE]
    return people, keys, [world.characters_in(place) for place in PLACES]


def change(world, rolls):
    who, place, keys = rolls.choice(PEOPLE), rolls.choice(PLACES), {"k": rolls.randrange(99)}
    changes = [
        partial(world.add_character, who.name, keys, place=place, id=who.id),
        partial(world.remove_character, who),
        partial(world.move, who, place),
        partial(world.set, who, keys),
        partial(world.set_private, who, keys),
    ]
    with suppress(InputError):
        rolls.choice(changes)()


@pytest.mark.parametrize("seed", range(3))
def test_it_reads_what_a_new_connection_reads(path, seed):
    rolls = random.Random(seed)

    def rolled_back():
        with suppress(KeyError), world.transaction():
            change(world, rolls)
            everything(world)
            raise KeyError

    def in_a_transaction():
        with world.transaction():
            return everything(world)

    with World(path) as world, World(path) as other:
        steps = [
            lambda: change(world, rolls),
            lambda: change(world.sibling("default"), rolls),
            lambda: change(world.sibling("another"), rolls),
            lambda: change(other, rolls),
            lambda: (world.close(), change(other, rolls)),
            lambda: world.defer_flush(lambda: change(world, rolls))(),
            lambda: world.defer_flush(rolled_back)(),
            rolled_back,
        ]
        for _ in range(100):
            rolls.choice(steps)()
            seen = rolls.choice([in_a_transaction, partial(everything, world)])()
            with World(path, read_only=True) as fresh:
                assert seen == everything(fresh)


def test_a_remembered_read_is_never_of_something_that_is_not_on_disk(path):
    with World(path) as world, closing(sqlite3.connect(path)) as other:
        ada = world.add_character("Ada")
        world.defer_flush(partial(world.set, ada, {"Gold": 5}))
        with ThreadPoolExecutor() as pool:
            assert pool.submit(world.keys, ada).result()["Gold"] == "5"
        assert other.execute("SELECT 1 FROM gs_sheets WHERE body LIKE '%Gold%'").fetchall()


def test_a_batch_reads_nothing_twice(path):
    with World(path) as world:
        ada, *_ = [world.add_character(each.name, id=each.id) for each in PEOPLE]
        world.defer_flush(partial(world.set, ada, {"Gold": 5}))
        first, statements = world.defer_flush(partial(everything, world)), []
        world._database._connection.set_trace_callback(statements.append)
        second = world.defer_flush(partial(everything, world))
        assert statements == [] and first() == second()
