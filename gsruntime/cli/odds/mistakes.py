"""Mistakes on the command line that show only once the odds are known."""

from collections.abc import Sequence

from gsruntime import Distribution, InputError, LineOdds, ScriptError
from gsruntime.cli.odds.asking import Asker
from gsruntime.cli.output import show
from gsruntime.values.text import quoted


def certain_failure(series: Sequence[Distribution]) -> ScriptError | None:
    """The likeliest error, if every play of every series fails."""
    if not series or any(sum(chance for _, chance in each.errors) != 1 for each in series):
        return None
    return ScriptError(max(series[0].errors, key=lambda error: error[1])[0])


def check_answers(asker: Asker, series: Sequence[Distribution | LineOdds]) -> None:
    """Refuses words that no prompt took, and warns of an `--answer` or `--always` that none did.

    A series lists the answers that it used: first the words, then `--answer`, then the others.
    """
    options, used = asker.options, max((len(each.answers) for each in series), default=0)
    words = options["words"]
    if words and asker.runtime.usage(asker.script).reads_args:
        words = ()
    if left := words[used:]:
        hint = " gsr odds takes one script." if left[0].endswith(".gs") else ""
        raise InputError(
            f"No prompt took {quoted(' '.join(left))}, and the script does not read ARGS.{hint}"
        )
    if left := options["answers"][used - len(words) :]:
        show(f"gsr: no prompt was left for --answer {left[0]}", err=True)
    elif options["always"] and used == len(words) + len(options["answers"]):
        show("gsr: no prompt offered an option that --always names", err=True)
