import copy
import pickle

import pytest

from gsruntime import Confinement, Limits, Runtime, Source
from gsruntime.world.confinement import limits_under, stored_confinement
from tests.play.test_confined_rules import kind, play

CATALOGUE = {
    "currencies": {"Coin": {"coins": {"c": {"short": "c", "value": 1}}}},
    "groups": {"Wolves": {"adds": {"Secret.Rank": 2}}},
}


@pytest.mark.parametrize(
    "code",
    [
        'gsSetKV(CALLER, "Health.Health", 9999)',
        'gsRemoveKV(CALLER, "Cooldowns.pray")',
        'gsAddBalance(CALLER, "Coin", 1000000)',
        'gsJoinGroup(CALLER, "Wolves")',
        'gsSayAsHUD(CALLER, "Ada wins.")',
    ],
)
def test_a_stranger_cannot_change_the_games_keys_or_narrate(world, code):
    before = world.export()
    assert kind(play(Runtime(world, catalogue=CATALOGUE), code)) == "confined"
    assert world.export() == before


@pytest.mark.parametrize("key", ["Secret.Role", "SECRET.role", "Secret.Default", "Secret.Rank"])
@pytest.mark.parametrize("pattern", ["*", "S*", "Secret*", "*.*", "*secret.*"])
def test_no_wildcard_reads_a_secret(world, ada, key, pattern):
    world.set(ada, {"Secret.Role": "wolf", "gs.groups": '["Wolves"]'})
    world.set_defaults({"Secret.Default": 7})
    runtime, code = Runtime(world, catalogue=CATALOGUE), f'gsGetKV(CALLER, "{key}")'
    assert kind(play(runtime, code, Confinement(read={"anyone": pattern}))) == "confined"
    named = Confinement(read={"caller": [pattern, "Secret.*"]})
    assert play(runtime, code, named).value == play(runtime, code, None).value


def test_naming_one_secret_opens_no_other(runtime, world, ada):
    world.set(ada, {"Secret.Role": "wolf", "Secret.Name": "Rex"})
    rules = Confinement(read={"caller": ["*", "Secret.Name"]})
    assert play(runtime, 'gsGetKV(CALLER, "Secret.Name")', rules).value == "Rex"
    assert kind(play(runtime, 'gsGetKV(CALLER, "Secret.Role")', rules)) == "confined"
    assert "Secret.Role" in play(runtime, 'gsGetKV(CALLER, "SecretRole")', None).error.hint
    assert "Secret.Role" not in play(runtime, 'gsGetKV(CALLER, "SecretRole")').error.hint


def test_a_confinement_changes_only_the_limits_that_it_names():
    usual = Limits(steps=9_000_000, messages=3)
    rules = Confinement(limits=Limits(steps=Limits().steps))
    stored = stored_confinement(rules.to_data())
    for each in (rules, stored, copy.deepcopy(rules), pickle.loads(pickle.dumps(rules))):
        limits = limits_under(each, usual)
        assert (limits.steps, limits.messages, limits.confined_length) == (1_000_000, 3, 32_000)
    assert rules != Confinement(limits=Limits())


def test_a_strangers_odds_have_the_budget_of_gs_odds():
    assert limits_under(Confinement(), Limits()).analysis_steps == Limits().odds_steps
    generous = Confinement(limits=Limits(analysis_steps=10**8))
    assert limits_under(generous, Limits()).analysis_steps == 10**8


def test_a_confinement_that_was_stored_in_format_2_keeps_its_rights(runtime, world, ada):
    world.set(ada, {"Secret.Role": "wolf"})
    rules = {name: {"caller": ["*"]} for name in ("read", "write", "speak", "prompt")}
    stored = stored_confinement(rules | {"limits": {"source_bytes": 262_144}})
    code = 'gsSetKV(CALLER, "Gold", 1); gsSayAsHUD(CALLER, "x"); gsGetKV(CALLER, "Secret.Role")'
    script = Source(" " * 40_000 + code, entry=True)
    assert runtime.start(script, ada, confinement=stored).value == "wolf"
    fresh = stored_confinement(Confinement().to_data())
    assert kind(play(runtime, 'gsGetKV(CALLER, "Secret.Role")', fresh)) == "confined"
