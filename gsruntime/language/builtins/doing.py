"""Commands that a script gives in its caller's name."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.context import Context
from gsruntime.values.errors import Fault
from gsruntime.values.text import one_line

group = BuiltinGroup("The game's commands")

# The name of its act. A host may have a builtin of its own named gsDo.
DO = "@do"
LONGEST_COMMAND = 1000
NO_COMMANDS = (
    "This game takes no commands from scripts.",
    "For gsDo, give the host a method do(character, command), or pass do= to Runtime.",
)


@group("gsDo", Effect.ACTS, since=3)
def do(run: Context, command: str) -> int:
    """After the commit, queues the command as if CALLER had typed it. Always gives 0."""
    if len(command) > LONGEST_COMMAND:
        raise Fault(f"A command has at most {LONGEST_COMMAND:,} characters.")
    run.pay_characters(len(command))
    if not command.strip() or one_line(command) != command:
        raise Fault("A command is one line of text, without control characters.")
    run.act(DO, (run.caller, command.strip()))
    return 0
