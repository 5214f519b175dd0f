"""Which Python objects a kernel may take as constants, and when two are the same."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, NoneType

from scopegen._errors import LaunchError
from scopegen._types import Builtin, Fragment, Intrinsic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable

_IMMUTABLE = (
    int,
    float,
    str,
    NoneType,
    range,
    type,
    Fragment,
    Intrinsic,
    Builtin,
    FunctionType,
    BuiltinFunctionType,
)


def as_number(value: object) -> int | float | None:
    """A number of NumPy's, or of another library's, as one of Python's. An array is none."""
    from numbers import Integral, Real

    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value)
    is_numpy_bool = type(value).__module__ == "numpy" and type(value).__name__ in ("bool", "bool_")
    return bool(value) if is_numpy_bool else None


def is_constant(value: object) -> bool:
    """Whether nothing can change it."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if isinstance(value, _IMMUTABLE):
        return True
    from enum import Enum

    return isinstance(value, Enum)


def key_of(value: object) -> Hashable | None:
    """Equal only for constants that no kernel can tell apart. What is not a constant has none."""
    kind: type = type(value)
    if isinstance(value, tuple):
        keys = [key_of(item) for item in value]
        return None if None in keys else (kind, *keys)
    if isinstance(value, float):
        return kind, value.hex()
    if isinstance(value, range):
        return range, value.start, value.stop, value.step
    if is_constant(value):
        return kind, value
    number = as_number(value)
    return None if number is None else (kind, key_of(number))


def key_of_parameter(name: str, value: object) -> Hashable:
    key = key_of(value)
    if key is None:
        raise LaunchError(
            f"`{name}` is a constant, so it takes a number, a string, a type, a function, None or a tuple "
            f"of those, but was given `{type(value).__name__}`"
        )
    return key


def are_same(one: object, other: object) -> bool:
    key = key_of(one)
    return key is not None and key == key_of(other)
