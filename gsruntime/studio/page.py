"""The NiceGUI application, which makes a `Studio` and a `Screen` for each page that is opened."""

from pathlib import Path

from attrs import evolve
from fastapi import FastAPI, Request
from nicegui import app, ui

from gsruntime.studio.address import Address
from gsruntime.studio.folder import Folder
from gsruntime.studio.layout import Screen
from gsruntime.studio.state import Studio
from gsruntime.studio.workers import Workers

_ASSETS = Path(__file__).parent / "assets"


def make_app(folder: Folder, workers: Workers, first_script: str = "") -> FastAPI:
    styles = "".join(path.read_text("utf-8") for path in sorted(_ASSETS.glob("*.css")))
    script = (_ASSETS / "studio.js").read_text("utf-8")
    ui.add_head_html(f"<style>{styles}</style><script>{script}</script>", shared=True)
    ui.button.default_props("no-caps unelevated")
    ui.toggle.default_props("no-caps unelevated")
    for kind in (ui.input, ui.number, ui.select):
        kind.default_props("dense outlined")
    ui.select.default_props("options-dense")

    @ui.page("/", response_timeout=60)
    async def page(request: Request) -> None:
        studio = Studio(folder, workers, is_dark=request.cookies.get("gsr_dark") == "1")
        address = Address.parse(request.url.query)
        if not address.file:
            address = evolve(address, file=_first_file(studio, first_script))
        client = ui.context.client
        dark_mode = ui.dark_mode(studio.is_dark if "gsr_dark" in request.cookies else None)
        ui.on("theme", lambda event: dark_mode.set_value(bool(event.args)))
        screen = Screen(studio, address)
        screen.prepare()

        def changed(_: Path) -> None:
            with client:
                studio.follow_folder()

        client.on_delete(folder.listen(changed))
        client.on_delete(screen.stop)
        await client.connected(timeout=60)
        if not client.is_deleted:
            screen.start()

    app.on_startup(folder.watch)
    site = FastAPI(openapi_url=None)
    ui.run_with(
        site,
        title="GS studio",
        favicon="🎲",
        language="en-US",
        tailwind=False,
        # Compressing costs more time than it saves on loopback.
        gzip_middleware_factory=None,
        reconnect_timeout=30,
        show_welcome_message=False,
    )
    return site


def _first_file(studio: Studio, preferred: str) -> str:
    """The script to open first. One named after its folder is likely to be the game itself."""

    def rank(path: Path) -> tuple[object, ...]:
        is_helper = path.name.startswith("_") or path.stem.endswith("_test")
        is_main = path.stem in (path.parent.name, "main")
        return studio.name(path) != preferred, is_helper, len(path.parts), not is_main, path

    scripts = [path for path in studio.files() if path.suffix == ".gs"]
    return studio.name(min(scripts, key=rank)) if scripts else ""
