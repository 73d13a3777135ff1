"""Places, moves, spawns and destructions: what a slice sees, commits and can undo."""

import pytest

from gsruntime import Confinement, Limits, Runtime, ScriptError, Source, World

WORLD_FILE = """
[characters.Ada]
Gold = 5
[characters.Bram]
Gold = 5
[characters.Guard]
gs.npc = true
Gold = 9
[places]
Ada = "hall"
Bram = "vault"
Guard = "hall"
[exits]
hall = { north = "vault" }
vault = { south = "hall" }
[templates.Goblin]
Health.Health = 7
[triggers]
Goblin = { script = "_tick", on = "every 5" }
"""
SPAWN = 'Character g = gsSpawn("Goblin", "hall");'
GUARD = 'gsGetCharacter("Guard")'


class Game:
    def __init__(self, world, folder):
        self.world, self.folder, self.time, self.heard = world, folder, 1000.0, []
        (folder / "world.toml").write_text(WORLD_FILE)
        (folder / "_tick.gs").write_text('gsAddKV(CALLER, "Health.Health", 1);')
        world.load(folder / "world.toml")
        self.ada, self.bram, self.guard = map(world.character, ("Ada", "Bram", "Guard"))
        self.restart()

    def restart(self, **options):
        self.runtime = Runtime(
            self.world,
            path=[self.folder],
            clock=lambda: self.time,
            deliver=self.heard.append,
            **options,
        )

    def run(self, text, **options):
        return self.runtime.start(Source(text), self.ada, **options)

    def value(self, text):
        run = self.run(text)
        assert run.error is None
        return run.value

    def attach(self, owner, on, text):
        name = f"_script{len(list(self.folder.iterdir()))}"
        (self.folder / f"{name}.gs").write_text(text)
        self.runtime.triggers.attach(owner, name, on)

    def tick(self, seconds):
        self.time += seconds
        return self.runtime.tick()

    def state(self):
        world = self.world
        return {x: (world.place(x), dict(world.keys(x))) for x in world.characters()}

    def goblins(self):
        return [x for x in self.world.characters() if x.name == "Goblin"]


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def game(request, tmp_path):
    place = {"memory": None, "sqlite": tmp_path / "game.db"}.get(request.param, "")
    with World(request.getfixturevalue("postgres").new_database() if place == "" else place) as x:
        yield Game(x, tmp_path)


in_memory = pytest.mark.parametrize("game", ["memory"], indirect=True)


def test_a_slice_sees_its_own_changes(game):
    seen = game.value(f"""{SPAWN}
        gsAddKV(g, "Health.Health", 1); gsMove(CALLER, "vault"); gsMove(g, "vault");
        gsDestroy({GUARD});
        return [gsGetKV(g, "Health.Health"), gsPlace(g), gsNearby(g), gsInPlace("hall"),
            gsGetCharacter("goblin") == g, gsIsCharacter("Guard"), gsIsPlayer(g),
            gsIsPlayer(CALLER), gsExits("vault"), gsLength(gsOnline())];""")
    assert seen == ["8", "vault", [game.bram, game.ada], [], 1, 0, 0, 1, {"south": "hall"}, 2]
    assert {x.name: at for x, (at, _) in game.state().items()} == dict.fromkeys(
        ("Ada", "Bram", "Goblin"), "vault"
    )
    game.tick(5)
    assert game.world.keys(*game.goblins())["Health.Health"] == "9"


def test_a_failure_changes_nothing_and_an_undo_takes_all_back(game):
    game.attach(game.guard, "every 7", 'gsAddKV(CALLER, "Gold", 1);')
    before, script = game.state(), f'{SPAWN} gsMove(CALLER, "vault"); gsDestroy({GUARD});'
    assert game.run(script + 'gsFail("no");').error
    assert game.state() == before
    run = game.run(script)
    assert list(map(str, run.rearranged)) == [
        'Goblin was spawned in "hall"',
        'Ada moved from "hall" to "vault"',
        'Guard was destroyed in "hall"',
    ]
    assert set(run.rearranged) <= set(game.runtime.log.slices(run=run.id)[0].changes)
    assert game.runtime.log.trace(run.id)
    assert game.runtime.log.undo(run.id).left == ()
    assert game.state() == before
    assert len(game.tick(7)) == 1
    assert game.world.keys(game.guard)["Gold"] == "10"


@in_memory
def test_an_undo_leaves_one_who_has_moved_on(game):
    run = game.run(f'gsMove({GUARD}, "vault");')
    game.world.move(game.guard, "")
    assert len(game.runtime.log.undo(run.id).left) == 1


def test_a_replay_does_nothing_twice(game):
    run = game.run(f'{SPAWN} gsMove(g, "vault"); gsGetText(CALLER, "?"); return [g, gsPlace(g)];')
    game.world.move(*game.goblins(), "hall")
    game.restart()
    assert game.runtime.answer(run.prompt.id, "x", by=game.ada).value == [*game.goblins(), "hall"]


def test_a_move_asks_and_then_tells(game):
    game.attach(
        game.guard, "before leave", 'if (gsGetKV(TARGET, "Gold") == "5") { gsRefuse("No."); }'
    )
    note = 'gsSetKV(CALLER, "Saw", EVENT["from"] + EVENT["to"] + EVENT["direction"] + TARGET);'
    game.attach(game.guard, "leave", note)
    game.attach(game.bram, "enter", note)
    assert game.value('return gsMove(CALLER, "vault");') == 0
    assert (game.world.place(game.ada), game.heard[-1].text) == ("hall", "No.")
    assert game.value('gsSetKV(CALLER, "Gold", 0); return gsMove(CALLER, "vault");') == 1
    assert {game.world.keys(x)["Saw"] for x in (game.guard, game.bram)} == {"hallvaultnorthAda"}


@in_memory
def test_a_guard_that_refuses_loses_its_own_spawn(game):
    game.attach(game.bram, "before enter", f'{SPAWN} gsSayAsChar(g, "Boo"); gsRefuse("No.");')
    assert game.value(f'gsMove({GUARD}, "vault"); return gsIsCharacter("Goblin");') == 0
    assert game.goblins() == []


@in_memory
def test_speech_reaches_those_who_were_there(game):
    game.value(
        f'Character g = {GUARD}; gsSayAsChar(g, "Bye"); gsMove(g, "vault");'
        'gsSayAsChar(g, "Argh"); gsDestroy(g);'
    )
    assert [(x.text, x.to) for x in game.heard] == [("Bye", game.ada), ("Argh", game.bram)]


@pytest.mark.parametrize(
    "use",
    [
        'gsGetKV(g, "Health.Health")',
        'gsSetKV(g, "A", 1)',
        "gsPlace(g)",
        'gsSayAsChar(g, "Hi")',
        'gsMove(g, "vault")',
        "gsDestroy(g)",
        "gsNearby(g)",
    ],
)
@pytest.mark.parametrize("wait", ["", 'gsGetText(CALLER, "?");'])
@in_memory
def test_a_destroyed_character_is_an_error(game, use, wait):
    run = game.run(f"{SPAWN} gsDestroy(g); {wait} return {use};")
    run = game.runtime.answer(run.prompt.id, "x", by=game.ada) if wait else run
    assert "Goblin has been destroyed" in run.error.message


def test_destroying_ends_runs_and_timers(game):
    game.attach(game.guard, "every 5", "gsDestroy(CALLER);")
    game.runtime.start(Source('gsGetText(gsGetCharacter("Ada"), "Well?");'), game.guard)
    assert [x.error for x in game.tick(5)] == [None]
    assert (game.heard[-1].to, game.heard[-1].text) == (game.ada, "Guard is gone.")
    assert list(game.world.runs.due(1e12, 10)) == []


@in_memory
def test_a_run_that_destroys_its_caller_goes_on(game):
    game.attach(game.guard, "touch", f"gsDestroy(CALLER); gsWait(3); {SPAWN}")
    game.runtime.triggers.fire(game.guard, "touch")
    assert [x.error for x in game.tick(3)] == [None]
    assert len(game.goblins()) == 1


@pytest.mark.parametrize("use", ['gsSetKV(g, "A", 1)', 'gsMove(g, "vault")', "gsDestroy(g)"])
def test_a_destruction_in_the_meantime_is_noticed(game, use):
    def meddle(prompt):
        if game.world.find(id=game.guard.id):
            game.world.remove_character(game.guard)
        return "x"

    game.restart(npc=meddle)
    run = game.run(f'Character g = {GUARD}; {use}; gsGetText(CALLER, "?");')
    assert "no character named" in run.error.message
    assert not game.world.keys(game.guard)


@in_memory
@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("gsDestroy(CALLER);", "Ada is a player"),
        ("gsDestroy(WORLD);", "WORLD is in no place"),
        ('gsMove(CALLER, "valut");', "Did you mean vault?"),
        ('gsMove(CALLER, "north");', 'gsExits(place)["north"]'),
        ('gsSpawn("Orc", "hall");', 'no template named "Orc"'),
    ],
)
def test_mistakes(game, script, error):
    assert error in str(game.run(script).error)


@in_memory
@pytest.mark.parametrize("count", [100, 101])
def test_the_quota_of_one_run(game, count):
    run = game.run(f"for (Integer i in gsRange(0, {count})) {{ {SPAWN} }}")
    assert len(game.goblins()) == (0 if run.error else 100)
    assert (count > 100) == ("spawned more than 100" in str(run.error))


@pytest.mark.parametrize("most", [3, 4])
def test_the_quota_holds_through_waits_and_triggers(game, most):
    game.restart(limits=Limits(spawns=most))
    game.attach(game.guard, "call", SPAWN)
    game.attach(game.guard, "call", SPAWN)
    game.run(f'{SPAWN} gsWait(1); gsSpawn("Goblin", "hall"); gsFire({GUARD}, "call");')
    game.tick(1)
    assert len(game.goblins()) == most


@in_memory
@pytest.mark.parametrize(
    "call",
    ['gsSpawn("Goblin", "hall")', 'gsMove(CALLER, "vault")', f"gsDestroy({GUARD})", "gsOnline()"],
)
def test_no_wildcard_grants_these(game, call):
    name, wide = call.partition("(")[0], {"read": "anyone", "write": "anyone"}
    with pytest.raises(ScriptError, match=name):
        game.run(f"return {call};", confinement=Confinement(builtins=["*", "gs*"], **wide))
    granted = Confinement(builtins=["*", name], **wide)
    assert game.run(f"return {call};", confinement=granted).error is None


@in_memory
@pytest.mark.parametrize(
    "call",
    [
        'gsInPlace("vault")',
        'gsExits("vault")',
        'gsExits("nowhere")',
        f"gsPlace({GUARD})",
        f"gsIsPlayer({GUARD})",
        'gsMove(CALLER, "vault")',
        f"gsDestroy({GUARD})",
        'gsSpawn("Goblin", "hall")',
    ],
)
def test_a_stranger_sees_only_its_own_place(game, call):
    rules = Confinement(builtins=["*", "gsMove", "gsSpawn", "gsDestroy"])
    assert game.run(f"return {call};", confinement=rules).error.kind == "confined"
    assert game.run("return gsExits(gsPlace(CALLER));", confinement=rules).value == {
        "north": "vault"
    }


class OldHost:
    """It has the four methods, and some names that mean something else."""

    place, exits, move, is_player = "tavern", 3, None, len

    def __init__(self, world):
        self.find, self.near, self.keys = world.find, world.near, world.keys
        self.commit = world.commit


@in_memory
def test_a_host_without_places_is_told_what_to_add(game):
    runtime = Runtime(OldHost(game.world))
    assert runtime.start(Source("return gsNearby(CALLER);"), game.ada).value == [game.guard]
    assert "must add place_of" in runtime.start(Source("gsPlace(CALLER);"), game.ada).error.message
    assert "spawn_character" in runtime.start(Source(SPAWN), game.ada).error.message


@in_memory
def test_a_command_that_gs_api_catches_leaves_nothing(game):
    (game.folder / "summon.gs").write_text(
        f'Integer now(Character who, List words) {{ {SPAWN} gsMove(CALLER, "vault"); gsDestroy({GUARD}); gsFail("no"); }}'
    )
    game.runtime.script_command("Summon.now", "summon.now")
    game.attach(game.bram, "enter", 'gsSetKV(CALLER, "Saw", 1);')
    before = game.state()
    seen = game.value('Response r = gsAPI(CALLER, "Summon.now", []); return gsNearby(CALLER);')
    assert seen == [game.guard] and game.state() == before


@pytest.mark.parametrize("game", ["sqlite", "postgresql"], indirect=True)
def test_a_commit_that_is_cut_short_is_done_once_later(game, monkeypatch):
    def crash(*_):
        raise ZeroDivisionError

    before = game.state()
    run = game.run(f'gsGetText(CALLER, "?"); {SPAWN} gsMove(CALLER, "vault"); gsDestroy({GUARD});')
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("gsruntime.play.rearranging.count_spawns", crash)
        game.runtime.answer(run.prompt.id, "x", by=game.ada)
    assert game.state() == before
    game.restart()
    assert len(game.runtime.answer(run.prompt.id, "x", by=game.ada).rearranged) == 3
    assert len(game.goblins()) == len(game.tick(5)) == 1


@in_memory
def test_the_hosts_protected_keys_hold_for_one_just_spawned(game):
    game.world.may_write = lambda who, key: key not in ("Rank", "Health.Health")
    game.restart()
    assert "may not change Rank" in game.run(SPAWN + 'gsSetKV(g, "Rank", 9);').error.message
    assert game.goblins() == []
    assert game.run(SPAWN + 'gsSetKV(g, "Gold", 9);').error is None


@in_memory
def test_a_confined_script_may_edit_only_what_it_spawned_itself(game):
    rules = Confinement(builtins=["*", "gsSpawn"], write="editable", authors=[game.ada.id])
    assert game.run(SPAWN + 'gsSetKV(g, "Gold", 9);', confinement=rules).error is None
    game.world.remove_character(*game.goblins())
    (game.folder / "_edit.gs").write_text('gsSetKV(gsGetCharacter("Goblin"), "Gold", 9);')
    game.runtime.triggers.attach(game.guard, "_edit", "before leave", confinement=rules)
    game.value(SPAWN + 'gsMove(CALLER, "vault");')
    assert "Gold" not in game.world.keys(*game.goblins())
