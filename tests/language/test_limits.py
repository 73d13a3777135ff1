"""Each limit at its value, and one past it."""

import pytest

from gsruntime import AnswerError, InputError, Limits, Runtime, ScriptError, Source

DEFAULT = Limits()


def outcome(world, text, **limits):
    """The error's message, or None."""
    runtime = Runtime(world, limits=Limits(**limits), npc=lambda prompt: "1")
    try:
        error = runtime.start(Source(text), world.character("Ada")).error
    except ScriptError as refusal:
        error = refusal.problem
    assert error is None or (error.kind == "limit" and error.line), str(error)
    return error and error.message


def text_of(length):
    return f'String s = "x"; while (gsLength(s) < {length}) s += gsSlice(s, 0, {length} - gsLength(s));'


def list_of(length):
    return (
        f"List s = [0]; while (gsLength(s) < {length}) s += gsSlice(s, 0, {length} - gsLength(s));"
    )


def times(count, statement):
    return f"for (Integer i = 0; i < {count}; i++) {statement}"


SCRIPTS = [
    ("call_depth", lambda n: f"Integer f(Integer n) {{ return n == 1 ? 1 : f(n - 1); }} f({n});"),
    ("value_size", text_of),
    ("value_size", list_of),
    ("value_size", lambda n: text_of(n - 3) + 'Map m = {"k": [s]};'),
    ("value_size", lambda n: text_of(n - 2) + 'List l = [0, "abc"]; l[1] = 0; l[0] = s;'),
    ("value_size", lambda n: list_of(n - 1) + "s += 1;"),
    ("value_size", lambda n: list_of(n - 3) + "List<List> l = [[], s]; l[0] += 1;"),
    ("value_size", lambda n: text_of(n - 2) + 'List<List<String>> l = [[""]]; l[0][0] = s;'),
    ("value_size", lambda n: text_of(n - 2) + 'List l = [x for (String x in ["", s])];'),
    ("value_size", lambda n: text_of(n - 4) + "record R { String t; } R(s);"),
    (
        "value_size",
        lambda n: (
            list_of(n - 4)
            + "void add(ref List x) { x += 1; } List<List> l = [[], s]; add(l[0]); add(l[0]);"
        ),
    ),
    (
        "value_depth",
        lambda n: (
            "void wrap(ref List x) { x[0] = [x[0]]; } List<List> l = [[0]];"
            + times(n - 2, "wrap(l[0]);")
        ),
    ),
    ("value_depth", lambda n: "List a = [];" + times(n - 1, "a = [a];")),
    ("value_depth", lambda n: "List a = [[[[0]]]]; a[0] = 0;" + times(n - 1, "a = [a];")),
    ("value_depth", lambda n: f'gsFromJson("{"[" * n}{"]" * n}");'),
    ("source_bytes", lambda n: "//é" + "x" * (n - 4)),
    ("nesting", lambda n: f"return {'(' * n}1{')' * n};"),
    ("nesting", lambda n: f"return {'(1+' * n}1d1{')' * n};"),
    ("nesting", lambda n: f"Integer x = 1; return {'!' * n}x;"),
    ("nesting", lambda n: f"Integer f(Integer x) {{ return x; }} return {'f(' * n}1{')' * n};"),
    ("nesting", lambda n: "if (1d2 == 3) {} else if (1d1) {" * n + "}" * n),
    ("nesting", lambda n: f'gsRoll("{"(" * n}1{")" * n}");'),
    ("nested_loops", lambda n: "while (0) " * n + "{}"),
    ("dice", lambda n: f"return {n}d6;"),
    ("dice", lambda n: f"return gsPool({n}, 6);"),
    ("dice", lambda n: f'return gsRoll("1d4+{n - 1}d6");'),
    ("messages", lambda n: times(n, 'gsSayAsChar(CALLER, "hi");')),
    (
        "keys_written",
        lambda n: times(n, '{ gsSetKV(CALLER, "k" + i, 1); gsSetKV(CALLER, "K0", 2); }'),
    ),
    ("prompts", lambda n: times(n, 'gsGetText(CALLER, "?");')),
    ("key_length", lambda n: f'gsSetKV(CALLER, "{"k" * n}", 1);'),
    ("wait_seconds", lambda n: f"gsWait({n});"),
]


@pytest.mark.parametrize(("limit", "script"), SCRIPTS)
def test_at_the_limit_and_past_it(world, limit, script):
    most = getattr(DEFAULT, limit)
    assert outcome(world, script(most), steps=10**7) is None
    assert f"the {limit} limit" in outcome(world, script(most + 1), steps=10**7)


def test_steps_at_the_limit_and_past_it(world):
    script = times(100, "{}")
    needed = next(steps for steps in range(1000) if outcome(world, script, steps=steps) is None)
    assert 100 <= needed <= 300
    assert "the steps limit" in outcome(world, script, steps=needed - 1)


def test_steps_are_counted_over_all_slices(world, ada):
    runtime = Runtime(world, limits=Limits(steps=1000))
    run = runtime.start(Source(f'while (1) {{ {times(200, "{}")} gsGetText(CALLER, "?"); }}'), ada)
    answers = 0
    while run.prompt:
        run, answers = runtime.answer(run.prompt.id, "", ada), answers + 1
    assert (run.error.kind, 1 < answers < 5) == ("limit", True)


def test_waiting_runs_at_the_limit_and_past_it(runtime, world, ada, bram):
    script = Source('gsAddKV(CALLER, "Health.Health", 1); gsGetText(CALLER, "?");')
    runs = [runtime.start(script, ada) for _ in range(DEFAULT.waiting_runs + 1)]
    assert [run.status for run in runs] == ["waiting"] * DEFAULT.waiting_runs + ["failed"]
    assert "waiting_runs" in runs[-1].error.message
    assert world.sheet(ada)["Health.Health"] == str(10 + DEFAULT.waiting_runs)
    assert runtime.start(script, bram).status == "waiting"


def test_sheet_size_at_the_limit_and_past_it_over_several_runs(world):
    def store(key, length):
        return outcome(world, text_of(length) + f'gsSetKV(WORLD, "{key}", s);')

    half = DEFAULT.sheet_size // 2 - 33
    assert store("a", half) is None and "the sheet_size limit" in store("b", half + 1)
    assert store("b", half) is None and "the sheet_size limit" in store("c", 1)
    assert outcome(world, 'gsSetKV(WORLD, "a", 1);', sheet_size=10) is None


def test_a_failed_command_leaves_no_count_of_keys_or_turns_behind(world, ada, tmp_path):
    (tmp_path / "bad.gs").write_text(f"""
        void swap(Character who, List given) {{
          gsSetKV(who, "k", given[0]);
          {times(100_000, 'if (i == 1) gsFail("no");')}
        }}""")
    runtime = Runtime(world, path=[tmp_path], limits=Limits(sheet_size=1000))
    runtime.script_command("Bad.swap", "bad.swap")
    grow = text_of(400) + times(20, 'gsAPI(CALLER, "Bad.swap", [s]);')
    assert not runtime.start(Source(grow), ada).error
    turn = '{ gsAPI(CALLER, "Bad.swap", [""]); gsSetKV(CALLER, "n" + i, s); }'
    shrink = text_of(400) + 'gsSetKV(CALLER, "k", s);' + times(5, turn)
    assert "sheet_size" in runtime.start(Source(shrink), ada).error.message


def test_a_long_counted_loop_reports_its_own_error_first(runtime, ada):
    loop = "List xs = [1, 2];" + times(2**63 - 1, "{ Integer x = xs[i]; }")
    assert "no item 2" in runtime.start(Source(loop), ada).error.message
    assert "no item 2" in runtime.odds(Source(loop), ada).errors[0][0].message
    assert runtime.start(
        Source("Integer t = 0;" + times(1000, "t += i;") + "return [t, i];"), ada
    ).value == [499_500, 1000]


def test_answer_length_at_the_limit_and_past_it(runtime, ada):
    prompt = runtime.start(Source('gsGetText(CALLER, "?");'), ada).prompt
    with pytest.raises(AnswerError, match="1,024"):
        runtime.answer(prompt.id, "x" * (DEFAULT.answer_length + 1), ada)
    assert runtime.answer(prompt.id, "x" * DEFAULT.answer_length, ada).status == "done"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Integer x = 1; return " + "+".join(["x"] * 5000) + ";", 5000),
        ("return " + "+".join(["1d1"] * 2000) + ";", 2000),
        ('String x = "a"; return gsLength(' + "+".join(["x"] * 2000) + ");", 2000),
        ("return " + "&&".join(["1d1"] * 2000) + ";", 1),
        (
            "Integer x = 4999;" + " else ".join(f"if (x == {n}) return {n};" for n in range(5000)),
            4999,
        ),
        (
            "Integer x = 1999; return " + "".join(f"x == {n} ? {n} : " for n in range(2000)) + "0;",
            1999,
        ),
    ],
    ids=["sum", "rolls", "text", "and", "else-if", "conditional"],
)
def test_long_flat_code_is_not_nesting(runtime, ada, text, value):
    assert runtime.start(Source(text), ada).value == value


@pytest.mark.parametrize(
    "growth",
    [
        's += "ab" + i;',
        's = s + "a" + 1d6 + "b" + 1d6;',
        "s += xs[0];",
        "xs += i;",
        'm["" + i] = i;',
    ],
)
def test_appending_pays_only_for_what_is_added(world, growth):
    assert (
        outcome(world, 'String s = ""; List xs = [1]; Map m = {};' + times(30_000, growth)) is None
    )


BIG_ITEM = """
record P { List<Integer> deck = gsRange(0, 20000); String name = "p"; }
void mark(ref P p) { p.deck[0]++; }
void ask(ref P p) { p.deck[0]++; gsGetText(CALLER, "?"); }
List<String> names(List<P> all) { return [p.name for (P p in all)]; }
List<P> all = [P(), P()];
"""


@pytest.mark.parametrize(
    "turn",
    [
        "mark(all[i % 2]);",
        "{ Integer n = gsSum([p.deck[0] for (P p in all)]); all[0].deck[1] = n; }",
        "{ for (Integer card in all[0].deck) break; all[0].deck[1]++; }",
    ],
)
def test_an_item_that_is_lent_or_only_looked_at_is_not_copied(world, turn):
    assert outcome(world, BIG_ITEM + times(2000, turn)) is None


def test_a_waiting_run_shows_a_lent_item_as_it_was_before_the_call(runtime, ada):
    run = runtime.start(Source(BIG_ITEM + "mark(all[0]); ask(all[0]);"), ada)
    assert run.variables["all"][0]["deck"][0] == 1


@pytest.mark.parametrize(
    "shared",
    [
        'String t = s; s += "x";',
        "List ys = xs; xs[0] = 1;",
        "s == s + 1;",
        "List ys = []; ys += xs;",
        "List ys = xs + 1;",
    ],
)
def test_copies_are_paid_for(world, shared):
    start = text_of(100_000) + list_of(20_000).replace(" s", " xs").replace("(s", "(xs")
    assert "the steps limit" in outcome(world, start + times(1000, f"{{ {shared} }}"))


def test_a_loop_that_paid_ahead_stops_at_the_append_that_runs_out(runtime, ada):
    script = "List xs = gsRepeat(0, 400000);" + times(500, "{ List ys = [];\nys += xs; }")
    error = runtime.start(Source(script), ada).error
    assert ("the steps limit" in error.message, error.line) == (True, 2)


def test_a_limit_must_be_a_whole_number():
    with pytest.raises(InputError, match="steps"):
        Limits(steps=1e6)


def numbered(count, form):
    return "".join(form.format(n, n + 1) for n in range(count))


LONG = "const List LONG = gsRange(0, 100000); record Holder { List<Big> all = []; }"


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (numbered(1001, "record R{} {{}}"), "at most 1,000 records"),
        (numbered(999, "record R{} {{ R{} x = {{}}; }}") + "record R999 {}", "nesting limit"),
        (LONG + f"record Big {{ {numbered(11, 'List f{} = LONG;')} }}", "value_size limit"),
        (LONG + "record Big { List f = LONG; }" + times(100, "gsOdds(Holder());"), "steps limit"),
        (
            "List x0 = [];"
            + numbered(4, "for (ref List x{1} in x{0}[0][0][0][0][0][0][0]) ")
            + "{"
            + "x4 = x4;" * 1000
            + "}",
            "uses of a ref",
        ),
    ],
    ids=["kinds", "defaults in a chain", "large defaults", "stored defaults", "deep refs"],
)
def test_short_text_cannot_stand_for_unbounded_work(world, script, words):
    assert words in outcome(world, script)
