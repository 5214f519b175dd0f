"""Calls of Python's own functions, of types and of intrinsics."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count
from types import BuiltinFunctionType
from typing import Any

from scopegen import _library
from scopegen._constants import is_constant
from scopegen._errors import Refused
from scopegen._frontend.arithmetic import COMPARISONS, fold
from scopegen._frontend.flow import Flow
from scopegen._frontend.operations import Operations
from scopegen._frontend.pipeline import Pipelined
from scopegen._frontend.values import (
    Array,
    Lazy,
    List,
    Matrix,
    Range,
    Tensor,
    Value,
    as_constant_integer,
    as_integer,
    as_number,
    describe,
)
from scopegen._types import BOOL, OPERATIONS, PLAIN_F64, Fragment, Intrinsic, Operation, Type

MOST_UNROLLED = 1 << 16

# The functions of `math` that are operations of another name.
_RENAMED = {"fabs": "abs", "fmod": "rem", "isnan": "is_nan", "isinf": "is_inf"}
_ROUNDINGS = {int: "trunc", round: "round", math.trunc: "trunc", math.floor: "floor", math.ceil: "ceil"}
# These give the same for the same constants, and do nothing else.
_PURE = (
    abs,
    bool,
    divmod,
    float,
    int,
    isinstance,
    len,
    max,
    min,
    pow,
    range,
    round,
    str,
    sum,
    type,
    Fragment,
)


def check_comparable(*things: object) -> None:
    """Python's type of a plain number may depend on the path taken, and a kernel does not keep it."""
    flat = [item for it in things for item in (it if isinstance(it, tuple) else (it,))]
    has_plain = any(isinstance(it, Type) and (it.is_plain or it is BOOL) for it in flat)
    if has_plain and any(it is int or it is float or it is bool for it in flat):
        raise Refused("only a constant's type can be compared with `int`, `float` or `bool`")


class Calls:
    def __init__(self, flow: Flow, operations: Operations) -> None:
        self.flow = flow
        self.operations = operations
        self.memory = operations.memory
        self.numbers = flow.numbers

    def truth(self, value: object) -> Value | bool:
        if isinstance(value, Value):
            return self.numbers.truth(value)
        if isinstance(value, List):
            return bool(self.flow.items(value))
        if isinstance(value, tuple) or is_constant(value):
            return bool(value)
        raise Refused(f"this needs something that is true or false, but has {describe(value)}")

    def binary(self, name: str, a: object, b: object) -> object:
        """An operator, by its name in the module `operator`."""
        if isinstance(a, Value) or isinstance(b, Value):
            operate = self.numbers.compare if name in COMPARISONS else self.numbers.binary
            return operate(name, as_number(a), as_number(b))
        if name in ("add", "mul") and (isinstance(a, List) or isinstance(b, List)):
            lists = [
                list(self.flow.items(it)) if isinstance(it, List) else self._constant(it) for it in (a, b)
            ]
            return self.flow.new_list(fold(getattr(operator, name), *lists))
        if name in COMPARISONS:
            check_comparable(a, b)
        # Joining tuples does not look at their items.
        is_joining = name in ("add", "mul")
        operands = [it if is_joining and isinstance(it, tuple) else self._constant(it) for it in (a, b)]
        return fold(getattr(operator, name), *operands)

    def iterate(self, value: object) -> Iterator[object]:
        """Its items, which must be there at compile time."""
        if isinstance(value, Lazy):
            return value.items
        if isinstance(value, List):
            return self._live_items(value)
        if isinstance(value, Value) and value.type.width > 1:
            return (self.component(value, at) for at in range(value.type.width))
        if not isinstance(value, (tuple, range, str)):
            raise Refused(f"this needs items that are known at compile time, but has {describe(value)}")
        if value[MOST_UNROLLED:]:
            raise Refused(f"more than {MOST_UNROLLED} trips cannot be unrolled")
        return iter(value)

    def component(self, vector: Value, given: object) -> Value:
        index, width = as_integer(given, "a vector's index"), vector.type.width
        position = self.memory.raw_index(self.memory.position(index, width))
        return self.numbers.code.value("extract", vector.type.scalar, vector.operand, position)

    def call(self, function: object, arguments: Sequence[object], keywords: Mapping[str, object]) -> object:
        if isinstance(function, Operation):
            return self.operations.call(function, arguments, keywords)
        if isinstance(function, Type) and not keywords:
            return self._construct(function, arguments)
        if isinstance(function, Intrinsic):
            return self._intrinsic(function.name, arguments, keywords)
        name = getattr(function, "__name__", type(function).__name__)
        is_math = function is getattr(math, name, None)
        # Python would call a `key` itself, and nothing would note what that reads.
        is_known = "key" not in keywords and all(map(is_constant, (*arguments, *keywords.values())))
        if is_known and callable(function):
            is_method = isinstance(function, BuiltinFunctionType) and isinstance(
                function.__self__, (int, float, str)
            )
            if is_math or is_method or any(function is it for it in (*_PURE, _library.cdiv)):
                return fold(function, *arguments, **keywords)
        if function is _library.cdiv or is_math or function is getattr(builtins, name, None):
            result = None if keywords else self._builtin(function, name, is_math, arguments)
            if result is not None:
                return result
            raise Refused(f"a kernel cannot call `{name}` with these arguments")
        raise Refused(
            f"a kernel cannot call `{name}`: only functions written with `def`, `math`'s and scopegen's"
        )

    def search(self, wanted: bool, items: Iterator[object]) -> object:
        """`any` or `all`, which stop at the first item that is as `wanted`."""
        for item in items:
            truth = self.truth(item)
            if isinstance(truth, Value):
                arms: list[Callable[[], object]] = [lambda: wanted, lambda: self.search(wanted, items)]
                return self.flow.choose(truth, *(arms if wanted else reversed(arms)))
            if truth == wanted:
                return wanted
        return not wanted

    def _builtin(self, function: Any, name: str, is_math: bool, arguments: Sequence[object]) -> object:
        numbers = self.numbers
        match name, arguments:
            case _, [Value() as value] if function in _ROUNDINGS:
                return numbers.integer(value, _ROUNDINGS[function])
            case "isfinite", [Value() as value]:
                return self.binary("lt", self._builtin(abs, "abs", False, arguments), math.inf)
            case _ if is_math and _RENAMED.get(name, name) in OPERATIONS:
                floats = [
                    numbers.convert(it, numbers.floating(it.type)) if isinstance(it, Value) else it
                    for it in arguments
                ]
                return self.operations.call(OPERATIONS[_RENAMED.get(name, name)], floats, {})
            case "abs", [Value() as value]:
                return (
                    value
                    if value.type.kind in ("bool", "unsigned")
                    else numbers.apply("abs", value.type, value)
                )
            case "float", [Value() as value]:
                return numbers.convert(value, PLAIN_F64)
            case "bool", [value]:
                return self.truth(value)
            case "type", [Value() | Matrix() as value]:
                return value.type
            case "pow", [a, b]:
                return self.binary("pow", a, b)
            case "divmod", [a, b]:
                return self.binary("floordiv", a, b), self.binary("mod", a, b)
            case "cdiv", [a, b]:
                return self.binary(
                    "add", self.binary("floordiv", a, b), self.binary("ne", self.binary("mod", a, b), 0)
                )
            case "min" | "max", [_, *others]:
                items = list(arguments if others else self.iterate(arguments[0]))
                return reduce(lambda a, b: self._extreme(name, a, b), items) if items else None
            case "sum", [items] | [items, _]:
                return reduce(lambda a, b: self.binary("add", a, b), self.iterate(items), (*arguments, 0)[1])
            case "any" | "all", [items]:
                return self.search(name == "any", self.iterate(items))
            case "len", [sized]:
                return self._length(sized)
            case "range", [_] | [_, _] | [_, _, _]:
                bounds = [as_integer(it, "a range's bound") for it in arguments]
                start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
                return Range(numbers.code.fresh(), start, stop, step)
            case "tuple" | "list", [] | [_]:
                items = list(self.iterate(arguments[0] if arguments else ()))
                return tuple(items) if name == "tuple" else self.flow.new_list(items)
            case "zip", _:
                return Lazy(zip(*map(self.iterate, arguments), strict=False))
            case "enumerate", [items] | [items, _]:
                first = as_constant_integer((*arguments, 0)[1], "the start")
                return Lazy(zip(count(first), self.iterate(items)))
            case "reversed", [List() as items]:
                return Lazy(self.flow.items(items)[at] for at in reversed(range(len(self.flow.items(items)))))
            case "reversed", [items]:
                return Lazy(reversed(list(self.iterate(items))))
        return None

    def _intrinsic(self, name: str, arguments: Sequence[object], keywords: Mapping[str, object]) -> object:
        if name == "unroll" and not keywords:
            if len(arguments) == 1 and isinstance(arguments[0], range):
                return Lazy(self.iterate(arguments[0]))
            return Lazy(
                self.iterate(fold(range, *(as_constant_integer(it, "an unrolled bound") for it in arguments)))
            )
        if name == "pipelined" and len(arguments) == 1 and keywords.keys() == {"stages"}:
            trips = as_integer(arguments[0], "the number of trips")
            return Pipelined(trips, as_constant_integer(keywords["stages"], "the number of stages"))
        usages = {
            "unroll": "for k in unroll(start, stop, step):",
            "pipelined": "for trip in pipelined(trips, stages=3):",
            "step": "with step():` directly in a loop over `pipelined(...)",
        }
        raise Refused(f"write `{usages[name]}`")

    def _construct(self, type: Type, arguments: Sequence[object]) -> Value:
        if len(arguments) == 1:
            return self.numbers.cast(arguments[0], type)
        if len(arguments) != type.width:
            raise Refused(f"`{type}` takes one value" + f", or {type.width}" * (type.width > 1))
        vector = self.numbers.convert(False, type)
        for at, component in enumerate(arguments):
            operand = self.numbers.convert(self.numbers.cast(component, type.scalar), type.scalar).operand
            vector = self.numbers.code.value("insert", type, vector.operand, ("u32", at), operand)
        return vector

    def _constant(self, value: object) -> object:
        if not is_constant(value):
            raise Refused(f"this needs a number or a constant, but has {describe(value)}")
        return value

    def _live_items(self, of: List) -> Iterator[object]:
        """As in Python, a loop sees what its body does to the list."""
        for at in range(MOST_UNROLLED):
            if at >= len(items := self.flow.items(of)):
                return
            yield items[at]
        raise Refused(f"more than {MOST_UNROLLED} trips cannot be unrolled")

    def _extreme(self, name: str, a: object, b: object) -> object:
        if isinstance(a, Value) or isinstance(b, Value):
            return self.numbers.extreme(name, as_number(a), as_number(b))
        return fold(getattr(builtins, name), self._constant(a), self._constant(b))

    def _length(self, sized: object) -> object:
        if isinstance(sized, Array):
            return self.memory.length(sized)
        if isinstance(sized, Tensor):
            return sized.shape[0]
        if isinstance(sized, Value) and sized.type.width > 1:
            return sized.type.width
        if isinstance(sized, (tuple, List)):
            return len(sized if isinstance(sized, tuple) else self.flow.items(sized))
        raise Refused(f"this needs something with a length, but has {describe(sized)}")
