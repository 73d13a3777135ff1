"""GPHUD's builtins, on the built-in world and on a host of four methods."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

from gsruntime import (
    Avatar,
    Character,
    InputError,
    LinkMessage,
    Runtime,
    ScriptError,
    Source,
    Teleport,
    WebsiteOffer,
    World,
    as_text,
)
from gsruntime.language.builtins import BUILTINS
from gsruntime.tools.gphud.operators import BUILTIN_NAMES
from tests.hosts import DictHost

REALM = Path(__file__).parents[1] / "fixtures" / "realm.toml"
# A and B are Ada, who is the CALLER, and Bram. Each prompt is answered with "Bram".
RESULTS = """
[gsRand(4, 4), gsListFind([1, "a"], "a"), gsListFindFrom([7, 7], 1, 7), gsIsANumber("1.5")] => 4[4,1,1,0]
[gsDefined("A"), gsDefined("Z"), gsLength(gsNewLine()), gsGetUnixTime()] => 4[1,0,1,1000000]
[gsSelectCharacter(A, ""), gsSelectCharacterSpecifyManual(A, "", 1), gsGetText(A, ""), gsGetChoice(A, "", ["bram"])] => 4[Bram,Bram,Bram,bram]
[gsSayAsChar(A, ""), gsSayAsHUD(A, ""), gsSayToChar(A, "")] => 3[0,0,0]
[gsSayAsCharIfOnline(A, ""), gsSayAsHUDIfOnline(A, ""), gsSayToCharIfOnline(A, "")] => 3[1,1,1]
[gsTeleport(A, "temple"), gsOfferWebsite(A, "https://example.org", ""), gsObjectEmitLinkMessage("u", 1, "", "")] => 3[0,0,0]
[gsGetCharacter("bram"), gsGetPlayersName(B), gsGetPlayersUUID(B) != "", gsGetPlayersName(WORLD)] => 4[Bram,Bram,1,]
[gsSetCharacterKVs(B, ["x", "1"]), gsGetKV(B, "X"), gsGetCharacterKV(B, "Health.Health")] => 3[0,1,]
[gsHasPermission("edit.characters.Block"), gsHasPermission("Edit.Gold")] => 2[1,0]
[gsAPIX(A, "Configuration.setChar", [B, "Characters.Block", 5]), gsGetKV(B, "Characters.Block")] => 2[Ada: set Characters.Block of Bram to 5,5]
[gsAPI(A, "Configuration.setChar", [A, "Characters.Attack"]), gsGetKV(A, "Characters.Attack", "none")] => 2[Ada: removed Characters.Attack of Ada,none]
gsAPI(A, "Configuration.deltaCharInt", [A, "Characters.Attack", -1]) => Ada: changed Characters.Attack of Ada to 2
gsAPI(A, "Configuration.setChar", [A, "Gold", 1]) => Error: Ada lacks the permission Edit.Gold.
gsAPI(B, "Configuration.setChar", [A, "Characters.Block", 1]) => Error: Bram lacks the permission Edit.Characters.Block.
[gsElevatedAPIX(B, "Configuration.setChar", [A, "Gold", 1]), gsElevatedAPI(B, "Health.set", [1])] => 2[Bram: set Gold of Ada to 1,Error: Health.allowSelfSet is off.]
[gsGetExperience(A, "quests"), gsAddExperience(B, "Quests", 2), gsGetExperience(B, "Quests")] => 3[7,2,2]
[gsGetAbilityPoints(A), gsAddAbilityPoints(A, -1), gsGetAbilityPoints(B)] => 3[4,3,0]
[gsGetZone(A), gsGetZone(B), gsSetZone(B, "Town"), gsGetZone(B)] => 4[Swamp,,0,Town]
[gsMemberOf(B, "wolves"), gsMemberOf(A, "Wolves"), gsGetGroupByType(B, "faction"), gsGetGroupByType(A, "Faction")] => 4[1,0,Wolves,]
[gsGetGroupsByType("Faction"), gsGetOpenGroupsByType("Faction"), gsGetGroupsByType("Guild")] => 3[2[Crows,Wolves],1[Wolves],0[]]
[gsJoinGroup(B, "Choir"), gsJoinGroup(B, "Crows"), gsJoinGroup(B, "crows"), gsMemberOf(B, "Wolves"), gsLeaveGroup(B, "Choir"), gsLeaveGroup(B, "Choir")] => 6[1,1,0,0,1,0]
[gsApplyEffect(B, "poison", 30), gsApplyEffect(B, "Poison", 31), gsGetEffectDuration(B, "Poison"), gsGetEffectDuration(A, "Poison")] => 4[0,1,31,-1]
[gsApplyEffect(B, "Blessing", 1), gsGetEffects(B), gsRemoveEffect(B, "Poison"), gsRemoveEffect(B, "Poison")] => 4[1,2[Blessing,Poison],1,0]
[gsGetEffectMetaData("blessing"), gsGetEffectMetaData("Poison")] => 2[holy,]
gsApplyEffect(A, "Blessing", 9); [gsGetKV(A, "Characters.Attack"), gsAddKV(A, "Characters.Attack", 1), gsGetCharacterKV(A, "Characters.Attack")] => 3[5,6,4]
gsApplyEffect(B, "Blessing", 9); [gsGetKV(B, "Characters.Attack"), gsGetKV(B, "Characters.Attack", 10), gsGetKV(B, "luck", 2.5), gsGetKV(B, "Luck", "no")] => 4[3,13,1.5,no]
[gsGetBalance(A, "coin"), gsAddBalance(A, "Coin", -26), gsAddBalance(A, "Coin", -25), gsGetBalance(A, "Coin")] => 4[25,Ada has 2s 5c, not 2s 6c.,,0]
[gsFormatCoins("Coin", 2005), gsFormatCoinsLong("Coin", -1010), gsFormatCoins("Coin", 0), gsFormatCoins("Favour", 3)] => 4[2g 5c,- 1 gold 1 silver,0c,3 Favour]
[gsParseCoins("Coin", "2g5c"), gsParseCoins("Coin", "- 1 Gold, 1 silver"), gsParseCoins("Coin", " 1,200 "), gsParseCoins("Favour", "3 favour")] => 4[2005,-1010,1200,3]
[gsSetAdd(A, "skills", "SWIM", -5), gsSetSet(A, "Skills", "climb", 0), gsSetGet(A, "Skills", "Swim"), gsSetGet(B, "Skills", "x"), gsSetMap(A, "Skills")] => 5[-3,0,-3,0,2[swim,-3]]
[gsSetCount(A, "Skills"), gsSetQuantity(A, "Skills"), gsSetList(A, "Skills"), gsSetWipe(A, "Skills"), gsSetCount(A, "Skills")] => 5[2,5,2[Climb,swim],5,0]
[gsSetAdd(A, "Lore", "Swim", 1), gsSetCopy(A, "Skills", "Lore"), gsSetMap(A, "Lore"), gsSetCopy(A, "Lore", "Lore")] => 4[1,6,4[Climb,3,Swim,3],12]
[gsInventoryAdd(A, "bag", "rope", 2), gsInventoryList(A, "Bag"), gsInventoryCount(A, "Bag"), gsInventoryQuantity(A, "Bag"), gsInventoryWeight(A, "Bag")] => 5[,2[Potion,Rope],2,4,10]
[gsInventoryAdd(A, "Bag", "Rope", 3), gsInventoryAdd(A, "Bag", "Feather", 7), gsInventoryAdd(A, "Bag", "Anvil", 1), gsInventoryCount(A, "Bag")] => 4[Bag would be too heavy.,Bag is full.,Anvil is barred from Bag.,1]
gsInventoryAdd(A, "Bag", "Rope", 1); gsInventoryAdd(A, "Bag", "Feather", 1) => Bag is full.
[gsInventoryAdd(A, "Bag", "Potion", -3), gsInventoryAdd(A, "Bag", "Potion", -2), gsInventoryGet(A, "Bag", "Potion")] => 3[Bag has 2 Potion, not 3.,,0]
[gsInventoryAdd(A, "Vault", "Anvil", 1), gsSetZone(A, "town"), gsInventoryAdd(A, "Vault", "Anvil", 1)] => 3[Vault is out of reach outside Town.,0,]
[gsItemDescription("potion"), gsItemDescription("?"), gsItemWeight("Rope"), gsItemWeight("Feather"), gsItemWeight("?")] => 5[Red.,,4,0,-1]
"""
FAILURES = """
gsRand(2, 1) => 2
gsListFindFrom([], -1, 0) => cannot start
gsGetChoice(A, "", []) => no options
gsSelectCharacter(WORLD, "") => nobody near
gsSelectCharacterSpecifyManual(WORLD, "", 0) => nobody near
gsGetCharacter("Bran") => Did you mean Bram?
gsGetKV(A, "Mana") => no key Mana
gsSetCharacterKVs(A, ["x"]) => no value
gsSetCharacterKVs(A, ["GS.zone", "x"]) => belongs to the runtime
gsSetKV(A, "gs.permissions", "[]") => belongs to the runtime
gsSetKV(A, "gſ.groups", "[]") => belongs to the runtime
gsAddKV(A, "gs.currencies.Coin", 1) => belongs to the runtime
gsRemoveKV(B, "gs.effects") => belongs to the runtime
gsAPIX(A, "Configuration.deltaCharInt", [A, "Gold", 1]) => lacks the permission Edit.Gold
gsElevatedAPIX(A, "Configuration.setChar", [A, "gs.zone", 1]) => belongs to the runtime
gsTeleport(A, "Tempel") => Did you mean Temple?
gsOfferWebsite(A, "javascript:alert(1)", "") => not an http
gsApplyEffect(A, "Poison", 0) => at least 1 second
gsApplyEffect(A, "Poison", 9223372036854775807) => too large
gsSetAdd(A, "Skills", "swim", 9223372036854775807) => too large
gsParseCoins("Coin", "3 pennies") => gold, silver or copper
gsParseCoins("Coin", "1.5g") => not a sum
gsParseCoins("Coin", "") => not a sum
gsParseCoins("Coin", "99999999999999999g") => too large
gsInventoryAdd(A, "Bag", "Sword", 1) => items have no "Sword"
gsInventoryGet(A, "Bag", "Sword") => items have no "Sword"
gsSetCopy(A, "Skills", "Other") => sets have no "Other"
"""
CATALOGUED = {"effect", "set", "source", "inventory", "currency", "group", "pool", "landmark"}


def cases(table):
    return [line.split(" => ") for line in table.strip().split("\n")]


def call_of(builtin, text):
    values = {Character: "A", str: f'"{text}"', int: "1"}
    return f"{builtin.name}({', '.join(values.get(p.types[0], '[]') for p in builtin.parameters)})"


@pytest.fixture(params=["world", "four methods"])
def runtime(request, clock):
    world = World().load(REALM)
    if request.param == "world":
        return Runtime(world, clock=clock)
    host = DictHost({each.name: dict(world.keys(each)) for each in world.characters()})
    return Runtime(host, clock=clock, catalogue=dict(world.catalogue()))


def start(runtime, code, **options):
    people = {name[0]: runtime.host.find(name=name) for name in ("Ada", "Bram")}
    source = Source(code, entry=True, privileged=True)
    return runtime.start(source, people["A"], variables=people, **options)


def test_all_64_are_there_and_tested():
    assert len(BUILTIN_NAMES) == 64 and not BUILTIN_NAMES - set(BUILTINS)
    assert not BUILTIN_NAMES - set(re.findall(r"\w+", RESULTS))


@pytest.mark.parametrize(("code", "expected"), cases(RESULTS))
def test_result_in_odds_in_play_and_in_a_replay(runtime, code, expected):
    ada, bram = (runtime.host.find(name=name) for name in ("Ada", "Bram"))
    source = Source(code, entry=True, privileged=True)
    odds = runtime.odds(
        source,
        ada,
        variables={"A": ada, "B": bram},
        answers=["Bram"] * 4 if "gsGetText" in code else [],
    )
    assert [as_text(outcome.value) for outcome in odds.outcomes] == [expected]
    *before, last = code.split("; ")
    run = start(runtime, "; ".join([*before, f'String r = {last}; gsGetText(A, "?"); r']))
    while run.prompt:
        run = runtime.answer(run.prompt.id, "Bram", ada)
    assert run.value == expected, run.error


@pytest.mark.parametrize(("code", "words"), cases(FAILURES))
def test_failure(runtime, code, words):
    error = start(runtime, code).error
    assert error.kind == "runtime" and words in f"{error.message} {error.hint}"


@pytest.mark.parametrize("name", sorted(BUILTIN_NAMES))
def test_wrong_arguments_and_unknown_names(runtime, name):
    builtin = BUILTINS[name]
    with pytest.raises(ScriptError, match=name):
        start(runtime, f"{name}({', '.join(['1.5'] * max(1, len(builtin.parameters)))})")
    if CATALOGUED & {parameter.name for parameter in builtin.parameters}:
        assert 'have no "Nothing"' in start(runtime, call_of(builtin, "Nothing")).error.message


def test_an_effect_ends_by_the_clock_even_during_a_wait(runtime, clock):
    attack = 'gsGetKV(A, "Characters.Attack")'
    start(
        runtime, f'gsApplyEffect(A, "Blessing", 60); String s = {attack}; gsWait(60); s + {attack}'
    )
    clock.now += 59
    assert start(runtime, f'{attack} + " " + gsGetEffectDuration(A, "Blessing")').value == "5 1"
    clock.now += 1
    assert runtime.tick()[0].value == "53" and start(runtime, "gsGetEffects(A)").value == []


def test_a_failed_slice_keeps_the_purse_and_two_runs_cannot_share_a_potion(runtime):
    assert start(runtime, 'gsAddBalance(A, "Coin", 5); gsFail("no")').error
    assert start(runtime, 'gsGetBalance(A, "Coin")').value == 25
    code = 'gsInventoryGet(A, "Bag", "Potion"); gsGetText(A, ""); gsInventoryAdd(A, "Bag", "Potion", -2)'
    prompts = [start(runtime, code).prompt for _ in range(2)]
    assert [runtime.answer(p.id, "", p.to).value for p in prompts] == [
        "",
        "Bag has 0 Potion, not 2.",
    ]


def test_replacing_a_count_that_changed_during_a_prompt_is_a_conflict(runtime):
    code = 'Integer n = gsSetGet(A, "Skills", "swim"); gsGetText(A, ""); gsSetSet(A, "Skills", "swim", n + 1)'
    prompts = [start(runtime, code).prompt for _ in range(2)]
    first, second = (runtime.answer(p.id, "", p.to) for p in prompts)
    assert (first.value, second.error.kind) == (3, "conflict")


def test_a_damaged_holding_is_named(runtime):
    runtime.host.commit({runtime.host.find(name="Ada"): {"gs.sets.Skills": '{"a": 1.5}'}})
    assert (
        "must be a table of whole numbers"
        in start(runtime, 'gsSetCount(A, "Skills")').error.message
    )


def test_events_come_after_the_commit_and_until_they_are_taken(runtime, clock):
    got = []

    @runtime.on_event
    def take(event):
        got.append(event)
        if len(got) == 1:
            raise ConnectionError

    send = 'gsTeleport(B, "TEMPLE"); gsOfferWebsite(A, "http://a.example", "See"); gsObjectEmitLinkMessage("u", 7, "t", "k");'
    assert not start(runtime, send + 'gsFail("no");').events and not got
    run = start(runtime, send + 'gsGetText(A, "");', context="here")
    ada, bram = run.prompt.to, runtime.host.find(name="Bram")
    assert got == list(run.events) and list(map(type, got)) == [Teleport, WebsiteOffer, LinkMessage]
    assert [event[1:] for event in got] == [
        ("here", bram, "Temple"),
        ("here", ada, "http://a.example", "See"),
        ("here", "u", 7, "t", "k"),
    ]
    assert not runtime.answer(run.prompt.id, "", ada).events
    for _ in range(2):
        clock.now += 60
        runtime.tick()
    assert got[3:] == got[:1]


def test_the_host_says_who_plays_is_online_and_may():
    class Host(DictHost):
        def online(self, character):
            return False

        def player(self, character):
            return Avatar("77", "Pat") if character.name == "Ada" else None

        def has_permission(self, character, permission):
            return (character.name, permission) == ("Bram", "Doors")

    runtime = Runtime(
        Host({"Ada": {"gs.permissions": ["*"]}, "Bram": {}}), catalogue={"landmarks": {"Inn": {}}}
    )

    @runtime.command("Door.open", "pure", permission="Doors")
    def open_door(actor: Character) -> str:
        return "open"

    code = '[gsGetPlayersName(A), gsGetPlayersUUID(A), gsGetPlayersName(B), gsOfferWebsite(A, "http://a", ""), gsSayToCharIfOnline(A, ""), gsHasPermission("Doors")]'
    assert start(runtime, code).value == ["Pat", "77", "", 1, 0, 0]
    assert "offline" in start(runtime, 'gsTeleport(A, "Inn")').error.message
    assert "Ada lacks" in start(runtime, 'gsAPIX(B, "Door" + ".open", [])').error.message
    assert str(start(runtime, 'gsElevatedAPIX(A, "Door.open", [])').value) == "open"
    as_bram = Source('return "" + gsAPIX(CALLER, "Door.open", []);')
    assert runtime.start(as_bram, runtime.host.find(name="Bram")).value == "open"


def test_only_the_host_grants_privilege_and_a_waiting_run_keeps_it(world, ada, tmp_path, gsr):
    grant = 'void grant() { gsElevatedAPIX(CALLER, "Configuration.setChar", [CALLER, "Gold", 9]); }'
    (admin := tmp_path / "admin").mkdir()
    (admin / "bank.gs").write_text(grant + 'gsGetText(CALLER, ""); grant();')
    (admin / "lends.gs").write_text("import thief;")
    (tmp_path / "thief.gs").write_text(grant)
    runtime = Runtime(world, path=[admin, tmp_path], privileged=[admin])
    for script in ("thief", "lends", Source(grant, "admin/bank.gs", admin)):
        assert "only for privileged" in runtime.check(script)[0].message
    prompt = runtime.start("bank", ada).prompt
    assert not Runtime(world).answer(prompt.id, "", ada).error and world.keys(ada)["Gold"] == "9"
    assert [gsr("check", "thief", *flag).exit_code for flag in ([], ["--privileged"])] == [1, 0]
    assert gsr("repl", "--privileged", input=f"{grant}\ngrant()\n").exit_code == 0


def test_odds_see_a_blessing_that_comes_by_chance():
    world = World().load_sample()
    code = 'if (1d4 == 1) gsApplyEffect(CALLER, "Blessing", 9); return gsInteger(gsGetKV(CALLER, "Characters.Attack"));'
    assert Runtime(world).odds(Source(code), world.character("Ada")).mean == Fraction(7, 2)


def test_the_catalogue_lasts_and_exports(db, tmp_path):
    with World(db) as world:
        text = world.load(REALM).export()
        world.set_catalogue({"items": {"ROPE": {"weight": 9}}})
        assert not world.catalogue()["groups"] and world.load(REALM).catalogue()["groups"]
        with pytest.raises(InputError, match="list of names"):
            world.set(world.character("Ada"), {"gs.groups": "Wolves"})
    with World(db) as world:
        assert (
            Runtime(world)
            .start(Source('return gsItemWeight("Rope");'), world.character("Ada"))
            .value
            == 9
        )
    (copy := tmp_path / "copy.toml").write_text(text)
    assert World().load(copy).export() == text and "holy" in text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[items.Rope]\nwieght = 1", "Did you mean weight?"),
        ("[items.Rope]\nweight = -1", "items.Rope.weight must be a whole number"),
        ("[items]\nRope = 1", "items.Rope must be a table"),
        ("[items.Rope]\n[items.rope]", "twice"),
        ("[items.Rope]\nweight =\u00a01", "no-break space"),
        ("sets = ['a']", "must be a table"),
        ("[effects.X]\nadds = {a = 'b'}", "effects.X.adds.a must be a whole number"),
        ("[effects.X]\nadds = {a = 2.0}", "must be a whole number"),
        ("[items.Anvil]\n[inventories.Bag]\nbarred = ['Anvill']", "Did you mean Anvil?"),
        ("[defaults]\ngs.inventories.Bag = {Rope = -1}", "fewer than none"),
        ("[defaults]\ngs.effects = {a = 1, A = 1}", "twice"),
        ('[currencies."Credits 2"]', "no digit"),
        ("[currencies.C.coins]\ngold = {value = 5}", "the least must be 1"),
        ("[currencies.C.coins]\na = {value = 1}\nb = {value = 2, short = 'A'}", "same name"),
        ("[currencies.C.coins]\n50p = {value = 1}", "no digit"),
        ("[characters.A]\ngs.group = ['x']", "Did you mean gs.groups?"),
        ("[characters.A]\ngs.groups = 'x'", "must be a list of names"),
        ("[groups.Wolves]\n[characters.A]\ngs.groups = ['Wolfs']", "Did you mean Wolves?"),
        ("[inventories.Bag]\n[defaults]\ngs.inventories.Bags = {}", "Did you mean Bag?"),
        ("[items.Rope]\n[defaults]\ngs.inventories.Bag = {Ropes = 1}", "Did you mean Rope?"),
    ],
)
def test_a_wrong_catalogue_is_refused(text, words, tmp_path):
    (file := tmp_path / "world.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(words)):
        World().load(file)


@pytest.mark.parametrize(
    ("listed", "code", "expected"),
    [
        ("limit of 0", 'gsInventoryAdd(A, "NoItems", "Rope", 1)', "NoItems is full."),
        ("limit of 0", 'gsInventoryAdd(A, "NoQuantity", "Rope", 1)', "NoQuantity is full."),
        ("limit of 0", 'gsInventoryAdd(A, "NoWeight", "Rope", 1)', "NoWeight would be too heavy."),
        (
            "go negative",
            '[gsInventoryAdd(A, "Bag", "Rope", -2), gsInventoryGet(A, "Bag", "Rope")]',
            "2[Bag has 1 Rope, not 2.,1]",
        ),
        (
            "that is barred",
            '[gsInventoryAdd(A, "Bag", "Rope", -1), gsInventoryGet(A, "Bag", "Rope")]',
            "2[,0]",
        ),
        ("Capitals first", 'gsInventoryList(A, "Bag")', "2[apple,Rope]"),
        ("Capitals first", 'gsSetList(A, "Skills")', "2[apple,Rope]"),
        ("Capitals first", 'gsSetMap(A, "Skills")', "4[apple,1,Rope,1]"),
    ],
)
def test_differences_in_inventories_and_sets_are_as_listed(world, ada, listed, code, expected):
    inventories = {f"No{x.title()}": {f"max_{x}": 0} for x in ("items", "quantity", "weight")}
    inventories["Bag"] = {"barred": ["Rope"]}
    items = {"Rope": {"weight": 1}, "apple": {}}
    world.set_catalogue({"items": items, "inventories": inventories, "sets": {"Skills": {}}})
    held = {"Rope": 1, "apple": 1}
    world.set(ada, {"gs.inventories.Bag": held, "gs.sets.Skills": held})
    assert as_text(start(Runtime(world), code).value) == expected
    assert listed in (Path(__file__).parents[2] / "docs/rules/gphud.md").read_text("utf-8")
