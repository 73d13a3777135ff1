"""The parser goes on after a mistake: each is reported once, and the rest of the file is kept."""

import random
from pathlib import Path

import pytest

from gsruntime import Limits, Source
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse_leniently

ROOT = Path(__file__).parents[2]
SCRIPTS = sorted([*ROOT.glob("scripts/**/*.gs"), *ROOT.glob("stdlib/*.gs")])


def read(text):
    return parse_leniently(Source(text), Limits())


def without(mark):
    def change(line, rng):
        places = [at for at, each in enumerate(line) if each == mark]
        at = rng.choice(places or [None])
        return None if at is None else line[:at] + line[at + 1 :]

    return change


def stray(line, rng):
    at = rng.randrange(len(line) - len(line.lstrip()), len(line))
    return line[:at] + rng.choice("@#'`") + line[at:]


def half_typed(line, rng):
    return line[: rng.randrange(len(line) - len(line.lstrip()) + 1, len(line) + 1)]


CHANGES = [without(";"), without(")"), without("}"), without('"'), stray, half_typed]


def seeded(text, count, rng):
    """The text with mistakes in that many of its top-level statements, each an error alone."""
    lines, source = text.split("\n"), Source(text)
    statements = read(text).statements[::2]
    changed, made = list(lines), 0
    for statement in rng.sample(statements, min(count, len(statements))):
        at = source.position(rng.randrange(statement.start, statement.end))[0] - 1
        line = lines[at].strip() and rng.choice(CHANGES)(lines[at], rng)
        if line and read("\n".join([*lines[:at], line, *lines[at + 1 :]])).problems:
            changed[at], made = line, made + 1
    return "\n".join(changed), made


def test_seeded_mistakes_are_each_reported_once():
    rng, extra, missed, total = random.Random(1), 0, 0, 0
    small = [text for path in SCRIPTS if len(text := path.read_text("utf-8")) < 2500]
    for _ in range(200):
        text, made = seeded(rng.choice(small), rng.randint(1, 3), rng)
        found = len(read(text).problems)
        assert bool(found) == bool(made)
        total += made
        extra, missed = extra + max(0, found - made), missed + max(0, made - found)
    assert total > 150
    assert extra == 0
    assert missed <= total // 30


def test_a_record_that_stops_short_on_its_line_is_one_mistake():
    text = 'record Guess { String who = ""\nGuess first = Guess();\ngsDebug(first);\n'
    assert [each.line for each in read(text).problems] == [1]


FIGHT = """\
record Foe { String name; Integer hp = 3; }
// Strikes once.
Integer strike(ref Foe foe, List<Integer> rolls) {
  Map cost = {
    "a": [1, 2], /* cheap */
  };
  for (Integer i = 0; i < 2; i++) {
    if (foe.hp > 1d6) {
      gsSayAsChar(CALLER, $"{foe.name} has {cost["a"]}");
    } else foe.hp--;
  }
  return foe.hp;
}
"""


def test_a_prefix_has_at_most_one_error():
    for end in range(len(FIGHT)):
        assert len(read(FIGHT[:end]).problems) <= 1 or FIGHT[:end].rstrip()[-1] in ";{}", end


def test_the_rest_of_a_broken_function_is_kept_with_the_comments():
    parsed = read(FIGHT.replace("  for (", "  Integer x = gsMax(1,\n  for (") + "Integer y = @;")
    assert [problem.line for problem in parsed.problems] == [7, 15]
    _, function = parsed.statements
    assert [type(each) for each in function.body.body] == [n.Declare, n.Loop, n.Return]
    assert [each.text for each in parsed.comments] == ["// Strikes once.", "/* cheap */"]


def test_functions_after_a_missing_brace_stay_at_the_top():
    parsed = read("void a() {\n  f();\n\nvoid b() {\n  g();\n\nvoid c() {\n  h(;\n}\n")
    assert [problem.line for problem in parsed.problems] == [2, 5, 8]
    assert [each.name.text for each in parsed.statements] == ["a", "b", "c"]


def test_the_block_and_else_of_a_broken_head_are_read():
    parsed = read("if (a > ) {\n  f(;\n} else {\n  g()\n}\n")
    assert [problem.line for problem in parsed.problems] == [1, 2, 4]


@pytest.mark.parametrize("piece", ["@", "}", "(", '"', '$"{', "/*", "a b\n", "x = ;\n", '"\\'])
def test_a_file_of_mistakes_stops_at_the_limit(piece):
    assert 1 <= len(read(piece * (250_000 // len(piece))).problems) <= 20
