"""What may be the name of a character, a place or an entry of the catalogue."""

from gsruntime.values.errors import InputError
from gsruntime.values.text import loosely, printable, quoted

LONGEST_NAME = 100


def is_name(name: str) -> bool:
    is_line = len(name) <= LONGEST_NAME and printable(name) == name and "\n" not in name
    return is_line and bool(loosely(name))


def check_name(name: str) -> None:
    if not is_name(name):
        rule = f"1 to {LONGEST_NAME} printable characters on one line"
        raise InputError(f"{quoted(printable(name))} cannot be a name: it needs {rule}.")


def check_place(place: str) -> None:
    if place:
        check_name(place)
