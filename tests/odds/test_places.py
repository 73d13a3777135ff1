"""Odds with moves, spawns and `before` triggers, against every way that real runs can go."""

import pytest

from gsruntime import InputError, Policy, Runtime, Source, World

from .test_triggers import ASK, by_odds, by_playing, entry

WORLD_FILE = """
[defaults]
hp = 3
[characters.Ada]
[characters.Guard]
gs.npc = true
[characters.Pit]
gs.npc = true
[places]
Ada = "hall"
Guard = "hall"
Pit = "vault"
[exits]
hall = { north = "vault" }
vault = { south = "hall" }
[items.Rope]
[inventories.Bag]
[templates.Goblin]
hp = 2
[templates.Ogre]
hp = 4
[triggers]
"""
GO = 'gsMove(CALLER, gsPick(["hall", "vault"]));'
SPAWN = 'Character g = gsSpawn("Goblin", gsPick(["hall", "vault"]));'
EITHER = 'Character g = gsSpawn(gsPick(["Goblin", "Ogre"]), "hall");'
HIT = 'gsAddKV(g, "hp", -1d2);'
SEEN = """[gsPlace(CALLER), gsGetKV(CALLER, "hp"), gsGetKV(WORLD, "n", "0"),
    gsLength(gsNearby(CALLER)), gsLength(gsInPlace("vault")), gsIsCharacter("Goblin")]"""
BITE = 'gsAddKV(TARGET, "hp", -1d2);'
DIES = 'if (EVENT["new"] == "0") { gsSetKV(WORLD, "n", gsPlace(CALLER)); gsDestroy(CALLER); }'
BLOCKS = 'gsAddKV(TARGET, "hp", -1); gsFire(CALLER, "shout"); if (1d3 == 1) gsRefuse("No.");'
CASES = {
    "no triggers": (f"{GO} {SPAWN} {HIT} if (1d2 == 1) gsDestroy(g);", {}),
    "a destroyed character": (f"{SPAWN} if (1d2 == 1) gsDestroy(g); {HIT}", {}),
    "either of two templates": (
        f'{EITHER} {HIT} gsSetKV(WORLD, "n", g + gsGetKV(g, "hp"));',
        {},
    ),
    "a trap": (GO + GO, {"Pit": {"enter": BITE}}),
    "the way taken": (GO, {"Guard": {"leave": 'gsSetKV(WORLD, "n", EVENT["direction"]);'}}),
    "a guard": (
        GO + GO,
        {"Guard": {"before leave": BLOCKS, "shout": 'gsSetKV(WORLD, "n", TARGET);'}},
    ),
    "a guard that fails": (GO, {"Pit": {"before enter": f"{BITE} if (1d2 == 1) gsWait(1);"}}),
    "a guard that moves": (GO, {"Guard": {"before leave": 'gsMove(TARGET, "vault");'}}),
    "a guard that writes what was read": (
        f'String h = gsGetKV(CALLER, "hp"); {GO} gsSetKV(CALLER, "hp", h + "0");',
        {"Guard": {"before leave": BITE}},
    ),
    "a template's trigger": (SPAWN + GO, {"Goblin": {"enter": BITE}}),
    "a death": (f"{SPAWN} {ASK} {HIT}", {"Goblin": {"change hp": DIES}}),
    "no change in the slice of a spawn": (SPAWN + HIT, {"Goblin": {"change hp": DIES}}),
    "a gift": (
        'gsInventoryAdd(CALLER, "Bag", "Rope", 2);'
        ' gsGive(CALLER, gsGetCharacter("Guard"), "Bag", "Rope", 1d2);',
        {"Guard": {"before give": 'if (EVENT["count"] == 2) gsRefuse("No.");', "give": BITE}},
    ),
    "a summons": (GO, {"Pit": {"enter": f"{SPAWN} {HIT}"}}),
}


def maker(folder, triggers):
    lines = []
    for owner, scripts in triggers.items():
        tables = []
        for at, (on, text) in enumerate(scripts.items()):
            (folder / f"{owner}{at}.gs").write_text(text)
            tables.append(f'{{ script = "{owner}{at}", on = "{on}" }}')
        lines.append(f"{owner} = [{', '.join(tables)}]")
    (folder / "world.toml").write_text(WORLD_FILE + "\n".join(lines))

    def make():
        world = World().load(folder / "world.toml")
        return Runtime(world, path=[folder]), world.character("Ada")

    return make


@pytest.mark.parametrize("name", CASES)
def test_exact_odds_and_estimates_match_real_runs(name, tmp_path):
    script, triggers = CASES[name]
    real = by_playing(make := maker(tmp_path, triggers), script, SEEN)
    assert len(real) > 1 and by_odds(make, script, SEEN) == real
    estimate = by_odds(make, script, SEEN, sample=500, seed=1)
    assert all(abs(estimate[x] - real[x]) < 0.08 for x in {*real, *estimate})


def test_gsodds_sees_the_slices_own_spawn_and_follows_a_guard(tmp_path):
    runtime, ada = maker(tmp_path, {"Goblin": {"before leave": 'if (1d4 == 1) gsRefuse("No");'}})()
    script = 'gsSpawn("Goblin", "hall"); gsMean(gsOdds(gsMove(CALLER, "vault")))'
    assert runtime.start(entry(script), ada).value == 0.75


def test_what_cannot_be_followed_is_refused(tmp_path):
    runtime, ada = maker(tmp_path, {"Goblin": {"every 5": 'gsMove(CALLER, "vault");'}})()
    with pytest.raises(InputError, match="Goblin's Goblin0"):
        runtime.odds(entry(f"{SPAWN} gsWait(6); gsPlace(g)"), ada)


def test_a_study_plays_each_template_natively(tmp_path):
    runtime, ada = maker(tmp_path, {})()
    script = Source(
        'const String FOE = "Goblin"; Character g = gsSpawn(FOE, "hall");'
        ' gsGetChoice(CALLER, "Ready?", ["Yes"], "Yes");'
        ' return gsAddKV(g, "hp", -1) * 10 + gsLength("" + g);'
    )
    study = runtime.balance.matchups(script, ada, each={"FOE": ["Goblin", "Ogre"]}, sample=256)
    assert [each.mean for each in study.ranking] == [34, 16]
    assert study.method.engine == "native"


# In each game the right answer follows from one fact, which only the world holds.
GUESSES = {
    "a place": (GO, "gsPlace(CALLER)", '["hall", "vault"]'),
    "a spawn's place": (SPAWN, "gsPlace(g)", '["hall", "vault"]'),
    "a spawn's key": (SPAWN + HIT, 'gsGetKV(g, "hp")', '["0", "1"]'),
    "a template": (EITHER, '"" + g', '["Goblin", "Ogre"]'),
    "a destruction": (
        f"{SPAWN} if (1d2 == 1) gsDestroy(g);",
        '"" + gsIsCharacter("Goblin")',
        '["0", "1"]',
    ),
    "one of two alike": (
        'List all = [gsSpawn("Goblin", "hall"), gsSpawn("Goblin", "vault")];'
        " Character g = gsPick(all);",
        "gsPlace(g)",
        '["hall", "vault"]',
    ),
}


@pytest.mark.parametrize("is_shown", [True, False])
@pytest.mark.parametrize("name", GUESSES)
def test_best_play_follows_moves_and_spawns_in_odds_and_live(name, is_shown, tmp_path):
    before, fact, options = GUESSES[name]
    text = fact if is_shown else '"Which?"'
    script = Source(
        f"{before} String x = gsGetChoice(CALLER, {text}, {options}); return x == {fact};"
    )
    runtime, ada = (make := maker(tmp_path, {}))()
    best = runtime.best(script, ada, max=ada)
    assert best.value == (1 if is_shown else 0.5)
    best.policy.save(tmp_path / "policy.json")
    policy = Policy.load(tmp_path / "policy.json")
    assert runtime.odds(script, ada, policy=policy).mean == best.value
    for seed in range(6 * is_shown):
        runtime, ada = make()
        assert runtime.start(script, ada, seed=seed, npc=policy.npc(ada)).value == 1


@pytest.mark.parametrize(("place", "value"), [("hall", 0.5), ("vault", 1)])
def test_best_play_knows_who_hears_after_a_move(place, value, tmp_path):
    runtime, ada = maker(tmp_path, {})()
    script = Source(
        f'gsMove(CALLER, "{place}"); String word = gsPick(["a", "b"]);'
        ' gsSayAsChar(gsSpawn("Goblin", "vault"), word);'
        ' return gsGetChoice(CALLER, "Which?", ["a", "b"]) == word;'
    )
    assert runtime.best(script, ada, max=ada).value == value
