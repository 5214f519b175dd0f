"""Times scopegen beside Triton. Each function takes PyTorch's name for a device, and raises if it misses its aim."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import torch
import triton  # noqa: F401  Importing is no part of the time to a first result.
from kernels import new_module

import scopegen  # noqa: F401

LIBRARIES = ("scopegen", "triton")
LENGTH, BLOCKS = 1000, 4


def vectors(device):
    x, y, out = (torch.full((LENGTH,), value, device=device) for value in (1.0, 2.0, 0.0))
    torch.cuda.synchronize()
    return x, y, out


def first_result(device):
    """From running the definition of a kernel that no cache holds, until the GPU has finished it."""
    x, y, out = vectors(device)
    later = {}
    with tempfile.TemporaryDirectory() as folder:
        for library in LIBRARIES:
            times = []
            for number in range(1, 9):
                define = new_module(Path(folder), library, number)
                torch.cuda.synchronize()
                start = perf_counter()
                define()(x, y, out, LENGTH, BLOCKS)
                torch.cuda.synchronize()
                times.append(1e3 * (perf_counter() - start))
                assert bool((out == 3 + number).all())
            later[library] = median(times[1:])
            print(
                f"{library}: the process's first kernel {times[0]:.2f} ms, the median later one {later[library]:.3f} ms"
            )
    ratio = later["triton"] / later["scopegen"]
    print(f"a later kernel's first result comes {ratio:.0f} times sooner")
    assert ratio >= 50


def launch(device):
    """The host's time for a launch with three tensors, in batches that never fill the driver's queue."""
    x, y, out = vectors(device)
    times = {library: [] for library in LIBRARIES}
    with tempfile.TemporaryDirectory() as folder:
        launchers = {library: new_module(Path(folder), library, 0)() for library in LIBRARIES}
        for _ in range(41):
            for library, launcher in launchers.items():
                torch.cuda.synchronize()
                start = perf_counter()
                for _ in range(200):
                    launcher(x, y, out, LENGTH, BLOCKS)
                times[library].append(1e6 * (perf_counter() - start) / 200)
    ours, theirs = (median(times[library][1:]) for library in LIBRARIES)
    print(f"a launch takes {ours:.2f} µs, and Triton's {theirs:.2f} µs: {ours / theirs:.2f} of its time")
    assert ours <= theirs / 2


def importing(device):
    def milliseconds(library):
        program = (
            f"import time; start = time.perf_counter(); import {library}; print(time.perf_counter() - start)"
        )
        return 1e3 * float(subprocess.check_output([sys.executable, "-c", program], timeout=10))

    ours = median(milliseconds("scopegen") for _ in range(5))
    print(f"importing scopegen takes {ours:.1f} ms, and Triton {milliseconds('triton'):.0f} ms")
    assert ours < 50
