"""Builds Discord messages: escaped text, the controls of a prompt, and replies.

A script's text must neither format nor ping anyone. A control carries everything that a click
needs in its `custom_id`, so it still works after a restart. Views are stopped before they are sent,
which keeps discord.py from holding them in memory.
"""

import re
from contextvars import ContextVar
from typing import Any, NamedTuple

import aiohttp
import discord
from discord import ButtonStyle, Interaction, SelectOption, TextStyle, ui

from gsruntime import Prompt, printable

LONGEST_MESSAGE = 2000
_SHORTENED = "… (shortened)"
# discord.utils.escape_markdown lets links, timestamps, emoji and numbered lists through.
_MARKUP = re.compile(r"[\\*_~|`>#\-\[\]<:@]|(?<=[0-9])\.(?= )")


def _length(text: str) -> int:
    """Measure text in UTF-16 units, the stricter of the two ways in which Discord counts."""
    return len(text.encode("utf-16-le")) // 2


def fits(content: str) -> bool:
    return _length(content) <= LONGEST_MESSAGE


def _head(text: str, most: int) -> str:
    return text.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")


def label(text: str, most: int) -> str:
    """Fit text onto a button or menu option. Discord refuses a blank label."""
    line = " ".join(printable(text).split()) or "(blank)"
    return line if _length(line) <= most else _head(line, most - 1) + "…"


def escaped(text: str) -> str:
    marked = _MARKUP.sub(r"\\\g<0>", printable(text))
    return marked.replace("@", "@\N{ZERO WIDTH SPACE}")


def parts(text: str, prefix: str = "", most: int = 3) -> list[str]:
    """Escape text and split it into at most `most` messages. `prefix` is not escaped."""
    rest = prefix + escaped(text[: 2 * most * LONGEST_MESSAGE])
    made: list[str] = []
    while not fits(rest):
        is_last = len(made) == most - 1
        part = _head(rest, LONGEST_MESSAGE - is_last * len(_SHORTENED))
        if (space := max(part.rfind("\n"), part.rfind(" "))) > len(part) // 2:
            part = part[: space + 1]
        # A backslash stays with the character that it escapes.
        part = part[: len(part) - (len(part) - len(part.rstrip("\\"))) % 2]
        made.append(part + is_last * _SHORTENED)
        rest = "" if is_last else rest[len(part) :]
    return [part for part in (*made, rest) if part.strip()]


def code_block(text: str) -> str:
    """One message, in a fixed-width font."""
    body = printable(text).replace("`", "'").replace("@", "@\N{ZERO WIDTH SPACE}")
    if _length(body) > LONGEST_MESSAGE - 10:
        body = _head(body, LONGEST_MESSAGE - 10 - len(_SHORTENED)) + _SHORTENED
    return f"```\n{body}\n```"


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


# The interaction that a thread is working for, through which its user can be told in private.
current_interaction: ContextVar[Interaction | None] = ContextVar("interaction", default=None)
NO_PINGS = discord.AllowedMentions.none()
_PUBLIC_PLACEHOLDER = "gs public placeholder"
SEND_ERRORS = (discord.HTTPException, discord.RateLimited, aiohttp.ClientError, OSError)
_OPENING_DMS_TOO_FAST = 40003


def is_master(interaction: Interaction) -> bool:
    return interaction.permissions.manage_guild or interaction.permissions.administrator


def is_temporary(error: discord.HTTPException) -> bool:
    return error.status == 429 or error.status >= 500 or error.code == _OPENING_DMS_TOO_FAST


async def acknowledge(interaction: Interaction, public: bool) -> None:
    """A command gets a placeholder that says "thinking"; a click gets none."""
    # A text box that a command opened has no message to stand for its reply.
    is_bare_box = (
        interaction.type is discord.InteractionType.modal_submit and not interaction.message
    )
    await interaction.response.defer(ephemeral=not public, thinking=is_bare_box)
    interaction.extras[_PUBLIC_PLACEHOLDER] = public


async def reply_publicly(
    interaction: Interaction, content: str, file: discord.File = discord.utils.MISSING
) -> None:
    await interaction.followup.send(content, file=file, allowed_mentions=NO_PINGS)
    interaction.extras[_PUBLIC_PLACEHOLDER] = False


async def send_ephemeral(
    interaction: Interaction,
    content: str,
    view: discord.ui.View = discord.utils.MISSING,
    file: discord.File = discord.utils.MISSING,
) -> None:
    # The first follow-up would fill in the placeholder, and stay as public as that is.
    if interaction.extras.get(_PUBLIC_PLACEHOLDER):
        await interaction.delete_original_response()
        interaction.extras[_PUBLIC_PLACEHOLDER] = False
    await interaction.followup.send(
        content, view=view, file=file, ephemeral=True, allowed_mentions=NO_PINGS
    )


async def reply_privately(interaction: Interaction, text: str) -> None:
    for part in parts(text):
        await send_ephemeral(interaction, part)
