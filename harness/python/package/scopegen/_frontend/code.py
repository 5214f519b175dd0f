"""The instructions that have been recorded, until they are handed to the builder.

They stay in lists because a join declares its locals before code that has been recorded already, and because
a loop is recorded again when it turns out to need wider types.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from scopegen._errors import Refused
from scopegen._frontend.values import Matrix, Operand, Root, Value
from scopegen._types import Fragment, Type

MOST_VARIABLES = 1 << 20

# The operation with its settings; its result's number, or 0; the type of a new result; the operands; the tag.
Instruction: TypeAlias = tuple[str, int, str | None, tuple[Any, ...], int]


class Repeat:
    """A loop of the IR. `label` is what an `Exit` calls it."""

    def __init__(self, label: object, opener: Instruction, body: list[Item], flag: int = 0) -> None:
        self.label = label
        self.opener = opener
        self.body = body
        # A `bool` local, which tells the loops inside that this one is being left.
        self.flag = flag


class Exit:
    """Leaves a loop, and any inside it."""

    def __init__(self, label: object, tag: int) -> None:
        self.label = label
        self.tag = tag


Item: TypeAlias = "Instruction | Repeat | Exit | list[Item]"


class Code:
    def __init__(self, parameters: int) -> None:
        # What runs first, and so is in scope everywhere.
        self.prologue: list[Item] = []
        self.items: list[Item] = [self.prologue]
        self.serial = parameters + 1
        self.tag = 0
        self.types: dict[int, Type | Fragment] = {}
        self.roots: dict[int, Root] = {}
        self.array_types: dict[int, Type] = {}

    def fresh(self) -> int:
        self.serial += 1
        if self.serial > MOST_VARIABLES:
            raise Refused(f"the kernel has more than {MOST_VARIABLES} operations: unroll less")
        return self.serial - 1

    def emit(self, spelling: str, *operands: Operand, into: int = 0) -> None:
        """Records an operation that has no result, or writes an existing variable."""
        self.items.append((spelling, into, None, operands, self.tag))

    def define(self, spelling: str, type: Type, *operands: Operand) -> int:
        result = self.fresh()
        self.items.append((spelling, result, type.__name__, operands, self.tag))
        return result

    def value(self, spelling: str, type: Type, *operands: Operand) -> Value:
        result = self.define(spelling, type, *operands)
        self.types[result] = type
        return Value(type, result)

    def matrix(self, type: Fragment) -> Matrix:
        """A fragment of zeros."""
        shape = [("u32", size) for size in type.shape]
        result = self.define(f"matrix.{type.role}.{type.layout}", type.dtype, *shape)
        self.types[result] = type
        return Matrix(type, result)

    def local(self, type: Type | Fragment) -> Value | Matrix:
        return self.matrix(type) if isinstance(type, Fragment) else self.value("local", type)

    def move(self, local: Value | Matrix, source: Operand) -> None:
        self.emit("matrix_cast" if isinstance(local, Matrix) else "copy", source, into=local.serial)

    def copy(self, value: Value | Matrix) -> Value | Matrix:
        local = self.local(value.type)
        self.move(local, value.operand)
        return local

    @contextmanager
    def into(self, items: list[Item]) -> Iterator[list[Item]]:
        """Records in another list meanwhile."""
        outer, self.items = self.items, items
        yield items
        self.items = outer


def flatten(items: list[Item]) -> list[Instruction]:
    """Spells out the loops, and the exits from them."""
    flat: list[Instruction] = []
    # Each open loop, with the loops around it that an exit has passed through it to leave.
    loops: list[tuple[Repeat, dict[int, None]]] = []

    def visit(items: list[Item]) -> None:
        for item in items:
            if isinstance(item, tuple):
                flat.append(item)
            elif isinstance(item, list):
                visit(item)
            elif isinstance(item, Exit):
                depth = [loop.label for loop, _ in loops].index(item.label)
                flag, passed = loops[depth][0].flag, loops[depth + 1 :]
                for _, flags in passed:
                    flags[flag] = None
                if passed:
                    flat.append(("copy", flag, None, (("bool", True),), item.tag))
                flat.append(("break", 0, None, (), item.tag))
            else:
                tag = item.opener[4]
                flat.append(item.opener)
                loops.append((item, {}))
                visit(item.body)
                flat.append(("end", 0, None, (), tag))
                for flag in loops.pop()[1]:
                    flat.append(("if", 0, None, (flag,), tag))
                    flat.extend((spelling, 0, None, (), tag) for spelling in ("break", "end"))

    visit(items)
    return flat
