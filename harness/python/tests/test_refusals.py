"""What cannot be given Python's meaning is refused, at the user's line."""

import runpy
import textwrap

import numpy as np
import pytest

import scopegen as sg

HEAD = """\
import math
import scopegen as sg
TABLE = [1, 2]
def forever(n):
    return forever(n)
@sg.kernel
def k(x: sg.Input[sg.f32], t: sg.Input[sg.f32, 2], y: sg.Output[sg.i32], n: sg.u32, wide: sg.u64, s: sg.i32):
"""
PIPELINE = "for trip in sg.pipelined(n, stages=2):\n tile = sg.shared(sg.f32, 4)\n"

# The line that is at fault ends in `#`.
CASES = {
    "if n:\n a = 1\ny[0] = a #": "`a` may have no value",
    "for j in range(n):\n a = 1\ny[0] = j #": "`j` may have no value",
    "a = s\nif n:\n a = x[0]\ny[0] = int(a) #": "no type holds both i32 and f32",
    "a = x\nif n:\n a = x[1:]\nb = a[0] #": "an array on one path",
    "a = []\nfor j in range(n):\n a.append(j) #": "its length depends on the path",
    "a = [1, 2]\ny[0] = a[n] #": "must be known at compile time",
    "y[0] = TABLE[0] #": "could change: make it a tuple",
    "y[0] = x[0] #": "i32 does not hold every f32",
    "y[0] = n #": "i32 does not hold every u32",
    "y[0] = 2.0 #": "2.0 is not a value of i32",
    "y[0] = 2**31 #": "2147483648 is not a value of i32",
    "a = n + -1 #": "-1 is not a value of u32",
    "a = sg.f16(1) * 1e9 #": "is not a value of f16",
    "a = wide + s #": "no type holds both u64 and i32",
    "a = n // 0 #": "division by zero",
    "a = 1 / 0 #": "ZeroDivisionError",
    "a = 2**n #": "constant exponent",
    "a = ~(n > 0) #": "write `not`",
    "a = (n, 1) == (s, 1) #": "needs a number or a constant",
    "a = n is s #": "`is` compares constants",
    "a = type(sg.thread_pos) is int #": "only a constant's type",
    "a = type(n / 2) in (int, float) #": "only a constant's type",
    "a = type(n > 0) == bool #": "only a constant's type",
    "a = (zip((1,), (2,)),) #": "cannot hold an iterator",
    "a = [0]\na[0] = enumerate(a) #": "cannot hold an iterator",
    "a = max((1, 2), key=forever) #": "cannot call `max`",
    "a = sg.view(sg.u8, sg.shared(sg.f32, (4, 4))[:, :2]) #": "ignore the tensor's strides",
    "x[0] = 1 #": "`x` is an `Input`",
    "sg.atomic_add(t[1], 0, 1) #": "`t` is an `Input`",
    "a = x[0.5] #": "must be an integer",
    "a = x[::2] #": "no step",
    "a = t[0, 0, 0] #": "3 indices",
    "a = sg.view(sg.u8, t) #": "ignore the tensor's strides",
    "a = sg.shared(sg.f32, 4)[4] #": "out of range",
    "v = sg.f32x2(1)\nv[0] = 2 #": "a vector cannot be changed",
    "if sg.f32x2(1) > 0: #\n pass": "neither true nor false",
    "sg.barrier #": "no effect",
    "sg.insert(sg.f32x2(1), 0, 2) #": "no effect",
    "open(n) #": "cannot call `open`",
    "print(x) #": "prints numbers, vectors and constants",
    "print(n, end='') #": "its only keyword",
    "print(f'{n:>5}') #": "`>5` is no format",
    "print(f'{s:x}') #": "`x` is no format for a value of type i32",
    "print('\\x1b[2J') #": "no control characters",
    "print('a' * 256) #": "more than 255 bytes",
    "print(*[n] * 17) #": "more than 16 values",
    "a = math.gamma(x[0]) #": "cannot call `gamma`",
    "a = missing #": "`missing` is not defined",
    "a = sg.missing #": "no attribute 'missing'",
    "try: #\n pass\nfinally:\n pass": "(Try)",
    "a = {1: 2} #": "(Dict)",
    "a = lambda: 1 #": "(Lambda)",
    "a, b = 1, 2, 3 #": "cannot be unpacked",
    "for j in range(n): #\n pass\nelse:\n pass": "no `else`",
    "for j in range(0, n, 0): #\n pass": "cannot be zero",
    "for j in sg.unroll(10**9): #\n pass": "cannot be unrolled",
    "assert n > 0, x #": "prints numbers, vectors and constants",
    "assert sg.block_size == 1, f'it is {sg.block_size}' #": "it is 256",
    "return n #": "returns nothing",
    "a = sg.load(x, 0, scope='acquire') #": "`scope` is one of",
    "a = sg.exp(1, 2) #": "takes 1 operand,",
    # The verifier's, the compiler's, and one in the library.
    "a = (1,\n x[0] & 1) #": "`and`: not defined on f32",
    "a = sg.load(x, 0, consistency='release') #": "a load cannot be `release`",
    "sg.wait_copies(0) #": "gfx942 lacks",
    "a = sg.block_sum(n > 0) #": "not defined on bool",
    PIPELINE + " with sg.step():\n  sg.barrier() #": "the scheduler places the barriers",
    PIPELINE + " with sg.step():\n  break #": "cannot be left early",
    PIPELINE + " a = x[0] #\n with sg.step():\n  y[0] = 1": "before its first step",
    PIPELINE + " with sg.step():\n  for j in range(2):\n   sg.copy_async(tile, j, x, j) #": "`unroll(...)`",
}


def define(tmp_path, text):
    path = tmp_path / "user.py"
    path.write_text(text)
    return runpy.run_path(str(path))


@pytest.mark.parametrize(("body", "words"), CASES.items())
def test_it_is_refused_at_its_line(tmp_path, body, words):
    text = HEAD + textwrap.indent(body, "    ")
    [line] = [number for number, it in enumerate(text.splitlines(), 1) if it.endswith("#")]
    with pytest.raises(sg.CompileError) as caught:
        define(tmp_path, text)["k"].compile("gfx942")
    first_line = str(caught.value).splitlines()[0]
    assert words in first_line and first_line.startswith(f"{tmp_path}/user.py:{line}: ")
    assert (caught.value.filename, caught.value.lineno) == (f"{tmp_path}/user.py", line)


def test_an_error_in_a_helper_shows_its_callers(tmp_path):
    with pytest.raises(sg.CompileError, match=r"(?s)user.py:5: .* nest more than.*called from \S+user.py:8"):
        define(tmp_path, HEAD + "    forever(n)")["k"].text()


@pytest.mark.parametrize(
    "heading", ["k(x)", "k(x: float)", "k(x: sg.Input)", "k(*x: sg.f32)", "k(x: sg.f32x4)"]
)
def test_a_parameter_needs_an_annotation_of_ours(tmp_path, heading):
    with pytest.raises(sg.CompileError, match="user.py:3: "):
        define(tmp_path, f"import scopegen as sg\n@sg.kernel\ndef {heading}: pass")


def test_a_limit_of_the_chip_points_at_the_kernel(tmp_path):
    with pytest.raises(sg.CompileError, match=r"user.py:\d: .*needs 400000 bytes"):
        define(tmp_path, HEAD + "    a = sg.shared(sg.i32, 100_000)\n    a[n] = 1\n    y[0] = a[s]")[
            "k"
        ].compile("sm_90")


def test_a_file_that_has_changed_is_not_misread(tmp_path):
    text = "import scopegen as sg\ndef make():\n @sg.kernel\n def k(y: sg.Output[sg.i32]):\n  y[0] += 1\n return k"
    make = define(tmp_path, text)["make"]
    (tmp_path / "user.py").write_text(text.replace("+=", "-="))
    with pytest.raises(sg.CompileError, match="has changed"):
        make()


def test_odd_layouts_and_annotations_kept_as_text_are_read(tmp_path):
    text = '''\
from __future__ import annotations
import scopegen as sg
def make(kind):
    @sg.kernel(
        block=1,
    )
    def k(y: sg.Output[kind]):
        """
At the margin.
        """
# Likewise.
        y[0] = (1 +
2)
        y[1] = (
            4
    )
    return k
'''
    y = np.zeros(2, np.int16)
    define(tmp_path, text)["make"](sg.i16)[1](y)
    assert y.tolist() == [3, 4]


def test_an_enclosing_variable_without_a_value_is_refused():
    @sg.kernel
    def early(y: sg.Output[sg.u32]):
        y[0] = late

    with pytest.raises(sg.CompileError, match="`late` is not defined"):
        early.text()
    late = 1
    assert early.text()


def test_a_function_without_its_text_is_refused():
    with pytest.raises(sg.CompileError, match="has not kept the text"):
        exec("@sg.kernel\ndef k(): pass", {"sg": sg, "__name__": "nowhere"})  # noqa: S102


def test_text_is_refused_with_its_line_and_column():
    with pytest.raises(sg.CompileError, match="<text>:3:1: at `oops`") as caught:
        sg.parse("scopegen 1\nkernel k() {\noops\n}")
    assert caught.value.lineno == 3


def test_a_fault_names_the_kernel_and_the_lines():
    @sg.kernel(block=2)
    def racing(y: sg.Output[sg.u32]):
        y[0] = sg.thread_pos

    line = test_a_fault_names_the_kernel_and_the_lines.__code__.co_firstlineno + 3
    with pytest.raises(sg.KernelFault, match=f"`racing` faulted: .*test_refusals.py:{line}"):
        racing[1](np.zeros(1, np.uint32))


@pytest.mark.parametrize("name", ["sim:sm_90", "sim:gfx942"])
def test_a_fault_on_a_simulator_names_the_line(name):
    @sg.kernel(block=2, checked=False)
    def stray(y: sg.Output[sg.u32]):
        y[sg.thread_pos + 1000] = 1

    line = test_a_fault_on_a_simulator_names_the_line.__code__.co_firstlineno + 4
    with sg.device(name), pytest.raises(sg.KernelFault, match=rf"of `store` \(.*refusals.py:{line}\)"):
        stray[1](np.zeros(1, np.uint32))


def test_reports_about_text_give_its_lines():
    racing = sg.parse("scopegen 2\nkernel k(output y: u32) block 2 {\ny[0] = @thread_pos\n}")
    with pytest.raises(sg.KernelFault, match=r"`store` \(<text>:3:1\)"):
        racing[1](np.zeros(1, np.uint32))
    with pytest.raises(sg.CompileError, match=r"`cluster_barrier` \(<text>:3:1\): gfx942 lacks"):
        sg.parse("scopegen 2\nkernel k() {\ncluster_barrier\n}").compile("gfx942")
