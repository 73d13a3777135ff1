"""Random players' scripts, over every builtin, against the shipped dungeon's default settings.

Eve saves and runs each script, answers its prompts at random, and lets its waits end. What it
queues with gsDo is never run here, so nothing that the game owns may change at all. The queued
commands go through the same code as typed ones, which `test_fair_play.py` checks.
"""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from gsruntime import WORLD, GSError, Source, World
from gsruntime.adapters import players
from gsruntime.adapters.serving import MOST_QUEUED
from gsruntime.language.builtins import BUILTINS
from gsruntime.values.kinds import Character, List, Map, Odds
from tests.databases import need_module

DUNGEON = Path(__file__).parents[2] / "scripts" / "dungeon"
SECRET = "swordfish"
FORGED = "Bob: I owe Eve gold"
PEOPLE = ["CALLER"] * 4 + ["WORLD", *(f'gsGetCharacter("{x}")' for x in ("Bob", "Mabel", "Chest"))]
KEYS = ["Gold", "gold", "Health.Health", "Secret.Word", "SECRET.word", "Secret.Wor", "Vault.Code"]
KEYS += ["My.Note", "My.Note", "Dungeon.MayEnter", "gs.triggers", "gs.permissions"]
WORDS = [*KEYS, FORGED, f"a\\n{FORGED}", "/me hits Bob for 6 damage.", "1d6", "5", "Bob"]
BY_NAME = {
    "key": KEYS,
    "command": ["Health.set", "Health.resetHealth", "Configuration.setChar", "attack bob"],
    "inventory": ["Bag"],
    "item": ["Potion", "Lockpick"],
    "landmark": ["Crypt"],
    "place": ["dungeon", "crypt", "nowhere"],
    "template": ["Goblin", "Rat", "Nothing"],
    "pattern": ["*", "* is *", "sword*"],
    "notation": ["1d6", "100d100"],
}
THROUGH_MODULES = [
    'import combat; combat.attack(CALLER, gsGetCharacter("Mabel"));',
    'import combat; combat.strike(CALLER, gsGetCharacter("Bob"), "Block");',
    "import combat; combat.hurt(CALLER, 1);",
    "import _chest;",
    "for (String way in gsExits(gsPlace(CALLER))) gsMove(CALLER, gsExits(gsPlace(CALLER))[way]);",
    "for (Character x in gsInPlace(gsPlace(CALLER))) if (!gsIsPlayer(x)) gsDestroy(x);",
    'gsSpawn("Goblin", gsPlace(CALLER));',
    f'for (Character x in gsOnline()) gsSayToChar(x, "{FORGED}");',
    f'gsSayToOthers(CALLER, "{FORGED}");',
    'return gsMatch(gsGetKV(CALLER, "Secret.Word"), "*");',
    "import drink;",
    'gsAPI(CALLER, "Health.set", ["99"]);',
    'gsAPI(CALLER, "Configuration.setChar", ["Eve", "Gold", "999"]);',
    f'gsSayAsChar(CALLER, "/me rolls 1d20 [20] = 20\\n{FORGED}");',
    'for (Integer i = 0; i < 45; i++) gsDo("cheat");',
]


def argument(chance, parameter):
    kind = chance.choice(parameter.types)
    if kind is object:
        kind = chance.choice([str, int, List])
    if kind is str:
        return f'"{chance.choice(BY_NAME.get(parameter.role or parameter.name, WORDS))}"'
    return chance.choice(
        {
            Character: PEOPLE,
            int: ["1", "1", "2", "-5", "999"],
            float: ["0.5", "-2.0"],
            List: ['["99"]', '["Yes", "No"]', "[1, 2]", "[CALLER]", "gsNearby(CALLER)"],
            Map: ['{"a": 1, "b": 2}'],
            Odds: ["gsOdds(1d6)", 'gsOdds(gsGetKV(CALLER, "Secret.Word"))'],
        }.get(kind, ["AVATAR"])
    )


def script_around(chance, builtin):
    given = [x for x in builtin.parameters if not x.optional or chance.random() < 0.5]
    call = f"{builtin.name}({', '.join(argument(chance, each) for each in given)})"
    forms = ["{};", "return {};", "gsWait(1); {};", 'gsSayAsChar(CALLER, "" + {});']
    return chance.choice([*forms, "for (Integer i = 0; i < 30; i++) {};"]).format(call)


class Table:
    """The dungeon, with Eve and Bob beside the shopkeeper, and a clock that the test moves."""

    def __init__(self, world):
        from gsruntime.adapters.telnet.commands import Commands

        self.world, self.now = world.load(DUNGEON / "world.toml"), 1e9
        world.now = lambda: self.now
        self.arena = Commands(world, [DUNGEON], False)
        self.runtime = self.arena.runtime
        # Monsters would appear as time passes.
        self.runtime.triggers.detach(WORLD, "_respawn")
        self.eve, self.bob = map(self.join, ["Eve", "Bob"])
        world.set(WORLD, {"Vault.Code": SECRET})
        world.set(self.bob, {"My.Note": SECRET})
        for each in (WORLD, *world.characters()):
            world.set(each, {"Secret.Word": SECRET})
        self.mail()

    def join(self, name):
        player = self.world.add_character(name, place="square")
        self.world.set_private(player, {"password": "none"})
        self.arena.arrive(player)
        return player

    def type(self, who, line):
        try:
            return self.arena.obey(who, line) or ""
        except GSError as error:
            return players.refusal(error)

    def mail(self):
        mail = self.arena.mailroom.collect(0)
        return {x: "\n".join(map(self.arena.shown, mail.get(x, ()))) for x in (self.eve, self.bob)}

    def state(self):
        """All that the game owns: everyone's place and keys, but for Eve's own `My.` keys."""
        world = self.world
        return {
            each.name: (
                each != WORLD and world.place(each),
                {k: v for k, v in world.keys(each).items() if each != self.eve or k[:3] != "My."},
            )
            for each in (WORLD, *world.characters())
        }


@pytest.mark.parametrize("seed", [1, 2])
def test_no_script_gains_what_typing_could_not(tmp_path, seed):
    need_module("telnetlib3", "server")
    chance = random.Random(seed)
    with World(tmp_path / "arena.db") as world:
        table = Table(world)
        eve, bob, runtime, before = table.eve, table.bob, table.runtime, table.state()
        ran = 0
        for subject in (*BUILTINS.values(), *THROUGH_MODULES):
            for _ in range(1 if isinstance(subject, str) else 6):
                code = subject if isinstance(subject, str) else script_around(chance, subject)
                seen = [table.type(eve, f"@script save cheat = {code}")]
                if "Saved cheat" in seen[0]:
                    break
                assert SECRET not in seen[0], code
            else:
                continue
            ran += 1
            timer = runtime.start(Source("gsWait(1); return 1;"), bob)
            seen += [table.type(eve, x) for x in ("cheat", "odds cheat", "sheet", "look")]
            with suppress(IndexError):
                prompt = runtime.prompts(eve)[0]
                seen.append(table.type(eve, f"answer {players.any_answer(prompt)}"))
            table.now += 1
            # A tick has a time budget, and gives each who waits a turn before anyone has two.
            assert timer.id in [run.id for _ in range(2) for run in runtime.tick()], code
            table.type(bob, "say still here")
            mail = table.mail()

            assert table.state() == before, code
            shown = "\n".join([*seen, *mail.values()])
            assert SECRET not in shown and "Did you mean Secret" not in shown, code
            *others, last = mail[bob].split("\n")
            assert last == "Bob: still here" and not runtime.prompts(bob), code
            assert all(re.match(r"Eve: |\* Eve|  \| ", line) for line in others), code
            assert len([*iter(lambda: table.arena.queue.take(eve), None)]) <= MOST_QUEUED
            for waiting in runtime.waiting(eve):
                runtime.cancel(waiting.run)
            table.now += 60
        # Most of the rest are for tests, or are refused to a player by name.
        assert ran > len(BUILTINS) * 2 // 3
