"""The players' commands that all servers share, and the rules on what a player may see.

A player picks one of the operator's scripts, and types dice and answers. Nothing that a player
types is compiled here. A player never sees keys under `Secret.`, or the source, variables and
errors of the staff's scripts.
"""

import random
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from gsruntime import (
    WORLD,
    AnswerError,
    Character,
    Confinement,
    Distribution,
    GSError,
    InputError,
    Limits,
    Message,
    Problem,
    Prompt,
    Run,
    Runtime,
    ScriptError,
    Source,
    Usage,
    World,
    as_text,
)
from gsruntime.adapters import words
from gsruntime.adapters.serving import ServerRuntime
from gsruntime.values.text import marked_lines, one_line

_PUBLIC_MARK = re.compile(r"^[ \t]*//[ \t]*odds:[ \t]*public[ \t\r]*$", re.I | re.M)
# Builtins that a confinement must allow by name. Odds never carry them out.
_ACTS = (
    *("gsTeleport", "gsOfferWebsite", "gsObjectEmitLinkMessage", "gsFire", "gsDo"),
    *("gsMove", "gsSpawn", "gsDestroy"),
)


def is_secret(key: str) -> bool:
    """Whether a key is hidden from players. The trigger list is, as it names staff scripts."""
    return key.casefold().startswith("secret.") or key.casefold() == "gs.triggers"


def check_public(runtime: Runtime, script: str) -> None:
    """The staff open a script's odds to players with the line `// odds: public`."""
    if not _PUBLIC_MARK.search(runtime.source(script).text):
        raise InputError(f"The odds of {script} are not public.")


def for_public_odds(limits: Limits) -> Confinement:
    """Return the confinement under which a player may ask for a public script's odds.

    The script may read the player's own sheet and the combat keys of those nearby. Odds change
    nothing and send nothing, so every write, message and prompt is allowed.
    """
    return Confinement(
        read={"caller": ["*", "!Secret.*"], "near": ["Health.*", "Characters.*"]},
        write=["anyone", "world"],
        speak=["anyone", "world"],
        prompt="anyone",
        builtins=["*", *_ACTS],
        limits=limits,
    )


def only_results(script: str, series: list[Distribution]) -> list[Distribution]:
    """Remove error texts and notes, which may quote a script's lines, variables or values."""
    for each in series:
        if any(problem.kind == "confined" for problem, _ in each.errors):
            raise InputError(f"The odds of {script} depend on something that you cannot see.")
        if each.errors:
            chance = sum((chance for _, chance in each.errors), Fraction(0))
            is_cut = any(problem.kind == "limit" for problem, _ in each.errors)
            each.errors = (
                (Problem("limit" if is_cut else "runtime", "The script stops."), chance),
            )
        each.why = each.triggers = each.limits = None
    return series


T = TypeVar("T")

STARTER_SCRIPTS = Path(__file__).with_name("scripts")
# A player's question gets the budget of a script's own gsOdds, about a second.
PLAYER_LIMITS = Limits(
    analysis_steps=Limits().odds_steps,
    analysis_states=Limits().odds_states,
    series=8,
    prompts_from_one=5,
)

# Scripts with such names are the runtime's own, and stay out of the log.
_DICE = Source("return gsRoll(notation);", "stdlib/_dice")
_SAY = Source("gsSayAsChar(CALLER, text);", "stdlib/_say")
_NARRATE = Source("gsSayAsHUD(CALLER, text);", "stdlib/_narrate")
_VALUES = Source(
    """List texts = [];
for (Character who in people)
  for (String key in keys) texts += gsSlice(gsGetKV(who, key, ""), 0, 200);
return texts;""",
    "stdlib/_values",
)
_INVENTORY = Source(
    """List lines = [];
for (String bag in bags) {
  List held = [
    gsInventoryGet(CALLER, bag, item) + " " + item for (String item in gsInventoryList(CALLER, bag))
  ];
  if (gsLength(held) > 0) lines += bag + ": " + gsJoin(held, ", ") + ".";
}
for (String money in currencies)
  lines += "You have " + gsFormatCoinsLong(money, gsGetBalance(CALLER, money)) + ".";
return lines;""",
    "stdlib/_inventory",
)
_LONGEST_RESULT = 1000
# A roll's labels and comment are shown as they were typed, and `[20]` is how a die is shown.
_LIKE_A_DIE = re.compile(r"(?<![dD])\[[\W\d_]*\d[\W\d_]*\]")
# A script without a return statement gives 0, which a player should not see. We mark that at the
# end of the run's context, because the script may be edited while the run waits.
_NO_RESULT = "no result"
_STARTING_KEYS = {
    "Health.Health": 10,
    **{f"Characters.{name}": 0 for name in ("Attack", "Agility", "Block")},
}


def prepare(world: World) -> None:
    """Give a world the defaults that the starter scripts read, and a dummy to try them on."""
    with world.transaction():
        world.set_defaults({k: v for k, v in _STARTING_KEYS.items() if k not in world.defaults()})
        if not world.find(name="Dummy"):
            world.add_character("Dummy", {"Health.Health": 1_000_000})


def any_answer(prompt: Prompt) -> str:
    """Choose a random answer for an NPC. It passes in a gsAskFirst, or it would always win."""
    if prompt.together == "first":
        return ""
    if prompt.bounds:
        return str(random.randint(*prompt.bounds))
    return random.choice(prompt.options) if prompt.options else prompt.default or str(prompt.to)


def values(runtime: Runtime, people: Sequence[Character], keys: Sequence[str]) -> list[str]:
    """Read each character's keys as a script would, with bonuses, as short lines of text."""
    run = runtime.start(_VALUES, WORLD, variables={"people": people, "keys": keys})
    if run.error:
        raise ScriptError(run.error)
    return [one_line(text) for text in run.value]


def sheet(runtime: Runtime, world: World, character: Character) -> str:
    keys = sorted((x for x in world.sheet(character) if not is_secret(x)), key=str.casefold)
    return "\n".join(map("{} = {}".format, keys, values(runtime, [character], keys)))


def inventory(runtime: Runtime, world: World, character: Character) -> str:
    """List the character's items and money."""
    tables = world.catalogue()
    names = {"bags": [*tables["inventories"]], "currencies": [*tables["currencies"]]}
    run = runtime.start(_INVENTORY, character, variables=names)
    if run.error:
        raise ScriptError(run.error)
    return "\n".join(map(one_line, run.value)) or "You carry nothing."


def shown(message: Message | Prompt, *, master: bool = False) -> str:
    """Return a message's text. Only a game master is told why a staff script stopped."""
    if isinstance(message, Message) and message.for_staff and not master:
        return "The script stopped. A game master can see why in the log."
    return "\n".join(message.lines())


def delivered(message: Message, *, master: bool = False) -> str:
    """Return a message's text, with a hint on how to type the answer if it is a prompt."""
    return shown(message, master=master) + (
        "  (type answer, then your reply)" if message.prompt else ""
    )


def is_silenced(message: Message, is_muted: Callable[[Character], bool]) -> bool:
    """Whether to drop a message because its speaker is muted. Call it at delivery.

    Emotes from the game's own scripts still get through, since they report what the player did.
    """
    is_speech = message.kind == "say" and not message.is_emote
    return bool(message.speaker and (is_speech or message.untrusted) and is_muted(message.speaker))


def say(runtime: Runtime, speaker: Character, text: str) -> None:
    """Speak for a player. An emote is marked, so that it cannot pass for the game's own text."""
    if (emote := Message("", "say", text, speaker, None, "", untrusted=True)).is_emote:
        runtime.start(_NARRATE, speaker, variables={"text": str(emote)})
    else:
        runtime.start(_SAY, speaker, variables={"text": text})


def roll(runtime: Runtime, notation: str, longest: int) -> str:
    """Roll dice and describe the result. Long text is cut, but the total is always shown."""
    if _LIKE_A_DIE.search(notation):
        raise InputError("A number in square brackets would look like a die. Leave it out.")
    total, _, text = runtime.roll(notation or "1d20")
    return text if len(text) <= longest else f"{text[:longest]}… = {total}"


def roll_aloud(runtime: Runtime, speaker: Character, notation: str, context: str = "") -> None:
    """Announce a roll to the room. No name can start with `[dice]`, so nobody can fake it."""
    text = f"[dice] {speaker} rolls {roll(runtime, notation, 500)}"
    runtime.start(_NARRATE, speaker, variables={"text": text}, context=context)


def script_named(names: Sequence[str], word: str) -> str | None:
    if word in names:
        return word
    return next((name for name in names if name.casefold() == word.casefold()), None)


def description(runtime: Runtime, script: str) -> str:
    """Return the script's opening comment, which is the only part that a player may read."""
    try:
        return runtime.describe(script).text
    except GSError:
        return "(It has a mistake.)"


def summary(runtime: Runtime, script: str) -> str:
    """The first sentence of the comment that the script opens with."""
    return re.split(r"(?<=\.)\s|\n", description(runtime, script))[0]


def odds(
    runtime: Runtime,
    caller: Character,
    question: str,
    scripts: Sequence[str],
    *,
    master: bool = False,
    own: Source | None = None,
    **options: Any,
) -> list[Distribution]:
    """Answer a player's `odds` command, with an estimate if the question is too big.

    The question is dice notation, or `SCRIPT [WORDS] [of VARIABLE]`. `scripts` are the staff's
    scripts. Anyone but a `master` may ask only about the result of a public one. If the question
    names the caller's own script, pass that as `own`, with its confinement.
    """
    word, _, rest = question.strip().partition(" ")
    if not word:
        raise InputError("Ask about dice, such as 2d6+1, or about a script.")
    if script := own or script_named(scripts, word):
        asked = re.fullmatch(r"(.*?)(?:(?:^| )of ([^\W\d]\w*))?", rest.strip(), re.DOTALL)
        assert asked
        if isinstance(script, str) and not master:
            if asked[2]:
                raise InputError("Only a game master can ask about a script's variables.")
            return _public_odds(runtime, caller, script, asked[1], options)
        solve = partial(runtime.odds_series, script, caller, of=asked[2], fallback=True, **options)
        usage = runtime.usage(script, confinement=options.get("confinement"))
        return _with_words(usage, asked[1], lambda given: solve(words=given))
    notation = runtime.notation(question)
    series = runtime.odds_series(_DICE, variables={"notation": notation}, fallback=True)
    if not series[0].outcomes and series[0].errors:
        problem = series[0].errors[0][0]
        raise ScriptError(Problem(problem.kind, problem.message, hint=problem.hint))
    return series


def _public_odds(
    runtime: Runtime, caller: Character, script: str, text: str, options: dict[str, Any]
) -> list[Distribution]:
    check_public(runtime, script)
    rules = for_public_odds(runtime.limits)
    solve = partial(runtime.odds_series, script, caller, fallback=True, **options)
    try:
        usage = runtime.usage(script, confinement=rules)
        series = _with_words(usage, text, lambda given: solve(words=given, confinement=rules))
    except ScriptError:
        raise InputError(f"The odds of {script} cannot be worked out for you.") from None
    return only_results(script, series)


def numbered(prompts: Sequence[Prompt]) -> list[str]:
    return [
        f"#{at} {shown(prompt)}" if prompts[1:] else shown(prompt)
        for at, prompt in enumerate(prompts, 1)
    ]


def reminder(runtime: Runtime, me: Character) -> list[str]:
    """List the prompts that wait for a player who has just logged in."""
    prompts = runtime.prompts(me)
    return ["Waiting for your answer:", *numbered(prompts)] if prompts else []


def _with_words(usage: Usage, text: str, attempt: Callable[[list[str]], T]) -> T:
    typed = words.split(text)
    if len(typed) < 2 or usage.reads_args:
        return attempt(typed)
    return words.first_fit(text, attempt)


def play(
    runtime: ServerRuntime,
    me: Character,
    script: str | Source,
    text: str,
    context: str = "",
    *,
    master: bool = False,
    **options: Any,
) -> tuple[Run, str | None]:
    """Run a script as a command. Return the run, and a reply if its messages are not enough.

    Only a `master` is told what is wrong with a staff script.
    """
    try:
        usage = runtime.usage(script, confinement=options.get("confinement"))
    except ScriptError:
        if master or not isinstance(script, str):
            raise
        raise InputError(f"{script} has a mistake. Tell a game master.") from None
    if not usage.returns_value:
        context = f"{context} {_NO_RESULT}".strip()

    def asks_no_more(prompt: Prompt) -> Any:
        if prompt.to == me:
            raise AnswerError("There are more questions than answers.")
        return runtime.npc(prompt)

    def attempt(given: list[str]) -> tuple[Run, str | None]:
        # `shout "Hi," she said` is one answer, and `name "Old Tom" 3` is two. If the script asks a
        # second question, this reading is refused and the next one is tried.
        may_split = given != words.split(text) and words.starts_quoted(given[-1])
        hook = asks_no_more if may_split else None
        run = runtime.start(script, me, words=given, context=context, npc=hook, **options)
        unused = (x.message for x in run.warnings if x.code == "unused words")
        lines = [result_of(run, context), *(map(one_line, unused) if given[1:] else ())]
        return run, "\n".join(filter(None, lines)) or None

    return _with_words(usage, text, attempt)


def give(runtime: ServerRuntime, me: Character, text: str, context: str = "") -> str | None:
    """Obey `give [COUNT] ITEM to NAME`, with the standard library's script or the game's own."""
    return play(runtime, me, "give", text, context)[1]


def _chosen_prompt(prompts: Sequence[Prompt], typed: str) -> tuple[Prompt, str]:
    """The prompt that an answer is for, and the answer: `#2 Block`, or just `Block` for #1."""
    if not prompts:
        raise AnswerError("Nothing is waiting for your answer.")
    picked = re.fullmatch(r"#([0-9]{1,6})\s+(.+)", typed, re.DOTALL)
    if not picked:
        return prompts[0], typed
    if not 0 < int(picked[1]) <= len(prompts):
        raise AnswerError(f"There is no question #{picked[1]}.")
    return prompts[int(picked[1]) - 1], picked[2]


def answer(runtime: Runtime, me: Character, text: str) -> str | None:
    """Obey the `answer` command. Return a reply if the run's own messages are not enough."""
    prompts = runtime.prompts(me)
    if prompts and not text:
        return "\n".join(numbered(prompts))
    prompt, given = _chosen_prompt(prompts, text)
    run = runtime.answer(prompt.id, given, me, abbreviated=True)
    # Someone who has walked off still learns how the fight ended.
    speakers = {each.speaker for each in run.messages if each.speaker} - {me}
    afar = speakers.difference(runtime.host.near(me)) if speakers else speakers
    missed = "\n".join(
        shown(each) for each in run.messages if each.speaker in afar and not each.untrusted
    )
    return missed or receipt(prompt, run)


def receipt(answered: Prompt, run: Run) -> str | None:
    """Return the reply to an answer, or None if the run's own messages are enough."""
    me = answered.to
    result = result_of(run, answered.context) if answered.caller == me else None
    heard = run.messages or run.error or any(each.to == me for each in run.prompts)
    return result or (None if heard else "You have answered.")


def result_of(run: Run, context: str = "") -> str | None:
    """Return a finished run's value as text, unless the run has sent messages of its own."""
    if run.status != "done" or run.messages or context.endswith(_NO_RESULT):
        return None
    text = "\n".join(marked_lines(as_text(run.value)))
    return text if len(text) <= _LONGEST_RESULT else text[:_LONGEST_RESULT] + "…"


def refusal(error: GSError) -> str:
    """An error in one line, without the script's source."""
    if not isinstance(error, ScriptError):
        return one_line(str(error))
    return problem_line(error.problem)


def problem_line(problem: Problem) -> str:
    if problem.kind == "refused" or problem.file is None or problem.file.startswith("<"):
        return one_line(f"{problem.message} {problem.hint or ''}".strip())
    return one_line(f"{Path(problem.file).name}, line {problem.line}: {problem.message}")
