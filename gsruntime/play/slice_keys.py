"""The part of a `Slice` that reads and writes keys. `slice.py` explains its two modes.

Games spend much of their time here, so some small helpers are written out where they are used.
"""

from gsruntime.language.builtins.context import Context
from gsruntime.play.budget import STEPS_PER_ACCESS, RunBudget
from gsruntime.play.journal import Journal
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character
from gsruntime.values.limits import breach
from gsruntime.values.text import shorten
from gsruntime.world.view import BONUS_KEYS, Place, WorldView


def _verdict_from_journal(character: Character, key: str) -> bool:
    """Stands in for `may_write` in a replay, so that the verdict is read from the journal."""
    raise AssertionError("A replay does not ask the host.")


class KeyAccess(Context):
    journal: Journal
    view: WorldView
    budget: RunBudget
    # The keys that this slice has set, as opposed to added to. An undo treats them differently.
    assigned: set[Place]
    has_asked_guards: bool
    # The value that the run last read or wrote, for each key that it has read.
    _last_seen: dict[Place, str | None]

    def _pay_for_text(self, text: str | None) -> None:
        size = len(text) if text else 0
        if size > self.limits.value_size:
            raise breach(self.limits, "value_size")
        steps = self.steps
        steps.cell_contents = left = steps.cell_contents - STEPS_PER_ACCESS - size // 16
        if left < 0:
            self.out_of_steps()

    def own_key(self, character: Character, key: str) -> str | None:
        limits, journal = self.limits, self.journal
        if len(key) > limits.key_length:
            raise breach(limits, "key_length")
        place = character.id, (folded := key.casefold())
        value: str | None
        if journal.left:
            value = journal.value("key")
        else:
            if (view := self.view).has_moves:
                view.check_present(character)
            if place in view.writes:
                value = view.writes[place][2]
            else:
                _, keys, read = view.sheets.get(character.id) or view.sheet(character)
                read.add(folded)
                value = keys.folded[folded][1] if folded in keys.folded else None
            journal.entries.append(["key", value])
        cost = STEPS_PER_ACCESS
        if value:
            if (size := len(value)) > limits.value_size:
                raise breach(limits, "value_size")
            cost += size // 16
            self.budget.journalled.append(value)
        steps = self.steps
        steps.cell_contents = left = steps.cell_contents - cost
        if left < 0:
            self.out_of_steps()
        self._last_seen[place] = value
        return value

    def default_key(self, key: str) -> str | None:
        value: str | None
        if (journal := self.journal).left:
            value = journal.value("default")
        else:
            journal.entries.append(["default", value := self.view.current_default(key.casefold())])
        self._pay_for_text(value)
        self.budget.journalled.append(value)
        return value

    def may_have_bonuses(self, character: Character) -> bool:
        """Whether effects or groups may apply. That is rare, so only a yes is journalled."""
        if character.id in (view := self.view).without_bonuses:
            return False
        if (journal := self.journal).left:
            return journal.next_is("bonuses") and bool(journal.value("bonuses"))
        if view.has_any(character, BONUS_KEYS):
            journal.entries.append(["bonuses", 1])
            return True
        view.without_bonuses.add(character.id)
        return False

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        self._write(character, key, value)
        if not self.journal.left:
            self.assigned.add((character.id, key.casefold()))

    def _write(self, character: Character, key: str, value: str | None) -> None:
        limits, journal, view = self.limits, self.journal, self.view
        if len(key) > limits.key_length:
            raise breach(limits, "key_length")
        place = character.id, (folded := key.casefold())
        self._pay_for_text(value)
        if journal.left:
            # The journal has a verdict only if the host had `may_write` when the run was live.
            self.may_write = _verdict_from_journal if journal.next_is("may") else None
        elif view.checks_presence and (view.has_moves or character.id not in view.sheets):
            view.check_present(character)
        if self.may_write or not (key.isprintable() and key.strip()):
            self.check_write(character, key)
        if place in self._last_seen:
            # Only a wait or a `before` trigger gives anyone else the chance to change a key.
            if journal.replayed or self.has_asked_guards:
                self.check_unchanged(character, key)
            self._last_seen[place] = value
        journal.writes[place] = value
        if not journal.left and view.write(character, key, folded, value) > limits.sheet_size:
            raise breach(limits, "sheet_size")
        self.budget.count_write(place, None if journal.left else value)

    set_sum = _write

    def check_unchanged(self, character: Character, key: str) -> None:
        """Refuse to write a key that someone else changed since this run read it."""
        place = character.id, key.casefold()
        if place in self._last_seen and not self.journal.left:
            if self.view.current(character, place[1]) != self._last_seen[place]:
                message = f"{shorten(key)} of {character} changed while the script was waiting."
                hint = "Read it again after the prompt, or use gsAddKV or gsSetAdd."
                raise Fault(message, hint, "conflict")
