"""Makes docs/studio.png, the README's picture of the studio: `python -m docs.studio_picture`.

It needs the `studio` and `test` extras, and Chromium.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.studio.conftest import RunningStudio


def main():
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        studio = RunningStudio(browser, None, Path(home))
        try:
            page = studio.open()
            page.wait_for_selector("[data-part=odds] .frame[data-state=done] :is(canvas, svg)")
            # The chart's animation and the margin's chances come a moment later.
            page.wait_for_timeout(3000)
            picture = Image.open(io.BytesIO(page.screenshot()))
        finally:
            studio.close_pages()
            studio.stop()
    picture.convert("RGB").quantize(256).save(Path(__file__).with_name("studio.png"), optimize=True)


if __name__ == "__main__":
    main()
