"""What a person may type around dice notation: a repeat, `adv` or `dis`, and last words."""

import re
import unicodedata
from typing import NamedTuple

from gsruntime.values.dice import tree as d
from gsruntime.values.dice.notation import (
    STEPS_PER_PARSED_CHARACTER,
    Unclear,
    clear_notation,
    parse_notation,
    spells_modifiers,
    suggesting,
)
from gsruntime.values.dice.warnings import REPEAT
from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits, breach
from gsruntime.values.text import quoted

# More would not be read, and would flood a chat.
MOST_REPEATS = 100

# Labels and the comment are matched only so that the words in them are passed over.
_EDGE = re.compile(
    r"\[[^\[\]]*\]|#.*|\b(?:no|not|without)\s+\w+"
    r"|(?:^|\s)(?P<open>\()?(?:with\s)?(?P<edge>adv|dis|disadv"
    r"|(?:(?<=with\s)|(?<=[0-9\])]\s)|(?<=\())(?:dis)?advantage)(?(open)\))[.,!]?(?!\S)",
    re.IGNORECASE | re.DOTALL,
)
# Words that change a roll wherever they stand, and those that do so directly after it.
_RULE_WORD = re.compile(
    r"(?:dis)?adv(?:an?t\w*)?|dis|disad|keep(?:ing)?|drop(?:ping)?|discard|lowest|highest|plus|minus"
    r"|times|multipl\w+|divided?|half|halved?|doubled?|tripled?|twice|thrice|squared|re-?roll\w*"
    r"|explod\w+|crit|maximi[sz]ed|k[hl]|d[hl]|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|twenty|thirty|forty|fifty|hundred|thousand"
    r"|vorteil|nachteil|(?:dés)?avantage|(?:des)?ventaja"
)
_FIRST_RULE_WORD = re.compile(
    r"add|subtract|less|mod|one|best|worst|higher|lower|max(?:imum)?|min(?:imum)?|average|avg"
    r"|critical|round(?:ed)?|ignore|remove|count|successes|ace|acing|wild|[hl]"
)
# How some of those are written in notation. These only make hints, so they need not be complete.
_SPELLINGS = {
    r"^(k|d)(?:eep|rop) (?:the )?([hl])(?:igh|ow)(?:est)?\b(?: (?=[0-9]))?": r"\1\2",
    r"^t(?=[0-9])": ">=",
    r"^exploding\b": "!",
    r"^plus\b": "+",
    r"^minus\b": "-",
    r"^times\b": "*",
}
_PROSE_MARKS = ".,;:!?'\"()@_&‘’“”„«»…¡¿。、，！？\u200d"


class TypedRoll(NamedTuple):
    """`notation` is as gsRoll takes it."""

    notation: str
    repeats: int


def read_typed(text: str, limits: Limits) -> TypedRoll:
    """Raises a Fault if the roll cannot be read, or is unclear."""
    with suggesting(lambda spelling: _read(spelling, limits)):
        return _read(text, limits)


def _read(text: str, limits: Limits) -> TypedRoll:
    if len(text) * STEPS_PER_PARSED_CHARACTER > limits.steps:
        raise breach(limits, "steps")
    repeat = REPEAT.match(text)
    repeats, text = (int(repeat[1]), text[repeat.end() :]) if repeat else (1, text)
    if not 1 <= repeats <= MOST_REPEATS:
        raise Fault(f"A roll can be repeated from 1 to {MOST_REPEATS} times.")
    edges = {"dis" if x["edge"][0] in "dD" else "adv" for x in _EDGE.finditer(text) if x["edge"]}
    if edges:
        text = _EDGE.sub(lambda found: "" if found["edge"] else found[0], text).strip()
        text = text if text.partition("#")[0] else f"1d20 {text}".strip()
    try:
        text = _with_comment(text, clear_notation(text, limits, typed=True))
    except Unclear as unclear:
        lead = (repeat[0] if repeat else "") + "".join(f"{edge} " for edge in sorted(edges))
        unclear.spellings = tuple(lead + spelling for spelling in unclear.spellings)
        raise
    if edges:
        text = _with_edge(text, edges, limits)
    if repeats * clear_notation(text, limits).dice > limits.dice:
        raise breach(limits, "dice")
    return TypedRoll(text, repeats)


def _with_comment(text: str, notation: d.Notation) -> str:
    """Puts # before the last words, if they cannot be a part of the roll."""
    if not notation.words:
        return text
    formula = text.removesuffix(notation.words + notation.comment).rstrip()
    said = f"{notation.words.strip()} {notation.comment}".rstrip()
    if not (part := _part_of_a_roll(notation.words)):
        return f"{formula} # {said}"
    for phrase, spelling in _SPELLINGS.items():
        said = re.sub(phrase, spelling, said, flags=re.IGNORECASE)
    first, spellings = said.split()[0], []
    dice = [x for x in d.walk(notation.root) if isinstance(x, d.Dice)]
    if said[0] in "+-*":
        spellings.append(f"{formula} {said}")
    elif len(dice) == 1 and spells_modifiers(first) and not re.match("[dD][0-9]", first):
        end = len(formula) if first[0] in "<>=" else dice[0].start + len(dice[0].text)
        spellings.append(formula[:end] + first + formula[end:] + said[len(first) :])
    advice = "Modifiers touch the dice, labels go in square brackets, and # starts a comment."
    raise Unclear(text, f"{quoted(part)} could be a part of the roll", *spellings, advice=advice)


def _part_of_a_roll(words: str) -> str | None:
    """The first of the words that could be a modifier, a sign or a number."""
    for at, word in enumerate(words.split()):
        plain = unicodedata.normalize("NFKC", word).casefold()
        # A hyphen between letters is prose. Letters, accents and emoji are too.
        marks = re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", "", word)
        if any(x not in _PROSE_MARKS and not _is_letter_or_picture(x) for x in marks):
            return word
        names = re.findall(r"[\w-]+", plain)
        if any(map(_RULE_WORD.fullmatch, names)):
            return word
        # Later in a sentence, a lone letter or an exclamation mark is just prose.
        bare = plain.strip("().,")
        if not at and bare and (_FIRST_RULE_WORD.fullmatch(bare) or spells_modifiers(bare)):
            return word
    return None


def _is_letter_or_picture(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LM" or (category in ("So", "Sk") and character not in "^`✕✖➕➖➗")


def _with_edge(formula: str, edges: set[str], limits: Limits) -> str:
    """Rolls the first lone d20 twice. Advantage and disadvantage together cancel."""
    for node in d.walk(parse_notation(formula, limits).root):
        if isinstance(node, d.Dice) and node[:2] == (1, (1, 20)):
            if node.modifiers.keeps or node.modifiers.adds_dice:
                continue
            if len(edges) > 1:
                return formula
            keep = "kh1" if "adv" in edges else "kl1"
            end = node.written[0].start if node.written else node.start + len(node.text)
            return f"{formula[: node.start]}2d20{keep}{formula[end:]}"
    hint = "For other dice, keep the better or the worse: 2d12kh1, or {2d6,2d6}kl1."
    raise Fault(f"The roll {quoted(formula.strip())} has no single d20 for adv or dis.", hint)
