"""Arrays in an NVIDIA GPU's memory, made with the driver alone and shared through DLPack."""

import ctypes
from contextlib import contextmanager
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint64,
    c_void_p,
)

import numpy as np

driver = ctypes.CDLL("libcuda.so.1")
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def call(name, *arguments):
    status = getattr(driver, name)(*arguments)
    assert status == 0, f"{name} gave {status}"


def made(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


class ManagedTensor(Structure):
    _fields_ = (
        *(("data", c_void_p), ("device", c_int32 * 2), ("rank", c_int32)),
        *(("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)),
        *(("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("byte_offset", c_uint64)),
        ("manager_and_deleter", c_void_p * 2),
    )


class Array:
    """A vector of `f32`, which starts 16 bytes into its memory."""

    def __init__(self, values):
        self.memory, self.length = made("cuMemAlloc_v2", c_size_t(16 + 4 * len(values))), len(values)
        self.start, self.streams = c_void_p(self.memory.value + 16), []
        self.tensor = ManagedTensor(self.memory, (2, 0), 1, 2, 32, 1, (c_int64 * 1)(self.length), None, 16)
        self.copy("cuMemcpyHtoDAsync_v2", self.start, np.array(values, np.float32).ctypes)

    def copy(self, name, to, source):
        call(name, to, source, c_size_t(4 * self.length), None)
        call("cuStreamSynchronize", None)

    def read(self):
        """It waits for no stream but the default one."""
        values = np.empty(self.length, np.float32)
        self.copy("cuMemcpyDtoHAsync_v2", values.ctypes, self.start)
        return values.tolist()

    def __len__(self):
        return self.length

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor", None)


@contextmanager
def capture(stream):
    """Gives a list that then holds the graph."""
    graph, result = c_void_p(), []
    call("cuStreamBeginCapture_v2", stream, 0)
    try:
        yield result
    finally:
        call("cuStreamEndCapture", stream, byref(graph))
    result.append(made("cuGraphInstantiateWithFlags", graph, c_uint64(0)))


call("cuInit", 0)
call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
