"""What the language server knows. In a script's text, `|` marks the cursor."""

import random
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

from gsruntime import InputError, Runtime, Source, World
from gsruntime.editor import analysis
from gsruntime.editor.results import edited
from gsruntime.editor.workspace import Workspace
from gsruntime.language.check.program import Checker

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "scripts").rglob("*.gs"))
PARTY = "import data; import rules; List<data.Fighter> party = [];\n"


class Game:
    def __init__(self, folder):
        self.folder, self.workspace = folder, Workspace(roots=[folder])

    def typed(self, text, name="new.gs"):
        self.workspace.update(self.folder / name, text.replace("|", "", 1))
        return self.folder / name, text.find("|")

    def at(self, name, text):
        path = self.folder / name
        return path, self.workspace.source(path).text.index(text.replace("|", "")) + text.index("|")

    def offers(self, text):
        return [each.name for each in self.workspace.completions(*self.typed(text))]

    def save(self, edits):
        for path, changes in edits.items():
            path.write_text(edited(changes))


@pytest.fixture
def game(tmp_path):
    return Game(Path(shutil.copytree(ROOT / "scripts/encounter", tmp_path / "game")))


def assert_same_as_check(workspace, path, text):
    workspace.update(path, text)
    expected = Runtime(World()).check(Source(text, str(path), path.parent))
    own = [str(x) for x in expected if x.file == str(path) or x.kind != "warning"]
    assert [str(x.problem) for x in workspace.problems(path)] == own


def test_problems_are_those_of_check_with_any_line_left_out():
    workspace, chance = Workspace(), random.Random(1)
    for path in EXAMPLES:
        lines = path.read_text().split("\n")
        for at in (chance.randrange(len(lines)), len(lines)):
            assert_same_as_check(workspace, path, "\n".join(lines[:at] + lines[at + 1 :]))
        workspace.close(path)


@pytest.mark.parametrize(
    "text",
    [
        "const Integer A = 1 / 0;",
        "import new;",
        "import nowhere;",
        PARTY + "rules.helpless(party[0]);",
        PARTY + "for (data.Fighter f in party) rules.hurt(f, 1);",
    ],
)
def test_problems_that_need_constants_or_other_modules(game, text):
    (game.folder / "new.gs").write_text(text)
    assert_same_as_check(game.workspace, game.folder / "new.gs", text)
    assert game.workspace.problems(game.folder / "new.gs")


def test_an_unsaved_module_refreshes_its_importers(game):
    workspace, data = game.workspace, game.folder / "data.gs"
    path, _ = game.typed("import rules; return rules.d20(0);")
    assert workspace.problems(path) == []
    workspace.update(data, data.read_text().replace("Integer hit;", "Integer toHit;"))
    found = workspace.problems(path)[-1]
    assert found.span.text == "rules" and found.elsewhere.path.name in ("rules.gs", "data.gs")
    workspace.close(data)
    assert workspace.problems(path) == []


def test_a_cycle_is_found_and_forgotten(game):
    a, _ = game.typed("import b;", "a.gs")
    b, _ = game.typed("import a;", "b.gs")
    assert all("cycle" in game.workspace.problems(x)[0].problem.message for x in (a, b))
    game.typed("", "b.gs")
    assert game.workspace.problems(a) == []


def test_an_edit_parses_and_checks_only_that_file(game, monkeypatch):
    path = game.folder / "encounter.gs"
    game.workspace.problems(path)
    seen, parse, check = [], analysis.parse_leniently, Checker._function
    monkeypatch.setattr(
        analysis, "parse_leniently", lambda x, limits: seen.append(x.name) or parse(x, limits)
    )
    monkeypatch.setattr(
        Checker, "_function", lambda self, x: seen.append(x.span.source.name) or check(self, x)
    )
    game.workspace.update(path, path.read_text() + "\n")
    assert game.workspace.problems(path) == []
    assert set(seen) == {str(path)}


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return gsLenght(party);", "return gsLength(party);"),
        ("return partty;", "return party;"),
        ("party[0].condtions = {};", "party[0].conditions = {};"),
        ("return data.SPELL;", "return data.SPELLS;"),
        ('return spawn("a", "b");', 'return rules.spawn("a", "b");'),
        ("return rules.d20(egde: 1);", "return rules.d20(edge: 1);"),
        ('return gsSortBy(party, "nmae");', 'return gsSortBy(party, "name");'),
        ("int x = 1;", "Integer x = 1;"),
        ("return d6;", "return 1d6;"),
    ],
)
def test_fixes(game, wrong, right):
    [found] = game.workspace.problems(game.typed(PARTY + wrong)[0])
    assert edited([found.fixes[0].edit]) == PARTY + right


def test_a_fix_imports_a_module(game):
    [found] = game.workspace.problems(game.typed("// Rolls.\nreturn rules.d20(0);")[0])
    assert edited([found.fixes[-1].edit]) == "// Rolls.\nimport rules;\nreturn rules.d20(0);"


@pytest.mark.parametrize(
    ("text", "offered", "not_offered"),
    [
        ("|", "party rules gsRoll while Integer record CALLER", "gsTestAnswer"),
        ("party[gsLength(party) - 1].|", "hp conditions", "gsRoll"),
        ('if (rules.spawn("a", "b").h|', "hp", "party"),
        ('gsPick(party).conditions["x"].|', "rounds", "hp"),
        ('data.ATTACKS["x"].|\nInteger y = 1;', "dice", "hp"),
        ("for (data.Fighter f in party) f.|", "hp", "dice"),
        ("return [f.| for (data.Fighter f in party)];", "hp", "dice"),
        ('rules.tell($"a {{ {party[0].|', "hp", "party"),
        ('rules.tell($"{1} and {pa|} b");', "party", "hp"),
        ("void f(ref data.Attack w) { Integer n = 1; if (|", "w n f", "party"),
        ("void f(data.Attack w) { w.| }\nvoid g(data.Fighter w) {}", "dice", "hp"),
        ("void f(Integer w) { }\n|", "party f", "w"),
        ("rules.|", "spawn hurt", "hp gsRoll"),
        ("import |", "grid conditions", "new encounter_test gsRoll"),
        ("rules.hurt(party[0], |", "damage: crit: party", "c:"),
        ("data.Attack(1, plus: 2, |", "dice:", "hit: plus:"),
        ('gsSortBy(party, "|', "hp", "Health.Health"),
    ],
)
def test_completions(game, text, offered, not_offered):
    offers = set(game.offers(PARTY + text))
    assert set(offered.split()) <= offers and offers.isdisjoint(not_offered.split())


@pytest.mark.parametrize("text", ["// pa|", "/* |", 'rules.tell("pa|', '$"{1} pa|', "1.|", "x.|"])
def test_no_completions(game, text):
    assert game.offers(PARTY + text) == []


def test_keys(game):
    (game.folder / "town.toml").write_text('[characters.Ada]\n"Town.Fame" = 1')
    (game.folder / "other.toml").write_text("[tool]")
    (elsewhere := game.folder / "elsewhere.txt").write_text('[defaults]\n"Secret.Plan" = 1')
    (game.folder / "linked.toml").symlink_to(elsewhere)
    (game.folder / "shop.gs").write_text('gsSetKV(gsPick([CALLER, WORLD]), "Shop.Debt", "no key");')
    offers = game.workspace.completions(*game.typed('gsGetKV(CALLER, "Town.|'))
    names = {each.name for each in offers}
    assert {"Town.Fame", "Shop.Debt", "Health.Health"} <= names
    assert names.isdisjoint({"no key", "Secret.Plan"})
    assert offers[0].start == len('gsGetKV(CALLER, "')


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("rules.hurt(|", "ref data.Fighter c"),
        ("rules.hurt(party[gsMax(0, 1)], [1, 2|", "Integer damage"),
        ("rules.hurt(party[0], crit: |", "Integer crit = false"),
        ('rules.tell($"a, {rules.saves(party[0], "a,b|', "String ability"),
        ("gsMax(1; data.Attack(1, |);", "String dice"),
    ],
)
def test_signature(game, text, active):
    found = game.workspace.signature(*game.typed(PARTY + text))
    assert found.parameters[found.active] == active and active in found.label


def test_a_local_ref(game):
    start = "record P { Integer cash; } List<P> ps = [P(1)]; ref P me = ps[0]; "
    assert game.workspace.hover(*game.typed(start + "m|e.cash++;")).code == "ref P me"
    assert game.offers(start + "me.|") == ["cash"]
    assert game.offers(start + "gsTake(ps).|") == ["cash"]


def test_hover_and_definition(game):
    place = game.at("rules.gs", "w.infl|icts")
    hover, home = game.workspace.hover(*place), game.workspace.definition(*place)
    assert hover.code == 'String inflicts = ""' and hover.comment.startswith("for a round")
    assert (home.path.name, home.span.text) == ("data.gs", "inflicts")
    hover = game.workspace.hover(*game.typed("// Twice.\nInteger f() { return 2; }\nreturn |f();"))
    assert (hover.code, hover.comment) == ("Integer f()", "Twice.")
    assert game.workspace.hover(*game.typed("return 2|d6;")).code == "Integer"
    assert game.workspace.hover(*game.typed("x = 1.5; return |x;")).code == "Float x"
    assert "fields" in game.workspace.hover(*game.typed("rec|ord A {}")).comment


@pytest.mark.parametrize(
    ("text", "asked", "mean"),
    [
        ("Integer x = 1; return x + |2d6;", "2d6", 7),
        ("const Integer B = 3; return (|2d6 + B) * 2 > 4;", "(2d6 + B) * 2", 20),
        ("return 1d20 >|= 11;", "1d20 >= 11", 0.5),
        ('return gsRoll("2d|20kh1");', 'gsRoll("2d20kh1")', 13.825),
        ("import rules; Integer x = rules.d|20(1); oops(", "rules.d20(1)", 13.825),
        (
            "record A { Integer n = 1; } Integer f(A a) { return 1d4 + a.n; } |f(A());",
            "f(A())",
            3.5,
        ),
    ],
)
def test_odds_questions(game, text, asked, mean):
    question = game.workspace.odds_question(*game.typed(text))
    loader = (question.modules | question.tables).get
    odds = Runtime(World(), loader=loader).odds(Source(question.script))
    assert (question.span.text, float(odds.mean)) == (asked, pytest.approx(mean))


@pytest.mark.parametrize(
    "text",
    [
        "return 1 |+ 2;",
        "Integer x = 1; return gs|Max(x, 1d6);",
        'Integer f() { return 1d6 + gsInteger(gsGetKV(CALLER, "a.b")); } return |f();',
        "Integer f() { Integer x = 1d6; x += ; return x; } return |f();",
    ],
)
def test_no_odds_question(game, text):
    assert game.workspace.odds_question(*game.typed(text)) is None


def test_a_renamed_encounter_passes_its_tests(game):
    for file, place, name in [
        ("data.gs", "Integer |hp;", "health"),
        ("rules.gs", "data.|Fighter spawn", "Creature"),
        ("rules.gs", "void |hurt", "wound"),
        ("rules.gs", "Integer |crit = false", "critical"),
        ("rules.gs", "data.|ATTACKS", "WEAPONS"),
    ]:
        game.save(edits := game.workspace.rename(*game.at(file, place), name))
        assert len(edits) > 1 or name == "critical"
    runtime = Runtime(World())
    assert [runtime.check(path) for path in game.folder.glob("*.gs")] == [()] * 7
    results = runtime.test(game.folder / "encounter_test.gs")
    assert results and not any(result.error for result in results)


@pytest.mark.parametrize(
    "text",
    [
        'void f(Integer |@) { gsSayAsHUD(CALLER, $"{@}"); } f(@: 1); Integer old = 1;',
        'record A { Integer |@; } List<A> l = [A(@: 1)]; l[0].@++; return gsSortBy(l, "@");',
        'Integer |@ = 1; return gsDefined("@") + [old for (Integer old in [@])][0];',
        "List old = [[1]]; { ref List |@ = old[0]; @ += 2; gsTake(@); } return old;",
        "record A { List |@; } A a = A([1]); ref List old = a.@; return gsTake(a.@);",
        "record A { Integer |@; } record B { Integer old; } return (A(1)).@ + B(1).old;",
    ],
)
def test_rename_changes_just_the_one_thing(game, text):
    place = game.typed(text.replace("@", "old"))
    [edits] = game.workspace.rename(*place, "fresh").values()
    assert edited(edits) == text.replace("|", "").replace("@", "fresh")


def test_scripts_that_call_each_other_share_variables(game):
    game.typed("gold += 1;", "earn.gs")
    game.typed("Integer gold = 5; earn();", "other.gs")
    game.typed("Integer gold = 5;", "apart.gs")
    edits = game.workspace.rename(*game.typed("Integer |gold = 0; earn();"), "coins")
    assert {path.stem for path in edits} == {"earn", "other", "new"}


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        ("Integer |a = 1; Integer b = 2; return a + b;", "b", "in use"),
        ("Integer |a = 1; return [a + b for (Integer b in [1])];", "b", "in use"),
        ("const Integer |A = 1; void f(Integer b) {}", "b", "already in use"),
        ("void |f() {} void g() {}", "g", "defined twice"),
        ("void |f() {} grid();", "grid", "in use"),
        ("Integer |a = 1;", "while", "word of the language"),
        ("Integer |a = 1;", "a b", "no name"),
        ("Integer |a = 1;", "ARGS", "given by the runtime"),
        ("return |ARGS;", "words", "given by the runtime"),
        ('return |gsRoll("1d6");', "roll", "builtin"),
        ("import conditions; return conditions.Condition(1).|rounds;", "r", "standard library"),
        ("import |rules;", "laws", "its file"),
        ("Integer |a = 1; a += ;", "b", "syntax error"),
        ("record A { Integer |n; } List l = [A(1)]; return l[0].n;", "m", "only a run"),
        ('record A { Integer |n; } A a = {"n": 1};', "m", "only a run"),
    ],
)
def test_refused_renames(game, text, name, reason):
    path, offset = game.typed(text)
    with pytest.raises(InputError, match=reason):
        game.workspace.rename(path, offset, name)
    assert game.workspace.source(path).text == text.replace("|", "")


def test_references_reach_files_that_are_not_open(game):
    place = game.at("rules.gs", "Fighter |spawn")
    found = game.workspace.references(*place)
    assert len(found) == sum(x.read_text().count("spawn(") for x in game.folder.glob("*.gs"))
    assert len(game.workspace.references(*place, definition=False)) == len(found) - 1


def test_symbols_and_tokens(game):
    path, _ = game.typed(
        'record A { Integer n; } A f(A a) { return a; } String s = $"{f(A(1)).n}";'
    )
    record, *others = game.workspace.symbols(path)
    assert [x.name.text for x in (record, *record.children, *others)] == ["A", "n", "f", "s"]
    assert " ".join(x.kind + "!" * x.is_definition for x in game.workspace.tokens(path)) == (
        "record! type field! record function! record parameter! parameter"
        " type variable! function record field"
    )


def ask_everything(workspace, path, text):
    workspace.update(path, text)
    end = len(text)
    spans = [x.span for x in (*workspace.problems(path), *workspace.symbols(path))]
    assert all(0 <= span.start <= span.end <= end + 1 for span in spans)
    tokens = [token.span for token in workspace.tokens(path)]
    assert all(a.end <= b.start for a, b in pairwise(tokens))
    assert all(each.start <= end for each in workspace.completions(path, end))
    for ask in (
        workspace.signature,
        workspace.hover,
        workspace.odds_question,
        workspace.definition,
    ):
        ask(path, end)
        ask(path, end * 2 // 3)


def test_no_prefix_of_an_example_raises():
    workspace, chance = Workspace(), random.Random(17)
    for path in EXAMPLES:
        text = path.read_text()
        for end in range(chance.randrange(199), len(text), 199):
            ask_everything(workspace, path, text[:end])
        workspace.close(path)


@pytest.mark.parametrize(
    "part", ["(", "a.", '$"{', "a[", ">", "List<", "if (a) ", "x y = z;", "\0\ud800", "a" * 100]
)
def test_no_repeated_text_raises(game, part):
    ask_everything(game.workspace, game.folder / "new.gs", part * 3000 + ".")


def test_a_module_that_cannot_be_read(game):
    (game.folder / "bad.gs").write_bytes(b"\xff")
    path, _ = game.typed("import bad;")
    assert "not UTF-8" in game.workspace.problems(path)[0].problem.message
    (game.folder / "bad.gs").write_bytes(b"\xef\xbb\xbf// Mended.\r\n")
    assert game.workspace.problems(path) == []


@pytest.mark.parametrize("prefix", ["", "roster."])
def test_a_table_is_checked_again_when_it_changes(game, prefix):
    head = (
        'record Unit { String damage; Integer hp; } const Map<Unit> UNITS = gsTable("units.csv");'
    )
    (game.folder / "roster.gs").write_text(head)
    opening = "import roster;" if prefix else head
    path, at = game.typed(f'{opening}\nreturn gs|Roll({prefix}UNITS["Knight"].damage);')

    def messages(table):
        if table:
            (game.folder / "units.csv").write_text(f"Name,Damage,HP\n{table}")
        return [each.problem.message for each in game.workspace.problems(path)]

    assert messages(None) == ['There is no table "units.csv".']
    [message] = messages("Knight,1d6,1O")
    assert message.startswith("units.csv:2, column HP:")
    for damage, mean in (("1d6", 3.5), ("1d8", 4.5)):
        assert messages(f"Knight,{damage},10") == []
        question = game.workspace.odds_question(path, at)
        runtime = Runtime(World(), loader=(question.modules | question.tables).get)
        assert runtime.odds(Source(question.script)).mean == pytest.approx(mean)
    assert game.workspace.hover(*game.at("new.gs", ".dam|age")).code == "String damage"
