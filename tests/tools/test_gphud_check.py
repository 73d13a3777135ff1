"""`gsr check --gphud`. Each case is a script that differs, words of its finding, and a rewrite."""

import pytest

from gsruntime import Source
from gsruntime.language.builtins import BUILTINS
from gsruntime.tools.gphud.expressions import BUILTIN_NAMES

CASES = [
    ("return 7*100/10/4;", "the / before", "return 7*100/10*4;"),
    (
        'return [gsGetZone(CALLER),gsRemoveEffect(CALLER,"a")];',
        "right to left",
        "return [gsGetZone(CALLER),gsRand(1,2)];",
    ),
    (
        'return gsDefined("TARGET")&&TARGET==CALLER;',
        "evaluates this",
        'return gsDefined("x")&&TARGET==CALLER;',
    ),
    ("Integer i=0; while (5000>i) i=1+i;", "instructions", "Integer i=0; while (i>5000) i=i+1;"),
    (
        "Integer hp=gsRand(1,9); return 100*hp/20;",
        "Write (100*hp)/20",
        "return (100*gsRand(1,9))/20+3*4/2;",
    ),
    ("return 5>4<3;", "the < before the >", "return (5>4)<3;"),
    ("return 1!=3==3;", "the == before", "return 1==3!=3;"),
    ("return 4-0.25;", "truncates", "return 4.0-0.25;"),
    ("return 0.25*8;", "on the right", "return 8*0.25;"),
    ("Float f=2; return f>1.0;", "two Floats", "Float f=2; Integer n=f*100.0; return n>100;"),
    ("return 3==3.0;", "never equal", "return 3==3;"),
    ("Float f=2; return -f;", "(0.0-f)", "Float f=2; return (0.0-f);"),
    ('return "x"+(0.1+0.2);', "as 0.3,", 'return "x"+0.1;'),
    ("String s=2e8;", "2.0E8", "String s=2e6;"),
    ("Float f=33554433; Integer n=f;", "33554432", "Float f=5; Integer n=f;"),
    ("return 2.0/0;", "Infinity", "return 2.0/4;"),
    ('Float f=" 2.5";', "reads this text", 'Float f="2.5";'),
    (
        "Integer big=100000; return big*big;",
        "32 bits",
        "Integer big=100000; big=2; return big*big;",
    ),
    ('Integer n="-5000000000";', "32 bits", 'Integer n="-5";'),
    ('return gsIsANumber("5000000000");', "no number", 'return gsIsANumber("5");'),
    ("Integer n=5e9;", "clamps", "Integer n=5e3;"),
    (
        'return 9-gsGetKV(CALLER,"x");',
        "number of a String",
        'Integer n=gsGetKV(CALLER,"x"); return 9-n;',
    ),
    ("return [1]*2;", "number of a List", "Integer n=[1]; return n*2;"),
    (
        'return 1-gsAPI(CALLER,"Health.set",[]);',
        "a Response",
        'Integer n=gsAPI(CALLER,"Health.set",[]);',
    ),
    ('return "2"<3;', "order of two types", 'return "2"==3;'),
    (
        "Integer n=gsRand(0,1); return n&&6/n;",
        "evaluates this",
        "Integer n=gsRand(0,1); return n&&n/2;",
    ),
    ("return 1||gsRand(1,2);", "evaluates this", "return gsRand(1,2)||1;"),
    ("List a=[1]; List b=a; a[0]=2;", "one List", "List a=[1]; List b=a+[]; Integer n=a; a[0]=2;"),
    ("return [[1]];", "inside [ ]", "List l=[0]; l[0]=[1];"),
    ("List l=[0]; return l[0][0];", "only of a variable", "List l=[0]; return l[0];"),
    ("return []==[];", "two Lists", "return []+[];"),
    ("String s=[1];", "List into a String", "Integer s=[1];"),
    ("return CALLER+[1];", "to a Character", "return [CALLER]+[1];"),
    (r'return "a\tb";', "backslash", "return 1; // a\\tb é\n"),
    ('return "é";', "garbles", 'return "e";'),
    ("Integer é=1;", "refuses this name", "Integer e=1;"),
    ("Integer n=1; Integer n=n*2;", "empties n", "Integer n=1; n=n*2;"),
    ('Integer x=1; String x="a";', "keeps the type", "Integer x=1; Integer x=2;"),
    ("if (0) return lost;", "unknown name", 'if (gsDefined("lost")) return lost;'),
    ("if (0) { Character c=1; }", "this conversion", "if (0) { Character c=CALLER; }"),
    ("Integer break=1;", "keyword", "Integer pause=1;"),
    ("return false;", "Write 0", "return 0;"),
    ("Integer i=5000; while (i>0) i=i-2;", "instructions", "Integer i=500; while (i>0) i=i-2;"),
    ("return gsRand(gsRand(1,2),gsRand(3,4));", "right to left", "return gsRand(1,gsRand(3,4));"),
    (
        "List l=[0]; l[gsRand(0,0)]=gsRand(1,2);",
        "before the index",
        "List l=[0]; l[0]=gsRand(1,2);",
    ),
    (
        'Response r=gsAPI(CALLER,"Health.set",[]); gsGetText(CALLER,""); return r;',
        "blanks",
        'gsGetText(CALLER,""); Response r=gsAPI(CALLER,"Health.set",[]); return r;',
    ),
    ('return [1,gsGetText(CALLER,"")];', "half used", 'return gsGetChoice(CALLER,"",["a","b"]);'),
    ("return GSRAND(1,6);", "Write gsRand", "return gsRand(1,6);"),
    ("return 1; // end", "line end", 'return "// end";'),
    ('return gsGetKV(CALLER,"x",0);', "no fallback", 'return gsGetKV(CALLER,"x");'),
    ('gsSetKV(CALLER,"x",1);', "gsSetCharacterKVs", 'gsSetCharacterKVs(CALLER,["x","1"]);'),
    ("Integer n=0; n++;", "Write n=n+1", "Integer n=0; n=n+1;"),
    *(
        (code, "GPHUD has no", "return 0;")
        for code in (
            *("return 2d6;", "return 5%2;", "return 1?2:3;", 'return {"a":1};', "return WORLD;"),
            *("void f() {}", "import combat;", "const Integer A=1;", "while (1) break;"),
            *("for (;;) return 1;", "for (Integer i in [1]) {}"),
        )
    ),
]


@pytest.mark.parametrize(("code", "words", "rewrite"), CASES)
def test_flags_the_difference_and_not_the_rewrite(runtime, code, words, rewrite):
    def findings(text):
        return [p for p in runtime.check(Source(text), gphud=True) if p.kind == "gphud"]

    assert any(words in f"{p.message} {p.hint}" for p in findings(code)), findings(code)
    assert not findings(rewrite)


def flagged(runtime, code):
    return [p.message for p in runtime.check(Source(code), gphud=True) if p.kind == "gphud"]


@pytest.mark.parametrize("name", [name for name in BUILTINS if name not in BUILTIN_NAMES])
def test_flags_each_added_builtin(runtime, name):
    assert f"GPHUD has no {name}." in flagged(runtime, f"{name}();")


@pytest.mark.parametrize(
    "code",
    [
        *("record F { Integer hp; }", "List l=[1]; return l[0].hp;", "List<Integer> l=[1];"),
        *("List l=[1]; l[0].hp=1;", "Map<Integer> m=gsNewLine();"),
        *("List l=[1]; for (ref Integer n in l) n=2;", "void f(ref Integer n, Integer m=1) {}"),
        *("return [n for (Integer n in [1])];", 'return $"{1}";', 'return $"";', "return [1,];"),
        *("return gsRand(1,2,);", "return ARGS;", 'return gsGetText(CALLER,"?","a",5);'),
    ],
)
def test_flags_each_added_construct(runtime, code):
    assert flagged(runtime, code)


def test_the_new_words_are_not_flagged_as_names(runtime):
    assert not flagged(runtime, "Integer record=1; Integer ref=2; Integer ARGS=3; return ARGS;")


def test_the_command(gsr, tmp_path):
    (tmp_path / "a.gs").write_text("return 3*5/2;")
    assert gsr("check", "a.gs").exit_code == 0
    found = gsr("check", "--gphud", "a.gs", "--json")
    assert found.exit_code == 1 and found.data["warnings"][0]["hint"] == "Write (3*5)/2."
