"""A prompt's buttons, menu and text box.

All that a click needs is in its `custom_id`, so nothing is kept in memory and a restart loses
nothing. The views are stopped before they are sent, which keeps discord.py from tracking them.
"""

import re
from typing import Any, NamedTuple

from discord import ButtonStyle, SelectOption, TextStyle, ui

from gsruntime import Prompt
from gsruntime.adapters.discord.text import label

_MOST_CHOICES = 25
_LONGEST_BUTTON, _LONGEST_OPTION = 80, 100


class Control(NamedTuple):
    """`action` is pick, menu, page, type or typed. `number` is an option's or a page's."""

    prompt: str
    user: int
    action: str
    number: int = 0

    def __str__(self) -> str:
        return f"gs:{self.prompt}:{self.user}:{self.action}:{self.number}"

    @classmethod
    def parse(cls, custom_id: str) -> "Control | None":
        found = re.fullmatch(r"gs:([\w-]+):([0-9]+):([a-z]+):([0-9]+)", custom_id)
        return cls(found[1], int(found[2]), found[3], int(found[4])) if found else None


def view_of(prompt: Prompt, user: int, page: int = 0) -> ui.View:
    view, options = ui.View(timeout=None), prompt.options
    may_type = prompt.kind == "text" or prompt.anyone

    def button(text: str, action: str, number: int, **style: Any) -> None:
        custom_id = str(Control(prompt.id, user, action, number))
        view.add_item(ui.Button(label=label(text, _LONGEST_BUTTON), custom_id=custom_id, **style))

    if len(options) + may_type <= _MOST_CHOICES:
        for at, option in enumerate(options):
            is_default = option == prompt.default
            button(
                option,
                "pick",
                at,
                style=ButtonStyle.primary if is_default else ButtonStyle.secondary,
            )
    else:
        shown = range(len(options))[page * _MOST_CHOICES :][:_MOST_CHOICES]
        view.add_item(
            ui.Select(
                custom_id=str(Control(prompt.id, user, "menu")),
                placeholder=f"{shown[0] + 1} to {shown[-1] + 1} of {len(options)}",
                options=[
                    SelectOption(label=label(options[at], _LONGEST_OPTION), value=str(at))
                    for at in shown
                ],
            )
        )
        if page:
            button("Previous", "page", page - 1)
        if shown.stop < len(options):
            button("Next", "page", page + 1)
    if may_type:
        button("Type a name" if prompt.anyone else "Answer", "type", 0, style=ButtonStyle.primary)
    view.stop()
    return view


def text_box(control: Control, longest: int) -> ui.Modal:
    modal = ui.Modal(title="Your answer", custom_id=str(control._replace(action="typed")))
    box: ui.TextInput[ui.Modal] = ui.TextInput(
        custom_id="answer", style=TextStyle.paragraph, max_length=min(longest, 4000)
    )
    modal.add_item(ui.Label(text="Answer", component=box))
    modal.stop()
    return modal
