"""One line of a trace."""

from attrs import Factory, define, field

from gsruntime.play.log.records import script_name
from gsruntime.values.text import one_line

MOST_LINES = 2_000


@define
class TraceLine:
    """One visit to a line: what it did, and the variables that it changed, as GS literals.

    One with no `file` is a remark on the run, such as how it ended. In a `Run`, it comes
    after that many of the run's `messages`; one that `waits` comes again, whole, in the next slice.
    """

    file: str | None
    line: int | None
    text: str
    notes: list[str] = Factory(list)
    variables: dict[str, str] = Factory(dict)
    messages: int = field(default=0, eq=False)
    waits: bool = field(default=False, eq=False)

    def __str__(self) -> str:
        if self.file is None:
            return one_line(self.text)
        done = "; ".join([*self.notes, *(f"{name} = {x}" for name, x in self.variables.items())])
        place = f"{script_name(self.file)}:{self.line}"
        return one_line(f"{place}  {self.text}" + (f"  // {done}" if done else ""))
