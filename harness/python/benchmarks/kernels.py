"""The kernels that `gpu.py` runs beside the examples. The tests run each on a simulator."""

import scopegen as sg


@sg.kernel(block=256)
def saxpy(x: sg.Input[sg.f32], y: sg.Output[sg.f32], a: sg.f32):
    i = sg.absolute_pos
    y[i] = a * x[i] + y[i]


@sg.autotune(BLOCK=[32, 256], ITEMS=[1, 4])
@sg.kernel(block="BLOCK")
def increment(y: sg.Output[sg.f32], BLOCK: sg.Constant[int], ITEMS: sg.Constant[int]):
    for k in sg.unroll(ITEMS):
        y[(sg.block_pos * ITEMS + k) * BLOCK + sg.thread_pos] += 1


def launch_increment(y):
    increment[lambda it: sg.cdiv(len(y), it["BLOCK"] * it["ITEMS"])](y)


@sg.kernel(block=256)
def copy_vectors(x: sg.Input[sg.f32x4], y: sg.Output[sg.f32x4]):
    y[sg.absolute_pos] = x[sg.absolute_pos]


@sg.kernel(block=(16, 16))
def copy_matrix(x: sg.Input[sg.f32, 2], y: sg.Output[sg.f32, 2]):
    y[sg.absolute_pos_y, sg.absolute_pos_x] = x[sg.absolute_pos_y, sg.absolute_pos_x]


@sg.kernel(block=1, checked=False)
def stray_store(y: sg.Output[sg.f32], at: sg.u64):
    y[at] = 1


def adding(amount):
    """A new kernel each time, which can be dropped."""

    @sg.kernel(block=256)
    def add_amount(y: sg.Output[sg.f32]):
        y[sg.absolute_pos] += amount

    return add_amount


# Each has a constant of its own, so that no cache can hold it. `launch` is `out = x + y + constant`.
NEW_KERNELS = {
    "scopegen": """
import scopegen as sg

@sg.kernel(block=256)
def add_{number}(x: sg.Input[sg.f32], y: sg.Input[sg.f32], out: sg.Output[sg.f32]):
    i = sg.absolute_pos
    out[i] = x[i] + y[i] + {number}.0

def launch(x, y, out, length, blocks):
    add_{number}[blocks](x, y, out)
""",
    "triton": """
import triton
import triton.language as tl

@triton.jit
def add_{number}(x, y, out, length):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    inside = i < length
    tl.store(out + i, tl.load(x + i, mask=inside) + tl.load(y + i, mask=inside) + {number}.0, mask=inside)

def launch(x, y, out, length, blocks):
    add_{number}[(blocks,)](x, y, out, length)
""",
}


def new_module(folder, library, number):
    """Writes one of `NEW_KERNELS` to a file, and gives a function that defines its kernel and gives `launch`."""
    path = folder / f"{library}_{number}.py"
    path.write_text(NEW_KERNELS[library].format(number=number))
    code = compile(path.read_text(), str(path), "exec")

    def define():
        names = {"__name__": path.stem, "__file__": str(path)}
        exec(code, names)  # noqa: S102
        return names["launch"]

    return define
