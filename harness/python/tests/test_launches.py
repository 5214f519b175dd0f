"""Arguments, devices, tuning and threads."""

import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import kernels
import numpy as np
import pytest
import typed
from kernels import copy_matrix, copy_vectors, saxpy

import scopegen as sg


def ones(*shape):
    return np.ones(shape or 8, np.float32)


def read_only(array):
    array.flags.writeable = False
    return array


class Elsewhere:
    def __init__(self, kind):
        self.kind = kind

    def __dlpack_device__(self):
        return self.kind, 0

    def __dlpack__(self, **keywords):
        raise BufferError("it has been deleted")


REFUSALS = {
    "`x` holds f32, but was given f64": lambda y: saxpy[1](np.ones(8), y, 1),
    "`x` was given elements of a type": lambda y: saxpy[1](np.ones(8, np.complex64), y, 1),
    "`x` takes an array with DLPack's methods, but was given `list`": lambda y: saxpy[1]([1.0], y, 1),
    "`x` has rank 2": lambda y: copy_matrix[1](ones(), y.reshape(2, 4)),
    "`x` must be contiguous": lambda y: saxpy[1](ones(16)[::2], y, 1),
    "`x` has a negative stride": lambda y: saxpy[1](ones()[::-1], y, 1),
    "`x` must be aligned to 16": lambda y: copy_vectors[1](ones()[1:5], y),
    "`y` is written by the kernel, but was given a read-only": lambda y: saxpy[1](y, read_only(ones()), 1),
    "`x` cannot be shared through DLPack: it has been deleted": lambda y: saxpy[1](Elsewhere(1), y, 1),
    "`x` is on a device that is neither": lambda y: saxpy[1](Elsewhere(8), y, 1),
    "`y` is on cpu, but `x` is on cuda:0": lambda y: saxpy[1](Elsewhere(2), y, 1),
    "`a` is a number of type f32, but was given `ndarray`": lambda y: saxpy[1](ones(), y, ones(1)),
    "`a` has the type f32, of which 1e\\+60": lambda y: saxpy[1](ones(), y, 1e60),
    "`at` has the type u64, of which -1": lambda y: kernels.stray_store[1](y, -1),
    "`at` has the type u64, of which 1.0": lambda y: kernels.stray_store[1](y, 1.0),
    "`a` was not given": lambda y: saxpy[1](ones(), y),
    "`y` was given twice": lambda y: saxpy[1](ones(), y, 1, y=y),
    "`b` is no parameter": lambda y: saxpy[1](ones(), y, 1, b=1),
    "takes 3 arguments, but was given 4": lambda y: saxpy[1](ones(), y, 1, 1),
    "`BLOCK` is tuned": lambda y: kernels.increment[1](y, BLOCK=32),
    "needs a grid": lambda y: saxpy(ones(), y, 1),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_wrong_argument_is_named_and_nothing_runs(words):
    y = np.zeros(8, np.float32)
    with pytest.raises(sg.LaunchError, match=words):
        REFUSALS[words](y)
    assert not y.any()


@pytest.mark.parametrize("grid", [-1, 1.0, True, None, "1", (), (1, 1, 1, 1), 2**32, 2**31, (1, 70_000)])
def test_a_wrong_grid_is_refused(grid):
    with pytest.raises(sg.LaunchError, match="blocks|threads"):
        saxpy[grid](ones(), ones(), 1)


def test_a_masked_array_is_refused():
    with pytest.raises(sg.LaunchError, match="`x` .* `MaskedArray`"):
        saxpy[1](np.ma.masked_all(4, np.float32), np.zeros(4, np.float32), 1)


def test_what_a_launch_accepts():
    class FirstVersion:
        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, stream=None):
            return ones().__dlpack__()

    y = np.zeros((2, 4), np.float32)
    saxpy[np.int64(1)](read_only(ones()), y, np.float16(1))
    saxpy[[1, 1]](a=2, y=y, x=FirstVersion())
    saxpy[lambda constants: (1, 1, 1)](y, y, True)
    saxpy[0](ones(), y, 100)
    saxpy[1](ones(0), ones(0), 100)
    saxpy[1](np.array(1, np.float32), y[1, 2:], 10)
    assert y.ravel().tolist() == [6, 6, 6, 6, 6, 6, 16, 6]


def test_parameters_may_come_in_any_order():
    @sg.kernel(block=lambda it: it["N"] // 2)
    def mixed(
        a: sg.i8, y: sg.Output[sg.f32], flag: bool, x: sg.Input[sg.f32], *, b: sg.i8 = 3, N: sg.Constant = 4
    ):
        y[sg.thread_pos] = x[0] * a + b if flag else 0

    y = np.zeros(3, np.float32)
    mixed[1](-2, y, np.True_, ones() * 5)
    assert y.tolist() == [-7, -7, 0]
    with pytest.raises(sg.LaunchError, match="`N` is a constant"):
        mixed[1](1, y, True, y, N=[4])


def test_a_launch_holds_no_array_afterwards():
    y = ones()
    reference = weakref.ref(y)
    saxpy[1](y, y, 1)
    del y
    assert reference() is None


def test_a_kernel_that_its_own_globals_hold_is_collected(tmp_path):
    launch = kernels.new_module(tmp_path, "scopegen", 1)()
    launch(ones(), ones(), ones(), 8, 1)
    reference = weakref.ref(launch.__globals__["add_1"])
    del launch
    gc.collect()
    assert reference() is None


def test_a_device_is_chosen_by_its_name():
    @sg.kernel(block=1)
    def lanes(y: sg.Output[sg.u32]):
        y[0] += sg.warp_size

    y = np.zeros(1, np.uint32)
    with sg.device("sim:gfx942") as chosen:
        lanes[1](y)
        assert "simulator" in chosen.description
    lanes[1](y)
    assert y[0] == 64 + 32
    with pytest.raises(sg.DeviceError, match="unknown device"):
        sg.device("tpu")
    with pytest.raises(sg.DeviceError, match="cuda:99 is absent"):
        sg.device("cuda:99")


def test_compiling_needs_no_device():
    assert saxpy.compile("sm_90").code.startswith(b".version")
    assert saxpy.compile("sm_90", "cubin").code[:4] == saxpy.compile("gfx942").code[:4] == b"\x7fELF"
    assert sg.parse(saxpy.text()).compile("sm_80").code == saxpy.compile("sm_80").code
    for chip, format in (("sm_1", "native"), ("sm_90", "pdf"), ("sm_80", "cubin")):
        with pytest.raises(sg.CompileError, match=f"{chip}|{format}"):
            saxpy.compile(chip, format)


def test_tuning_picks_the_fastest_and_updates_once():
    @sg.autotune([{"BLOCK": 2048}, {"BLOCK": 1}], IDLE=[50_000, 0], key=["y", "n"])
    @sg.kernel(block="BLOCK")
    def count(y: sg.Output[sg.f32], n: sg.u32, seed: sg.u32, BLOCK: sg.Constant, IDLE: sg.Constant):
        for _ in range(IDLE):
            y[1] += 1
        y[0] += n

    y = np.zeros(2, np.float32)
    with sg.device("sim:sm_90"):
        count[1](y, 1, 0)
        count[1](y, 1, 1)
        [(key, timings)] = count.timings.items()
        count[1](y, 2, 0)
    assert y.tolist() == [4, 0] and len(count.choices) == 2
    assert key == ("sim:sm_90", (2,), 1) and count.candidates[count.choices[key]] == {"BLOCK": 1, "IDLE": 0}
    assert [type(it) for it in timings] == [sg.CompileError, sg.CompileError, float, float]
    with pytest.raises(sg.LaunchError, match="`y` holds f32"):
        count[1](np.zeros(3), 1, 0)


def test_threads_define_and_launch_at_once():
    devices = sg.device("cpu"), sg.device("sim:sm_90")

    def work(number):
        y = np.zeros(8, np.float32)
        with devices[number % 2]:
            kernels.adding(number)[1](y)
            saxpy[1](ones(), y, 1)
        return y[7]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(200))) == list(range(1, 201))


def test_importing_leaves_the_heavy_modules_alone():
    program = "import sys; old = {*sys.modules}; import scopegen; print(*{*sys.modules} - old)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "scopegen" in loaded and not {"ast", "inspect", "typing", "re", "numpy", "torch"}.intersection(
        loaded
    )


def test_the_typed_example_runs():
    y = np.zeros(2, np.float32)
    assert typed.launch(np.array([[4, 12]], np.float16), y) and y.tolist() == [3, 5]
