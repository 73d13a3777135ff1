"""Fails unless the `gsr` beside this Python serves the studio's gallery to its user."""

import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

command = [Path(sys.executable).with_name("gsr"), "studio", "--port=0", "--no-browser"]
browser = urllib.request.build_opener(
    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
)
with tempfile.TemporaryDirectory() as home:
    own = {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as gsr:
        try:
            found = next(filter(None, (re.search(r"(http://[^/]+)\S+", x) for x in gsr.stdout)))
            browser.open(found[0], timeout=120).close()
            page = browser.open(found[1], timeout=120).read().decode()
        finally:
            gsr.terminate()
wanted = ["combat.gs", "gnoll.gs", "twin_strike.gs", "units.csv", "encounter.gs", "--paper"]
if missing := [text for text in wanted if text not in page]:
    sys.exit(f"The studio's first page lacks {', '.join(missing)}.")
print("The studio serves its gallery.")
