"""Shows a failure of a play or a test, with a link to its line."""

from nicegui import ui

from gsruntime.studio.places import Fault, Place
from gsruntime.studio.state import Studio


def place_link(place: Place | None, studio: Studio) -> None:
    if place:
        file = "" if place.path == studio.script else f"{place.path.name}, "
        link = ui.button(
            f"{file}line {place.line}", on_click=lambda: studio.open(place.path, place.line)
        )
        link.props("flat dense size=12px").classes("place-link")


def show_fault(fault: Fault, studio: Studio) -> None:
    with ui.element().classes("fault").props("role=alert"):
        ui.label(fault.text)
        if fault.hint:
            ui.label(fault.hint).classes("quiet")
        place_link(fault.place, studio)
