"""The style, and that formatting keeps the tree and the comments and is done after one go."""

import json
import random
import re
from pathlib import Path

import pytest
from attrs import fields
from click.testing import CliRunner

from gsruntime import Limits, Source
from gsruntime.cli import main
from gsruntime.editor.formatting import formatted
from gsruntime.editor.formatting.pieces import Pieces
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse_leniently
from tests.inline import check_inline

ROOT = Path(__file__).parents[2]
LANGUAGE = ROOT / "tests" / "language"


def read(text):
    return parse_leniently(Source(text), Limits())


def shape(value):
    if isinstance(value, n.Node):
        return type(value), [shape(getattr(value, each.name)) for each in fields(type(value))[2:]]
    if isinstance(value, list):
        return [shape(each) for each in value]
    return value.text if isinstance(value, n.Word) else value


def is_kept(text):
    """False if it does not parse."""
    before = read(text)
    if before.problems:
        return False
    once = formatted(text)
    after = read(once)
    assert shape(after.statements) == shape(before.statements)
    assert shape(after.comments) == [each.text.rstrip() for each in before.comments]
    assert formatted(once) == once
    return True


def scripts_in(case_file):
    for line in filter(str.strip, case_file.read_text("utf-8").split("\n")):
        case = json.loads(line)
        if isinstance(case, dict):
            texts = [case.get("source"), *(case.get("files") or {}).values()]
            yield from (text for text in texts if isinstance(text, str))


def paragraphs():
    for path in sorted(LANGUAGE.glob("*.gs")):
        yield from re.findall(r"(?:.+\n)+", path.read_text("utf-8"))


LONG = "a" * 44
STYLE = {
    "if(x)\ny=1;else{y --;}": "if (x) y = 1;\nelse {\n  y--;\n}",
    "if (a) {b();}\nelse if (c) {}\n": "if (a) {\n  b();\n} else if (c) {}",
    "x=a--3- -b*- -c;": "x = a - -3 - -b * - -c;",
    "x++\n;y=1d6+1 .z;": "x++;\ny = 1d6 + 1 .z;",
    'List < Map<Integer> >x=[{"a":b<c?1:2}] [0];': 'List<Map<Integer>> x = [{"a": b < c ? 1 : 2}][0];',
    's=$"{ a+1 }  {{";': 's = $"{ a+1 }  {{";',
    "for(;;){}for(i=0;i<2;i++)f(n:i);": "for (;;) {}\nfor (i = 0; i < 2; i++) f(n: i);",
    "\n\n// a  \n\n\n\nf();\n\n{\n\n// b\n}": "// a\n\nf();\n\n{\n  // b\n}",
    "a=1;b=2;// both": "a = 1; b = 2; // both",
    "a=1;  // x\nbb=2; // y": "a = 1;  // x\nbb = 2; // y",
    "record P{Integer x;}record Q{\nInteger y;}": "record P { Integer x; }\nrecord Q {\n  Integer y;\n}",
    "x = [1, 2,\n3, 4];": "x = [\n  1, 2,\n  3, 4\n];",
    'x = {\n"a":  [1, 2],\n"bcd": [10, 2]};': 'x = {\n  "a":   [1, 2],\n  "bcd": [10, 2]\n};',
    "x = [\n[1,   2],\n[10, 2]];": "x = [\n  [1,  2],\n  [10, 2]\n];",
    "x = a +\nb;": "x = a\n  + b;",
    f"x = {LONG} + {LONG} + {LONG};": f"x = {LONG} + {LONG}\n  + {LONG};",
    f"x = {LONG} ? {LONG} : {LONG};": f"x = {LONG}\n  ? {LONG}\n  : {LONG};",
    f"if ({LONG}) gsDebug({LONG});": f"if ({LONG})\n  gsDebug({LONG});",
    f"gsDebug([{LONG}, {LONG}]);": f"gsDebug([\n  {LONG}, {LONG}\n]);",
}


@pytest.mark.parametrize("text", STYLE)
def test_style(text):
    assert formatted(text) == STYLE[text] + "\n"
    assert is_kept(text)


def test_every_script_in_the_project_is_kept():
    folders = ("benchmarks", "examples", "gsruntime", "scripts", "stdlib", "tests")
    texts = {path.read_text("utf-8") for each in folders for path in (ROOT / each).rglob("*.gs")}
    texts.update(text for path in ROOT.glob("tests/**/*.jsonl") for text in scripts_in(path))
    for path in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        texts.update(re.findall(r"(?ms)^```\w*[^\n]*\n(.*?)^```", path.read_text("utf-8")))
    assert sum(map(is_kept, texts)) > 200


def test_expectations_stay_on_their_lines():
    for text in paragraphs():
        if is_kept(text) and re.search("// (error|warning)", text):
            if all(len(line.partition("//")[0]) < 95 for line in text.split("\n")):
                check_inline(formatted(text), LANGUAGE / "modules")


GAPS = [" /* a */ ", " // b\n", "\n// c\n", "\n\n/* d\n e */", "/**/", "\n", "\n\n\n", "   "]


def scrambled(text, rng):
    """With comments and breaks between any two tokens, and some names made long."""
    rate, tail = rng.choice([0.02, 0.1, 0.6]), "x" * rng.choice([0, 0, 12, 40])
    return "".join(
        (rng.choice(GAPS) if rng.random() < rate else " ")
        + piece.text
        + (tail if piece.kind == "NAME" else "")
        for piece in Pieces(text, read(text)).all
    )


def test_comments_may_stand_between_any_two_tokens():
    rng = random.Random(1)
    texts = [text for text in paragraphs() if not read(text).problems]
    assert sum(is_kept(scrambled(rng.choice(texts), rng)) for _ in range(300)) > 200


def fmt(*arguments, **options):
    return CliRunner().invoke(main, ["fmt", *map(str, arguments)], **options)


def test_a_folder_is_formatted_but_for_what_is_broken(tmp_path):
    files = {"a.gs": b"\xef\xbb\xbfa=1;\r\nb=2;", "bad.gs": b"a=;", "neat.gs": b"a = 1;\n"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    neat = (tmp_path / "neat.gs").stat()
    assert fmt("--check", tmp_path / "a.gs").exit_code == 1
    assert (tmp_path / "a.gs").read_bytes() == files["a.gs"]
    result = fmt(tmp_path)
    assert result.exit_code == 1
    assert "bad.gs:1:3: syntax error" in result.output
    files["a.gs"] = b"\xef\xbb\xbfa = 1;\r\nb = 2;\r\n"
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert (tmp_path / "neat.gs").stat().st_mtime_ns == neat.st_mtime_ns
    assert fmt("--check", tmp_path / "a.gs").exit_code == 0


def test_a_link_and_a_mode_are_kept(tmp_path):
    real, link = tmp_path / "real.gs", tmp_path / "link.gs"
    real.write_text("a=1;")
    real.chmod(0o750)
    link.symlink_to(real)
    assert fmt(link).exit_code == 0
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("a = 1;\n", 0o750)


def test_standard_input():
    assert fmt("-", input="a=1;").stdout == "a = 1;\n"
    assert fmt("--check", "-", input="a=1;").exit_code == 1
    broken = fmt("-", input="a=")
    assert (broken.exit_code, broken.stdout) == (1, "")
    assert "not UTF-8" in fmt("-", input=b"// \xe9").stderr
