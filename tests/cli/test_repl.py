from pathlib import Path

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from pygments.lexers import get_lexer_by_name
from pygments.token import Error

from gsruntime.cli.options import RunOptions
from gsruntime.cli.repl.shell import Shell
from gsruntime.cli.repl.terminal import GSCompleter, TerminalReader
from tests.terminal import Terminal

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shell(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return Shell(RunOptions(world).moved_to(world))


@pytest.fixture
def type_keys(shell, capsys):
    def type_them(keys):
        with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
            pipe.send_text(keys + "\x04")
            shell.loop(TerminalReader(shell))
        return capsys.readouterr().out.splitlines()

    return type_them


@pytest.mark.parametrize(
    ("lines", "printed"),
    [
        ('Integer x = 2\nx + 1\nString x = "a"\nx + 1', '3\n"a1"'),
        (
            "Integer f() { return 1; }\nInteger g() { return f(); }\nInteger f() { return 2; }\ng()",
            "2",
        ),
        ("Integer f(Integer n)\n{\n\n  return n;\n}\nf(\n4)", "4"),
        ('x = 0\nif (x) x = 5;\nelse x = 6;\nx\n/* a\n } */ "b"', '6\n"b"'),
        ("import combat;\nconst Integer N = 2;\ncombat.afterBlock(CALLER, N)", "1"),
        ("List a = [1]\nList b = a\nb[0] = 2\n[a, b]", "[[1], [2]]"),
        ('x = 1\nx = 2; gsSetKV(CALLER, "k", 1); 1 / 0\nx + gsGetKV(CALLER, "k", "-")', '"1-"'),
        ('x = 1\nx = 2; gsGetText(CALLER, "?"); x = 3; 1 / 0\nhello\nx', "2"),
        ('gsGetChoice(CALLER, "?", ["a", "b"])\nc\n2', '"b"'),
        (
            ':as bram\nCALLER\n:set Bram.Bag.Gold=5\ngsGetKV(CALLER, "bag.gold")',
            '<Character Bram>\n"5"',
        ),
        (
            ':run combat --rolls 10,5\nBram\n\ngsGetKV(gsGetCharacter("Bram"), "Health.Health")',
            'Ada hits Bram\'s shield for 3 damage.\n"7"',
        ),
        ("record F {\n  Integer hp = 1;\n}\nF a = F()\na.hp++\na\n:help a", "F(hp: 2)\nF a"),
        (
            'List<Integer> ns = []\nString t = gsGetText(CALLER, "?"); ns += t;\n08\nns += "09"\nns\n:help ns',
            "[8, 9]\nList<Integer> ns",
        ),
        (
            "record F { Integer hp; } record G { F f; }\nF a = F(1); List<G> all = [G(a)]\n"
            "record F { Integer hp; Integer ac = 2; }\nall += G(a)\nall[0].f.ac++\nall",
            "[G(f: F(hp: 1, ac: 3)), G(f: F(hp: 1, ac: 2))]",
        ),
        ("record F { Integer hp; }\nF a = F(1)\nrecord F { String name; }\na.hp", "1"),
        (
            "record F { Integer hp; }\nF a = F(1)\nInteger F() { return 1; } record G {}\na",
            "F(hp: 1)",
        ),
        ('x = 1\n:reset\ngsDefined("x")', "0"),
        ("\ufeff1 + 1\r\n2 + 2\r\n:quit\r\n5", "2\n4"),
    ],
)
def test_piped_entries(gsr, lines, printed):
    assert gsr(input=lines).stdout == printed + "\n"


def test_piped_input_fails_if_an_entry_did(gsr):
    assert [gsr("repl", input=text).exit_code for text in ("1", "1 +", ":nope", ":run nope")] == [
        0,
        1,
        1,
        1,
    ]


def test_odds(gsr):
    for entry in ("gsOdds(1d2 * n)", ":odds 1d2 * n"):
        assert "mean  4.5" in gsr(input=f"n = 3\n{entry}").stdout
    assert "Block" in gsr(input=":odds combat --of damage").stdout


def test_a_seed_repeats_a_whole_sequence(gsr):
    a, b, c, d = gsr(input=":seed 1\n1d1000000\n1d1000000\n" * 2).stdout.split()
    assert (a, b) == (c, d) and a != b


def test_load_world_and_help(gsr):
    Path("my rules.gs").write_text(
        "// Doubles it.\nInteger twice(Integer n) { return 2 * n; }\nInteger x = 4;"
    )
    Path("w.toml").write_text("[characters.Mira]\nLuck = 7")
    lines = (
        ':load my rules.gs\ntwice(x)\n:help twice\n:world w.toml\ntwice(1) + "" + CALLER\n:world'
    )
    assert (
        gsr(input=lines).stdout
        == '8\nInteger twice(Integer n)\n    Doubles it.\n"2Mira"\nMira\n  Luck = 7\n'
    )
    assert "announces a defeat" in gsr(input=":help combat").stdout
    assert "Did you mean gsRand?" in gsr(input=":help gsRnad").stderr


def test_the_editor_continues_unfinished_entries_and_saves_history(type_keys):
    assert type_keys("Integer f() {\rreturn 41;\r}\rf() +\r1\r") == ["42"]
    assert "+f() +\n+1" in Path("gsruntime/history").read_text()


def test_ctrl_c_at_a_prompt_keeps_what_came_before_it(type_keys, shell):
    assert type_keys('x = 1; gsGetText(CALLER, "?"); x = 2;\r\x03junk\x03x\r') == ["1"]
    assert not shell.session.runtime.waiting(shell.run_options.caller)


@pytest.mark.parametrize(
    ("typed", "offered", "detail"),
    [
        ("1 + gsRan", "gsRand", "Integer gsRand(Integer low, Integer high)"),
        ("f(hea", "health", "Integer"),
        ("1 + pip.h", "hp", "Integer"),
        ("[party[ns[0] + 1].pets[0].", "hp", "Integer"),
        ('$"Left: {pip.p', "pets", "List<F>"),
        ("par", "party", "List<F>"),
        ("tw", "twice", "Integer twice(Integer n)"),
        ("combat.hu", "hurt", "Integer hurt(Character who, Integer damage)"),
        ('gsGetCharacter("b', "Bram", "Character"),
        ('gsGetKV(gsGetCharacter("Bram"), "health.', "Health.Health", "key"),
        ("import dn", "dnd4", "module"),
        (":se", ":set", "Set a key"),
        (":set bram.characters.b", "Bram.Characters.Block", "2"),
        (":run pix", "pixeldungeon", "module"),
    ],
)
def test_completion(shell, typed, offered, detail):
    shell.session.enter("import combat; Integer health = 1; Integer twice(Integer n) { return n; }")
    shell.session.enter("record F { Integer hp; List<F> pets = []; } F pip = F(1);")
    shell.session.enter("List<F> party = [];")
    first = next(GSCompleter(shell).get_completions(Document(typed), CompleteEvent()))
    assert (first.text, first.display_meta_text) == (offered, detail)


def test_the_lexer_is_a_plug_in_that_knows_all_our_scripts():
    lexer = get_lexer_by_name("gs")
    for file in [*ROOT.glob("stdlib/*.gs"), *ROOT.glob("scripts/*.gs")]:
        assert Error not in [kind for kind, _ in lexer.get_tokens(file.read_text())]


def test_the_lexer_reads_holes_and_the_words_that_are_keywords_only_in_places():
    def kinds(text):
        tokens = get_lexer_by_name("gs").get_tokens(text)
        return {word: str(kind).split(".")[1] for kind, word in tokens}

    declared = kinds('record F {} for (ref F f in p) $"{{a}} {g("}", {"k": 1})} z" + y;')
    assert {declared[word] for word in ("record", "ref")} == {"Keyword"}
    assert [declared[word] for word in ("{{a}} ", "g", " z", "y")] == ["Literal", "Name"] * 2
    assert kinds("record = ref + 1;").items() >= {("record", "Name"), ("ref", "Name")}


def test_debug_output_is_shown_though_the_entry_fails(gsr):
    assert ': ["7", 7]' in gsr(input='gsDebug(["7", 7]); 1 / 0').stderr


def test_at_a_real_terminal(tmp_path):
    options = {"XDG_STATE_HOME": str(tmp_path), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with Terminal("repl", "--max-steps", "9" * 15, **options) as terminal:
        terminal.expect("gs>")
        terminal.type("x = 40\r:run combat --rolls 10,5\r")
        terminal.expect("To Ada: Whom")
        terminal.expect("Ada>")
        terminal.type("1\r")
        terminal.expect("Bram>")
        terminal.type("block\r")
        terminal.expect("shield for 3 damage")
        terminal.expect("gs>")
        terminal.type('gsSayAsChar(CALLER, "a" + "b"); gsWait(1); x = 0; while (1) {}\r')
        terminal.expect("1 s later")
        terminal.process.send_signal(2)
        terminal.expect("Interrupted.")
        terminal.expect("gs>")
        terminal.type("x * 1111\r")
        terminal.expect("44440")
        terminal.expect("gs>")
        terminal.type("\x04")
        assert terminal.process.wait(30) == 0
