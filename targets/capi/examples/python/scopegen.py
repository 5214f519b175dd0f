"""Compiles `.sg` text through scopegen's C library. It needs only ctypes.

SCOPEGEN_LIBRARY is the library's path, if the loader would not find it.
"""

import ctypes
import os
from collections.abc import Mapping, Sequence
from ctypes import byref, c_char, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from typing import NamedTuple

# These follow scopegen.h.
FORMAT_NATIVE = 0
POINTER, SCALAR, LENGTH, SHAPE, STRIDE, INFO, SCALARS, TENSOR_MAP = range(8)


class _Error(ctypes.Structure):
    _fields_ = (("numbers", c_uint32 * 8), ("message", c_char * 480))


class _Entry(ctypes.Structure):
    _fields_ = (
        ("name", c_char * 256),
        ("block_size", c_uint32 * 3),
        ("cluster_size", c_uint32 * 3),
        ("shared_bytes", c_uint32),
        ("dynamic_shared_bytes", c_uint32),
        ("parameter_count", c_uint32),
        ("argument_count", c_uint32),
        ("argument_bytes", c_uint32),
        ("launch_shared_item_size", c_uint32),
        ("launch_shared_parameter", c_uint32),
        ("reserved", c_uint32 * 3),
    )


class _Parameter(ctypes.Structure):
    _fields_ = (("name", c_char * 256), ("type", c_char * 16), ("rest", c_uint32 * 8))


class _Argument(ctypes.Structure):
    _fields_ = (
        ("kind", c_uint32),
        ("offset", c_uint32),
        ("size", c_uint32),
        ("parameter", c_uint32),
        ("dimension", c_uint32),
        ("rest", c_uint32 * 11),
    )


_library = ctypes.CDLL(os.environ.get("SCOPEGEN_LIBRARY", "libscopegen.so.1"))
_library.scopegen_parse.restype = c_void_p
_library.scopegen_target_for_compute_capability.restype = c_char_p


class ScopegenError(Exception):
    """A kernel could not be read or compiled, or a launch is too large for it."""


class Tensor(NamedTuple):
    """Memory on the GPU. The length is in the kernel's items, and the rest in elements."""

    address: int
    length: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def _wide(number: int) -> c_uint64:
    """ctypes would cut a number to its low bits without a word."""
    if not 0 <= number < 1 << 64:
        raise ScopegenError(f"{number} is not a possible size or stride")
    return c_uint64(number)


@dataclass(frozen=True)
class Kernel:
    """A kernel's code and launch signature, for a GPU whose own target is `target`."""

    code: bytes
    entry: _Entry
    parameters: list[_Parameter]
    arguments: list[_Argument]
    target: str
    _handle: c_void_p
    _storage: object  # The handle points into it.

    def check_grid(self, x: int, y: int = 1, z: int = 1) -> None:
        """Refuses a grid of so many blocks that a position would wrap, or the GPU does not allow."""
        error, grid = _Error(), map(_wide, (x, y, z))
        if _library.scopegen_check_grid(self._handle, self.target.encode(), *grid, byref(error)):
            raise ScopegenError(error.message.decode())

    def pack(self, values: Mapping[str, Tensor | bytes], tensor_maps: Sequence[bytes] = ()) -> bytes:
        """The block of arguments, given each buffer and each scalar's bytes by name, and each
        `CUtensorMap` in order. It refuses a buffer that is larger than the kernel can count."""
        block, maps = bytearray(self.entry.argument_bytes), iter(tensor_maps)
        for argument in self.arguments:
            name = self.parameters[argument.parameter].name.decode()
            kind, size = argument.kind, argument.size
            value = next(maps, None) if kind == TENSOR_MAP else values[name]
            if kind in (SCALAR, TENSOR_MAP) and isinstance(value, bytes) and len(value) == size:
                packed = value
            elif kind == POINTER and isinstance(value, Tensor):
                self._check_buffer(argument.parameter, value)
                packed = value.address.to_bytes(size, "little")
            elif kind in (LENGTH, SHAPE, STRIDE) and isinstance(value, Tensor):
                numbers = {LENGTH: (value.length,), SHAPE: value.shape, STRIDE: value.strides}[kind]
                # The buffer has passed its check, so the kernel never reads a number that is cut here.
                packed = min(numbers[argument.dimension], 0xFFFF_FFFF).to_bytes(size, "little")
            else:
                raise TypeError(f"`{name}` cannot be an argument of kind {kind} and {size} bytes")
            block[argument.offset : argument.offset + size] = packed
        return bytes(block)

    def _check_buffer(self, position: int, tensor: Tensor) -> None:
        error, rank = _Error(), len(tensor.shape)
        shape, strides = ((c_uint64 * rank)(*map(_wide, it)) for it in (tensor.shape, tensor.strides))
        sizes = _wide(tensor.length), shape, strides, c_size_t(rank)
        if _library.scopegen_check_buffer(self._handle, position, *sizes, byref(error)):
            raise ScopegenError(error.message.decode())


def target_for(major: int, minor: int) -> str:
    """The target for an NVIDIA GPU of this compute capability."""
    name: bytes | None = _library.scopegen_target_for_compute_capability(major, minor)
    if name is None:
        raise ScopegenError(f"no target runs on compute capability {major}.{minor}")
    return name.decode()


def compile_text(source: str, target: str) -> Kernel:
    """Compiles the kernel in `source` for a target such as "sm_90" or "gfx942"."""
    error = _Error()

    def check(has_failed: object) -> None:
        if has_failed:
            raise ScopegenError(error.message.decode())

    def buffer(size: c_size_t) -> tuple[ctypes.Array[c_char], c_size_t]:
        return ctypes.create_string_buffer(size.value), c_size_t(size.value)

    text = source.encode(), c_size_t(len(source.encode()))
    first, second = c_size_t(), c_size_t()
    sizes = byref(first), byref(second)
    check(_library.scopegen_parse_bound(*text, *sizes, byref(error)))
    storage = buffer(first)  # The kernel lives in it.
    kernel = c_void_p(_library.scopegen_parse(*text, *storage, *buffer(second), byref(error)))
    check(not kernel)

    request = byref(kernel), c_size_t(1), target.encode(), FORMAT_NATIVE
    check(_library.scopegen_compile_bound(*request, *sizes, byref(error)))
    output, code_size, entry = buffer(second), c_size_t(), _Entry()
    results = byref(code_size), byref(entry), byref(error)
    check(_library.scopegen_compile(*request, *buffer(first), *output, *results))
    if entry.launch_shared_item_size:
        raise ScopegenError("this example cannot launch a kernel whose shared memory is sized at launch")

    parameters = (_Parameter * entry.parameter_count)()
    arguments = (_Argument * entry.argument_count)()
    check(_library.scopegen_get_parameters(kernel, parameters, c_size_t(len(parameters)), byref(error)))
    check(_library.scopegen_get_arguments(kernel, arguments, c_size_t(len(arguments)), byref(error)))
    code = ctypes.string_at(output[0], code_size.value)
    return Kernel(code, entry, list(parameters), list(arguments), target, kernel, storage)
