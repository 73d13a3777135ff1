"""What a plain `gsr run` leaves unloaded, so that it starts quickly."""

import json
import subprocess
import sys

HEAVY = (
    *("numpy", "scipy", "matplotlib", "psycopg", "sqlalchemy", "sqlite3", "discord", "evennia"),
    *("pygls", "pygments", "prompt_toolkit", "asyncio", "multiprocessing", "tomllib", "html"),
    *(f"gsruntime.{name}" for name in ("odds", "best", "charts", "editor", "tools")),
    *(
        f"gsruntime.{name}"
        for name in ("adapters", "aio", "session", "values.dice.typed", "values.dice.warnings")
    ),
    "gsruntime.play.tracer",
)
FIGHT = """
import json, sys
from gsruntime.cli import main
try:
    main(["run", "combat", "--answer=1", "--answer=Block", "--rolls=10,5"])
finally:
    print(json.dumps([*sys.modules]))
"""


def test_a_plain_run_imports_nothing_heavy(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", FIGHT], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    said, modules = done.stdout.splitlines()
    assert "Bram's shield" in said
    assert not set(HEAVY) & set(json.loads(modules))
