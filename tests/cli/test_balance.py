"""`gsr balance`, on a game that is small enough to be exact."""

import csv
import io
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gsruntime import InputError
from gsruntime.charts.figures import Scale
from gsruntime.cli.balance.cluster import cluster_executor
from tests.databases import need_module

GAME = """
import rules;
record Boat { Integer pace; Float luck; }
const Map<Boat> BOATS = gsTable("boats.csv");
const String A = "Zoë Swift";
const String B = "Tug";
const Integer START = 0;
return BOATS[A].pace + START + rules.BONUS + 1d20 > BOATS[B].pace + 1d20;
"""
BOATS = '\ufeffName;Pace;Luck;Note\r\nZoë Swift;8;0,50;"a; b"\r\nTug;2;5%;\r\n=1+1 [red];5;1;x\r\n'
BOTH = ("race.gs", "--each", "A=BOATS", "--each", "B=BOATS")


def wins(lead):
    return sum(a + lead > b for a in range(20) for b in range(20)) / 400


def git(*words):
    who = ("-c", "user.name=t", "-c", "user.email=t@example.com")
    return subprocess.run(["git", *who, *words], check=True, capture_output=True).stdout


@pytest.fixture(autouse=True)
def game(gsr):
    Path("race.gs").write_text(GAME, encoding="utf-8")
    Path("rules.gs").write_text("const Integer BONUS = 0;")
    Path("boats.csv").write_bytes(BOATS.encode())


def is_near(figure, name, exact):
    return abs(figure[name] - exact) <= 2 * figure["margin"] + 1e-12


def test_matchups_as_json_text_and_csv(gsr):
    data = gsr("balance", "matchups", *BOTH, "--seed", 1, "--json").data
    assert is_near(data["cells"]["Zoë Swift"]["Tug"], "mean", wins(6))
    assert [each["name"] for each in data["ranking"]] == ["Zoë Swift", "=1+1 [red]", "Tug"]
    text = gsr("balance", "matchups", *BOTH, "--seed", 1).output
    assert "Zoë Swift does better than Tug" in text and "=1+1 [red]" in text and "\x1b" not in text
    rows = list(csv.reader(io.StringIO(gsr("balance", "matchups", *BOTH, "--seed", 1, "--csv").stdout)))  # fmt: skip
    assert rows[0] == ["A", "Zoë Swift", "Tug", "'=1+1 [red]"] and rows[3][0] == "'=1+1 [red]"
    assert float(rows[1][2]) == data["cells"]["Zoë Swift"]["Tug"]["mean"]


def test_colours_at_a_terminal(gsr, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = gsr("balance", "matchups", *BOTH).output
    assert "48;5;117m" in text and "48;5;215m" in text


def test_a_wide_roster_fits_the_terminal(gsr):
    code = "const Integer A = 0; const Integer B = 0; return A + 1d20 > B;"
    text = gsr("balance", "matchups", "-e", code, "--each", "A=1..2", "--each", "B=1..30").output
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("\n2 ") == 4


@pytest.mark.parametrize(
    ("mean", "margin", "text"),
    [(0, 0, "0%"), (1, 0, "100%"), (0, 1e-4, "<0.1%"), (1, 1e-4, ">99.9%"), (1e-9, 0, "<0.1%"), (0.99999, 0, ">99.9%"), (0, 0.056, "<5.6%"), (0.5, 0.01, "50.0%")],
)  # fmt: skip
def test_only_a_sure_thing_shows_as_0_or_100(mean, margin, text):
    assert Scale.of([], is_chance=True).mean(mean, margin) == text


def test_weights(gsr):
    words = ("balance", "weights", "race.gs", "--vary", "BOATS.Zoë Swift", "--seed", 1)
    pace, luck = gsr(*words, "--json").data["weights"]
    assert pace["name"] == "BOATS.Zoë Swift.pace" and is_near(pace, "change", wins(7) - wins(6))
    assert luck["change"] == 0 and "no clear change" in gsr(*words).output


def test_compare_with_settings_and_with_itself(gsr):
    data = gsr("balance", "compare", *BOTH, "--after", "START+=2", "--seed", 1, "--json").data
    [change] = (x for x in data["changes"] if x["row"] == x["column"] == "Tug")
    assert is_near(change, "change", wins(2) - wins(0))
    assert "No clear change in 9" in gsr("balance", "compare", *BOTH, "--after", "race.gs").output


@pytest.mark.parametrize("folder", [".", "lib"])
def test_a_revision_has_its_own_modules_and_tables(gsr, folder):
    Path(folder).mkdir(exist_ok=True)
    for name in ("rules.gs", "boats.csv"):
        shutil.move(name, Path(folder, name))
    git("init"), git("add", "."), git("commit", "-m", "First")
    Path(folder, "rules.gs").write_text("const Integer BONUS = 1;")
    Path(folder, "boats.csv").write_bytes(BOATS.replace("Tug;2", "Tug;4").encode() + b"Raft;1;1;")
    git("add", f"{folder}/rules.gs")
    status = git("status", "--short")
    words = ("balance", "compare", *BOTH, "--path", folder, "--before", "HEAD", "--seed", 1)
    changes = gsr(*words, "--json").data["changes"]
    [change] = (x for x in changes if (x["row"], x["column"]) == ("Tug", "Zoë Swift"))
    assert (change["before"], change["after"]) == pytest.approx((wins(-6), wins(-3)), abs=0.01)
    assert "Only after, so not compared: Raft." in gsr(*words).output
    assert git("status", "--short") == status


def test_tune_writes_only_the_tuned_cells(gsr):
    words = ("--vary", "BOATS.*.pace=0..20", "--aim", "47.5%", "--write", "boats.csv", "--json")
    data = gsr("balance", "tune", *BOTH, *words, "--seed", 1).data
    [pace] = set(data["values"].values())
    wanted = BOATS.replace("t;8;", f"t;{pace};").replace("g;2;", f"g;{pace};")
    assert Path("boats.csv").read_bytes().decode() == wanted.replace("];5;", f"];{pace};")


def test_tune_says_what_the_table_does_not_hold(gsr):
    words = ("--vary", "BOATS.Tug.pace=0..20", "--aim", "50%", "--write", "new.csv")
    result = gsr("balance", "tune", "race.gs", *words, "--set", "START=3")
    assert "Wrote new.csv, with 1 cell changed." in result.output
    assert "also need START=3" in result.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["matchups", "-e", "1d6"], "--each A=UNITS"),
        (["matchups", "race.gs", "--each", "A=BOATS", "B=BOATS"], "belongs to no option"),
        (["matchups", "race.gs", "--each", "A=BOATS", "--each", "A=BOATS"], "twice"),
        (["compare", *BOTH], "Say what changed"),
        (["compare", *BOTH, "--before", "HEAD"], "or a git revision"),
        (["compare", *BOTH, "--after", "new.csv"], "not a table"),
        (["compare", *BOTH, "--after", "Ada.Health.Health=2"], "not the world"),
        (["tune", *BOTH, "--vary", "START=0..3", "--aim", "50%", "--write", "a.csv"], "no number"),
        (["tune", *BOTH, "--vary", "BOATS.*.pace", "--aim", "50%", "--write", "race.gs"], ".csv"),
    ],
)
def test_mistakes(gsr, words, message):
    result = gsr("balance", *words)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_the_command_in_a_failure_replays_it(gsr):
    Path("w.toml").write_text("[characters.Eve]\n[characters.Max]\n")
    Path("odd.gs").write_text('const Integer N = 0; Integer k = 0; Integer b = gsGetKV(CALLER, "A.B"); return 1 / (1d20 + N + k + b - 30);')  # fmt: skip
    world = ("--world", "w.toml", "--as", "Max", "--set", "Max.A.B=5", "--set", "k=4")
    failed = gsr("balance", "matchups", "odd.gs", "--each", "N=0..1", *world, "--seed", 1)
    assert failed.exit_code == 1
    replayed = gsr(*shlex.split(failed.stderr.partition("with: gsr ")[2]))
    assert replayed.stderr.splitlines()[0] == failed.stderr.splitlines()[0]


def test_a_cluster_needs_the_extra(gsr, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "gsruntime[cluster]" in gsr("balance", "matchups", *BOTH, "--cluster", "x").stderr


@pytest.fixture
def cluster():
    need_module("distributed", "cluster")
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        yield cluster


def test_a_cluster_with_another_version_is_refused(gsr, cluster, monkeypatch):
    command = "balance", "matchups", *BOTH, "--cluster", cluster.scheduler_address
    assert gsr(*command).exit_code == 0
    monkeypatch.setattr("distributed.Client.run", lambda *_: {"tcp://worker": "0.1.0"})
    assert "the worker at tcp://worker, which has 0.1.0" in gsr(*command).stderr


def test_a_scheduler_that_stops_during_a_study(cluster):
    address = cluster.scheduler_address
    with pytest.raises(InputError, match="stopped answering"), cluster_executor(address) as sender:
        job = sender.submit(int, resources={"that no worker has": 1})
        cluster.close()
        job.result(timeout=60)


def test_a_cluster_that_cannot_be_reached(gsr, monkeypatch):
    monkeypatch.setattr("gsruntime.cli.balance.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = gsr(
            "balance", "matchups", *BOTH, "--cluster", f"127.0.0.1:{deaf.getsockname()[1]}"
        )
    assert result.exit_code == 2 and "Cannot reach a Dask scheduler" in result.stderr
