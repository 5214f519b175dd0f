"""Branches and loops, and the variables that cross them.

The *state* maps each variable and list to what it holds at the point being recorded, and is `None` where
nothing can reach. Where paths join, a *plan* says what holds a variable's values on all of them: the one value
that they share, a local of some type, a tuple of plans, or nothing. Each path ends by moving its values there.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from scopegen._constants import are_same
from scopegen._errors import Refused
from scopegen._frontend.arithmetic import Arithmetic
from scopegen._frontend.code import Exit, Instruction, Item, Repeat
from scopegen._frontend.promotion import union
from scopegen._frontend.values import (
    List,
    Made,
    Matrix,
    Operand,
    Unreadable,
    Value,
    as_number,
    check_storable,
    describe,
)
from scopegen._types import BOOL, OPERATIONS, Fragment, Type

State: TypeAlias = dict[Hashable, object]

# The key for what a conditional expression or a helper function gives.
RESULT = "result"
# Each attempt at a loop widens a type, and a chain of variables may take one for each link.
_MOST_ATTEMPTS = 64
# Arms of an expression that are no longer than this, and only compute, are both run.
_MOST_SELECTED = 8


class Kept:
    """The plan for a variable that has the same value on every path."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kept) and (self.value is other.value or are_same(self.value, other.value))


Plan: TypeAlias = "Kept | Type | Fragment | Unreadable | tuple[Plan, ...]"


class Edge:
    """The end of a path, with room for its moves."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.moves: list[Item] = []


class Label:
    """The end of a loop or of a block, and the paths that lead there."""

    def __init__(self) -> None:
        self.edges: list[Edge] = []
        # The state of the one path, if the block is left whatever happens.
        self.only_state: State | None = None


class Trip:
    """One attempt at recording a loop's body."""

    def __init__(self, heads: State) -> None:
        # What the variables that the loop changes hold as a trip starts.
        self.heads = heads
        # The paths that put their values there.
        self.edges: list[Edge] = []
        self.end = Label()


class Flow:
    def __init__(self, numbers: Arithmetic) -> None:
        self.numbers = numbers
        self.code = numbers.code
        self._state: State | None = {}
        # The open labels, with `None` for each scope that may not run.
        self._open: list[Label | None] = []

    @property
    def is_reachable(self) -> bool:
        return self._state is not None

    @property
    def state(self) -> State:
        if self._state is None:
            raise Refused("this can never be reached, since what comes before it never ends")
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        self._state = state

    def new_list(self, items: Iterable[object]) -> List:
        made = List()
        self.set_items(made, tuple(items))
        return made

    def set_items(self, of: List, items: tuple[object, ...]) -> None:
        check_storable(items, "a list")
        self.state[of] = items

    def items(self, of: List) -> tuple[object, ...]:
        items = self.state.get(of, Unreadable("it is made on only some paths"))
        if isinstance(items, Unreadable):
            raise Refused(f"the list cannot be used here: {items.reason}")
        assert isinstance(items, tuple)
        return tuple(self.readable(item, "an item of the list") for item in items)

    def readable(self, value: object, what: str) -> object:
        if isinstance(value, Unreadable):
            raise Refused(f"{what} cannot be used here: {value.reason}")
        for item in value if type(value) is tuple else ():
            self.readable(item, what)
        return value

    def end_path(self, spelling: str | None = None) -> None:
        if spelling is not None:
            self.code.emit(spelling)
        self._state = None

    def edge(self) -> Edge:
        edge = Edge(dict(self.state))
        self.code.items.append(edge.moves)
        return edge

    @contextmanager
    def scope(self, label: Label | None = None) -> Iterator[list[Item]]:
        """Records code that may not run, or may run many times."""
        depth = len(self._open)
        self._open += [label, None]
        with self.code.into([]) as items:
            yield items
        del self._open[depth:]

    def branch(
        self, condition: Value | bool, then: Callable[[], None], otherwise: Callable[[], None]
    ) -> None:
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        serial = self.code.serial
        self._join_arms(condition, *self._arms(then, otherwise), serial)

    def choose(
        self, condition: Value | bool, then: Callable[[], object], otherwise: Callable[[], object]
    ) -> object:
        """A conditional expression."""
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        serial = self.code.serial
        arms, edges = self._arms(lambda: self.give(then()), lambda: self.give(otherwise()))
        results = [edge.state[RESULT] for edge in edges]
        plan = self.plan(results, serial)
        changes_nothing = all(
            edges[0].state.get(key) is it for key, it in edges[1].state.items() if key != RESULT
        )
        if isinstance(plan, Type) and changes_nothing and all(_only_computes(arm[:-1]) for arm in arms):
            self.code.items += arms[0][:-1] + arms[1][:-1]
            self.state = edges[0].state
            self.give(self.numbers.select(condition, plan, as_number(results[0]), as_number(results[1])))
        else:
            self._join_arms(condition, arms, edges, serial)
        return self.take("the expression")

    def give(self, result: object) -> None:
        self.state[RESULT] = result

    def take(self, what: str) -> object:
        return self.readable(self.state.pop(RESULT), what)

    def block(self, run: Callable[[Label], None]) -> None:
        """Records code that `leave` may end early. That takes a loop of one trip, unless it is sure to happen."""
        label, serial = Label(), self.code.serial
        self._open.append(label)
        with self.code.into([]) as body:
            run(label)
            if self.is_reachable:
                self.leave(label)
        self._open.pop()
        if label.edges:
            self.join(label.edges, serial)
            flag = self.code.value("local", BOOL).serial
            self.code.items.append(Repeat(label, self.opener(), body, flag))
        else:
            self.code.items += body
            self._state = label.only_state

    def leave(self, label: Label) -> None:
        if all(it is not None and not it.edges for it in self._open[self._open.index(label) :]):
            label.only_state = self.state
        else:
            label.edges.append(self.edge())
            self.code.items.append(Exit(label, self.code.tag))
        self.end_path()

    def opener(self) -> Instruction:
        return "loop", 0, None, (), self.code.tag

    def repeat(self, assigned: Iterable[Hashable], run: Callable[[Trip], None]) -> tuple[Trip, list[Item]]:
        """Records a loop until the locals that it carries hold all that its trips give them.

        `assigned` are the variables that it seems to change. It gives the loop's code, after that which sets
        the locals up, and leaves the state as it is at the start of any trip.
        """
        before, tag = self.state, self.code.tag
        outer_edges = [(label, len(label.edges)) for label in self._open if label is not None]
        plans = {key: self._guess(before[key]) for key in assigned if key in before}
        for _ in range(_MOST_ATTEMPTS):
            serial = self.code.serial
            with self.code.into([]) as items:
                self.state = before
                trip = Trip({key: self._hold(plan) for key, plan in plans.items()})
                entry = self.edge()
                self.state = {**before, **trip.heads}
                run(trip)
            self.code.tag = tag
            # With the heads among the values, no type gets narrower again.
            needed = {
                key: self.plan(
                    [first, trip.heads.get(key, first), *(it.state[key] for it in trip.edges)], serial
                )
                for key, first in before.items()
                if key in plans or any(edge.state[key] is not first for edge in trip.edges)
            }
            if needed == plans:
                for edge in (entry, *trip.edges):
                    self._fill(edge, trip.heads, serial)
                self.state = {**before, **trip.heads}
                return trip, items
            plans = needed
            for label, count in outer_edges:
                del label.edges[count:]
        raise Refused(
            "the types of this loop's variables do not settle: declare them, as in `total: scopegen.f32 = 0`"
        )

    def join(self, edges: Sequence[Edge], serial: int) -> None:
        """Goes on from where paths meet. What was made from `serial` on is out of scope there."""
        if not edges:
            return self.end_path()
        state: State = {}
        changed: State = {}
        for key, first in edges[0].state.items():
            if all(key in edge.state for edge in edges):
                values = [edge.state[key] for edge in edges]
                if all(it is first for it in values) and _is_older(first, serial):
                    state[key] = first
                else:
                    changed[key] = self._hold(self.plan(values, serial))
        for edge in edges:
            self._fill(edge, changed, serial)
        self.state = {**state, **changed}

    def plan(self, values: Sequence[object], serial: int) -> Plan:
        first = values[0]
        for value in values:
            if isinstance(value, Unreadable):
                return value
        if all(it is first or are_same(it, first) for it in values) and _is_older(first, serial):
            return Kept(first)
        if all(isinstance(it, (Value, int, float)) for it in values):
            try:
                return union([as_number(it) for it in values], self.numbers.index)
            except Refused as refused:
                return Unreadable(f"it depends on the path taken, and {refused}")
        if isinstance(first, Matrix) and all(
            isinstance(it, Matrix) and it.type == first.type for it in values
        ):
            return first.type
        tuples = [it for it in values if isinstance(it, tuple)]
        if len(tuples) == len(values):
            if len(set(map(len, tuples))) > 1:
                return Unreadable("its length depends on the path taken")
            return tuple(self.plan(column, serial) for column in zip(*tuples, strict=True))
        other = next((it for it in values if it is not first), None)
        if all(it is first for it in values):
            return Unreadable(f"it is {describe(first)} that was made inside a branch or a loop")
        return Unreadable(f"it is {describe(first)} on one path, and {describe(other)} on another")

    def _arms(self, *runs: Callable[[], None]) -> tuple[list[list[Item]], list[Edge]]:
        before, tag = self.state, self.code.tag
        arms, edges = [], []
        for run in runs:
            self.state = dict(before)
            with self.scope() as arm:
                run()
                if self.is_reachable:
                    edges.append(self.edge())
            arms.append(arm)
            self.code.tag = tag
        return arms, edges

    def _join_arms(self, condition: Value, arms: list[list[Item]], edges: list[Edge], serial: int) -> None:
        self.join(edges, serial)
        self.code.emit("if", condition.operand)
        self.code.items.append(arms[0])
        if any(arms[1]):
            self.code.emit("else")
            self.code.items.append(arms[1])
        self.code.emit("end")

    def _guess(self, value: object) -> Plan:
        """The plan for a variable that a loop assigns, before its trips have been seen."""
        if type(value) is tuple:
            return tuple(map(self._guess, value))
        if isinstance(value, (Value, Matrix)):
            return value.type
        if isinstance(value, (int, float)):
            return union([value], self.numbers.index)
        return value if isinstance(value, Unreadable) else Kept(value)

    def _hold(self, plan: Plan) -> object:
        if isinstance(plan, tuple):
            return tuple(map(self._hold, plan))
        if isinstance(plan, (Type, Fragment)):
            return self.code.local(plan)
        return plan.value if isinstance(plan, Kept) else plan

    def _fill(self, edge: Edge, held: State, serial: int) -> None:
        """Moves the edge's values to the locals in `held`, all at once: one may be the source of another."""
        pairs = [pair for key, it in held.items() for pair in _leaves(it, edge.state[key], serial)]
        overwritten = {local.operand for local, _ in pairs}
        with self.code.into(edge.moves):
            sources: list[Operand] = []
            for local, value in pairs:
                if isinstance(value, (Value, Matrix)) and value.operand in overwritten:
                    value = self.code.copy(value)
                if isinstance(value, Matrix):
                    sources.append(value.operand)
                elif isinstance(local, Value):
                    sources.append(self.numbers.operand(as_number(value), local.type))
            for (local, _), source in zip(pairs, sources, strict=True):
                self.code.move(local, source)


def _leaves(held: object, value: object, serial: int) -> Iterator[tuple[Value | Matrix, object]]:
    """Each local that was made from `serial` on, with its new value if it gets one."""
    if isinstance(held, tuple) and isinstance(value, tuple):
        for pair in zip(held, value, strict=True):
            yield from _leaves(*pair, serial)
    elif isinstance(held, (Value, Matrix)) and held.serial >= serial and held is not value:
        yield held, value


def _is_older(value: object, serial: int) -> bool:
    if isinstance(value, tuple):
        return all(_is_older(item, serial) for item in value)
    if isinstance(value, slice):
        return _is_older((value.start, value.stop, value.step), serial)
    return not isinstance(value, Made) or value.serial < serial


def _only_computes(items: list[Item]) -> bool:
    return len(items) <= _MOST_SELECTED and all(
        isinstance(it, tuple) and it[0] in OPERATIONS and OPERATIONS[it[0]].effect == "Pure" for it in items
    )
