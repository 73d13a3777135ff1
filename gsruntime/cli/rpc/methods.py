"""The methods of `gsr rpc`. `Dispatcher` checks parameters against their annotations."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gsruntime import (
    WORLD,
    AnswerError,
    Character,
    Confinement,
    Host,
    InputError,
    Runtime,
    ScriptError,
    Source,
    World,
)
from gsruntime.adapters.rpc.client_store import character_json
from gsruntime.adapters.rpc.connection import SCRIPT_REFUSED, RpcError, shown
from gsruntime.cli.output import problem_json
from gsruntime.cli.rpc import shapes
from gsruntime.cli.rpc.shapes import CHARACTER

# A name or an id, an id, or an object that says which.
Who = str | int | dict[str, Any]
Rules = bool | str | dict[str, Any]


def _read_character(host: Host, who: object) -> Character:
    if type(who) is dict and list(who) == [CHARACTER]:
        who = who[CHARACTER]
    id = name = who
    if type(who) is dict:
        id, name = who.get("id"), None if "id" in who else who.get("name")
    if type(id) not in (str, int) and type(name) is not str:
        raise InputError(f'A character is a name, an id, or {{"id": ...}}, unlike {shown(who)}.')
    if id == WORLD.id or name == WORLD.name:
        return WORLD
    found = host.find(name=name) if type(name) is str else None
    if found := found or (None if id is None else host.find(id=str(id))):
        return found
    if isinstance(host, World) and type(name) is str:
        return host.character(name)
    raise InputError(f"There is no character {shown(who)}.")


def _read_value(host: Host, data: Any) -> Any:
    if type(data) is list:
        return [_read_value(host, item) for item in data]
    if type(data) is not dict:
        return data
    if list(data) == [CHARACTER]:
        return _read_character(host, data)
    return {key: _read_value(host, item) for key, item in data.items()}


def _read_variables(host: Host, given: dict[str, Any] | None, target: Who | None) -> dict[str, Any]:
    given = given or {}
    if target is not None:
        if "TARGET" in given:
            raise InputError("Give either target or the variable TARGET.")
        given = given | {"TARGET": target}
    return {
        name: (_read_character if name == "TARGET" else _read_value)(host, given[name])
        for name in given
    }


def _read_script(name: str | None, source: str | None, file: str | None) -> str | Path | Source:
    """Choose the script to run. A name may come from a player, so it is never read as a path."""
    if source is not None and file is None:
        return Source(source, name or "<code>", entry=True)
    if file is not None and name is None and source is None:
        if "\0" in file:
            raise InputError(f"No file can be named {shown(file)}.")
        return Path(file)
    if name is None or file is not None:
        raise InputError("Give one of script (a name), source (its text) and file (a path).")
    if not name.replace("$", "_").isidentifier():
        raise InputError(
            f"script takes a name on the path, unlike {shown(name)}. "
            "Give a script's text as source, or its path as file."
        )
    return name


def _read_confinement(rules: Rules | None) -> Confinement | None:
    if rules is None or rules is False:
        return None
    if isinstance(rules, dict):
        return Confinement.from_data(rules)
    if rules not in (True, "stranger"):
        raise InputError(f'A confinement is "stranger" or an object, unlike {shown(rules)}.')
    return Confinement.stranger()


def _read_texts(given: str | list[Any] | None) -> list[str]:
    """One string is a line of words."""
    return given.split() if isinstance(given, str) else [str(each) for each in given or ()]


def methods(runtime: Runtime, caller: Character | None) -> dict[str, Callable[..., object]]:
    """Return the methods by name. `caller` is the default for a request that names none."""
    groups = (
        _Playing(runtime, caller),
        _Queries(runtime, caller),
        _Triggers(runtime),
        _Keys(runtime),
    )
    return {name: getattr(x, name) for x in groups for name in dir(x) if not name.startswith("_")}


def _refusal(error: ScriptError) -> RpcError:
    return RpcError(SCRIPT_REFUSED, error.problem.message, problem_json(error.problem))


class _Group:
    def __init__(self, runtime: Runtime, caller: Character | None = None) -> None:
        self._runtime, self._host, self._default = runtime, runtime.host, caller

    def _caller(self, who: Who | None) -> Character | None:
        if who is None and self._default:
            # It may have been removed since the process began.
            return self._host.find(id=self._default.id)
        return None if who is None else self._who(who)

    def _who(self, who: Who) -> Character:
        return _read_character(self._host, who)


class _Playing(_Group):
    def start(
        self,
        script: str | None = None,
        source: str | None = None,
        file: str | None = None,
        caller: Who | None = None,
        target: Who | None = None,
        variables: dict[str, Any] | None = None,
        settings: dict[str, Any] | None = None,
        words: str | list[str | int] | None = None,
        answers: list[str | int] | None = None,
        seed: int | None = None,
        rolls: list[int] | None = None,
        context: str = "",
        confinement: Rules | None = None,
    ) -> object:
        chosen = _read_script(script, source, file)
        if not (who := self._caller(caller)):
            raise InputError("start needs a caller.")
        try:
            run = self._runtime.start(
                chosen,
                who,
                variables=_read_variables(self._host, variables, target),
                settings=settings,
                words=_read_texts(words),
                answers=_read_texts(answers),
                seed=seed,
                rolls=rolls or (),
                context=context,
                confinement=_read_confinement(confinement),
            )
        except ScriptError as error:
            return shapes.refused(error.problems)
        return shapes.run(run)

    def answer(
        self, prompt: str, answer: Who, by: Who | None = None, abbreviated: bool = False
    ) -> object:
        if by is not None:
            who = self._who(by)
        elif (waiting := self._runtime.prompt(prompt)) and waiting.to:
            who = waiting.to
        else:
            raise AnswerError("No such question is waiting for an answer.")
        given = self._who(answer) if isinstance(answer, dict) else str(answer)
        return shapes.run(self._runtime.answer(prompt, given, who, abbreviated=abbreviated))

    def tick(self) -> object:
        stuck: dict[str, Exception] = {}
        runs = self._runtime.tick(on_error=stuck.__setitem__)
        return {
            "runs": [*map(shapes.run, runs)],
            "stuck": [{"id": run, "reason": str(error)} for run, error in stuck.items()],
            "more": runs.more,
        }

    def cancel(self, run: str) -> object:
        return {"cancelled": self._runtime.cancel(run)}

    def prompts(self, character: Who | None = None) -> object:
        if character is not None:
            asked = [self._who(character)]
        elif isinstance(self._host, World):
            asked = self._host.characters()
        else:
            raise InputError("In the client's world, prompts needs a character.")
        return {"prompts": [shapes.prompt(x) for who in asked for x in self._runtime.prompts(who)]}


class _Queries(_Group):
    def check(
        self,
        script: str | None = None,
        source: str | None = None,
        file: str | None = None,
        gphud: bool = False,
    ) -> object:
        found: dict[str, list[object]] = {"errors": [], "warnings": []}
        for each in self._runtime.check(_read_script(script, source, file), gphud=gphud):
            is_warning = each.kind in ("warning", "gphud")
            found["warnings" if is_warning else "errors"].append(problem_json(each))
        return found

    def roll(
        self, notation: str, seed: int | None = None, rolls: list[int] | None = None
    ) -> object:
        try:
            return self._runtime.roll(notation, seed=seed, rolls=rolls or ())._asdict()
        except ScriptError as error:
            raise _refusal(error) from None

    def odds(
        self,
        script: str | None = None,
        source: str | None = None,
        file: str | None = None,
        caller: Who | None = None,
        target: Who | None = None,
        variables: dict[str, Any] | None = None,
        settings: dict[str, Any] | None = None,
        words: str | list[str | int] | None = None,
        answers: list[str | int] | None = None,
        always: dict[str, list[str]] | None = None,
        choose: str | None = None,
        of: str | list[str] | None = None,
        given: str | None = None,
        fallback: bool = False,
        sample: int | None = None,
        seed: int | None = None,
        confinement: Rules | None = None,
    ) -> object:
        from gsruntime.charts.summary import Cell
        from gsruntime.cli.odds.report import OddsReport

        try:
            series = self._runtime.odds_series(
                _read_script(script, source, file),
                self._caller(caller) or WORLD,
                variables=_read_variables(self._host, variables, target),
                settings=settings,
                words=_read_texts(words),
                answers=_read_texts(answers),
                always=always,
                choose=choose,
                of=of,
                given=given,
                fallback=fallback,
                sample=sample,
                seed=seed,
                confinement=_read_confinement(confinement),
            )
        except ScriptError as error:
            raise _refusal(error) from None
        report = OddsReport(True, False, False, False, plot=None, title="", tells_method=fallback)
        return report.data([Cell({}, each.label, each) for each in series])


class _Triggers(_Group):
    def _details(self, data: Any, context: str, fields: dict[str, str] | None) -> dict[str, Any]:
        return {"data": _read_value(self._host, data), "context": context, "fields": fields}

    def fire(
        self,
        owner: Who,
        event: str,
        target: Who | None = None,
        data: Any = None,
        context: str = "",
        fields: dict[str, str] | None = None,
    ) -> object:
        runs = self._runtime.triggers.fire(
            self._who(owner),
            event,
            target=None if target is None else self._who(target),
            **self._details(data, context, fields),
        )
        return {"runs": [*map(shapes.run, runs)]}

    def fire_near(
        self,
        character: Who,
        event: str,
        data: Any = None,
        context: str = "",
        fields: dict[str, str] | None = None,
    ) -> object:
        details = self._details(data, context, fields)
        runs = self._runtime.triggers.fire_near(self._who(character), event, **details)
        return {"runs": [*map(shapes.run, runs)]}

    def before(
        self,
        event: str,
        target: Who,
        owner: Who | None = None,
        owners: list[Who] | None = None,
        data: Any = None,
        context: str = "",
        fields: dict[str, str] | None = None,
    ) -> object:
        triggers, who = self._runtime.triggers, self._who(target)
        details = self._details(data, context, fields)
        if owner is not None and owners is not None:
            raise InputError("Give either owner or owners.")
        if owner is not None:
            verdict = triggers.before(self._who(owner), event, target=who, **details)
        elif owners is not None:
            verdict = triggers.before_all(map(self._who, owners), event, target=who, **details)
        else:
            verdict = triggers.before_near(who, event, **details)
        return {"refused": verdict.refused, "runs": [*map(shapes.run, verdict.runs)]}

    def attach(self, owner: Who, script: str, on: str, confinement: Rules | None = None) -> object:
        rules = _read_confinement(confinement)
        try:
            trigger = self._runtime.triggers.attach(self._who(owner), script, on, confinement=rules)
        except ScriptError as error:
            raise _refusal(error) from None
        return {"script": trigger.script, "on": trigger.on}

    def detach(self, owner: Who, script: str | None = None, on: str | None = None) -> object:
        return {"detached": self._runtime.triggers.detach(self._who(owner), script, on)}


class _Keys(_Group):
    @property
    def _own(self) -> World:
        if not isinstance(self._host, World):
            raise InputError("The world is the client's own, so the client does that itself.")
        return self._host

    def _shown(self, character: Character) -> object:
        if character == WORLD:
            return character_json(WORLD) | {"place": None, "keys": dict(self._own.keys(WORLD))}
        more = {"place": self._own.place(character), "keys": dict(self._own.sheet(character))}
        return character_json(character) | more

    def characters(self) -> object:
        return {"characters": [*map(character_json, self._own.characters())]}

    def add_character(
        self,
        name: str,
        keys: dict[str, Any] | None = None,
        place: str = "",
        id: str | int | None = None,
    ) -> object:
        own_id = None if id is None else str(id)
        return self._shown(self._own.add_character(name, keys, place=place, id=own_id))

    def remove_character(self, character: Who) -> object:
        self._own.remove_character(who := _read_character(self._own, character))
        return character_json(who)

    def get(self, character: Who) -> object:
        return self._shown(_read_character(self._own, character))

    def set(
        self, character: Who, keys: dict[str, Any] | None = None, place: str | None = None
    ) -> object:
        world = self._own
        with world.transaction():
            who = self._who(character)
            world.set(who, keys or {})
            if place is not None:
                world.move(who, place)
        return self._shown(who)
