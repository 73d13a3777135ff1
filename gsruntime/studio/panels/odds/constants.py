"""The controls for a script's constants: sliders, switches, menus of names and boxes for dice."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from nicegui import ui
from nicegui.elements.mixins.value_element import ValueElement

from gsruntime import Constant
from gsruntime.charts.figures import slider_range
from gsruntime.studio.state import Studio

# A browser holds whole numbers exactly only below 2**53, and a slider reaches twice its value.
_LARGEST = 2**52
_MOST_CONTROLS = 40
_DICE = re.compile(r"\d*d\d[ -~]{0,24}", re.IGNORECASE)


def _has_a_control(constant: Constant) -> bool:
    value = constant.value
    if isinstance(value, str):
        # Any other text is a label or a key's name, and there is nothing to try in its place.
        return len(constant.options) > 1 or bool(_DICE.fullmatch(value))
    return abs(value) < _LARGEST


class ConstantControls:
    """They change `studio.settings`, and never the script's text."""

    def __init__(self, studio: Studio) -> None:
        self._studio, self._script = studio, studio.script
        self._declared: dict[str, Constant] = {}
        self._controls: dict[str, ValueElement[Any]] = {}
        self._is_syncing = False
        self._grid = ui.element().classes("odds-constants")
        with ui.element().classes("toolbar odds-changed") as self._changed:
            self._summary = ui.label().classes("quiet grow")
            ui.button("Reset", on_click=self._reset).props("flat dense")
        self._changed.visible = False

    def declare(self, constants: Sequence[Constant]) -> bool:
        """Follow the script's text. Returns whether a setting was dropped.

        A constant that was edited or removed loses its setting, which would hide the edit.
        """
        declared, settings = {each.name: each for each in constants}, self._studio.settings
        before = self._studio.declared.get(self._studio.script, {})
        self._studio.declared = {self._studio.script: declared}
        edited = [
            name
            for name, old in before.items()
            if name in settings and (name not in declared or declared[name].value != old.value)
        ]
        for name in edited:
            del settings[name]
        if repr(declared) != repr(self._declared):
            self._controls = {}
            with self._grid.clear():
                for each in [*filter(_has_a_control, constants)][:_MOST_CONTROLS]:
                    self._add(each)
        self._declared, self._script = declared, self._studio.script
        self.sync()
        return bool(edited)

    def sync(self) -> None:
        """Show the settings, which another panel may have changed."""
        if self._script != self._studio.script:
            self._declared, self._controls = {}, {}
            self._grid.clear()
        settings, self._is_syncing = self._studio.settings, True
        for name, control in self._controls.items():
            declared = self._declared[name].value
            try:
                value = type(declared)(settings.get(name, declared))
            except (ValueError, TypeError):
                value = declared
            control.value = bool(value) if self._declared[name].is_switch else value
        self._is_syncing = False
        self._summary.text = "Trying " + ", ".join(f"{k} = {x}" for k, x in settings.items())
        self._changed.visible = bool(settings)

    def _add(self, constant: Constant) -> None:
        name, value, options, is_switch = constant
        change = partial(self._set, constant)
        with ui.element().classes("odds-constant") as box:
            box.props["data-name"] = name
            ui.label(name).classes("odds-name").props["title"] = name
            control: ValueElement[Any]
            if isinstance(value, str) and options[1:]:
                control = ui.select([*options], value=value, on_change=change).classes("grow")
            elif isinstance(value, str):
                control = ui.input(value=value, on_change=change).classes("grow")
                control.props("debounce=250 spellcheck=false")
            elif is_switch:
                control = ui.switch(value=bool(value), on_change=change).props("dense")
            else:
                low, high, step = slider_range(value)
                control = ui.slider(min=low, max=high, step=step, value=value, on_change=change)
                control.classes("grow").props("dense")
                ui.label().classes("odds-value").bind_text_from(control, "value", str)
            control.props["aria-label"] = name
        self._controls[name] = control

    def _set(self, constant: Constant, event: Any) -> None:
        if self._is_syncing or event.value is None:
            return
        if event.value == constant.value:
            self._studio.settings.pop(constant.name, None)
        else:
            self._studio.settings[constant.name] = str(
                int(event.value) if constant.is_switch else event.value
            )
        self._studio.changed()

    def _reset(self) -> None:
        self._studio.settings.clear()
        self._studio.changed()
