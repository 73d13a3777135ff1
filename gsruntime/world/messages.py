"""What a script sends out: prompts, messages and events. Also their stored form."""

import json
from typing import Any, Literal, NamedTuple, TypeAlias

from gsruntime.values.kinds import Character
from gsruntime.values.plain import decoded, encode
from gsruntime.values.text import marked_lines, one_line

PromptKind = Literal["choice", "character", "text", "wait"]
MessageKind = Literal["say", "hud", "private", "notice", "prompt"]
Together = Literal["all", "first"]
_MOST_OPTIONS_SHOWN = 50
# These mark text from an untrusted script. Servers allow no name that starts with `*` or `(`, so
# real speech never looks like this.
_OWN_EMOTE, _OWN_TEXT = "* ", "* (script) "

# `from_fields(Prompt, fields)` makes a named tuple from all of its fields, in half the usual time.
from_fields = tuple.__new__


class Prompt(NamedTuple):
    """A question that a run is waiting on.

    - `kind` is "choice", "character", "text" or "wait". A "wait" is a gsWait, and asks nobody.
    - `anyone` is true if the answer may name a character who is not among the options.
    - `bounds` is the range of whole numbers that a gsGetInteger accepts. Its kind is "text".
    - `together` is "all" for gsAskAll, whose answers are secret, and "first" for gsAskFirst.
    """

    id: str
    kind: PromptKind
    to: Character | None
    text: str
    options: tuple[str, ...]
    default: str | None
    deadline: float
    run: str
    caller: Character
    context: str
    anyone: bool = False
    bounds: tuple[int, int] | None = None
    together: Together | None = None

    def __str__(self) -> str:
        """The question and its numbered options on one line, free of control characters."""
        return one_line(self._shown())

    def lines(self) -> list[str]:
        """Like `str`, but keep the question's line breaks. Later lines start with `  | `."""
        return marked_lines(self._shown())

    def _shown(self) -> str:
        first = self.options[:_MOST_OPTIONS_SHOWN]
        shown = [f"[{at}] {one_line(option)}" for at, option in enumerate(first, 1)]
        if hidden := len(self.options) - len(shown):
            shown.append(f"… and {hidden:,} more")
        if self.bounds:
            shown.append(f"({self.bounds[0]:,} to {self.bounds[1]:,})")
        return "  ".join([self.text, *shown]).strip()


class Message(NamedTuple):
    """Plain text for players. If `to` is None, it is for the `speaker` and everyone near them.

    - `kind` is "say" for speech, "hud" for narration, "private", "prompt" for a new `prompt`, or
      "notice". A notice says that a run ended badly, or that someone else answered first.
    - `untrusted` is true if a confined script wrote the text for someone other than its author.
      `str` and `lines` then mark it, so that it cannot be mistaken for the game's own text.
    - `for_staff` is true for a notice that may quote keys or values from one of your scripts.
    """

    id: str
    kind: MessageKind
    text: str
    speaker: Character | None
    to: Character | None
    context: str
    prompt: Prompt | None = None
    untrusted: bool = False
    for_staff: bool = False

    @property
    def is_emote(self) -> bool:
        """Whether it is speech that starts with `/me`."""
        return self.kind == "say" and self.text[:4] in ("/me", "/me ", "/me'")

    def __str__(self) -> str:
        """The message as one line for a plain-text display, free of control characters."""
        return one_line(self._shown())

    def lines(self) -> list[str]:
        """Like `str`, but keep the text's line breaks. Later lines start with `  | `."""
        return marked_lines(self._shown())

    def _shown(self) -> str:
        text = self.prompt._shown() if self.prompt else self.text
        if self.kind != "say":
            return _OWN_TEXT * self.untrusted + text
        name = one_line(str(self.speaker))
        if not self.is_emote:
            return f"{name}: {text}"
        return _OWN_EMOTE * self.untrusted + name + _spaced(text[3:])


def _spaced(action: str) -> str:
    return action if action.startswith("'") else f" {action.lstrip()}"


# The output is ASCII, because PostgreSQL's text type refuses NUL and lone surrogates.
dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def character_data(character: Character | None) -> Any:
    """The same as `encode`, but quicker for a single character."""
    if type(character) is Character:
        return {"Character": [character.id, character.name]}
    return None if character is None else encode(character)


def _character_from(data: Any) -> Any:
    if type(data) is dict and len(data) == 1 and "Character" in data:
        return Character(*data["Character"])
    return decoded(data)


def prompt_data(prompt: Prompt) -> dict[str, Any]:
    id, kind, to, text, options, default, deadline, run, caller, context, *rest = prompt
    return {
        "id": id,
        "kind": kind,
        "to": character_data(to),
        "text": text,
        "options": options,
        "default": default,
        "deadline": deadline,
        "run": run,
        "caller": character_data(caller),
        "context": context,
        "anyone": rest[0],
        "bounds": rest[1],
        "together": rest[2],
    }


def prompt_from(data: dict[str, Any]) -> Prompt:
    fields = {**data}
    fields["to"], fields["caller"] = _character_from(data["to"]), _character_from(data["caller"])
    fields["options"] = tuple(data["options"])
    if bounds := data.get("bounds"):
        fields["bounds"] = tuple(bounds)
    return Prompt(**fields)


def message_data(message: Message) -> dict[str, Any]:
    data: dict[str, Any] = dict(zip(Message._fields, message, strict=False))
    data["speaker"], data["to"] = character_data(message.speaker), character_data(message.to)
    data["prompt"] = message.prompt and prompt_data(message.prompt)
    return data


def message_from(data: dict[str, Any]) -> Message:
    people = {name: _character_from(data[name]) for name in ("speaker", "to")}
    prompt = data["prompt"] and prompt_from(data["prompt"])
    fields: dict[str, Any] = data | people | {"prompt": prompt}
    return Message(**fields)


class Teleport(NamedTuple):
    """The event from gsTeleport. A repeated delivery has the same `id`. `context` is the run's."""

    id: str
    context: str
    character: Character
    landmark: str


class WebsiteOffer(NamedTuple):
    """The event from gsOfferWebsite. The `url` is http or https, and a script chose it."""

    id: str
    context: str
    character: Character
    url: str
    text: str


class LinkMessage(NamedTuple):
    """The event from gsObjectEmitLinkMessage: a signal to the object with this `uuid`."""

    id: str
    context: str
    uuid: str
    number: int
    text: str
    key: str


Event: TypeAlias = Teleport | WebsiteOffer | LinkMessage

# Each event's class, under the name of the builtin that sends it. Stored events use that name.
EVENTS: dict[str, type[Event]] = {
    "gsTeleport": Teleport,
    "gsOfferWebsite": WebsiteOffer,
    "gsObjectEmitLinkMessage": LinkMessage,
}
