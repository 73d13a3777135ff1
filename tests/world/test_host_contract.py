import pytest

from gsruntime import Runtime, World
from gsruntime.testing import HostContract
from tests.hosts import DictHost


@pytest.fixture(autouse=True)
def _world_file(tmp_path, monkeypatch):
    (tmp_path / "world.toml").write_text("[exits]\npit = {}\n[templates.Rat]\nTeeth = 2\n")
    monkeypatch.setattr(HostContract, "file", tmp_path / "world.toml", raising=False)


def filled(world, sheets):
    for name, keys in sheets.items():
        world.add_character(name, keys)
    return world


class TestAFourMethodHost(HostContract):
    def make_host(self, sheets):
        return DictHost({name: dict(keys) for name, keys in sheets.items()})


class TestMemory(HostContract):
    elsewhere, template = "pit", "Rat"

    def make_host(self, sheets):
        return filled(World().load(self.file), sheets)


class TestDatabases(HostContract):
    durable = True
    elsewhere, template = "pit", "Rat"

    @pytest.fixture(autouse=True)
    def _database(self, db):
        self.db, self.opened = db, []
        yield
        for world in self.opened:
            world.close()

    def make_host(self, sheets):
        return filled(self.reopen(None).load(self.file), sheets)

    def reopen(self, host):
        self.opened.append(World(self.db))
        return self.opened[-1]


def test_the_contract_catches_a_host_that_drops_writes():
    class Forgetful(TestAFourMethodHost):
        def make_host(self, sheets):
            host = super().make_host(sheets)
            host.commit = lambda changes: None
            return host

    with pytest.raises(AssertionError):
        Forgetful().test_keys_keep_their_text()


def test_a_host_that_forwards_its_members_keeps_the_optional_ones(world, ada):
    class Forwarding:
        def __getattr__(self, name):
            return getattr(world, name)

    Runtime(Forwarding()).start("combat", ada)
    assert len(world.runs.started_by(ada.id)) == 1
