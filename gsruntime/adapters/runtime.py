"""The runtime of a server, whose players must not see what gsDebug shows."""

import logging
from typing import Any

from gsruntime import Character, Host, Run, Runtime, Ticked
from gsruntime.values.text import one_line

log = logging.getLogger("gsruntime.debug")


class ServerRuntime(Runtime):
    """Shows each slice to `played`. It keeps `npc` for a run's own hook to fall back on."""

    def __init__(self, host: Host, **options: Any) -> None:
        super().__init__(host, **options)
        self.npc = options["npc"]

    def played(self, run: Run, *people: object) -> None:
        """`people` are those who started this slice, if any."""
        for each in run.debug:
            log.info("%s", one_line(each.summary))

    def start(self, script: Any, caller: Character, **options: Any) -> Run:
        run = super().start(script, caller, **options)
        self.played(run, caller, (options.get("variables") or {}).get("TARGET"))
        for each in run.triggered:
            self.played(each)
        return run

    def answer(self, prompt_id: str, answer: str | Character, by: Character, **options: Any) -> Run:
        run = super().answer(prompt_id, answer, by, **options)
        self.played(run, by)
        for each in run.triggered:
            self.played(each)
        return run

    def tick(self, **options: Any) -> Ticked:
        runs = super().tick(**options)
        for run in runs:
            self.played(run)
        return runs
