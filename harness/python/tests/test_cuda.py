"""The launch path to NVIDIA's driver. `ci/check-python` runs these on its test double, which does queued work
only when something waits for it, and spoils a capture at any call that a capture forbids."""

import gc
import os
import subprocess
import sys
from types import SimpleNamespace

import kernels
import numpy as np
import pytest
from kernels import saxpy

import scopegen as sg

if not os.environ.get("SCOPEGEN_CUDA_DOUBLE"):
    pytest.skip("it needs the test double of the driver", allow_module_level=True)

from cuda_arrays import Array, call, capture, made


class StreamedArray(Array):
    """Stands for CuPy's, whose library has a current stream."""


@pytest.fixture
def stream(monkeypatch):
    handle = made("cuStreamCreate", 1)
    cuda = SimpleNamespace(get_current_stream=lambda ordinal: SimpleNamespace(ptr=handle.value))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=StreamedArray, cuda=cuda))
    sg._arrays.PRODUCERS.pop(StreamedArray, None)
    return handle


def test_a_launch_is_queued_on_the_librarys_stream(stream):
    x, y = StreamedArray([1, 2]), StreamedArray([10, 20])
    saxpy[1](x, y, 2)
    assert y.read() == [10, 20] and x.streams == y.streams == [stream.value]
    call("cuStreamSynchronize", stream)
    assert y.read() == [12, 24]


def test_a_launch_waits_if_a_librarys_stream_is_unknown(stream):
    x, y = Array([1, 2]), StreamedArray([10, 20])
    saxpy[1](x, y, 2)
    assert y.read() == [12, 24]
    saxpy[1](x, x, 1)
    assert x.read() == [2, 4] and x.streams == [stream.value, 1, 1]


def test_a_captured_kernel_stays_loaded_when_it_is_dropped(stream):
    y = StreamedArray([0])
    with capture(stream) as graph:
        kernels.adding(5)[1](y)
        gc.collect()
    for amount in range(200):
        kernels.adding(amount)[0](y)
    assert y.read() == [0]
    for _ in range(2):
        call("cuGraphLaunch", graph[0], stream)
    sg.synchronise()
    assert y.read() == [10]


def test_kernels_that_come_and_go_do_not_spoil_a_capture(stream):
    y = StreamedArray([0])
    with capture(stream) as graph:
        for _ in range(100):
            kernels.adding(1)[0](y)
            kernels.adding(1)[1](np.zeros(1, np.float32))
        kernels.adding(3)[1](y)
    call("cuGraphLaunch", graph[0], stream)
    sg.synchronise()
    assert y.read() == [3]


def test_what_a_capture_cannot_hold_is_refused(stream):
    x, y = Array([1]), StreamedArray([0] * 7)
    with capture(stream):
        with pytest.raises(sg.LaunchError, match="`x` belongs to a library that is not on the stream"):
            saxpy[1](x, y, 1)
        with pytest.raises(sg.LaunchError, match="cannot be timed while a graph is captured"):
            kernels.launch_increment(y)


def test_tuning_updates_once(stream):
    y = StreamedArray([1] * 40)
    kernels.launch_increment(y)
    sg.synchronise()
    assert y.read() == [2] * 40
    assert all(type(it) is float for it in kernels.increment.timings["cuda:0", (40,)])


def test_a_chosen_device_takes_only_its_own_arrays():
    with sg.device("cuda:1"), pytest.raises(sg.LaunchError, match="`x` is on cuda:0, but the chosen device"):
        saxpy[1](Array([1]), Array([1]), 1)


def test_a_fault_names_the_kernel():
    program = "import kernels, cuda_arrays; kernels.stray_store[1](cuda_arrays.Array([0]), 1 << 42)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    ended = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=False)
    assert b"scopegen.KernelFault: `stray_store` faulted" in ended.stderr
