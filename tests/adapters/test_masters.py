import pytest

from gsruntime import GSError, Limits, Runtime, Source, World
from gsruntime.adapters import masters, players
from gsruntime.adapters.saved_scripts import PLAYER, SavedScripts
from gsruntime.adapters.serving import ServerRuntime, WorldServer


class Game:
    def __init__(self, world):
        self.world = world
        names = "Keeper", "Ada", "Old Tom"
        for name in names:
            world.add_character(name, {"Gold": 10})
        server = WorldServer(
            world,
            is_master=lambda who: who.name == "Keeper",
            is_player=lambda who: who.name in names,
            is_command=lambda name: name == "look",
        )
        self.runtime = ServerRuntime(
            world,
            path=[players.STARTER_SCRIPTS],
            limits=players.PLAYER_LIMITS,
            npc=lambda prompt: None,
            loader=SavedScripts(server),
        )
        self.masters = masters.Masters(self.runtime, server)

    def __call__(self, line, name="Keeper"):
        try:
            return "\n".join(self.masters.obey(self.world.character(name), line))
        except GSError as error:
            return players.refusal(error)


@pytest.fixture
def game():
    return Game(World())


@pytest.mark.parametrize("word", sorted(masters.COMMANDS - masters.PLAYER_COMMANDS))
def test_players_are_refused_and_masters_are_told_the_form(game, word):
    assert game(f"{word} Ada", "Ada") == f"Only a game master can use {word}."
    assert not any(line.startswith(word) for line in game("help", "Ada").split("\n"))
    for rest in ("", "--nonsense", '"', "= =", "\x1b[2J on on"):
        assert (reply := game(f"{word} {rest}")) and "\x1b" not in reply


def test_a_script_is_checked_kept_and_reverted(db):
    with World(db) as world:
        game = Game(world)
        assert game("script save luck = return 1;") == "Saved luck, version 1."
        assert game("script save luck = return nonsense;").endswith("Not saved.")
        assert game("script save luck\n// Two.\r\nreturn 2;") == "Saved luck, version 2."
        assert (game("script run luck"), game("help luck", "Ada")) == ("2", "Two.")
        assert game("script revert luck") == "Saved luck, version 3."
        assert game.runtime.start("luck", world.character("Ada")).value == 1
        assert [line[0] for line in game("script history luck").split("\n")] == [*"123"]
        assert game("script show luck 2") == "// Two.\nreturn 2;"
        assert "1 to 3" in game("script revert luck 9")
        assert game("script delete luck") == "Deleted luck."
        assert "luck" not in game.runtime.scripts()


@pytest.mark.parametrize("name", ["attack", "ATTACK", "combat", "look", "undo", "luck", "../x"])
def test_a_player_cannot_take_a_name(game, name):
    game("script save luck = return 1;")
    assert "Saved" not in game(f"script save {name} = return 2;", "Ada")
    assert (game("script list", "Ada"), game("script run luck")) == ("No script is saved.", "1")


def test_a_players_script_is_theirs_alone(game):
    game('script save note = gsSetKV(CALLER, "My.Note", "hi"); return 7;', "Old Tom")
    assert game("script run note", "Old Tom") == "7"
    assert "No script" in game("script run note", "Ada")
    assert "Only a game master" in game('script show "Old Tom/note"', "Ada")
    assert "Not saved" in game("script save other = import note;")
    assert "no script" in game("attach note to Ada on say")
    assert "Only Old Tom" in game('script run "Old Tom/note"')
    assert game("script list Old Tom") == "note"
    assert game('script delete "Old Tom/note"') == "Deleted note."


@pytest.mark.parametrize("code", ["import _key; return _key.WORD;", "return _key();"])
def test_a_players_script_cannot_read_the_games_modules(game, code):
    game('script save _key = const String WORD = "moon"; return WORD;')
    assert game(f"script save peek = {code}", "Ada").endswith("neither has _key.\nNot saved.")
    assert "Saved" in game(f"script save spy = {code}")
    own = "import combat; Integer f() { return combat.health(CALLER); } return f();"
    game(f"script save mine = {own}", "Ada")
    assert game("script run mine", "Ada") == "10"


def test_a_players_name_gives_their_script_no_rights(game):
    game.world.add_character("stdlib")
    game('script save _take = gsSetKV(gsGetCharacter("Ada"), "Gold", 0);', "stdlib")
    game("script run _take", "stdlib")
    assert "_take by stdlib, failed" in game("log --failed")


def test_a_players_scripts_are_bounded(game):
    assert "4,000 characters" in game("script save big = //" + "x" * 4000, "Ada")
    replies = [game(f"script save s{at} = return 1;", "Ada") for at in range(PLAYER.scripts + 1)]
    assert "Saved" in replies[-2] and "room for 10" in replies[-1]
    for _ in range(8):
        game("script save s0 = return 2;", "Ada")
    assert [line[0] for line in game("script history s0", "Ada").split("\n")] == [*"56789"]


def test_npcs_keys_triggers_and_runs(game):
    assert game("npc add Man on Horse") == "Added Man on Horse."
    assert "not an NPC" in game("npc remove Ada")
    assert game("set Old Tom Title = a = b") == "Old Tom Title = a = b"
    game("set Old Tom Gold =")
    assert dict(game.world.keys(game.world.character("Old Tom"))) == {"Title": "a = b"}
    game('script save _ask = gsGetText(TARGET, "Who goes there?");')
    assert "on touch" in game("attach _ask to Man on Horse on touch")
    assert game("triggers man on horse") == "_ask on touch"
    man, ada = map(game.world.character, ["Man on Horse", "Ada"])
    first, _ = (game.runtime.triggers.fire(man, "touch", target=ada)[0] for _ in range(2))
    assert game("runs --who Man on Horse").count("waits for Ada") == 2
    assert game(f"cancel {first.id}") == game("cancel --script _ask") == "Cancelled 1 run."
    assert "_ask: runs 2" in game("log --top --since 1h")
    assert game('detach "Man on Horse"') == "Took 1 trigger off Man on Horse."
    assert game("npc remove man on horse") == "Removed Man on Horse."


def test_help(game):
    assert game("help gsrand", "Ada").startswith("Integer gsRand(")
    assert "Integer attack(" in game("help combat") and "whole attack" in game("help combat.attack")
    assert "gsRoll" in game("help gsRol") and "gsWait" in game("help builtins")


def test_only_a_few_of_one_callers_prompts_wait_on_someone(game):
    keeper, ada, tom = game.world.characters()
    ask = Source('gsGetText(TARGET, "Well?"); gsGetText(TARGET, "And?");')

    def start(runtime, caller):
        return runtime.start(ask, caller, variables={"TARGET": ada})

    runs = [start(game.runtime, tom) for _ in range(6)]
    assert [each.status for each in runs] == ["waiting"] * 5 + ["failed"]
    assert "prompts_from_one" in runs[-1].error.message
    assert game.runtime.answer(runs[0].prompt.id, "yes", ada).status == "waiting"
    assert start(game.runtime, keeper).status == "waiting"
    assert all(start(game.runtime, ada).status == "waiting" for _ in range(7))
    assert start(Runtime(game.world), tom).status == "waiting"
    together = Source('gsAskAll(gsNearby(CALLER), "Well?", ["Yes"], "Yes");')
    assert Runtime(game.world, limits=Limits(prompts_from_one=6)).start(together, tom).error
