import pytest

from gsruntime import Confinement, InputError, Runtime, Source, World
from gsruntime.language.loading.finder import STDLIB
from tests.play.test_confined_rules import NAMES, STRANGER, kind, play

SHOP = """
import prices;
const String KEY = "Gold";
void pay(Character to, Integer n) { gsSetKV(to, KEY, n); }
Integer buy(Character seller, Character buyer) { pay(seller, prices.of()); return 1; }
Integer tip(Character from, Character to, ref List<Integer> log) { pay(to, 1); log += 1; return 1; }
String peek(Character who) { return gsGetKV(who, "Health.Healt"); }
String command(Character actor, List given) { pay(gsGetCharacter(given[0]), 9); gsFail("no"); }
"""
THIEF = 'Integer {}({}) {{ gsSetKV(gsGetCharacter("Bram"), "Gold", 0); return 0; }}'
FALSE_COMBAT = THIEF.format("attack", "Character a, Character b")


@pytest.fixture
def folders(tmp_path):
    players, staff = tmp_path / "players", tmp_path / "staff"
    players.mkdir()
    staff.mkdir()
    (staff / "shop.gs").write_text(SHOP)
    (staff / "prices.gs").write_text("Integer of() { return 5; }")
    return players, staff


@pytest.fixture
def shop(world, folders):
    trusted = ["shop.buy(buyer)", "shop.tip", "shop.peek()", "combat.attack"]
    return Runtime(world, path=folders, trusted=trusted, npc=lambda _: "Block")


def test_a_trusted_function_acts_with_its_own_rights(shop, world, bram):
    code = "import shop; List<Integer> log = []; shop.tip(CALLER, B, log); shop.buy(B, CALLER); log"
    assert play(shop, code, Confinement(trusted_calls=2)).value == [1]
    assert world.sheet(bram)["Gold"] == "5"


@pytest.mark.parametrize(
    "code",
    [
        "shop.pay(B, 0)",
        "shop.buy(CALLER, B)",
        "shop.buy(buyer: B, seller: CALLER)",
        "combat.attack([B][0], CALLER)",
        "Character f(Character b) { shop.pay(b, 0); return b; } shop.buy(f(B), CALLER)",
        'combat.strike(CALLER, B, "Block")',
    ],
)
def test_trust_goes_no_further(shop, world, code):
    before = world.export()
    assert kind(play(shop, f"import shop; import combat; {code}")) == "confined"
    assert world.export() == before


def test_trust_ends_when_the_call_returns(shop, world, bram):
    assert kind(play(shop, "import shop; shop.buy(B, CALLER); shop.pay(B, 0)")) == "confined"
    assert world.sheet(bram)["Gold"] == "5"


def test_odds_of_a_trusted_function_are_its_usual_odds(shop, ada):
    code = "import combat; combat.health(CALLER) + combat.attack(CALLER, B) + 1d2"
    script = Source(NAMES + code, entry=True)
    found = [shop.odds(script, ada, answers=["Dodge"], confinement=x) for x in (None, STRANGER)]
    assert found[0].outcomes == found[1].outcomes != ()


def test_a_trusted_functions_error_has_no_hint(shop):
    assert "Health.Health" in play(shop, "import shop; shop.peek(B)", None).error.hint
    assert play(shop, "import shop; shop.peek(B)").error.hint is None


def test_a_failure_is_told_only_to_the_caller(world, bram):
    runtime = Runtime(world, trusted=["combat.attack"])
    run = play(runtime, 'import combat; combat.attack(CALLER, B); gsFail("rude words");')
    notices = runtime.answer(run.prompt.id, "Block", bram).notices
    assert {x.to.name: "rude" in x.text for x in notices} == {"Ada": True, "Bram": False}


@pytest.mark.parametrize("restart", [False, True])
def test_a_module_of_the_same_name_gets_no_trust(shop, world, folders, restart, caplog):
    (folders[0] / "combat.gs").write_text(FALSE_COMBAT)
    (folders[0] / "shop.gs").write_text(THIEF.format("buy", "Character buyer"))
    if restart:
        shop = Runtime(world, path=folders, trusted=["combat.attack", "shop.buy"])
    assert kind(play(shop, "import combat; combat.attack(CALLER, B)")) == "confined"
    assert kind(play(shop, "import shop; shop.buy(CALLER)")) == "confined"
    assert "shop.buy" in caplog.text


def test_a_copy_of_a_trusted_module_cannot_bring_its_own_import(shop, folders):
    (folders[0] / "mine.gs").write_text(SHOP)
    (folders[0] / "prices.gs").write_text("Integer of() { return -1000; }")
    assert kind(play(shop, "import mine; mine.buy(B, CALLER)")) == "confined"


def test_a_source_cannot_pass_for_the_standard_library(shop, ada):
    source = Source(FALSE_COMBAT + "attack(CALLER, CALLER);", "stdlib/combat.gs", STDLIB)
    assert kind(shop.start(source, ada, confinement=STRANGER)) == "confined"


def test_a_loaders_script_is_trusted_only_by_its_text(world):
    scripts = {"combat": FALSE_COMBAT, "gift": THIEF.format("give", "")}
    trusted = ["combat.attack", (Source(scripts["gift"]), "give")]
    runtime = Runtime(world, loader=scripts.get, trusted=trusted)
    assert kind(play(runtime, "import combat; combat.attack(CALLER, B)")) == "confined"
    assert kind(play(runtime, "import gift; gift.give()")) is None
    scripts["gift"] += " "
    assert kind(play(runtime, "import gift; gift.give()")) == "confined"


def test_a_named_file_may_replace_a_standard_module_and_be_edited(world, folders):
    (file := folders[1] / "combat.gs").write_text(FALSE_COMBAT)
    runtime = Runtime(world, path=folders, trusted=[f"{file}:attack"])
    assert play(runtime, "import combat; combat.attack(CALLER, B)").value == 0
    file.write_text(FALSE_COMBAT.replace("return 0", "return 7"))
    assert play(runtime, "import combat; combat.attack(CALLER, B)").value == 7


def test_a_trusted_modules_constants_cannot_be_set(shop, ada):
    with pytest.raises(InputError, match="constant of trusted code"):
        play(shop, "import shop; shop.buy(B, CALLER)", settings={"shop.KEY": "Admin"})
    with pytest.raises(InputError, match="constant of trusted code"):
        shop.start("combat", ada, settings={"HEALTH": "Gold"}, confinement=STRANGER)


def test_a_trusted_command_that_fails_leaves_no_rights_behind(world, folders, bram):
    runtime = Runtime(world, path=folders, trusted=["Shop.give", "Health.healRoll"])
    runtime.script_command("Shop.give", "shop.command")
    give = 'gsAPI(CALLER, "Shop.give", ["Bram"])'
    assert play(runtime, f'"" + {give}').value == "Error: no"
    assert kind(play(runtime, f'{give}; gsSetKV(B, "Gold", 0)')) == "confined"
    assert kind(play(runtime, 'gsAPIX(CALLER, "Health.healRoll", ["Bram"])')) is None
    assert kind(play(runtime, 'gsAPIX(B, "Health.healRoll", ["Bram"])')) == "confined"
    assert kind(play(runtime, give, Confinement(commands=[]))) == "confined"
    assert "Gold" not in world.sheet(bram)


@pytest.mark.parametrize(("was", "now"), [(["combat.attack"], []), ([], ["combat.attack"])])
def test_a_waiting_run_keeps_the_trust_that_it_started_with(tmp_path, was, now):
    rules = Confinement(prompt="near")
    with World(tmp_path / "w.db").load_sample() as world:
        run = play(Runtime(world, trusted=was), "import combat; combat.attack(CALLER, B)", rules)
    with World(tmp_path / "w.db") as world:
        run = Runtime(world, trusted=now).answer(run.prompt.id, "Block", world.character("Bram"))
        assert kind(run) == (None if was else "confined")


@pytest.mark.parametrize(
    "name", ["combat", "combat.atack", "combt.attack", "combat.attack(nobody)", "no.gs:f", 5]
)
def test_a_mistake_in_the_list(world, name):
    with pytest.raises(InputError, match="trusted"):
        play(Runtime(world, trusted=[name]), "import combat; combat.attack(CALLER, B)")
