"""NumPy's scalars from outside a kernel, which are constants that have a declared type."""

from __future__ import annotations

from functools import cache
from typing import Any

from scopegen._constants import as_number
from scopegen._types import TYPES, Type


class Declared:
    """A base of the `int` or `float` that stands for one."""

    declared_type: Type
    numpy_type: type


@cache
def _stand_in(numpy_type: Any, base: type) -> type:
    dtype = numpy_type(0).dtype
    declared = TYPES.get(f"{dtype.kind}{8 * dtype.itemsize}")
    if declared is None:
        return base
    return type(dtype.name, (Declared, base), {"declared_type": declared, "numpy_type": numpy_type})


def from_numpy(value: object) -> object:
    if type(value) is tuple:
        return rebuilt(value, tuple(map(from_numpy, value)))
    number = as_number(value) if type(value).__module__ == "numpy" else None
    return value if number is None else _stand_in(type(value), type(number))(number)  # type: ignore[arg-type]


def to_numpy(value: object) -> object:
    if type(value) is tuple:
        return rebuilt(value, tuple(map(to_numpy, value)))
    return value.numpy_type(value) if isinstance(value, Declared) else value


def rebuilt(old: tuple[object, ...], new: tuple[object, ...]) -> tuple[object, ...]:
    """A tuple stays the same object while its items do, since `is` can tell."""
    return old if all(a is b for a, b in zip(old, new, strict=True)) else new
