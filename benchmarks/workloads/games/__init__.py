"""Twelve whole games in GS, each with the same rules in plain Python."""

from pathlib import Path

from benchmarks.game import Game
from benchmarks.workloads.games import board_peers, varied_peers

FOLDER = Path(__file__).parent

# These use Integers, Lists and records.
BOARD = {
    "battlegrounds": Game(FOLDER / "battlegrounds.gs", board_peers.battlegrounds),
    "beggar": Game(FOLDER / "beggar.gs", board_peers.beggar),
    "dominion": Game(FOLDER / "dominion.gs", board_peers.dominion),
    "outbreak": Game(FOLDER / "outbreak.gs", board_peers.outbreak),
    "property": Game(FOLDER / "property.gs", board_peers.property_game),
    "roguelike": Game(FOLDER / "roguelike.gs", board_peers.roguelike),
}
# These also use Floats, text, Maps, tables, keys, prompts, messages and the standard library.
VARIED = {
    "hearts": Game(FOLDER / "hearts.gs", varied_peers.hearts, choose="random"),
    "heist": Game(FOLDER / "heist.gs", varied_peers.heist),
    "market": Game(FOLDER / "market.gs", varied_peers.market),
    "season": Game(FOLDER / "season.gs", varied_peers.season),
    "tavern": Game(FOLDER / "tavern.gs", varied_peers.tavern, world=FOLDER / "tavern.toml"),
    "words": Game(FOLDER / "words.gs", varied_peers.words),
}
GAMES = BOARD | VARIED
