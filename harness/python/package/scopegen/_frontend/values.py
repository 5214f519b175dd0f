"""What an expression gives, other than a constant."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from scopegen._errors import Refused
from scopegen._types import Fragment, Type

# A variable's number, a built-in's name, or a type's name with a number, or "text" with one.
Operand: TypeAlias = int | str | tuple[str, int | float | str]


class Made:
    """Something that exists only in the scope where it was made. Its serial number tells when that was."""

    serial: int


class Value(Made):
    """A number or a vector that is known only when the kernel runs."""

    def __init__(self, type: Type, operand: Operand) -> None:
        self.type = type
        self.operand = operand
        self.serial = operand if isinstance(operand, int) else 0


class Matrix(Made):
    """A matrix that a warp holds."""

    def __init__(self, type: Fragment, operand: int) -> None:
        self.type = type
        self.operand = self.serial = operand


class Root:
    """A parameter or a declared array, of which other arrays are parts.

    Its space is "global", "shared" or "local".
    """

    def __init__(self, name: str, space: str, is_input: bool = False) -> None:
        self.name = name
        self.space = space
        self.is_input = is_input

    def check_writable(self) -> None:
        if self.is_input:
            raise Refused(f"`{self.name}` is an `Input`: make it an `Output`, which may be read too")


class Array(Made):
    """Items that follow each other in memory."""

    def __init__(self, type: Type, operand: int, root: Root, length: int | None = None) -> None:
        self.type = type
        self.operand = self.serial = operand
        self.root = root
        self.length = length


Number: TypeAlias = Value | int | float
# In the kernel's index type.
Size: TypeAlias = Value | int


class Tensor(Made):
    """Items of an array that are found by a shape and strides.

    A parameter has no strides here, since a kernel that never reads them is launched only on contiguous arrays.
    `is_inside` tells whether the indices that led to it were all in range.
    """

    def __init__(
        self,
        serial: int,
        array: Array,
        shape: tuple[Size, ...],
        strides: tuple[Size, ...] | None,
        offset: Size = 0,
        is_inside: Value | None = None,
    ) -> None:
        self.serial = serial
        self.array = array
        self.shape = shape
        self.strides = strides
        self.offset = offset
        self.is_inside = is_inside


class Handle(Made):
    """A tensor map, or a warp group's accumulator."""

    def __init__(self, type: Type, operand: int, root: Root | None) -> None:
        self.type = type
        self.operand = self.serial = operand
        self.root = root


class Range(Made):
    """A `range` with a bound that is not a constant."""

    def __init__(self, serial: int, start: Number, stop: Number, step: Number) -> None:
        self.serial = serial
        self.bounds = (start, stop, step)


class List:
    """A list. Its items are kept with the variables, under this as their key, so that joins treat both alike."""


class Lazy:
    """What `zip`, `enumerate` or a generator expression gives, which can be gone through once."""

    def __init__(self, items: Iterator[object]) -> None:
        self.items = items


class Unreadable:
    """Stands for a variable whose paths gave it values that no one variable can hold."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unreadable)


def describe(value: object) -> str:
    """What it is, for a message."""
    if isinstance(value, Value):
        return f"a value of type {value.type}"
    nouns = {Matrix: "a fragment", Array: "an array", Tensor: "a tensor", List: "a list", Lazy: "an iterator"}
    if type(value) in nouns:
        return nouns[type(value)]
    if isinstance(value, Range):
        return "a range that is not known at compile time"
    if isinstance(value, (list, dict, set)):
        return f"a {type(value).__name__} from outside the kernel, which could change: make it a tuple"
    return (
        f"`{value!r}`"
        if isinstance(value, (int, float, str, type, type(None)))
        else f"a `{type(value).__name__}`"
    )


def check_storable(value: object, holder: str) -> None:
    """An iterator is used up at compile time, so it could not follow the branches and loops that use it."""
    if isinstance(value, Lazy):
        raise Refused(f"{holder} cannot hold an iterator: make a tuple of it")
    for item in value if isinstance(value, tuple) else ():
        check_storable(item, holder)


def as_number(value: object) -> Number:
    if isinstance(value, (Value, int, float)):
        return value
    raise Refused(f"this needs a number, but has {describe(value)}")


def as_integer(value: object, what: str) -> Size:
    """One integer. `what` names its use."""
    if isinstance(value, Value) and value.type.is_integer and value.type.width == 1:
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    raise Refused(f"{what} must be an integer, but is {describe(value)}")


def as_constant_integer(value: object, what: str) -> int:
    integer = as_integer(value, what)
    if isinstance(integer, Value):
        raise Refused(
            f"{what} must be known at compile time, as the variable of a loop over `unroll(...)` is"
        )
    return integer
