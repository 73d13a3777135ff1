"""Runs GS source against the expectations in its comments.

    // => Integer 3          the result's type and text
    // error type: words     an error of that kind on this line, whose report has these words
    // warning: words        a warning on this line
    // rolls: 3, 4           fixes the first dice
    // answers: Bram, Dodge  answers the prompts
    // says: Ada: hello      the next message, as shown
    // key Bram.Health.Health = 6

Any error or warning that is not expected fails the case.
"""

import re

from gsruntime import Runtime, ScriptError, Source, World, as_text, type_name


def notes(pattern, text):
    lines = enumerate(text.split("\n"), 1)
    return [(number, *m.groups()) for number, line in lines for m in re.finditer(pattern, line)]


def listed(name, text):
    return [word for _, words in notes(rf"// {name}: (.*)", text) for word in words.split(", ")]


def play(source, world, answers, rolls):
    now = [0.0]
    runtime = Runtime(world, clock=lambda: now[0])
    run = runtime.start(source, world.character("Ada"), rolls=rolls, seed=1)
    said = list(run.messages)
    while run.prompt:
        if run.prompt.to and answers:
            run = runtime.answer(run.prompt.id, answers.pop(0), run.prompt.to)
        else:
            now[0] = run.prompt.deadline
            (run,) = runtime.tick()
        said += run.messages
    return run, said


def check_inline(text, folder=None):
    world = World().load_sample()
    run, said = None, []
    try:
        rolls = [int(roll) for roll in listed("rolls", text)]
        run, said = play(Source(text, "case.gs", folder), world, listed("answers", text), rolls)
        problems = [*run.warnings, *filter(None, [run.error])]
    except ScriptError as error:
        problems = list(error.problems)

    report = "\n".join(map(str, problems))
    expected = notes(
        r"// (?:error )?(syntax|type|runtime|limit|conflict|warning): (.*?)(?= // |$)", text
    )
    assert [(p.line, p.kind) for p in problems] == [each[:2] for each in expected], report
    for problem, (_, _, words) in zip(problems, expected, strict=True):
        assert words in f"{problem.message} {problem.hint}", report
    for _, result in notes(r"// => (.*)", text):
        shown = as_text(run.value).replace("\n", "\\n")
        assert f"{type_name(run.value)} {shown}".rstrip() == result
    if says := [words for _, words in notes(r"// says: (.*)", text)]:
        assert [str(message) for message in said] == says
    for _, name, key, value in notes(r"// key (\w+)\.(\S+) = (.*)", text):
        assert world.sheet(world.character(name))[key] == value
