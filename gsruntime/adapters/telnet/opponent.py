"""Chooses the moves of the arena's NPCs, from saved policies or the solved `spar` duel."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from gsruntime import InputError, Prompt, Runtime, World

if TYPE_CHECKING:
    from gsruntime import Policy

# A copy of scripts/healing_duel.gs, which is not installed.
DUEL = Path(__file__).with_name("scripts") / "healing_duel.gs"


def _solve_duel() -> "Policy":
    """Solve the duel in a scratch world. It reads no keys, so its policy works in any world."""
    world = World()
    player, rival = world.add_character("Player"), world.add_character("Rival")
    best = Runtime(world).best(DUEL, player, max=player, min=rival, variables={"TARGET": rival})
    return best.policy


def skill_from(text: str) -> float:
    if not re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", text) or float(text) > 1:
        raise InputError("A skill is from 0 to 1, as in spar 0.5.")
    return float(text)


def context(skill: float, is_duel: bool) -> str:
    """Make the context of a `spar` run. It is stored with the run, so it survives a restart."""
    return f"spar {'duel' if is_duel else 'script'} {skill}"


class Opponent:
    def __init__(self, policies: Sequence["Policy"] = (), skill: float = 1) -> None:
        self.policies, self.skill = policies, skill
        self._duel: Policy | None = None
        self._solving = Lock()

    def duel_policy(self) -> "Policy":
        """Return the duel's policy. The first call blocks while the duel is solved."""
        with self._solving:
            if self._duel is None:
                # Players are charged for their own thread's time, so solve in another thread.
                with ThreadPoolExecutor(1, "solver") as solver:
                    self._duel = solver.submit(_solve_duel).result()
            return self._duel

    def answer(self, prompt: Prompt) -> str | None:
        """For the `npc` hook. None if no policy has a move."""
        policies, skill = [*self.policies], self.skill
        if sparring := re.match(r"spar (duel|script) (\S+)", prompt.context):
            skill = float(sparring[2])
            policies += [self.duel_policy()] if sparring[1] == "duel" else []
        for policy in policies:
            if prompt.to and (given := policy.npc(prompt.to, skill=skill)(prompt)) is not None:
                return str(given)
        return None
