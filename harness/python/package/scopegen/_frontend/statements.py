"""Runs statements, and inlines the functions that they call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from types import FunctionType

from scopegen import _language
from scopegen._errors import Place, Refused
from scopegen._frontend.arithmetic import fold
from scopegen._frontend.calls import Calls
from scopegen._frontend.code import Repeat
from scopegen._frontend.expressions import OPERATORS, Expressions, unsupported
from scopegen._frontend.flow import Label, Trip
from scopegen._frontend.names import Frame, Names
from scopegen._frontend.pipeline import Pipeline, Pipelined
from scopegen._frontend.printing import Line
from scopegen._frontend.promotion import holds, union
from scopegen._frontend.values import (
    Array,
    List,
    Number,
    Operand,
    Range,
    Tensor,
    Value,
    as_constant_integer,
    describe,
)
from scopegen._types import PLAIN_I64, PLAIN_U64, TYPES, Operation, Type

_MOST_NESTED_CALLS = 32
# The bytes of a condition that stand for a missing message. They fit in a text even if all are braces.
_MOST_QUOTED = 127
IS_GENERATOR_OR_ASYNC = 0x20 | 0x80 | 0x200


class Statements(Expressions):
    def __init__(self, calls: Calls, names: Names, frame: Frame, places: list[Place], chip: str) -> None:
        super().__init__(calls, names, frame, places)
        self.chip = chip
        self.timelines: list[str] = []
        self._nested_calls = 0

    def run(self, nodes: Sequence[ast.stmt]) -> None:
        outer = self.code.tag
        for node in nodes:
            if not self.flow.is_reachable:
                break
            self.move_to(node.lineno)
            self._run(node)
        self.code.tag = outer

    def inline(
        self, function: FunctionType, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> object:
        name = function.__code__.co_name
        if self._nested_calls == _MOST_NESTED_CALLS:
            raise Refused(
                f"calls of `{name}` nest more than {_MOST_NESTED_CALLS} deep; a recursion must end at compile time"
            )
        if function.__code__.co_flags & IS_GENERATOR_OR_ASYNC:
            raise Refused(f"a kernel cannot call `{name}`, which is a generator or a coroutine")
        outer, frame = self.frame, Frame(function, self.places[self.code.tag])
        if not frame.is_library:
            self.names.assume(function, "__code__", function.__code__)
        for parameter, value in self._match_arguments(frame, arguments, keywords).items():
            self.names.assign(frame, parameter, value)

        def run_body(end: Label) -> None:
            frame.end = end
            self.run(frame.source.node.body)
            if self.flow.is_reachable:
                self._return(None)

        self.frame = frame
        self._nested_calls += 1
        self.flow.block(run_body)
        self._nested_calls -= 1
        self.frame = outer
        return self.flow.take(f"what `{name}` returns")

    def bind(self, target: ast.expr, value: object) -> None:
        match target:
            case ast.Name():
                self.names.assign(self.frame, target.id, value)
            case ast.Subscript():
                self._store(self.evaluate(target.value), self.evaluate(target.slice), value)
            case ast.Tuple() | ast.List() if not any(isinstance(it, ast.Starred) for it in target.elts):
                items = list(self.calls.iterate(value))
                if len(items) != len(target.elts):
                    raise Refused(
                        f"ValueError: {len(items)} values cannot be unpacked into {len(target.elts)}"
                    )
                for part, item in zip(target.elts, items, strict=True):
                    self.bind(part, item)
            case _:
                raise Refused(f"a kernel cannot assign to `{ast.unparse(target)}`")

    def _run(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.bind(target, value)
            case ast.AugAssign():
                self._update(node)
            case ast.AnnAssign(target=ast.Name(id=name)):
                annotation = self.evaluate(node.annotation)
                if not isinstance(annotation, Type):
                    raise Refused("a variable's annotation is a type such as `scopegen.f32`")
                self.frame.declared[name] = annotation
                if node.value is not None:
                    self.bind(node.target, self.evaluate(node.value))
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                pass
            case ast.Expr():
                self._discard(node.value)
            case ast.If():
                self.flow.branch(
                    self.condition(node.test), partial(self.run, node.body), partial(self.run, node.orelse)
                )
            case ast.For() | ast.While() if node.orelse:
                raise Refused("a loop in a kernel has no `else`")
            case ast.For():
                self._for(node)
            case ast.While():
                self._while(node)
            case ast.Break() | ast.Continue():
                self._jump(isinstance(node, ast.Continue))
            case ast.Return():
                self._return(node.value and self.evaluate(node.value))
            case ast.Match():
                self._match(self.evaluate(node.subject), node.cases)
            case ast.Assert():
                self._assert(node)
            case ast.With():
                raise Refused(
                    "a kernel's only `with` is `with step():`, directly in a loop over `pipelined(...)`"
                )
            case _:
                raise unsupported(node)

    def _assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            line = Line(self.flow)
            if node.msg:
                self.add_to(line, node.msg)
            else:
                line.add(ast.unparse(node.test).encode()[:_MOST_QUOTED].decode(errors="ignore"))
            line.record("assert", ("bool", False))

        truth = self.condition(node.test)
        if isinstance(truth, Value):
            # As in Python, the message is worked out only where it is needed.
            self.flow.branch(self.negate(truth), fail, lambda: None)
        elif not truth:
            raise Refused(
                f"AssertionError: {self.evaluate(node.msg) if node.msg else ast.unparse(node.test)}"
            )

    def _discard(self, node: ast.expr) -> None:
        """An expression that only gives a value is a mistake, such as `barrier` without its parentheses."""
        is_idle = not isinstance(node, (ast.Call, ast.BoolOp, ast.IfExp))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr != "append":
            op = getattr(_language, node.func.attr, None)
            is_idle = isinstance(op, Operation) and (op.effect == "Pure" or op.result == "Matrix")
            is_idle = is_idle and isinstance(node.func.value, ast.Name) and self.evaluate(node.func) is op
        self.evaluate(node)
        if is_idle:
            raise Refused("this has no effect, since its value is not used")

    def _store(self, container: object, index: object, value: object) -> None:
        if isinstance(container, (Array, Tensor)):
            self.memory.store(container, index, value)
        elif isinstance(container, List):
            items, at = list(self.flow.items(container)), as_constant_integer(index, "a list's index")
            fold(lambda: items.__setitem__(at, value))
            self.flow.set_items(container, tuple(items))
        elif isinstance(container, Value) and container.type.width > 1:
            raise Refused("a vector cannot be changed: write `v = scopegen.insert(v, index, value)`")
        else:
            raise Refused(f"a kernel cannot assign to an item of {describe(container)}")

    def _update(self, node: ast.AugAssign) -> None:
        target = node.target
        assign: Callable[[object], None]
        if isinstance(target, ast.Subscript):
            container, index = self.evaluate(target.value), self.evaluate(target.slice)
            old, assign = self.subscript(container, index), partial(self._store, container, index)
        else:
            old, assign = self.evaluate(target), partial(self.bind, target)
        if isinstance(old, List):
            raise Refused("a kernel cannot update a list with an operator: use `append`")
        assign(self.calls.binary(OPERATORS[type(node.op)], old, self.evaluate(node.value)))

    def _match_arguments(
        self, frame: Frame, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> dict[str, object]:
        function, declared = frame.function, frame.source.node.args
        positional = [it.arg for it in (*declared.posonlyargs, *declared.args)]
        names = positional + [it.arg for it in declared.kwonlyargs]
        given = dict(zip(positional, arguments, strict=False))
        is_too_many = len(arguments) > len(positional) and declared.vararg is None
        if is_too_many or declared.kwarg or keywords.keys() & given or keywords.keys() - set(names):
            raise Refused(
                f"TypeError: the arguments do not match `{function.__name__}({ast.unparse(declared)})`"
            )
        defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
        defaults |= function.__kwdefaults__ or {}
        if not frame.is_library and defaults.keys() - given.keys() - keywords.keys():
            self.names.assume(function, "__defaults__", function.__defaults__)
            self.names.assume(function, "__kwdefaults__", function.__kwdefaults__)
            for name, value in (function.__kwdefaults__ or {}).items():
                self.names.assume(function.__kwdefaults__, name, value)
        given = {**{name: self.names.admit(value) for name, value in defaults.items()}, **given, **keywords}
        for name in names:
            if name not in given:
                raise Refused(f"TypeError: `{function.__name__}` was not given `{name}`")
        if declared.vararg is not None:
            given[declared.vararg.arg] = tuple(arguments[len(positional) :])
        return given

    def _return(self, value: object) -> None:
        frame = self.frame
        if None in frame.loops:
            raise Refused("a pipelined loop cannot be left early")
        if frame.end is None:
            if value is not None:
                raise Refused("a kernel returns nothing: store its results in an `Output`")
            return self.flow.end_path("return")
        for name in frame.locals:
            self.flow.state.pop((frame, name), None)
        self.flow.give(value)
        self.flow.leave(frame.end)

    def _jump(self, is_continue: bool) -> None:
        targets = self.frame.loops[-1]
        if targets is None:
            raise Refused("a pipelined loop cannot be left early")
        target = targets[is_continue]
        if isinstance(target, Label):
            return self.flow.leave(target)
        target.edges.append(self.flow.edge())
        self.flow.end_path("continue" if is_continue else "break")

    def _match(self, subject: object, cases: Sequence[ast.match_case]) -> None:
        def matches(pattern: ast.pattern) -> object:
            match pattern:
                case ast.MatchValue():
                    return self.calls.binary("eq", subject, self.evaluate(pattern.value))
                case ast.MatchOr():
                    found: object = False
                    for option in pattern.patterns:
                        found = self.calls.binary("or_", found, matches(option))
                    return found
                case ast.MatchAs(pattern=None, name=None):
                    return True
            raise Refused("a `case` in a kernel is a constant, several joined by `|`, or `_`")

        if cases:
            case = cases[0]
            self.move_to(case.pattern.lineno)
            guard, truth = case.guard, self.calls.truth(matches(case.pattern))
            if guard is not None:
                truth = self.calls.truth(
                    self.flow.choose(truth, partial(self.condition, guard), lambda: False)
                )
            self.flow.branch(truth, partial(self.run, case.body), partial(self._match, subject, cases[1:]))

    def _assigned(self, loop: ast.stmt) -> list[Hashable]:
        """The variables and lists that a loop seems to change. Any others are found by recording it."""
        keys: list[Hashable] = []
        for node in ast.walk(loop):
            match node:
                case ast.Name(id=name, ctx=ast.Store()):
                    keys.append((self.frame, name))
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                    if isinstance(items := self.flow.state.get((self.frame, name)), List):
                        keys.append(items)
        return keys

    def _run_trip(self, body: Sequence[ast.stmt], on_break: Label | Trip, on_continue: Label | Trip) -> None:
        self.frame.loops.append((on_break, on_continue))
        self.run(body)
        self.frame.loops.pop()
        if isinstance(on_continue, Trip) and self.flow.is_reachable:
            on_continue.edges.append(self.flow.edge())

    def _while(self, node: ast.While) -> None:
        def record(trip: Trip) -> None:
            with self.flow.scope(trip.end) as body:
                self.flow.branch(
                    self.negate(self.condition(node.test)), partial(self.flow.leave, trip.end), lambda: None
                )
                self._run_trip(node.body, trip.end, trip)
            self.code.items.append(Repeat(trip.end, self.flow.opener(), body))

        serial = self.code.serial
        trip, items = self.flow.repeat(self._assigned(node), record)
        self.flow.join(trip.end.edges, serial)
        self.code.items.append(items)

    def _for(self, node: ast.For) -> None:
        items = self.evaluate(node.iter)
        if isinstance(items, Pipelined):
            return self._pipelined(node, items)
        if not isinstance(items, (Range, range)):
            return self._unroll(node, self.calls.iterate(items))
        type, bounds = self._counter(
            *(items.bounds if isinstance(items, Range) else (items.start, items.stop, items.step))
        )

        def record(trip: Trip) -> None:
            counter = self.code.fresh()
            opener = ("for", counter, type.__name__, bounds, self.code.tag)
            with self.flow.scope() as body:
                self.bind(node.target, Value(type, counter))
                self._run_trip(node.body, trip, trip)
            self.code.items.append(Repeat(trip, opener, body))

        _, code = self.flow.repeat(self._assigned(node), record)
        self.code.items.append(code)

    def _counter(self, start: Number, stop: Number, step: Number) -> tuple[Type, tuple[Operand, ...]]:
        """The type that a range counts in, and its bounds for the IR's `for`."""
        numbers, index = self.numbers, self.numbers.index

        def is_unsigned(number: Number) -> bool:
            return number.type.kind == "unsigned" if isinstance(number, Value) else number >= 0

        if step == 0:
            raise Refused("ValueError: a range's step cannot be zero")
        is_never_negative = is_unsigned(start) and is_unsigned(step)
        if (
            is_never_negative
            and isinstance(stop, Value)
            and stop.type.kind == "signed"
            and stop.type.bits < 64
        ):
            stop = numbers.convert(numbers.apply("max", stop.type, stop, 0), index)
        type = union(
            [Value(index, 0), start, stop, *([step] if isinstance(step, Value) else [abs(step)])], index
        )
        type = index if type.elem == index.elem else PLAIN_I64 if type.kind == "signed" else PLAIN_U64
        step_type = type if is_unsigned(step) else TYPES[f"i{type.bits}"]
        if not isinstance(step, Value) and not holds(step_type, step):
            type = step_type = PLAIN_I64
        if isinstance(step, Value):
            # Python raises an error there, and the IR would never end.
            stop = numbers.select(numbers.apply("eq", step.type, step, 0), type, start, stop)
        return type, (
            numbers.operand(start, type),
            numbers.operand(stop, type),
            numbers.operand(step, step_type),
        )

    def _unroll(self, node: ast.For, items: Iterator[object]) -> None:
        def record(end: Label) -> None:
            for item in items:
                self.bind(node.target, item)
                self.flow.block(partial(self._run_trip, node.body, end))
                if not self.flow.is_reachable:
                    break

        self.flow.block(record)

    def _pipelined(self, node: ast.For, loop: Pipelined) -> None:
        first = next((at for at, it in enumerate(node.body) if isinstance(it, ast.With)), len(node.body))
        steps = []
        for step in node.body[first:]:
            match step:
                case ast.With(items=[ast.withitem(ast.Call(func=function, args=[], keywords=[]), None)]) if (
                    self.evaluate(function) is _language.step
                ):
                    steps.append(step)
                case _:
                    self.move_to(step.lineno)
                    raise Refused("after its first `with step():`, a pipelined loop has only more of those")

        def run_preamble(trip: Value) -> None:
            self.bind(node.target, trip)
            self.run(node.body[:first])

        def run_step(step: ast.With) -> None:
            self.move_to(step.lineno)
            self.run(step.body)

        self.frame.loops.append(None)
        pipeline = Pipeline(self.flow, loop, self.chip)
        named = [(f"line {step.lineno}", partial(run_step, step)) for step in steps]
        self.timelines.append(pipeline.record(self._assigned(node), run_preamble, named))
        self.frame.loops.pop()
