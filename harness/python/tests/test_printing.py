"""`print` and `assert` in kernels."""

import re

import numpy as np
import pytest

import scopegen as sg


def show(i, value, *, name):
    print(f"{name}[{i:d}] = {value:.2f} {{{sg.u8(i) + 250:x}}}", (i, "of", 2), [value], sep=" | ")


@sg.kernel(block=2)
def talk(x: sg.Input[sg.f32]):
    i = sg.absolute_pos
    show(i, x[i], name="x")
    if i == 2:
        print(f"{i=}", i - 3, x[i] > 0, sg.f16x2(x[i], 1), *(1.5, None), f"{255:>4x}")
        print()


def test_lines_come_in_the_order_of_threads_and_read_as_pythons(any_device, capsys):
    talk[2](np.array([0.125, -1, 2.5, np.inf], np.float32))
    assert capsys.readouterr().out.splitlines() == [
        "x[0] = 0.12 {fa} | (0, 'of', 2) | [0.125]",
        "x[1] = -1.00 {fb} | (1, 'of', 2) | [-1.0]",
        "x[2] = 2.50 {fc} | (2, 'of', 2) | [2.5]",
        "i=2 -1 true [2.5, 1.0] 1.5 None   ff",
        "",
        "x[3] = inf {fd} | (3, 'of', 2) | [inf]",
    ]


@sg.kernel(block=4)
def guarded(x: sg.Input[sg.i32], y: sg.Output[sg.i32]):
    i = sg.absolute_pos
    assert x[i] >= 0, f"x[{i}] is {x[i]}"
    assert x[i] < 100
    sg.barrier()
    y[i] = x[i]
    if i == 0:
        print("done")


def test_a_failed_assert_names_its_line_and_leaves_the_device_usable(any_device, capsys):
    y = np.zeros(8, np.int32)
    with pytest.raises(sg.KernelAssertionError) as failure:
        guarded[2](np.array([0, 1, 2, 3, 4, -5, -6, 7], np.int32), y)
    assert isinstance(failure.value, AssertionError)
    place = re.fullmatch(
        r"`guarded` failed: `assert` \(.*test_printing.py:(\d+)\) in block \(1, 0, 0\), thread 1: "
        r"assertion failed: x\[5\] is -5 \(one of 2 failures\)",
        str(failure.value),
    )
    assert place, failure.value
    with open(__file__) as source:
        assert "assert x[i] >= 0," in source.readlines()[int(place[1]) - 1]
    assert y[6] == -6 and capsys.readouterr().out == "done\n"

    with pytest.raises(sg.KernelAssertionError, match=r"assertion failed: x\[i\] < 100$"):
        guarded[1](np.array([0, 100], np.int32), y)
    guarded[2](np.arange(8, dtype=np.int32), y)
    assert (y == np.arange(8)).all()


def test_a_kernel_in_text_prints_too(device, capsys):
    kernel = sg.parse('scopegen 2\nkernel k(scalar n: u32) block 1 {\nprint "n is", n\nassert n < 5\n}')
    kernel[1](3)
    with pytest.raises(sg.KernelAssertionError, match="assertion failed"):
        kernel[1](7)
    assert capsys.readouterr().out == "n is 3\nn is 7\n"


def test_tuning_prints_nothing_of_its_own(capsys):
    @sg.autotune(size=[1, 2])
    @sg.kernel(block=1)
    def tuned(y: sg.Output[sg.i32], size: sg.Constant):
        y[0] = size
        print("once")

    tuned[1](np.zeros(1, np.int32))
    assert capsys.readouterr().out == "once\n"
