"""`gsr lsp`, through a real client and the real process's standard input and output."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.databases import need_module

if find_spec("pygls"):
    from lsprotocol import types as lsp
    from pygls.exceptions import JsonRpcException

    from tests.lsp_client import Editor, named

ENCOUNTER = Path(__file__).parents[2] / "scripts" / "encounter"
RULES = (
    "// Rolls to hit.\nInteger strike(Integer bonus, Integer dc) { return 1d20 + bonus >= dc; }\n"
)
FIGHT = "import rules;\nreturn rules.strike(3, 14);\n"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    need_module("pygls", "lsp")
    return tmp_path_factory.mktemp("my gäme 100%")


@pytest.fixture(scope="module")
def shared(root):
    with Editor(root, "--stdio", watches=True) as editor:
        yield editor
    assert (editor.status, editor.messages) == (0, [])


@pytest.fixture
def editor(shared):
    yield shared
    for uri in list(shared.texts):
        shared.close(uri)


@pytest.fixture
def folder(root, request):
    (made := root / f"🎲 {request.node.originalname}").mkdir(exist_ok=True)
    (made / "rules.gs").write_text(RULES)
    return made


def opened(editor, folder, text, name="fight.gs"):
    return editor.write((folder / name).as_uri(), text)


def formatting(editor, uri):
    options = lsp.FormattingOptions(2, True)
    return editor.ask(
        lsp.TEXT_DOCUMENT_FORMATTING, lsp.DocumentFormattingParams(named(uri), options)
    )


def tokens(editor, uri):
    data = editor.ask(
        lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, lsp.SemanticTokensParams(named(uri))
    ).data
    kinds, found = editor.capabilities.semantic_tokens_provider.legend.token_types, []
    line = column = 0
    for down, across, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, across if down else column + across
        span = lsp.Range(lsp.Position(line, column), lsp.Position(line, column + length))
        found.append((editor.covered(editor.texts[uri], span), kinds[kind]))
    return found


def test_without_its_extra_it_says_what_to_install():
    code = "import sys; sys.modules['pygls'] = None; from gsruntime.cli import main; main(['lsp'])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert 'pip install "gsruntime[lsp]"' in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_the_clients(folder, encoding):
    with Editor(folder, encoding=encoding) as editor:
        assert editor.capabilities.position_encoding == encoding
        for bom, end in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]:
            text = f'{bom}String s = "🐉é"; Integer health = 3; // a\u2028b\x0cc{end}{end}return "🐉🐉" + s + helth;{end}'
            uri = opened(editor, folder, text)
            [problem] = [x for x in editor.problems(uri) if x.severity == 1]
            assert editor.covered(text, problem.range) == "helth"
            asked = lsp.CodeActionParams(
                named(uri), problem.range, lsp.CodeActionContext([problem])
            )
            fix = editor.ask(lsp.TEXT_DOCUMENT_CODE_ACTION, asked)[0]
            editor.write(uri, text := editor.edited(text, fix.edit.changes[uri]))
            assert editor.problems(uri) == []
            renaming = lsp.RenameParams(**editor.at(uri, "+ |health"), new_name="hp")
            edits = editor.ask(lsp.TEXT_DOCUMENT_RENAME, renaming).changes[uri]
            assert editor.edited(text, edits) == text.replace("health", "hp")
            assert tokens(editor, uri).count(("health", "variable")) == 2
    assert (editor.status, editor.log) == (0, "")


def test_an_edit_refreshes_importers_and_closing_goes_back_to_the_disk(editor, folder):
    fight = opened(editor, folder, FIGHT)
    assert editor.problems(fight) == []
    rules = opened(editor, folder, RULES.replace("strike", "smite"), "rules.gs")
    assert "strike" in editor.problems(fight, until=bool)[0].message
    editor.write(rules, RULES + "Integer broken(")
    assert editor.problems(rules)
    editor.close(rules)
    assert editor.problems(rules) == []
    assert editor.problems(fight, until=lambda found: not found) == []


def test_a_file_that_changes_on_disk_refreshes_importers(editor, folder):
    fight = opened(editor, folder, FIGHT)
    assert editor.problems(fight) == []
    assert [each.method for each in editor.registered] == [lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES]
    (folder / "rules.gs").unlink()
    event = lsp.FileEvent((folder / "rules.gs").as_uri(), lsp.FileChangeType.Deleted)
    editor.tell(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, lsp.DidChangeWatchedFilesParams([event]))
    assert "rules" in editor.problems(fight, until=bool)[0].message
    # The client says nothing this time.
    (folder / "rules.gs").write_text(RULES)
    assert editor.problems(fight, until=lambda found: not found) == []


def test_an_untitled_buffer_imports_from_the_path_and_plain_text_is_plain(folder, tmp_path):
    with Editor(tmp_path, "--path", folder, markdown=False) as editor:
        uri = editor.write("untitled:Untitled-1", FIGHT)
        assert editor.problems(uri) == []
        text = editor.finished_hover(uri, "|strike")
        assert "Mean 0.5," in text
        assert "`" not in text


def test_completion_and_signature_help_in_a_file_that_does_not_parse(editor, folder):
    uri = opened(editor, folder, text := 'import rules;\nreturn "🐉" + rules.st')
    items = editor.ask(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(**editor.at(uri, ".st|")))
    [item] = [each for each in items if each.label == "strike"]
    assert editor.edited(text, [item.text_edit]) == text + "rike"
    editor.write(uri, text + "rike(3, ")
    asked = lsp.SignatureHelpParams(**editor.at(uri, "3, |"))
    found = editor.ask(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, asked)
    assert found.signatures[0].parameters[found.active_parameter].label == "Integer dc"


def test_names_lead_across_modules_into_a_closed_file_with_a_bom(editor, folder):
    # An editor drops the mark when it opens the file.
    rules = "Integer strike(Integer a, Integer b) {\r\n  return a + b;\r\n}\r\n"
    (folder / "rules.gs").write_bytes(b"\xef\xbb\xbf" + rules.encode())
    uri, rules_uri = opened(editor, folder, FIGHT), (folder / "rules.gs").as_uri()
    here = editor.at(uri, "st|rike")
    found = editor.ask(lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams(**here))
    assert (found.uri, editor.covered(rules, found.range)) == (rules_uri, "strike")
    asked = lsp.ReferenceParams(context=lsp.ReferenceContext(True), **here)
    assert {x.uri for x in editor.ask(lsp.TEXT_DOCUMENT_REFERENCES, asked)} == {uri, rules_uri}
    span = editor.ask(lsp.TEXT_DOCUMENT_PREPARE_RENAME, lsp.PrepareRenameParams(**here))
    assert editor.covered(FIGHT, span) == "strike"
    changes = editor.ask(lsp.TEXT_DOCUMENT_RENAME, lsp.RenameParams(**here, new_name="hit")).changes
    assert editor.edited(FIGHT, changes[uri]) == FIGHT.replace("strike", "hit")
    assert editor.edited(rules, changes[rules_uri]) == rules.replace("strike", "hit")
    with pytest.raises(JsonRpcException, match="two words") as refused:
        editor.ask(lsp.TEXT_DOCUMENT_RENAME, lsp.RenameParams(**here, new_name="two words"))
    assert refused.value.code == lsp.LSPErrorCodes.RequestFailed


def test_a_project_behind_a_link_keeps_the_clients_names(folder, tmp_path):
    (link := tmp_path / "link").symlink_to(folder)
    with Editor(link) as editor:
        asked = lsp.RenameParams(
            **editor.at(opened(editor, link, FIGHT), "|strike"), new_name="hit"
        )
        changes = editor.ask(lsp.TEXT_DOCUMENT_RENAME, asked).changes
        assert set(changes) == {(link / name).as_uri() for name in ("fight.gs", "rules.gs")}


def test_symbols(editor, folder):
    (folder / "closed.gs").write_text("Integer rareQuokka() { return 1; }")
    (folder / "binary.gs").write_bytes(b"\xff\xfe\x00\xd8")
    uri = opened(editor, folder, RULES)
    [symbol] = editor.ask(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams(named(uri)))
    assert (symbol.name, symbol.kind) == ("strike", lsp.SymbolKind.Function)
    [found] = editor.ask(lsp.WORKSPACE_SYMBOL, lsp.WorkspaceSymbolParams("rquok"))
    assert (found.name, found.location.uri) == ("rareQuokka", (folder / "closed.gs").as_uri())


def test_formatting_keeps_the_mark_and_line_ends_and_leaves_a_broken_file(editor, folder):
    uri = opened(editor, folder, text := '\ufeffInteger  x=1;\r\nreturn x+"🐉";')
    text = editor.edited(text, formatting(editor, uri))
    assert text == '\ufeffInteger x = 1;\r\nreturn x + "🐉";\r\n'
    assert not formatting(editor, editor.write(uri, text))
    assert not formatting(editor, editor.write(uri, "Integer  x=;"))


def test_a_comment_stays_text(editor, folder):
    uri = opened(
        editor,
        folder,
        "// <b>*a*</b> [b](c) ```\n// # d\n// 1. e\nInteger f(Integer x) { return x; }",
    )
    text = editor.hover(uri, "|f(")
    assert r"\<b\>\*a\*\</b\> \[b\](c) \`\`\`" in text
    assert r"\# d" in text
    assert "\n1. e" not in text
    editor.write(uri, 'String g() { return 1d2 == 1 ? "```" : "*"; }\nreturn g();')
    assert "````text\n" in editor.finished_hover(uri, "|g()")


def test_dice_have_a_mean_a_range_and_a_chart(editor, folder):
    uri = opened(editor, folder, 'Integer a = 2d6;\nreturn a + gsRoll("4d6kh3");')
    text = editor.finished_hover(uri, "2|d6")
    assert "Mean 7, range 2 to 12" in text
    assert f" 7  16.67% {'█' * 20}\n" in text
    assert "Mean 12.2446, range 3 to 18" in editor.finished_hover(uri, "|gsRoll")


def test_the_first_hover_on_many_dice_is_exact_and_their_chart_is_an_estimate(editor, folder):
    uri = opened(editor, folder, "return 10000d6;")
    assert "Mean 35,000, range 10,000 to 60,000" in editor.hover(uri, "|10000d6")
    text = editor.finished_hover(uri, "|10000d6")
    assert "Mean 35,000," in text
    assert "Estimate from" in text
    editor.write(uri, "// Remembered.\nreturn 10000d6;")
    assert editor.hover(uri, "|10000d6") == text


def test_a_calls_odds_follow_a_module_that_is_not_saved(editor, folder):
    uri = opened(editor, folder, FIGHT)
    assert "Mean 0.5," in editor.finished_hover(uri, "|strike")
    opened(editor, folder, RULES.replace("1d20", "1d12"), "rules.gs")
    assert "Mean 0.166667," in editor.finished_hover(uri, "|strike")


def test_a_calls_odds_follow_a_table(editor, folder):
    (folder / "dice.csv").write_text("Name,Roll\naxe,1d8\n")
    uri = opened(
        editor, folder, 'const Map<String> D = gsTable("dice.csv"); return gsRoll(D["axe"]);'
    )
    assert "Mean 4.5," in editor.finished_hover(uri, "|gsRoll")
    (folder / "dice.csv").write_text("Name,Roll\naxe,1d12\n")
    assert "Mean 6.5," in editor.finished_hover(uri, "|gsRoll")


def test_a_hover_plays_no_effects_and_an_endless_call_holds_nothing_up(editor, folder):
    text = """
        Integer hurt(Integer by) { gsSetKV(CALLER, "Health.Health", "" + by); return 1d6; }
        Integer shout() { gsSayAsHUD(CALLER, "Ouch"); return 1d4; }
        Integer spin(Integer n) { while (n > 0) n += 1d2; return n; }
        return [hurt(77), shout(), spin(1)];
    """
    uri = opened(editor, folder, text)
    assert "Mean" not in editor.finished_hover(uri, "|hurt(77")
    assert "Ouch" not in editor.finished_hover(uri, ", |shout")
    editor.hover(uri, "|spin(1")
    assert ("spin", "function") in tokens(editor, uri)
    assert "Mean" not in editor.finished_hover(uri, "|spin(1")
    assert "Mean 3.5," in editor.finished_hover(uri, "|1d6")


def test_a_request_that_fails_is_answered_and_the_next_one_works(folder):
    with Editor(folder) as editor:
        start, far = lsp.Position(0, 0), lsp.Position(999, 999)
        for uri in ("untitled:never-opened", (folder / "missing.gs").as_uri()):
            with pytest.raises(JsonRpcException, match=r"never-opened|missing\.gs"):
                editor.ask(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(named(uri), start))
        object.__setattr__(start, "line", -1)
        with pytest.raises(JsonRpcException, match="Invalid Params"):
            editor.ask(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(named(uri), start))
        for text in ("(" * 5000, "x" * 300_000, 'return "\ud83d'):
            uri = opened(editor, folder, text)
            assert editor.problems(uri)
            assert editor.ask(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(named(uri), far)) is None
        assert editor.problems(editor.write(uri, FIGHT)) == []


def test_typing_a_script(editor):
    whole = (ENCOUNTER / "rules.gs").read_text()
    uri = (ENCOUNTER / "rules.gs").as_uri()
    for length in [*range(0, len(whole), 97), len(whole)]:
        editor.write(uri, whole[:length])
        here = {"text_document": named(uri), "position": editor.position(uri, length)}
        editor.ask(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(**here))
        editor.ask(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, lsp.SignatureHelpParams(**here))
        editor.ask(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(**here))
        editor.ask(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams(named(uri)))
        assert all(name for name, _ in tokens(editor, uri))
        assert not any("gsr failed" in problem.message for problem in editor.problems(uri))
    assert editor.problems(uri) == []


def test_requests_out_of_order_get_the_protocols_errors(folder):
    def code_of(method, params):
        with pytest.raises(JsonRpcException) as caught:
            editor.ask(method, params)
        return caught.value.code

    symbols = lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams(named("untitled:a"))
    with Editor(folder, greets=False) as editor:
        assert code_of(*symbols) == -32002
        editor.greet(folder, lsp.ClientCapabilities())
        assert code_of(lsp.INITIALIZE, lsp.InitializeParams(lsp.ClientCapabilities())) == -32600
        editor.shut_down()
        assert code_of(*symbols) == -32600
    assert editor.status == 0


def test_a_client_that_declares_nothing_gets_only_the_first_protocols_forms(folder):
    with Editor(folder, greets=False) as editor:
        editor.greet(folder, lsp.ClientCapabilities())
        text = "record Foe { Integer hp; }\nconst Integer TOTAL = 1;\nreturn TOTL;"
        uri = editor.write("untitled:a", text)
        (problem,) = editor.problems(uri)
        flat = editor.ask(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams(named(uri)))
        assert [(x.name, x.container_name, x.kind) for x in flat] == [
            ("Foe", None, lsp.SymbolKind.Class),
            ("hp", "Foe", lsp.SymbolKind.Field),
            ("TOTAL", None, lsp.SymbolKind.Constant),
        ]
        fixes = lsp.CodeActionParams(named(uri), problem.range, lsp.CodeActionContext([]))
        assert not editor.ask(lsp.TEXT_DOCUMENT_CODE_ACTION, fixes)
        items = editor.ask(
            lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(**editor.at(uri, "return |"))
        )
        assert {x.label: x.kind for x in items}["TOTAL"] == lsp.CompletionItemKind.Variable
        assert max(x.kind for x in items) <= 18
