"""Starts the studio's web server on loopback, behind the access guard."""

import os
import signal
import socket
import threading
import webbrowser
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from gsruntime import InputError
from gsruntime.studio.access import Guard
from gsruntime.studio.drafts import state_folder
from gsruntime.studio.folder import Folder
from gsruntime.studio.gallery import FIRST_SCRIPT, copy_gallery
from gsruntime.studio.workers import Workers

HOST = "127.0.0.1"
USUAL_PORT = 8642


def serve(root: Path | None, port: int | None, *, open_browser: bool) -> None:
    """Serve a folder, or the gallery, until the process is interrupted."""
    folder = Folder(root or copy_gallery())
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        workers = stack.enter_context(closing(Workers()))
        guard = Guard(None, listener.getsockname()[1])
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.enter_context(suppress(KeyboardInterrupt))
        # The worker and the browser start while NiceGUI is imported. Requests wait in the socket.
        workers.start()
        print(
            f"The studio for {folder.root} is at\n\n  {guard.url}\n\nCtrl+C stops it.", flush=True
        )
        if open_browser:
            opening = stack.enter_context(guard.opening_page())
            threading.Thread(target=webbrowser.open, args=(opening,), daemon=True).start()
        # NiceGUI would otherwise keep its storage in the current folder.
        os.environ["NICEGUI_STORAGE_PATH"] = str(state_folder() / "nicegui")
        import uvicorn

        from gsruntime.studio.page import make_app

        guard.app = make_app(folder, workers, "" if root else FIRST_SCRIPT)
        config = uvicorn.Config(
            guard, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Try another --port.") from None
