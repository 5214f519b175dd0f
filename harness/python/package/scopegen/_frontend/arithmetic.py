"""Python's operators, on numbers of which at least one is known only when the kernel runs."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from scopegen._errors import Refused
from scopegen._frontend.code import Code
from scopegen._frontend.promotion import common, contains, holds, natural, promote, type_of, union
from scopegen._frontend.scalars import from_numpy, to_numpy
from scopegen._frontend.values import Number, Operand, Value, as_number, describe
from scopegen._types import BOOL, F64, PLAIN_F64, PLAIN_I64, TYPES, U64, Type

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


def fold(function: Callable[..., Any], *constants: object, **keywords: object) -> Any:
    """Lets Python compute something at compile time."""
    try:
        return from_numpy(function(*map(to_numpy, constants), **keywords))
    except (ArithmeticError, LookupError, TypeError, ValueError, MemoryError) as error:
        raise Refused(f"{type(error).__name__}: {error}") from None


def is_integral(number: Number) -> bool:
    return number.type.kind != "float" if isinstance(number, Value) else isinstance(number, int)


class Arithmetic:
    """Its binary operators go by their names in the module `operator`."""

    def __init__(self, code: Code, index: Type) -> None:
        self.code = code
        self.index = index

    def operand(self, number: Number, type: Type) -> Operand:
        """It with the elements of `type`. A scalar stays one, since operations broadcast it."""
        if not isinstance(number, Value):
            if not holds(type, number):
                raise Refused(f"{number!r} is not a value of {type.scalar}")
            return type.elem, number
        if number.type.elem == type.elem:
            return number.operand
        return self.code.value("cast", type.vector(number.type.width), number.operand).operand

    def convert(self, number: Number, type: Type) -> Value:
        width = number.type.width if isinstance(number, Value) else 1
        if width not in (1, type.width):
            raise Refused(f"a vector of {width} cannot become {type}")
        operand = self.operand(number, type)
        return Value(type, operand) if width == type.width else self.code.value("copy", type, operand)

    def apply(self, name: str, type: Type, *numbers: Number) -> Value:
        """Records an operation that works in `type`."""
        result = BOOL.vector(type.width) if name in COMPARISONS else type
        return self.code.value(name, result, *(self.operand(number, type) for number in numbers))

    def select(self, condition: Value, type: Type, a: Number, b: Number) -> Value:
        return self.code.value(
            "select", type, condition.operand, self.operand(a, type), self.operand(b, type)
        )

    def cast(self, given: object, type: Type) -> Value:
        """A conversion that the kernel asks for. It keeps a vector's width."""
        number = as_number(given)
        if isinstance(number, Value):
            return self.convert(number, type.vector(number.type.width) if type.width == 1 else type)
        if type.kind != "float":
            number = bool(number) if type.kind == "bool" else fold(int, number)
        return self.convert(number, type)

    def assignable(self, given: object, type: Type) -> Value:
        """The conversion that a store makes by itself. It rounds floats, but cuts no declared integer short."""
        number = as_number(given)
        if isinstance(number, Value) and type.kind != "float" and number.type.kind != "bool":
            source = number.type
            if not (source.is_integer and type.is_integer and (source.is_plain or contains(type, source))):
                raise Refused(
                    f"{type} does not hold every {source}: convert it with `scopegen.{type.scalar}(...)`"
                )
        return self.convert(number, type)

    def truth(self, value: Value) -> Value:
        if value.type.width > 1:
            raise Refused("a vector is neither true nor false: use `scopegen.select`, or test a component")
        return value if value.type is BOOL else self.apply("ne", value.type, value, 0)

    def unary(self, name: str, value: Value) -> Value:
        type = value.type
        if name == "invert" and type is BOOL:
            raise Refused("`~` makes an integer of a `bool`: write `not`")
        if name == "pos":
            return value
        if type is BOOL or type.is_plain and type.kind == "unsigned":
            type = PLAIN_I64
        return self.apply("not" if name == "invert" else "neg", type, value)

    def binary(self, name: str, a: Number, b: Number) -> Value:
        if name in ("lshift", "rshift"):
            return self.shift(name, a, b)
        type = common((a, b), self.index, wraps=name in ("add", "sub", "mul", "and_", "or_", "xor"))
        if name in ("and_", "or_", "xor"):
            return self.apply(name.rstrip("_"), type, a, b)
        if type.kind == "bool":
            type = self.index.vector(type.width)
        if name in ("floordiv", "mod", "truediv") and type.is_integer and b == 0:
            raise Refused("ZeroDivisionError: division by zero")
        if name == "sub" and type.kind == "unsigned" and type.width == 1:
            has_plain = any(isinstance(it, Value) and it.type.is_plain for it in (a, b))
            type = PLAIN_I64 if type.is_plain or has_plain and type.bits < 64 else type
        match name:
            case "add" | "sub" | "mul":
                return self.apply(name, type, a, b)
            case "truediv":
                return self.apply("div", self.floating(type), a, b)
            case "mod":
                return self.apply("rem" if type.kind == "unsigned" else "rem_floor", type, a, b)
            case "floordiv":
                return self.floor_divide(type, self.convert(a, type), self.convert(b, type))
            case "pow":
                return self.power(type, a, b)
        raise Refused("`@` is not defined on numbers: use `scopegen.dot`")

    def floating(self, type: Type) -> Type:
        return type if type.kind == "float" else PLAIN_F64.vector(type.width)

    def floor_divide(self, type: Type, a: Value, b: Value) -> Value:
        if type.kind == "unsigned":
            return self.apply("div", type, a, b)
        flags, left = BOOL.vector(type.width), self.apply("rem", type, a, b)
        if type.is_integer:
            truncated = self.apply("div", type, a, b)
        else:
            # Without its remainder, `a` is a multiple of `b`, so rounding only undoes the division's error.
            whole = self.apply("round", type, self.apply("div", type, self.apply("sub", type, a, left), b))
            truncated = self.apply("copysign", type, whole, self.apply("div", type, a, b))
        signs_differ = self.apply("xor", flags, self.apply("lt", type, left, 0), self.apply("lt", type, b, 0))
        is_too_high = self.apply("and", flags, signs_differ, self.apply("ne", type, left, 0))
        return self.select(is_too_high, type, self.apply("sub", type, truncated, 1), truncated)

    def power(self, type: Type, base: Number, exponent: Number) -> Value:
        if isinstance(exponent, int) and exponent >= 0 and (type.is_integer or exponent <= 3):
            result = self.convert(base if exponent else 1, type)
            for bit in f"{exponent:b}"[1:]:
                result = self.apply("mul", type, result, result)
                result = self.apply("mul", type, result, base) if bit == "1" else result
            return result
        if type.is_integer and isinstance(exponent, Value):
            raise Refused(
                "an integer's power needs a constant exponent: shift instead, or make the base a float"
            )
        return self.apply("pow", self.floating(type), base, exponent)

    def shift(self, name: str, number: Number, count: Number) -> Value:
        """Unlike the IR's own shifts, these do not take the count modulo the width."""
        if not (is_integral(number) and is_integral(count)):
            raise Refused("only an integer can be shifted, and only by an integer")
        if not isinstance(count, Value) and count < 0:
            raise Refused("ValueError: negative shift count")
        type = number.type if isinstance(number, Value) else natural(number, self.index)
        may_outgrow = name == "lshift" and (isinstance(count, Value) or count >= type.bits)
        if type is BOOL or type.is_plain and type.bits < 64 and may_outgrow:
            type = PLAIN_I64
        if (of_count := type_of(count)) is not None:
            width, both = max(type.width, of_count.width), (type.scalar, of_count.scalar)
            has_no_common = U64 in both and any(it.kind == "signed" for it in both)
            if not (type.is_plain or of_count.is_plain or has_no_common):
                type = promote(*both)
            type = type.vector(width)
        op, operand = "shl" if name == "lshift" else "shr", self.convert(number, type).operand
        emptied = self.convert(0, type)
        if op == "shr" and type.kind == "signed":
            emptied = self.code.value(op, type, operand, ("u32", type.bits - 1))
        if not isinstance(count, Value):
            return self.code.value(op, type, operand, ("u32", count)) if count < type.bits else emptied
        count = self.convert(count, TYPES[f"u{count.type.bits}"].vector(count.type.width))
        shifted = self.code.value(op, type, operand, count.operand)
        return self.select(self.apply("lt", count.type, count, type.bits), type, shifted, emptied)

    def compare(self, name: str, a: Number, b: Number) -> Value | bool:
        """Integers are compared exactly, whatever their types."""
        type = common((a, b), self.index)
        if type.kind == "float" and any(it is not None and it.is_integer for it in map(type_of, (a, b))):
            type = F64.vector(type.width)
        elif type.kind == "bool" and name not in ("eq", "ne"):
            type = self.index.vector(type.width)
        elif (
            type.is_integer
            and type.width == 1
            and not all(isinstance(it, Value) or holds(type, it) for it in (a, b))
        ):
            # All values of the type are on the same side of the literal as 0 is.
            return bool(getattr(operator, name)(*(0 if isinstance(it, Value) else it for it in (a, b))))
        return self.apply(name, type, a, b)

    def extreme(self, name: str, a: Number, b: Number) -> Value:
        """Python's `min` or `max`, which keeps the first unless the second is beyond it."""
        type = (union if is_integral(a) and is_integral(b) else common)((a, b), self.index)
        if type.width > 1:
            raise Refused(f"Python's `{name}` does not compare vectors: use `scopegen.{name}`")
        if type.kind != "float":
            return self.apply(name, self.index if type is BOOL else type, a, b)
        return self.select(self.apply("lt" if name == "min" else "gt", type, b, a), type, b, a)

    def integer(self, value: Value, rounding: str = "trunc") -> Value:
        """Python's `int`, `round`, `math.floor` or `math.ceil`."""
        type = value.type
        if type.width > 1:
            raise Refused(f"{describe(value)} is no `int`: use `scopegen.{rounding}`, or a conversion")
        if type.kind == "float":
            return self.convert(
                value if rounding == "trunc" else self.apply(rounding, type, value), PLAIN_I64
            )
        if type.kind == "unsigned" and type.bits == 64:
            return value
        return self.convert(value, PLAIN_I64 if type.kind == "signed" else self.index)
