"""A server that pays every reward that waits, as fast as it can, and kills itself on the way.

`chance` is that of dying before each statement, commit and delivery, and after each transaction.
The id of each message that it delivers is added to the file `heard`.
"""

import asyncio
import os
import random
import signal
from contextlib import suppress

from sqlalchemy import event

from gsruntime import AnswerError, Character, Runtime
from tests.adapters.sql_games import open_game

PLAYERS = [Character(name, name) for name in ("Ada", "Bram", "Cy")]
BANK = Character("Bank", "Bank")
SCRIPTS = {
    "reward": """for (Integer i = 0; i < 2; i++) {
        gsGetText(CALLER, "Take it?");
        gsAddKV(gsGetCharacter("Bank"), "Gold", -1);
        gsSetKV(CALLER, "Gold", gsInteger(gsGetKV(CALLER, "Gold")) + 1);
        gsSayToChar(CALLER, "Paid.");
    }""",
    "audit": 'gsAddKV(CALLER, "Audits", 1);',
}


async def serve(db, kind, seed, chance, heard):
    dice, game = random.Random(seed), open_game(db, kind)

    def maybe_die(*_):
        if dice.random() < chance:
            os.kill(os.getpid(), signal.SIGKILL)

    def deliver(message):
        maybe_die()
        if message.text == "Paid.":
            with open(heard, "a") as file:
                file.write(f"{message.id}\n")

    async def answer_all(who):
        while prompts := await aio.prompts(who):
            with suppress(AnswerError):
                await aio.answer(dice.choice(prompts).id, "yes", who)

    for name in ("before_cursor_execute", "commit", "checkin"):
        event.listen(getattr(game.engine, "sync_engine", game.engine), name, maybe_die)
    aio = Runtime(game, loader=SCRIPTS.get, deliver=deliver, clock=lambda: 0).aio
    await asyncio.gather(*map(answer_all, PLAYERS))


def main(*arguments):
    asyncio.run(serve(*arguments))
    # Without closing the pool, whose threads would keep the process alive.
    os._exit(0)
