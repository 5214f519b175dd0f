"""Arrays and tensors: their declarations, subscripts and slices."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

from scopegen._errors import Refused
from scopegen._frontend.arithmetic import Arithmetic
from scopegen._frontend.promotion import holds
from scopegen._frontend.values import (
    Array,
    Operand,
    Root,
    Size,
    Tensor,
    Value,
    as_constant_integer,
    as_integer,
    describe,
)
from scopegen._types import BOOL, PLAIN_I64, TYPES, U32, U64, Type

_FOLDED: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "min": min,
    "max": max,
}


class Memory:
    def __init__(self, numbers: Arithmetic, is_checked: bool) -> None:
        self.numbers = numbers
        self.code = numbers.code
        self.index = numbers.index
        self.is_checked = is_checked
        self._strides: dict[int, tuple[Size, ...]] = {}

    def parameter(self, operand: int, root: Root, type: Type, rank: int) -> Array | Tensor:
        array = self._array(type, operand, root)
        shape = tuple(self.code.value("shape", self.index, operand, ("u32", it)) for it in range(rank))
        return Tensor(operand, array, shape, None) if rank else array

    def declare(self, spelling: str, type: Type, size: object) -> Array | Tensor:
        """A shared or local array, given its length or its shape."""
        space = "shared" if spelling.startswith("shared") else "local"
        root, type = Root(f"a {space} array", space), TYPES[type.__name__]
        if isinstance(size, Value) and space == "shared":
            return self._array(type, self.code.define(spelling, type, size.operand), root)
        sizes = size if isinstance(size, tuple) else (size,)
        shape = tuple(as_constant_integer(it, "an array's size") for it in sizes)
        if not shape or min(shape) < 1:
            raise Refused("an array has at least one item along each dimension")
        length = math.prod(shape)
        declared = self.code.define(spelling, type, self.numbers.operand(length, U32))
        array = self._array(type, declared, root, length)
        strides = tuple(math.prod(shape[dimension + 1 :]) for dimension in range(len(shape)))
        return Tensor(declared, array, shape, strides) if len(shape) > 1 else array

    def part(
        self, spelling: str, type: Type, array: Array, *bounds: Operand, length: int | None = None
    ) -> Array:
        """A slice or a view."""
        return self._array(type, self.code.define(spelling, type, array.operand, *bounds), array.root, length)

    def length(self, array: Array) -> Size:
        return self.code.value("len", self.index, array.operand) if array.length is None else array.length

    def strides(self, tensor: Tensor) -> tuple[Size, ...]:
        if tensor.strides is not None:
            return tensor.strides
        buffer = tensor.array.operand
        if buffer not in self._strides:
            with self.code.into(self.code.prologue):
                self._strides[buffer] = tuple(
                    self.code.value("stride", self.index, buffer, ("u32", it))
                    for it in range(len(tensor.shape))
                )
        return self._strides[buffer]

    def subscript(self, memory: Array | Tensor, index: object) -> Value | Array | Tensor:
        if isinstance(memory, Array) and isinstance(index, slice):
            return self._slice(memory, index)
        if isinstance(memory, Tensor):
            memory, index = self._narrow(memory, index), ()
            if memory.shape:
                return memory
        array, position = self.place(memory, index)
        return self.code.value("load", array.type, array.operand, position)

    def store(self, memory: Array | Tensor, index: object, value: object) -> None:
        array, position = self.place(memory, index)
        array.root.check_writable()
        self.code.emit("store", array.operand, position, self.numbers.assignable(value, array.type).operand)

    def place(self, memory: object, index: object, bounds: object = None) -> tuple[Array, Operand]:
        """The array that holds one item, and its index there. `bounds` is the access's own setting."""
        if not isinstance(memory, Tensor):
            array = self.flat(memory)
            return array, self.raw_index(self.position(as_integer(index, "a flat array's index"), array))
        item = self._narrow(memory, index)
        if item.shape:
            raise Refused(f"this needs one item, and so an index for each of {len(memory.shape)} dimensions")
        return item.array, self._start(item, self.is_checked if bounds is None else bounds == "checked")

    def flat(self, memory: object) -> Array:
        """For an operation that takes items which follow each other."""
        if isinstance(memory, Array):
            return memory
        if not isinstance(memory, Tensor):
            raise Refused(f"this needs an array, but has {describe(memory)}")
        if memory.strides is None or memory.strides[-1] != 1:
            raise Refused("this would ignore the tensor's strides: pass its `.memory` if that is meant")
        return self.onward(memory)

    def packed(self, memory: object) -> Array:
        """Like `flat`, but it has a tensor's own items and no others."""
        array = self.flat(memory)
        if not isinstance(memory, Tensor):
            return array
        count: Size = 1
        for size, stride in zip(reversed(memory.shape), reversed(self.strides(memory)), strict=True):
            if stride != count and size != 1:
                raise Refused("this would ignore the tensor's strides: pass its `.memory` if that is meant")
            count = self._calculate("mul", count, size)
        return array if count == array.length else self._slice(array, slice(count))

    def onward(self, tensor: Tensor) -> Array:
        """The memory from a tensor's first item on."""
        array = tensor.array
        if tensor.offset == 0 and tensor.is_inside is None:
            return array
        end = self.raw_index(self.length(array))
        return self.part("slice", array.type, array, self._start(tensor, self.is_checked), end)

    def raw_index(self, index: Size) -> Operand:
        return (
            index.operand
            if isinstance(index, Value)
            else self.numbers.operand(index, U32 if holds(U32, index) else U64)
        )

    def _array(self, type: Type, operand: int, root: Root, length: int | None = None) -> Array:
        self.code.roots[operand], self.code.array_types[operand] = root, type
        return Array(type, operand, root, length)

    def _calculate(self, name: str, a: Size, b: Size) -> Size:
        """In the index type, which holds every offset of an item that is in range."""
        if isinstance(a, int) and isinstance(b, int):
            return _FOLDED[name](a, b)
        if name == "mul" and 0 in (a, b):
            return 0
        neutral = {"add": 0, "mul": 1}.get(name)
        if neutral in (a, b):
            return a if b == neutral else b
        return self.numbers.apply(name, self.index, a, b)

    def position(self, index: Size, extent: Size | Array) -> Size:
        """An unsigned index. A negative one counts from the end, and is huge if that is not far enough."""
        known = extent.length if isinstance(extent, Array) else extent
        if isinstance(index, int) and isinstance(known, int):
            if not -known <= index < known:
                raise Refused(f"IndexError: {index} is out of range for {known} items")
            return index % known
        if index >= 0 if isinstance(index, int) else index.type.kind == "unsigned":
            return index
        size = self.length(extent) if isinstance(extent, Array) else extent
        if isinstance(index, int):
            return self.numbers.apply("sub", self.index, size, -index)
        unsigned = U64 if index.type.bits == 64 else self.index
        wrapped = self.numbers.convert(index, unsigned)
        from_end = self.numbers.apply("add", unsigned, wrapped, size)
        return self.numbers.select(
            self.numbers.apply("lt", index.type, index, 0), unsigned, from_end, wrapped
        )

    def _bounds(self, part: slice, size: Size) -> tuple[Size, Size]:
        """A slice's start and stop, each from 0 to `size`."""
        if part.step not in (None, 1):
            raise Refused("a slice of an array has no step")
        start = 0 if part.start is None else self._bound(part.start, size)
        return start, size if part.stop is None else self._bound(part.stop, size)

    def _bound(self, given: object, size: Size) -> Size:
        numbers, bound = self.numbers, as_integer(given, "a slice's bound")
        if isinstance(bound, int) and isinstance(size, int):
            return slice(bound).indices(size)[1]
        if bound == 0:
            return 0
        if isinstance(bound, int):
            type = PLAIN_I64 if bound < 0 else self.index if holds(self.index, bound) else U64
        else:
            type = PLAIN_I64 if bound.type.kind == "signed" else U64 if bound.type.bits == 64 else self.index
        if type is PLAIN_I64:
            from_end = numbers.apply("max", type, numbers.apply("add", type, bound, size), 0)
            bound = numbers.select(numbers.apply("lt", type, bound, 0), type, from_end, bound)
        return numbers.convert(numbers.apply("min", type, bound, size), self.index)

    def _slice(self, array: Array, part: slice) -> Array:
        start, stop = self._bounds(part, self.length(array))
        length = max(stop - start, 0) if isinstance(start, int) and isinstance(stop, int) else None
        return self.part(
            "slice", array.type, array, self.raw_index(start), self.raw_index(stop), length=length
        )

    def _narrow(self, tensor: Tensor, given: object) -> Tensor:
        """What is left of a tensor once its first dimensions have been indexed or sliced."""
        indices = given if isinstance(given, tuple) else (given,)
        if len(indices) > len(tensor.shape):
            raise Refused(f"IndexError: {len(indices)} indices for a tensor of rank {len(tensor.shape)}")
        if tensor.strides is None and tensor.array.type.width > 1:
            raise Refused("the shape of a tensor of vectors counts their components: index its `.memory`")
        offset, is_inside = tensor.offset, tensor.is_inside
        shape: list[Size] = []
        strides: list[Size] = []
        indices += (slice(None),) * (len(tensor.shape) - len(indices))
        for index, size, stride in zip(indices, tensor.shape, self.strides(tensor), strict=True):
            if isinstance(index, slice):
                start, stop = self._bounds(index, size)
                shape.append(
                    stop if start == 0 else self._calculate("sub", self._calculate("max", stop, start), start)
                )
                strides.append(stride)
            else:
                start = self.position(as_integer(index, "an index"), size)
                if isinstance(start, Value) or isinstance(size, Value):
                    is_wide = isinstance(start, Value) and start.type.bits == 64
                    fits = self.numbers.apply("lt", U64 if is_wide else self.index, start, size)
                    is_inside = (
                        fits if is_inside is None else self.numbers.apply("and", BOOL, is_inside, fits)
                    )
                start = self.numbers.convert(start, self.index) if isinstance(start, Value) else start
            offset = self._calculate("add", offset, self._calculate("mul", start, stride))
        return Tensor(self.code.fresh(), tensor.array, tuple(shape), tuple(strides), offset, is_inside)

    def _start(self, tensor: Tensor, is_checked: bool) -> Operand:
        """The index of its first item. If a dimension's index was out of range, so is this."""
        if tensor.is_inside is None or not is_checked:
            return self.raw_index(tensor.offset)
        return self.numbers.select(
            tensor.is_inside, self.index, tensor.offset, 2**self.index.bits - 1
        ).operand
