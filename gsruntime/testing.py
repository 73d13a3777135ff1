"""Tests that every `Host` should pass. They run under pytest, or mixed into a unittest case."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
from unittest import SkipTest

from gsruntime import WORLD, AnswerError, AsyncHost, Character, Message, Run, Runtime, Source

ADA, ZOE = "Ada", "Zoë O'Hara"
_AWKWARD_TEXTS = (
    "",
    " 007 ",
    "1e16",
    "true",
    "a\nb\t\"'\\ %s ? {x} |r",
    "nul\0 é 🎲",
    "x" * 50_000,
)
_ASK = 'gsAddKV(CALLER, "Gold", 1); String s = gsGetText(other, "?", "late"); return s + 1d1;'


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class _Waited:
    """An object whose coroutines are run to their end."""

    def __init__(self, target: object) -> None:
        self._target = target

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._target, name)
        return lambda *given, **named: HostContract.wait(method(*given, **named))


class HostContract:
    """Subclass it under a name that starts with `Test`, and write `make_host`.

    Set `durable` if the host has `runs` and a `transaction` that an exception rolls back, and
    clear `threads` if it must stay on one thread. If `make_host` is async, or one of the host's
    four methods is, the tests use `runtime.aio`.

    For a host with places, set `elsewhere` to an empty place that `make_host` also makes. For one
    that spawns, set `template` to the name of one of its templates.
    """

    durable = False
    threads = True
    elsewhere: str | None = None
    template: str | None = None

    def make_host(
        self, sheets: Mapping[str, Mapping[str, str]]
    ) -> AsyncHost | Awaitable[AsyncHost]:
        """A new host with characters of these names and keys, all near each other."""
        raise NotImplementedError

    def reopen(self, host: Any) -> AsyncHost | Awaitable[AsyncHost]:
        """The same game, as a restarted process would have it."""
        same: AsyncHost = host
        return same

    @staticmethod
    def wait(result: Any) -> Any:
        """Await this, if it needs that, on the loop of the tests. Use it to close an async host."""

        async def awaited() -> Any:
            return await result

        if not inspect.isawaitable(result):
            return result
        return asyncio.run_coroutine_threadsafe(awaited(), _loop()).result()

    def _open(self, made: Any, **options: Any) -> None:
        self.host = self.wait(made)
        methods = self.make_host, self.host.find, self.host.near, self.host.keys, self.host.commit
        self._is_async = any(map(inspect.iscoroutinefunction, methods))
        self.runtime = Runtime(self.host, **options)
        self._runtime: Any = _Waited(self.runtime.aio) if self._is_async else self.runtime
        self._host = _Waited(self.host)

    def _begin(self, **options: Any) -> None:
        self._open(self.make_host({ADA: {"Gold": "10"}, ZOE: {"Gold": "5"}}), **options)
        ada, zoe = self._host.find(name=ADA), self._host.find(name=ZOE)
        assert ada and zoe, "find(name=...) must find the characters that make_host was given"
        self.ada, self.zoe = ada, zoe

    def _play(self, code: str, **variables: object) -> Run:
        script = Source(code, entry=True)
        run: Run = self._runtime.start(script, self.ada, variables={"other": self.zoe, **variables})
        return run

    def _key(self, character: Character, key: str) -> str:
        value: str = self._play('gsGetKV(who, key, "none")', who=character, key=key).value
        return value

    def _need_durable(self) -> Any:
        if not self.durable:
            raise SkipTest("the host does not claim to be durable")
        return self.host

    def test_finds_by_name_in_any_case_and_by_id(self) -> None:
        self._begin()
        assert self.ada != self.zoe and self.zoe.name == ZOE
        assert self._host.find(name=ZOE.upper()) == self.zoe, "names must ignore case"
        assert self._host.find(id=self.zoe.id) == self.zoe, "find(id=...) must find the same one"

    def test_finds_nobody_else(self) -> None:
        self._begin()
        for text in ("Nobody", "", "A", "%", "Ad_", "' OR ''='", "a\0", "9" * 30, WORLD.id):
            assert self._host.find(name=text) is None, f"the name {text!r} found someone"
            assert self._host.find(id=text) is None, f"the id {text!r} found someone"

    def test_characters_in_one_place_are_near(self) -> None:
        self._begin()
        assert self.zoe in self._play("gsNearby(CALLER)").value
        assert self.ada in self._play("gsNearby(other)").value

    def test_keys_keep_their_text(self) -> None:
        self._begin()
        for text in _AWKWARD_TEXTS:
            self._play('gsSetKV(other, "Notes.Últim", text)', text=text)
            assert self._key(self.zoe, "Notes.Últim") == text, f"{text[:40]!r} came back changed"
        assert self._key(self.ada, "Notes.Últim") == "none", "one character's key reached another"

    def test_keys_ignore_case(self) -> None:
        self._begin()
        self._play('gsSetKV(CALLER, "GOLD", 11)')
        assert self._key(self.ada, "gold") == "11"
        assert [key.lower() for key in self._host.keys(self.ada)].count("gold") == 1

    def test_the_world_has_keys(self) -> None:
        self._begin()
        assert self._key(WORLD, "Weather") == "none"
        self._play('gsSetKV(WORLD, "Weather", "rain")')
        assert (self._key(WORLD, "Weather"), self._key(self.ada, "Weather")) == ("rain", "none")

    def test_a_commit_changes_only_its_keys_and_none_removes(self) -> None:
        self._begin()
        self._host.commit({self.ada: {"Mood": "calm"}, self.zoe: {"Gold": None, "Absent": None}})
        found = (
            self._key(self.ada, "Mood"),
            self._key(self.ada, "Gold"),
            self._key(self.zoe, "Gold"),
        )
        assert found == ("calm", "10", "none"), found

    def test_a_failed_slice_changes_nothing(self) -> None:
        self._begin()
        assert self._play('gsAddKV(CALLER, "Gold", 1); gsFail("no");').status == "failed"
        assert self._key(self.ada, "Gold") == "10"

    def test_a_prompt_takes_one_answer_from_its_addressee(self) -> None:
        self._begin()
        first, second = self._play(_ASK).prompt, self._play(_ASK).prompt
        assert first and self._runtime.prompts(self.zoe) == [first, second], "oldest first"
        assert self._runtime.waiting(self.ada) == [first, second]
        results = []
        for by in (self.ada, self.zoe, self.zoe):
            with suppress(AnswerError):
                results.append(self._runtime.answer(first.id, by.name, by).value)
        assert results == [f"{ZOE}1"] and self._runtime.prompts(self.zoe) == [second]
        assert self._key(self.ada, "Gold") == "12", "a replay must not write again"

    def test_deadlines_fire_once_and_cancelling_ends_a_run(self) -> None:
        now = [time.time()]
        self._begin(clock=lambda: now[0])
        self._play(_ASK)
        assert self._runtime.cancel(self._play(_ASK).id) and not self._runtime.tick()
        now[0] += self.runtime.limits.prompt_seconds
        assert [run.value for run in self._runtime.tick()] == ["late1"] and not self._runtime.tick()

    def test_a_message_comes_again_until_it_is_delivered(self) -> None:
        now, tries = [time.time()], list[Message]()

        def deliver(message: Message) -> None:
            tries.append(message)
            if len(tries) == 1:
                raise ConnectionError("as the test means it to")

        self._begin(clock=lambda: now[0], deliver=deliver)
        self._play("gsSayToChar(other, text)", text=_AWKWARD_TEXTS[-2])
        for _ in range(3):
            now[0] += 60
            self._runtime.tick()
        assert len(tries) == 2 and tries[0] == tries[1], tries

    def test_threads_lose_no_update(self) -> None:
        if not self.threads:
            raise SkipTest("the host stays on one thread")
        self._begin()

        def add() -> None:
            for _ in range(25):
                self._play('gsSetKV(other, "Gold", gsInteger(gsGetKV(other, "Gold")) + 1)')

        workers = [threading.Thread(target=add) for _ in range(4)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        assert self._key(self.zoe, "Gold") == "105"

    def test_a_rollback_undoes_keys_and_runs_together(self) -> None:
        self._begin()
        transaction = self._need_durable().transaction()
        code = 'gsSetKV(other, "New", 1);' + _ASK

        async def failing() -> None:
            async with transaction:
                await self.runtime.aio.start(Source(code), self.ada, variables={"other": self.zoe})
                raise ZeroDivisionError

        with suppress(ZeroDivisionError):
            if hasattr(transaction, "__aenter__"):
                self.wait(failing())
            with transaction:
                self._play(code)
                raise ZeroDivisionError
        assert (self._key(self.ada, "Gold"), self._key(self.zoe, "New")) == ("10", "none")
        assert not self._runtime.prompts(self.zoe)

    def test_a_waiting_run_survives_a_restart(self) -> None:
        self._begin()
        self._need_durable()
        prompt = self._play(_ASK).prompt
        self._open(self.reopen(self.host))
        assert prompt and self._runtime.answer(prompt.id, "a", self.zoe).value == "a1"
        assert self._key(self.ada, "Gold") == "11"

    def _value(self, code: str, **variables: object) -> Any:
        run = self._play(code, there=self.elsewhere, template=self.template or "", **variables)
        assert not run.error, run.error
        return run.value

    def _answers_or_names_what_it_lacks(self, code: str) -> None:
        error = self._play(code).error
        assert not error or "must add" in error.message or "no template" in error.message, error

    def test_places_agree_with_who_is_near(self) -> None:
        self._begin()
        if self.elsewhere is None:
            self._answers_or_names_what_it_lacks("gsPlace(CALLER)")
            return
        assert {self.ada, self.zoe} <= {*self._value("gsInPlace(gsPlace(CALLER))")}
        assert self._value("gsMove(other, there)") == 1
        assert self._value("gsInPlace(there)") == [self.zoe]
        assert self.zoe not in self._value("gsNearby(CALLER)")
        assert self._host.place_of(self.zoe) == self._host.find_place(self.elsewhere)
        for place in self._value("gsExits(gsPlace(CALLER))").values():
            assert self._host.find_place(place) == place, "an exit must lead to a place"
        assert all(map(self._host.is_player, self._value("gsOnline()")))

    def test_a_spawned_character_keeps_its_id_until_it_is_destroyed(self) -> None:
        self._begin()
        if self.template is None:
            self._answers_or_names_what_it_lacks('gsSpawn("No such template", gsPlace(CALLER))')
            return
        one, two = self._value("[gsSpawn(template, there), gsSpawn(template, there)]")
        self._value('gsSetKV(one, "Gold", 3)', one=one)
        assert self._host.find(id=one.id) == one != two, "keep the id that the runtime gave"
        assert {*self._value("gsInPlace(there)")} == {one, two}
        assert not self._host.is_player(one)
        gone = self._play("gsDestroy(one)", one=one)
        assert self._host.find(id=one.id) is None and self._value("gsInPlace(there)") == [two]
        assert not self._host.keys(one), "a destroyed character has no keys"
        self._runtime_log().undo(gone.id)
        assert self._key(one, "Gold") == "3", "an undo spawns it again, with no template"
        assert self._host.find_template("No such template") is None

    def _runtime_log(self) -> Any:
        return _Waited(self.runtime.aio.log) if self._is_async else self.runtime.log
