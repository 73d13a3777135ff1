"""Scripts that move, spawn and destroy in a stored World: all or nothing, and once."""

import multiprocessing
import os
import signal

import pytest

from gsruntime import WORLD, Runtime, Source, StorageError, World
from tests.world.test_migrations import forked
from tests.world.test_rooms import ZONE, census

REARRANGE = Source("""
    Character goblin = gsSpawn("Goblin", "hall");
    gsMove(CALLER, "vault");
    gsDestroy(guard);
    gsSetKV(CALLER, "Done", "yes");
""")


@pytest.fixture
def zone(db, tmp_path):
    text = ZONE.replace('"enter"', '"every 1000"')
    (tmp_path / "zone.toml").write_text(text, encoding="utf-8")
    with World(db) as world:
        world.load(tmp_path / "zone.toml")
    return db


def rearrange(world):
    ada, guard = world.characters()
    return Runtime(world).start(REARRANGE, ada, variables={"guard": guard})


def test_a_kill_during_the_commit_leaves_nothing_and_the_retry_does_it_once(zone):
    def die_at_the_last_change():
        destroy = World.destroy_character
        World.destroy_character = lambda *x: (destroy(*x), os.kill(os.getpid(), signal.SIGKILL))
        rearrange(World(zone))

    with World(zone) as world:
        before = census(world)
        (server := forked(die_at_the_last_change)).join(30)
        assert server.exitcode == -signal.SIGKILL
        assert census(world) == before and not world.runs.due(1e14, 9)
        assert rearrange(world).status == "done"
        assert [x[:2] for x in census(world)] == [("Ada", "vault"), ("Goblin", "hall")]
        assert len(world.runs.due(1e14, 9)) == 1


def test_a_failed_commit_leaves_nothing_in_the_caches(zone, monkeypatch):
    def fail(world, character):
        destroy(world, character)
        raise StorageError("The disk is full.")

    with World(zone) as world:
        before, destroy = census(world), World.destroy_character
        with monkeypatch.context() as patch, pytest.raises(StorageError):
            patch.setattr(World, "destroy_character", fail)
            rearrange(world)
        assert census(world) == before
        assert rearrange(world).status == "done"


def test_a_server_sees_what_another_has_moved_spawned_and_destroyed(zone):
    look = Source('return $"{gsPlace(CALLER)} {gsInPlace("hall")} {gsNearby(CALLER)}";')
    with World(zone) as world, World(zone) as other:
        runtime, (ada, guard) = Runtime(world), world.characters()
        poke = Source('gsSetKV(guard, "Poked", "yes");')
        assert runtime.start(poke, ada, variables={"guard": guard}).status == "done"
        first = runtime.start(look, ada).value
        assert first.startswith("hall") and "Guard" in first
        rearrange(other)
        second = runtime.start(look, ada).value
        assert second.startswith("vault") and "Goblin" in second and "Guard" not in second
        assert runtime.start(poke, ada, variables={"guard": guard}).error
        assert not world.keys(guard)


def test_an_undo_brings_back_a_character_of_the_file_once(zone, tmp_path):
    with World(zone) as world:
        before, run = census(world), rearrange(world)
        Runtime(world).log.undo(run.id)
        assert census(world.load(tmp_path / "zone.toml")) == before
        assert not world.is_player(world.character("Guard"))


def test_no_script_makes_a_player_destroyable(zone):
    with World(zone) as world:
        runtime, ada = Runtime(world), world.character("Ada")
        assert "player" in runtime.start(Source("gsDestroy(CALLER);"), ada).error.message
        mark = Source("gsSetKV(CALLER, key, text);")
        assert runtime.start(mark, ada, variables={"key": "GS.npc", "text": "true"}).error
        assert world.is_player(ada)


# Each turn reverses the one before, so a turn that was played on a stale world would show.
TURN = Source("""
    List there = gsInPlace("vault");
    if (gsLength(there) == 0) {
        gsSpawn("Goblin", "vault");
        gsAddKV(WORLD, "Spawned", 1);
    } else {
        gsDestroy(there[0]);
    }
    if (gsPlace(CALLER) == "hall") { gsMove(CALLER, ""); } else { gsMove(CALLER, "hall"); }
""")


def test_racing_servers_take_turns(zone):
    together, turns = multiprocessing.get_context("fork").Barrier(2), 30

    def serve():
        with World(zone) as world:
            runtime, ada = Runtime(world), world.character("Ada")
            together.wait(30)
            for _ in range(turns):
                assert runtime.start(TURN, ada).error is None

    with World(zone) as world:
        world.set(WORLD, {"Spawned": 0})
        for server in [forked(serve), forked(serve)]:
            server.join(60)
            assert server.exitcode == 0
        assert world.keys(WORLD)["Spawned"] == str(turns)
        assert [x[:2] for x in census(world)] == [("Ada", "hall"), ("Guard", "hall")]
        assert not world.runs.due(1e14, 9)
