"""What one open page is looking at. The editor and the panels talk to each other through it."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar
from uuid import uuid4

from attrs import evolve, frozen

from gsruntime.studio.address import Address
from gsruntime.studio.folder import Folder
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.workers import Workers

T = TypeVar("T")
Event = Literal["change", "save", "open", "show", "remember", "margin", "theme"]


@frozen
class Shared:
    """A result to share, the words after `gsr` that give it, and options for `live_game`."""

    result: Any
    words: Sequence[str]
    live: dict[str, Any] | None = None
    # The series of the Odds panel's chart, which include a pinned result.
    drawn: Sequence[Any] = ()


class Studio:
    """`opened` is the file in the middle. `script` is the one that the panels ask about.

    They differ when a table or a test is open. Both are absolute paths.
    """

    def __init__(self, folder: Folder, workers: Workers, is_dark: bool = False) -> None:
        self.folder = folder
        self.workers = workers
        self.is_dark = is_dark
        self.script: Path | None = None
        self.opened: Path | None = None
        self.settings: dict[str, Any] = {}
        self.view = "odds"
        self.details: dict[str, Any] = {}
        self.shared: Shared | None = None
        self.margin: Mapping[int, float] = {}
        # The constants of the script that they were last read from, for every panel's sliders.
        self.declared: dict[Path | None, dict[str, Any]] = {}
        self._revision = uuid4().hex
        self._version = folder.version
        self._listeners: dict[str, list[Callable[..., object]]] = {}

    def files(self) -> list[Path]:
        return self.folder.files()

    def name(self, path: Path) -> str:
        """The file's name from the folder's root."""
        root = self.folder.root
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    def snapshot(self) -> Snapshot:
        assert self.script, "A panel is shown only when there is a script."
        return evolve(self.folder.snapshot(self.script, self.settings), revision=self._revision)

    def ask(
        self, channel: str, function: Callable[..., Iterator[T]], *args: Any
    ) -> AsyncIterator[T]:
        """Run a generator function in a worker. The next question on the channel ends it."""
        return self.workers.ask((id(self), channel), function, *args)

    def changed(self) -> None:
        """Say that the script, a text, a table or a setting has changed."""
        self.shared, self._revision = None, uuid4().hex
        if self.margin:
            self.set_margin({})
        self._tell("change")

    def follow_folder(self) -> None:
        """Say that a file was edited or saved. Saving leaves the answer on show as it is."""
        if self._version == self.folder.version:
            self._tell("save")
        else:
            self._version = self.folder.version
            self.changed()

    def open(self, path: Path | str, line: int | None = None) -> None:
        self.opened = self.folder.root / path
        # Going to an error in an imported module must not change the question.
        script = self.script if self.script and line else self._script_for(self.opened)
        if script != self.script:
            self.script, self.details = script, {}
            self.settings.clear()
            self.changed()
        self._tell("open", line)

    def _script_for(self, opened: Path) -> Path | None:
        """The script to ask about. Of other files, only those of another game change it."""
        if _is_a_game(opened):
            return opened
        if self.script and (
            opened.is_relative_to(self.script.parent) or self.script.is_relative_to(opened.parent)
        ):
            return self.script
        beside = [x for x in self.files() if x.parent == opened.parent and _is_a_game(x)]
        likely = opened.stem.removesuffix("_test"), opened.parent.name, "main"
        otherwise = self.script or (opened if opened.suffix == ".gs" else None)
        return min(beside, key=lambda x: x.stem not in likely, default=otherwise)

    def show(self, view: str, **details: Any) -> None:
        """Switch to a panel, whose `refresh` gets the details."""
        self.view, self.details = view, {}
        self._tell("show", details)

    def remember(self, **details: object) -> None:
        """Keep the shown panel's details in the address. None or "" removes one."""
        merged = self.details | details
        self.details = {name: str(x) for name, x in merged.items() if x is not None and x != ""}
        self._tell("remember")

    def set_margin(self, margin: Mapping[int, float]) -> None:
        self.margin = margin
        self._tell("margin")

    def set_dark(self, is_dark: bool) -> None:
        if is_dark != self.is_dark:
            self.is_dark = is_dark
            self._tell("theme")

    def address(self) -> Address:
        opened, script = (self.name(x) if x else "" for x in (self.opened, self.script))
        return Address(opened, script, self.view, dict(self.settings), self.details)

    def go_to(self, address: Address) -> None:
        """Take an address's state. The caller then shows it."""
        script = address.script or (address.file if address.file.endswith(".gs") else "")
        root = self.folder.root
        before = self.script, dict(self.settings)
        self.opened = root / address.file if address.file else None
        self.script = root / script if script else None
        self.view, self.details = address.view, address.details
        self.settings.clear()
        self.settings.update(address.settings)
        if before != (self.script, self.settings):
            self.changed()

    def on(self, event: Event, callback: Callable[..., object]) -> None:
        """The callback for "open" gets the line to go to, and that for "show" gets the details."""
        self._listeners.setdefault(event, []).append(callback)

    def _tell(self, event: Event, *args: object) -> None:
        for callback in [*self._listeners.get(event, ())]:
            callback(*args)


def _is_a_game(path: Path) -> bool:
    return path.suffix == ".gs" and not path.stem.endswith("_test")
