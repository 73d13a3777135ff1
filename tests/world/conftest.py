import pytest


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def impatient(postgres, monkeypatch):
    monkeypatch.setattr("gsruntime.world.storage.postgres.BUSY_SECONDS", 2)
    monkeypatch.setattr("gsruntime.world.storage.postgres.STALLED_SECONDS", 1)
