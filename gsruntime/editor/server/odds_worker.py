"""The process that works out odds for hovers: a line of JSON in, and a line out.

Each question has a new sample world in memory. Odds keep a script's writes and speech to
themselves, so nothing outlives a question.
"""

import json
import sys
from base64 import b64decode

from gsruntime import Distribution, GSError, Limits, Runtime, ScriptError, Source, World
from gsruntime.charts.notes import headlines, mean_text, percent
from gsruntime.charts.text import shown_rows
from gsruntime.editor.server.hover import TOO_BIG, Answer
from gsruntime.values.text import one_line, shorten

# A player's budget: about a second for exact odds and an estimate together.
_LIMITS = Limits(analysis_steps=Limits().odds_steps, analysis_states=Limits().odds_states, series=8)
_ROWS, _BAR, _LABEL = 16, 20, 24


def answer(script: str, modules: dict[str, str], tables: dict[str, str]) -> Answer:
    """The `tables` are in base 64."""
    files = modules | {name: b64decode(text) for name, text in tables.items()}
    with World().load_sample() as world:
        runtime = Runtime(world, loader=files.get, limits=_LIMITS)
        try:
            odds, *others = runtime.odds_series(
                Source(script), world.characters()[0], fallback=True, seed=0
            )
        except ScriptError as error:
            # Any other mistake already has its diagnostic.
            return TOO_BIG if error.problem.kind == "limit" else Answer()
        except GSError as error:
            return Answer(notes=f"No odds here. {error}")
    if others:
        return Answer(notes="The odds depend on the answers to its prompts. Use gsr odds.")
    return Answer(_summary(odds), _chart(odds), _notes(odds))


def _label(text: str) -> str:
    return shorten(one_line(text), _LABEL)


def _summary(odds: Distribution) -> str:
    is_whole = odds.method != "estimate" and not odds.unresolved
    if is_whole and len(odds.outcomes) == 1 and odds.resolved == 1:
        return f"Always {shorten(one_line(odds.outcomes[0].text))}."
    if not odds.is_numeric:
        return ""
    ends = odds.outcomes[0].value, odds.outcomes[-1].value
    span = " to ".join(f"{end:,}" if isinstance(end, int) else f"{end:,.6g}" for end in ends)
    parts = [f"range {span}" + ("" if is_whole else " and perhaps beyond")]
    if odds.mean is not None:
        parts.insert(0, f"{'estimated ' * bool(odds.samples)}mean {mean_text(odds)}")
    if odds.errors or odds.never_ends:
        parts.insert(0, "where it has a result")
    return ", ".join(parts).capitalize() + "."


def _chart(odds: Distribution) -> str:
    if len(odds.outcomes) < 2:
        return ""
    rows = [(_label(row.text), row.chances[0]) for row in shown_rows([odds], False, _ROWS)]
    width, peak = max(len(text) for text, _ in rows), max(chance for _, chance in rows)
    return "\n".join(
        f"{text:>{width}} {percent(chance):>7} {'█' * round(_BAR * chance / peak)}".rstrip()
        for text, chance in rows
    )


def _notes(odds: Distribution) -> str:
    notes = headlines([odds])
    if odds.errors:
        chance = sum(chance for _, chance in odds.errors)
        notes.append(f"{percent(chance)} fails. {shorten(odds.errors[0][0].message, 200)}")
    if odds.never_ends:
        notes.append(f"{percent(odds.never_ends)} never ends.")
    return " ".join(notes)


def main() -> None:
    # Loads the grammars and the solver before anyone waits for them.
    answer('return gsRoll("2d6") + 1d6;', {}, {})
    for line in sys.stdin:
        print(json.dumps(answer(*json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
