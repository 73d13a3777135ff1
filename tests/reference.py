"""GS as docs/rules/language.md defines it, by walking the syntax tree and copying every value.

It shares only the parser with the runtime, and assumes a well-typed program. A `ref` is a true
alias here: a second name for one place.
"""

import copy
import csv
import math
import operator
import re
from dataclasses import dataclass
from fractions import Fraction

from gsruntime import Limits, Source
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse


class Failure(Exception):
    """The script fails here."""


class Leave(Exception):
    def __init__(self, keyword, value=None):
        self.keyword, self.value = keyword, value


@dataclass
class Record:
    name: str
    fields: dict


class Field(str):
    """A name that follows a dot."""


@dataclass
class Place:
    """`path` leads from `cell`, which holds one variable. `kind` is None if it has no type."""

    cell: dict
    path: tuple
    kind: str | None

    def holder(self):
        holder = self.cell
        for step in self.path[:-1]:
            holder = item(holder, step)
        return holder

    def read(self):
        return item(self.holder(), self.path[-1])

    def holds(self, other):
        return self.cell is other.cell and other.path[: len(self.path)] == self.path


def text(x):
    if isinstance(x, list):
        return f"{len(x)}[{','.join(map(text, x))}]"
    if isinstance(x, dict):
        return "{" + ",".join(f"{key}:{text(item)}" for key, item in x.items()) + "}"
    if isinstance(x, Record):
        return f"{x.name}({text(x.fields)[1:-1]})"
    return str(x)


def checked(x):
    if not (math.isfinite(x) if type(x) is float else -(2**63) <= x < 2**63):
        raise Failure
    return x


def item_kind(kind):
    return kind.partition("<")[2][:-1] or None if kind else None


def kind_of(x):
    names = {int: "Integer", float: "Float", str: "String", list: "List", dict: "Map"}
    return names.get(type(x)) or x.name


def without_records(x):
    if isinstance(x, list):
        return [without_records(each) for each in x]
    if isinstance(x, Record | dict):
        return {key: without_records(each) for key, each in getattr(x, "fields", x).items()}
    return x


def binary(symbol, a, b):
    tests = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
    if symbol in tests:
        return int(getattr(operator, tests[symbol])(a, b))
    if list in (type(a), type(b)):
        return [item for side in (a, b) for item in (side if type(side) is list else [side])]
    if type(a) is type(b) is dict:
        return a | b
    if str in (type(a), type(b)):
        return text(a) + text(b)
    if not {type(a), type(b)} <= {int, float}:
        raise Failure
    if symbol in "+-*":
        return checked({"+": operator.add, "-": operator.sub, "*": operator.mul}[symbol](a, b))
    if b == 0:
        raise Failure
    if float in (type(a), type(b)):
        return checked(a / b if symbol == "/" else math.fmod(a, b))
    quotient = math.trunc(Fraction(a, b))
    return checked(quotient if symbol == "/" else a - quotient * b)


def key(container, index):
    return str(index) if type(container) is dict and type(index) is int else index


def item(container, index):
    index = key(container, index)
    if isinstance(container, Record):
        container = container.fields
    elif type(index) is Field:
        raise Failure
    if type(container) not in (list, dict):
        raise Failure
    if index not in (container if type(container) is dict else range(len(container))):
        raise Failure
    return container[index]


def insert(items, at, new):
    if not 0 <= at <= len(items):
        raise Failure
    return [*items[:at], new, *items[at:]]


def remove(container, at):
    item(container, at)
    rest = container.copy()
    del rest[at]
    return rest


def get(container, at, fallback):
    try:
        return item(container, at)
    except Failure:
        return fallback


def fixed(x, places):
    scaled = math.floor(abs(Fraction(str(x))) * 10**places + Fraction(1, 2))
    whole, part = divmod(scaled, 10**places)
    return "-" * (x < 0 < scaled) + str(whole) + (f".{part:0{places}}" if places else "")


BUILTINS = {
    "gsOutcomes": lambda outcomes: outcomes,
    "gsLength": len,
    "gsMin": min,
    "gsMax": max,
    "gsReverse": lambda x: x[::-1],
    "gsKeys": list,
    "gsLast": lambda x: item(x, len(x) - 1),
    "gsContains": lambda items, item: int(item in items),
    "gsSlice": lambda x, start, end=None: x[max(start, 0) : end and max(end, 0)],
    "gsRepeat": lambda x, count: [copy.deepcopy(x) for _ in range(count)],
    "gsAny": lambda x: int(any(x)),
    "gsAll": lambda x: int(all(x)),
    "gsGet": get,
    "gsValues": lambda x: list(x.values()),
    "gsRange": lambda start, end: list(range(start, end)),
    "gsSortBy": lambda x, key, down=0: sorted(x, key=lambda y: item(y, key), reverse=bool(down)),
    "gsInsert": insert,
    "gsRemove": remove,
    "gsClamp": lambda x, low, high: min(max(x, low), high),
    "gsReplace": str.replace,
    "gsStartsWith": lambda x, start: int(x.startswith(start)),
    "gsWords": str.split,
    "gsPadLeft": lambda x, width: text(x).rjust(width),
    "gsPadRight": lambda x, width: text(x).ljust(width),
    "gsFixed": fixed,
}


class Evaluator:
    def __init__(self, code, rolls, tables=None):
        self.tables = tables
        self.body, fixed = parse(Source(code), Limits()), iter(rolls)
        self.roll = lambda sides: next(fixed)
        self.defined = {x.name.text: x for x in self.body if isinstance(x, n.DEFINITIONS)}
        self.names, self.looped, self.updated = {}, [], None

    def result(self, body):
        try:
            for statement in body:
                self.run(statement)
        except Leave as leave:
            return leave.value
        return 0

    def converted(self, x, kind):
        outer, inner = kind and kind.partition("<")[0], item_kind(kind)
        if kind == "String":
            return text(x)
        if kind == "Float" and type(x) in (int, float, str):
            return float(self.converted(x, "Integer") if type(x) is str else x)
        if kind == "Integer" and not isinstance(x, Record):
            if type(x) is str and not re.fullmatch("[-+]?[0-9]+", x):
                raise Failure
            return len(x) if isinstance(x, list | dict) else checked(int(x))
        if outer == "Map" and isinstance(x, Record):
            x = x.fields if inner else without_records(x)
        if kind in self.defined and type(x) is dict:
            return self.record(kind, x)
        if kind and kind_of(x) != outer:
            raise Failure
        if inner and outer == "Map":
            return {key: self.converted(each, inner) for key, each in x.items()}
        return [self.converted(each, inner) for each in x] if inner else x

    def table(self, name, kind):
        """A clean CSV file of records, whose headers are the names of fields."""
        types = {x.name.text: x.type.text for x in self.defined[item_kind(kind)].parameters}
        header, *rows = csv.reader(self.tables[name].splitlines())
        made = [
            {
                field: cell.split(",") if types[field].startswith("List") else cell
                for field, cell in zip(header, row, strict=True)
                if cell and field in types
            }
            for row in rows
        ]
        keys = [row[0] for row in rows]
        return made if kind.startswith("List") else dict(zip(keys, made, strict=True))

    def first_value(self, node):
        match node.value:
            case n.Call(name=name, arguments=[file]) if name.text == "gsTable":
                return self.table(self.value(file), node.type.text)
        return self.value(node.value)

    def record(self, name, given):
        fields = {each.name.text: each for each in self.defined[name].parameters}
        if given.keys() - fields.keys():
            raise Failure
        return Record(name, {key: self.given_or_default(x, given) for key, x in fields.items()})

    def given_or_default(self, parameter, given):
        name = parameter.name.text
        if name not in given and not parameter.value:
            raise Failure
        value = given[name] if name in given else self.first_value(parameter)
        return self.converted(value, parameter.type.text)

    def variable(self, value, kind):
        return Place({"": self.converted(value, kind)}, ("",), kind)

    def declare(self, node, value):
        name, kind = node.name.text, node.type.text
        if name in self.names:
            self.write(self.names[name], value)
        else:
            self.names[name] = self.variable(value, kind)

    def route(self, node):
        """A place's variable and its steps, with each index evaluated."""
        if isinstance(node, n.Name):
            return [self.names[node.name]]
        if isinstance(node, n.Member):
            return [*self.route(node.owner), Field(node.name.text)]
        return [*self.route(node.container), self.value(node.index)]

    def place(self, route):
        place, *steps = route
        for step in steps:
            holder, kind = place.read(), item_kind(place.kind)
            if isinstance(holder, Record):
                fields = self.defined[holder.name].parameters
                kind = item({x.name.text: x.type.text for x in fields}, str(step))
            elif type(step) is Field:
                raise Failure
            place = Place(place.cell, (*place.path, key(holder, step)), kind)
        return place

    def alias(self, place, kind):
        if kind_of(place.read()) != kind.partition("<")[0]:
            raise Failure
        return Place(place.cell, place.path, kind)

    def write(self, place, value):
        if any(map(place.holds, self.looped)):
            raise Failure
        holder = place.holder()
        if type(holder) is not dict:
            place.read()
        getattr(holder, "fields", holder)[place.path[-1]] = self.converted(value, place.kind)

    def run(self, node):
        match node:
            case n.Block():
                self.block(node.body)
            case n.Ref():
                place = self.place(self.route(node.value))
                self.names[node.name.text] = self.alias(place, node.type.text)
            case n.Constant():
                pass
            case n.Declare():
                self.declare(node, self.first_value(node))
            case n.Assign():
                route = self.route(node.target)
                old = copy.deepcopy(self.place(route).read()) if node.symbol else None
                outer, self.updated = self.updated, self.place(route) if node.symbol else None
                new, self.updated = self.value(node.value), outer
                self.write(self.place(route), binary(node.symbol, old, new) if node.symbol else new)
            case n.Evaluate():
                self.value(node.value)
            case n.If():
                arms = zip(node.tests, node.arms, strict=True)
                self.run(next((arm for test, arm in arms if self.value(test)), node.otherwise))
            case n.Loop():
                self.run(node.first)
                while self.value(node.test) and self.goes_on(node.body):
                    self.run(node.step)
            case n.ForEach(by_ref=True):
                self.for_each_place(node)
            case n.ForEach():
                for each in self.value(node.items):
                    self.declare(node, each)
                    if not self.goes_on(node.body):
                        break
            case n.Jump():
                raise Leave(node.keyword)
            case n.Return():
                raise Leave("return", node.value and self.value(node.value))

    def block(self, body):
        hidden = {}
        try:
            for statement in body:
                if isinstance(statement, n.Ref):
                    hidden.setdefault(statement.name.text, self.names.get(statement.name.text))
                self.run(statement)
        finally:
            self.names |= hidden

    def take(self, source, index=None):
        route, at = self.route(source), self.value(index) if index else 0
        place = self.place(route)
        if self.updated and self.updated.holds(place):
            raise Failure
        items = copy.deepcopy(place.read())
        item(items, at)
        taken = items.pop(at)
        self.write(place, items)
        return taken

    def for_each_place(self, node):
        name, whole = node.name.text, self.place(self.route(node.items))
        items, hidden = whole.read(), self.names.get(name)
        self.looped.append(whole)
        for at in list(items) if type(items) is dict else range(len(items)):
            self.names[name] = self.alias(self.place([whole, at]), node.type.text)
            if not self.goes_on(node.body):
                break
        self.looped.pop()
        self.names[name] = hidden

    def goes_on(self, body):
        try:
            self.run(body)
        except Leave as leave:
            if leave.keyword == "return":
                raise
            return leave.keyword == "continue"
        return True

    def value(self, node):
        match n.ungrouped(node):
            case n.Literal(kind="DICE", text=spelled):
                return self.roll(int(spelled.partition("d")[2]))
            case n.Literal(kind="TEXT", text=spelled):
                return re.sub(r"([{}])\1", r"\1", spelled[1:-1])
            case n.Literal(kind=kind, text=spelled):
                return {"INTEGER": int, "FLOAT": float, "STRING": lambda x: x[1:-1]}[kind](spelled)
            case n.Name(name=name) if name in self.names:
                return copy.deepcopy(self.names[name].read())
            case n.Name(name=name):
                return self.given_or_default(self.defined[name], {})
            case n.Member(owner=owner, name=name):
                return item(self.value(owner), Field(name.text))
            case n.Template(parts=parts):
                holes = (x if type(x) is list else [x] for x in map(self.value, parts))
                return "".join(", ".join(map(text, items)) for items in holes)
            case n.Comprehension() as comprehension:
                return self.comprehension(comprehension)
            case n.ListOf(items=items):
                return [self.value(each) for each in items]
            case n.MapOf(keys_and_values=parts):
                values = [self.value(part) for part in parts]
                return dict(zip(map(str, values[::2]), values[1::2], strict=True))
            case n.Index(container=container, index=index):
                return item(self.value(container), self.value(index))
            case n.Prefixed(symbol=symbol, operand=operand):
                inner = self.value(operand)
                return checked(-inner) if symbol == "-" else int(not inner)
            case n.Conditional(tests=tests, arms=arms, otherwise=otherwise):
                pairs = zip(tests, arms, strict=True)
                return self.value(next((arm for test, arm in pairs if self.value(test)), otherwise))
            case n.Chain(operands=operands, symbols=symbols):
                if symbols[0].text in ("&&", "||"):
                    return int((all if symbols[0].text == "&&" else any)(map(self.value, operands)))
                total = self.value(operands[0])
                for symbol, operand in zip(symbols, operands[1:], strict=True):
                    total = binary(symbol.text, total, self.value(operand))
                return total
            case n.Call(name=name, arguments=[expression]) if name.text == "gsOdds":
                return self.outcomes(expression)
            case n.Call(name=name, arguments=arguments) if name.text in BUILTINS:
                return BUILTINS[name.text](*[self.value(each) for each in arguments])
            case n.Call(name=name, arguments=arguments) if name.text == "gsTake":
                return self.take(*arguments)
            case n.Call() as call:
                return self.call(call)

    def comprehension(self, node):
        made, outer = [], self.names
        for each in self.value(node.items):
            self.names = outer | {node.name.text: self.variable(each, node.type.text)}
            if not node.test or self.value(node.test):
                made += self.value(node.value) if node.joins else [self.value(node.value)]
        self.names = outer
        return made

    def outcomes(self, expression):
        """Every value that it can have, by trying every way that its dice can fall."""
        found, untried, outer, names = set(), [()], self.roll, self.names
        updated, self.updated = self.updated, None
        while untried:
            fixed, faces = untried.pop(), []

            def roll(sides, fixed=fixed, faces=faces):
                if len(faces) >= len(fixed):
                    untried.extend((*faces, other) for other in range(2, sides + 1))
                faces.append(fixed[len(faces)] if len(faces) < len(fixed) else 1)
                return faces[-1]

            self.roll, self.names = roll, copy.deepcopy(names)
            found.add(self.value(expression))
        self.roll, self.names, self.updated = outer, names, updated
        return sorted(found)

    def call(self, node):
        callee, given = self.defined[node.name.text], {}
        wanted = {each.name.text: each for each in callee.parameters}
        for name, label, argument in zip(wanted, node.labels, node.arguments, strict=False):
            name = label.text if label else name
            given[name] = (self.route if wanted[name].by_ref else self.value)(argument)
        if isinstance(callee, n.Record):
            return self.record(node.name.text, given)
        refs = {name: self.place(given[name]) for name in wanted if wanted[name].by_ref}
        for one in refs.values():
            if any(one is not other and one.holds(other) for other in refs.values()):
                raise Failure
            if any(one.holds(looped) and looped.holds(one) for looped in self.looped):
                raise Failure
        outer, self.names, self.looped = (self.names, self.looped), {}, []
        self.names = {
            name: self.alias(refs[name], each.type.text)
            if each.by_ref
            else self.variable(self.given_or_default(each, given), each.type.text)
            for name, each in wanted.items()
        }
        result = self.result(callee.body.body)
        self.looped = []
        for place in refs.values():
            # A typed List that went in as a plain one is converted back.
            self.write(place, place.read())
        self.names, self.looped = outer
        return None if callee.type.text == "void" else self.converted(result, callee.type.text)
