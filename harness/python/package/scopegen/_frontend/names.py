"""What names stand for: a function's own variables, and the Python outside it.

A kernel takes an outside value as a constant, and notes that as an *assumption*. Each launch checks those,
and translates the kernel again if one no longer holds.
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Hashable, Iterable
from types import FunctionType

import scopegen
from scopegen import _language, _library
from scopegen._errors import Place, Refused
from scopegen._frontend.flow import Flow, Label, Trip
from scopegen._frontend.scalars import from_numpy, rebuilt
from scopegen._frontend.source import source_of
from scopegen._frontend.values import Value, check_storable
from scopegen._types import Builtin, Type

_UNCHANGING = (scopegen, _language, math)


class Frame:
    """One call of a function, or a comprehension in it."""

    def __init__(self, function: FunctionType, caller: Place | None) -> None:
        code = function.__code__
        self.function = function
        self.source = source_of(function)
        self.caller = caller
        self.locals = {*code.co_varnames, *code.co_cellvars}
        self.cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        self.outer: Frame | None = None
        self.is_library = function.__globals__ is vars(_library)
        # The types that annotations have given to variables.
        self.declared: dict[str, Type] = {}
        self.tags: dict[int, int] = {}
        # For each open loop, where `break` and `continue` lead. A pipelined loop has neither.
        self.loops: list[tuple[Label | Trip, Label | Trip] | None] = []
        # Where `return` leads in a helper function.
        self.end: Label | None = None

    def inner(self, names: Iterable[str]) -> Frame:
        inner = Frame(self.function, self.caller)
        inner.locals, inner.outer, inner.tags = set(names), self, self.tags
        return inner


class Names:
    def __init__(self, flow: Flow, block: tuple[int, int, int]) -> None:
        self.flow = flow
        self.assumptions: dict[Hashable, tuple[object, str, object]] = {}
        axes = ("block_size_x", "block_size_y", "block_size_z")
        self._known_builtins = {"block_size": math.prod(block), **dict(zip(axes, block, strict=True))}

    def assign(self, frame: Frame, name: str, value: object) -> None:
        check_storable(value, f"`{name}`")
        if name in frame.declared:
            value = self.flow.numbers.assignable(value, frame.declared[name])
        self.flow.state[frame, name] = value

    def look_up(self, frame: Frame, name: str) -> object:
        while name not in frame.locals and frame.outer is not None:
            frame = frame.outer
        if name in frame.locals:
            if (frame, name) not in self.flow.state:
                raise Refused(
                    f"`{name}` may have no value here: assign it before the branch or the loop that does"
                )
            return self.flow.readable(self.flow.state[frame, name], f"`{name}`")
        if name in frame.cells:
            holder: object = frame.cells[name]
            try:
                value = self.assume(holder, "cell_contents", frame.cells[name].cell_contents)
            except ValueError:
                value = NotImplemented
        else:
            holder = frame.function.__globals__
            value = holder.get(name, NotImplemented)
            if not frame.is_library:
                self.assume(holder, name, value)
            if value is NotImplemented:
                value = getattr(builtins, name, NotImplemented)
        if value is NotImplemented:
            raise Refused(f"NameError: `{name}` is not defined")
        return self.admit(value)

    def attribute(self, holder: object, name: str, may_change: bool) -> object:
        try:
            value = getattr(holder, name)
        except AttributeError as error:
            raise Refused(f"AttributeError: {error}") from None
        if may_change and not any(holder is it for it in _UNCHANGING):
            self.assume(holder, name, value)
        return self.admit(value)

    def assume(self, holder: object, name: str, value: object) -> object:
        self.assumptions[id(holder), name] = (holder, name, value)
        return value

    def admit(self, value: object) -> object:
        """An outside value as the kernel sees it."""
        if isinstance(value, Builtin):
            return self._known_builtins.get(value.name) or Value(self.flow.numbers.index, value.name)
        if type(value) is tuple:
            return rebuilt(value, tuple(map(self.admit, value)))
        return from_numpy(value)
