"""A slice that goes over a journal to look at it, and is never committed."""

from typing import NoReturn

from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play.history import History
from gsruntime.play.slice import Slice
from gsruntime.world.host import HostAdapter


def _never_solves(*_: object) -> NoReturn:
    raise AssertionError("A replay finds its odds in the journal.")


class Replay(Slice):
    def __init__(self, adapter: HostAdapter, loaded: LoadedProgram, history: History) -> None:
        super().__init__(adapter, loaded, history, None, _never_solves)
