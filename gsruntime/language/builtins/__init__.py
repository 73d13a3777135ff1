"""The table of builtins, which the checker, the compiler, odds, help and the docs all read.

To add a builtin, write a function in the file for its topic, under that file's `group` decorator:

    @group("gsEcho")
    def echo(meter: Meter, text: str, times: int) -> str:
        "The text, repeated this many times."
        meter.check_size(len(text) * times)
        return meter.new_text(text * times)

1. The annotations give the GS signature, and the docstring goes on the reference page.
2. If the work grows with the arguments, take a `Meter` first, and pay for the work before doing it.
3. To roll, use keys, speak or prompt, take a `Context` first and give the decorator an `Effect`.
   Reach the game only through the context. Replay, odds and confinement then need no more code.
4. Raise `Fault` for a bad argument.
5. Add a case to a .gs file in tests/language/, and run `python -m docs.generate`.

The decorator's other options are optional, and `Builtin` in builtin.py explains them. A new topic's
file needs a line in GROUPS below. A script or a host's builtin that already has the new name keeps
it.

The files named in GROUPS hold the builtins. The others support them: context.py is their interface
to a run, guard.py enforces confinements, catalogue.py reads the game's catalogue, and hosted.py
makes builtins from a host's functions.
"""

from collections.abc import Mapping
from types import MappingProxyType

from gsruntime.language.builtins import (
    chance,
    collections,
    game,
    holdings,
    keys,
    language,
    numbers,
    odds,
    people,
    places,
    prompts,
    status,
    testing,
    text,
)
from gsruntime.language.builtins.builtin import Builtin

# In the order of the reference page.
GROUPS = (
    chance.group,
    odds.group,
    numbers.group,
    collections.group,
    text.group,
    keys.group,
    people.group,
    places.group,
    prompts.group,
    status.group,
    holdings.group,
    game.group,
    language.group,
    testing.group,
)
BUILTINS: Mapping[str, Builtin] = MappingProxyType(
    {builtin.name: builtin for group in GROUPS for builtin in group.builtins}
)
