"""The type in which numbers of several types are combined. `docs/python.md` states the rules."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scopegen import _native
from scopegen._errors import Refused
from scopegen._frontend.scalars import Declared
from scopegen._frontend.values import Number, Value
from scopegen._types import BOOL, F32, PLAIN_F64, PLAIN_I64, TYPES, U64, Type

# For each float that is narrower than `f32`, its binary digits and the exponent of its least positive value.
_NARROW_FLOATS = {"f16": (11, -24), "bf16": (8, -133), "f8e4m3": (4, -9), "f8e5m2": (3, -16)}


def holds(type: Type, literal: float) -> bool:
    return _native.holds(type.elem, literal)


def _holds_exactly(narrow: Type, literal: float) -> bool:
    if not holds(narrow, literal):
        return False
    digits, least = _NARROW_FLOATS[narrow.elem]
    last_digit = max(math.frexp(literal)[1] - digits, least)
    return not math.isfinite(literal) or math.ldexp(literal, -last_digit).is_integer()


def type_of(number: Number) -> Type | None:
    """A literal has none."""
    if isinstance(number, Value):
        return number.type
    return number.declared_type if isinstance(number, Declared) else None


def contains(wide: Type, narrow: Type) -> bool:
    """Whether one integer type has every value of another."""
    if wide.kind == narrow.kind:
        return wide.bits >= narrow.bits
    return wide.kind == "signed" and wide.bits > narrow.bits


def natural(literal: float, index: Type) -> Type:
    """The type of a literal that has nothing else to go by."""
    if isinstance(literal, Declared):
        return literal.declared_type
    if isinstance(literal, bool):
        return BOOL
    if isinstance(literal, float):
        return PLAIN_F64
    for type in (index, PLAIN_I64, U64):
        if holds(type, literal):
            return type
    raise Refused("the integer does not fit in 64 bits")


def promote(a: Type, b: Type, wraps: bool = False) -> Type:
    """For two scalars. `wraps` tells that the operation gives the same bits whatever their signs."""
    if a is b or b is BOOL:
        return a
    if a is BOOL:
        return b
    # Where both would do, the one that was declared comes first.
    a, b = (b, a) if a.is_plain else (a, b)
    if a.kind == b.kind == "float":
        return a if b.is_plain else F32 if a.bits == b.bits else max(a, b, key=lambda it: it.bits)
    if "float" in (a.kind, b.kind):
        float = a if a.kind == "float" else b
        return float if float.bits >= 32 else F32
    if contains(a, b) or contains(b, a):
        return a if contains(a, b) else b
    signed, unsigned = (a, b) if a.kind == "signed" else (b, a)
    if unsigned.bits < 64:
        return PLAIN_I64 if b.is_plain else TYPES[f"i{2 * unsigned.bits}"]
    if unsigned.is_plain:
        # No position reaches 2⁶³.
        return signed if signed.bits == 64 else PLAIN_I64
    if wraps and signed.is_plain:
        return unsigned
    raise Refused(f"no type holds both {a} and {b}: convert one, as in `scopegen.{unsigned}(...)`")


def common(numbers: Sequence[Number], index: Type, wraps: bool = False) -> Type:
    """The type for an operation on them. A literal takes a declared type, whether or not that holds it."""
    result, width = BOOL, 1
    for type in map(type_of, numbers):
        if type is not None:
            result = promote(result, type.scalar, wraps)
            if width != 1 and type.width not in (1, width):
                raise Refused(f"vectors of {width} and of {type.width} cannot be combined")
            width = max(width, type.width)
    # Floats come first, since beside one an integer may be of any size.
    literals = sorted(
        (it for it in numbers if not isinstance(it, (Value, Declared))), key=lambda it: isinstance(it, int)
    )
    for literal in literals:
        gives_way = (
            result is BOOL or isinstance(literal, float) or result.is_plain and not holds(result, literal)
        )
        if result.kind != "float" and gives_way:
            result = promote(result, natural(literal, index), wraps)
    return result.vector(width)


def union(numbers: Sequence[Number], index: Type) -> Type:
    """A type that holds each of them."""
    result = common(numbers, index)
    if result.elem in _NARROW_FLOATS and not all(
        isinstance(it, Value) or _holds_exactly(result, it) for it in numbers
    ):
        result = F32.vector(result.width)
    for number in numbers:
        if isinstance(number, Value):
            is_rounded = result.kind == "float" and number.type.is_integer and number.type.bits >= result.bits
            if is_rounded and not number.type.is_plain:
                raise Refused(f"no type holds both {number.type} and {result}")
        elif not holds(result, number):
            if not result.is_integer:
                raise Refused(f"{number!r} is not a value of {result}")
            result = promote(result.scalar, natural(number, index)).vector(result.width)
    return result
