"""The operations that kernels call by name, and pipelined loops."""

from pathlib import Path

import numpy as np
import pytest
import stubs
from numpy.testing import assert_array_equal

import scopegen as sg
from scopegen import _types


def test_the_stub_has_the_compilers_names():
    written = Path(__file__).parents[1] / "package/scopegen/_language.pyi"
    assert written.read_text() == stubs.stub(), f"run: python {stubs.__file__} >{written}"


def on_numbers(op):
    roles = {*op.roles, op.result}
    return (
        op.effect in ("Pure", "Warp")
        and not op.takes_type
        and roles <= {"Lanes", "Flags", "Scalar", "Index", "Counts"}
    )


@pytest.mark.parametrize("op", [*filter(on_numbers, _types.OPERATIONS.values())], ids=lambda it: it.name)
def test_an_operation_by_name_is_the_text_forms(op):
    def as_text(elem):
        operands = ", ".join(
            {"Flags": "true", "Index": "1", "Counts": "1"}.get(role, "a") for role in op.roles
        )
        return sg.parse(
            f"scopegen 1\nkernel k(input x: {elem}, output y: f64) block 32 {{\nlet a = load x, @thread_pos\n"
            f"let b = {op.name} {operands}\nlet c: f64 = cast b\nstore y, @thread_pos, c\n}}"
        )

    elem = "f32" if not op.takes_integers else "bool" if op.name in ("warp_all", "warp_any") else "i32"

    @sg.kernel(block=32)
    def by_name(x: sg.Input[getattr(sg, elem)], y: sg.Output[sg.f64], roles: sg.Constant):
        a = x[sg.thread_pos]
        y[sg.thread_pos] = op(
            *[True if role == "Flags" else 1 if role in ("Index", "Counts") else a for role in roles]
        )

    x = np.array([0.5, -3, 7, 1]).astype({"f32": np.float32, "i32": np.int32, "bool": np.bool_}[elem])
    ours, theirs = np.zeros((2, 4))
    by_name[1](x, ours, tuple(op.roles))
    as_text(elem)[1](x, theirs)
    assert_array_equal(ours, theirs)


def test_vectors_and_views(device):
    @sg.kernel(block=2)
    def shuffle(x: sg.Input[sg.f32], y: sg.Output[sg.f16x4], bits: sg.Output[sg.u32]):
        v = sg.view(sg.f32x4, x)[sg.thread_pos]
        a, b, c, _ = v
        total = 0
        for _ in range(2):
            total += sg.select(v > 2, sg.f32x4(v[-1], c, b, a) * 2, -1)
        y[sg.thread_pos] = sg.insert(total, 0, len(v))
        bits[sg.thread_pos] = sg.bitcast(sg.u32, sg.sum(v))

    x, y, bits = np.arange(8, dtype=np.float32), np.zeros(8, np.float16), np.zeros(2, np.uint32)
    shuffle[1](x, y, bits)
    assert (y.tolist(), bits.view(np.float32).tolist()) == ([4, -2, -2, 0, 4, 24, 20, 16], [6, 22])


def test_atomics_and_arrays(any_device):
    @sg.kernel(block=64)
    def histogram(x: sg.Input[sg.u8], counts: sg.Output[sg.u32, 2], bins: sg.u32):
        ours, mine = sg.shared(sg.u32, bins), sg.local_array(sg.u8, 2)
        ours[sg.thread_pos] = 0
        sg.barrier()
        for k in range(2):
            mine[k] = sg.load(x, sg.absolute_pos * 2 + k, cache="streaming")
        for k in range(len(mine)):
            sg.atomic_add(ours, mine[k], 1, scope="block")
        sg.barrier()
        sg.atomic_add(counts, (sg.thread_pos, 1), ours[sg.thread_pos])

    x, counts = np.random.default_rng(0).integers(0, 9, 256, np.uint8), np.zeros((9, 2), np.uint32)
    histogram[2](x, counts, 9)
    assert counts.T.tolist() == [[0] * 9, np.bincount(x).tolist()]


@pytest.mark.parametrize("threads", [1, 33, 200])
def test_reductions_over_a_block(any_device, threads):
    @sg.kernel(block=threads)
    def reduce(x: sg.Input[sg.i32, 2], out: sg.Output[sg.i32, 3]):
        for row in range(len(x)):
            item, results = x[row, sg.thread_pos], out[sg.thread_pos, row]
            results[0], results[1], results[2] = sg.block_sum(item), sg.block_min(item), sg.block_max(item)

    x, out = (
        np.random.default_rng(0).integers(-99, 99, (2, threads), np.int32),
        np.zeros((threads, 2, 3), np.int32),
    )
    reduce[1](x, out)
    assert (out == np.array([x.sum(1), x.min(1), x.max(1)]).T).all()


def test_tensor_copies():
    @sg.kernel(block=1)
    def double(x: sg.Input[sg.f32, 2], y: sg.Output[sg.f32]):
        tile, arrived = sg.shared(sg.f32, (2, 4), aligned=True), sg.shared(sg.u64, 1)
        sg.mbarrier_init(arrived, 1)
        sg.async_fence()
        sg.barrier()
        sg.mbarrier_expect(arrived, 32)
        sg.tensor_load(tile, sg.tensor_map(x, 2, 4, 0), 1, 4, arrived)
        sg.mbarrier_wait(arrived, 0)
        y[0] = tile[1, 2]

    y = np.zeros(1, np.float32)
    double[1](np.arange(32, dtype=np.float32).reshape(4, 8), y)
    assert y[0] == 22
    assert b"cp.async.bulk.tensor" in double.compile("sm_90").code


def test_tensor_copies_of_a_higher_rank():
    @sg.kernel(block=1)
    def planes(x: sg.Input[sg.f32, 3], y: sg.Output[sg.f32]):
        tile, arrived = sg.shared(sg.f32, (2, 2, 4), aligned=True), sg.shared(sg.u64, 1)
        boxes = sg.tensor_map(x, 2, 4, 0)
        sg.tensor_extent(boxes, 0, 2)
        sg.mbarrier_init(arrived, 1)
        sg.async_fence()
        sg.barrier()
        sg.mbarrier_expect(arrived, 64)
        sg.tensor_load(tile, sg.tensor_index(boxes, 1), 1, 4, arrived)
        sg.mbarrier_wait(arrived, 0)
        y[0] = tile[1, 1, 2]

    x, y = np.arange(96, dtype=np.float32).reshape(3, 4, 8), np.zeros(1, np.float32)
    planes[1](x, y)
    assert y[0] == x[2, 2, 6]
    assert b"cp.async.bulk.tensor.3d" in planes.compile("sm_90").code


def test_products_of_bytes():
    @sg.kernel(block=128)
    def products(y: sg.Output[sg.i32x8], z: sg.Output[sg.i32x8]):
        a, b = sg.i8x16(-2), sg.shared(sg.u8x16, 128, aligned=True)
        b[sg.thread_pos] = sg.u8x16(200)
        sg.async_fence()
        sg.barrier()
        y[sg.thread_pos] = sg.mma(a, sg.load_tiles(b, sg.lane_pos), 1)
        sums = sg.accumulator(sg.i32, 16)
        sg.write_accumulator(sums, 0, 5)
        sg.group_mma(sums, a, sg.group_factor(b, 64, 0), True)
        sg.commit_products()
        sg.wait_products(0)
        z[sg.thread_pos] = sg.read_accumulator(sums, 0)

    y, z = np.zeros((2, 1024), np.int32)
    products[1](y, z)
    assert (y == 1 - 32 * 400).all()
    assert (z == 5 - 32 * 400).all()


@sg.kernel(block=64)
def mirrored_sums(
    x: sg.Input[sg.i32], y: sg.Output[sg.i32], z: sg.Output[sg.i32], trips: sg.i32, STAGES: sg.Constant
):
    t = sg.thread_pos
    total, previous = 0, 0
    for trip in sg.pipelined(trips, stages=STAGES):
        tile, at = sg.shared(sg.i32, 64), trip * 64 + t
        with sg.step():
            sg.copy_async(tile, t, x, at)
        with sg.step():
            weight = x[trip]
        with sg.step():
            before = total
            total += tile[63 - t] * weight
        with sg.step():
            z[at] = before - previous
            previous = weight
    y[t] = total


@pytest.mark.parametrize("stages", [1, 2, 4])
def test_a_pipelined_loop_computes_what_its_trips_do_in_order(any_device, stages):
    for trips in (-1, 0, 1, 3, 9):
        x = np.random.default_rng(0).integers(-9, 9, (max(trips, 0), 64), np.int32)
        y, z = np.ones(64, np.int32), np.zeros_like(x)
        mirrored_sums[1](x, y, z, trips, stages)
        weights = x.ravel()[: len(x), None]
        terms = x[:, ::-1] * weights
        assert_array_equal(y, terms.sum(0))
        assert_array_equal(z, terms.cumsum(0) - terms - np.vstack([[0], weights])[:-1])


def test_a_pipelined_loop_is_scheduled_for_its_chip():
    hopper, turing = (mirrored_sums.compile(chip, STAGES=2) for chip in ("sm_90", "sm_75"))
    assert b"cp.async" in hopper.code and b"cp.async" not in turing.code
    assert hopper.timelines[0].startswith("sm_90: 2 stages") and hopper.shared_bytes == 2 * 256


def test_a_pipelined_loop_keeps_its_order_through_global_memory(device):
    @sg.kernel(block=1)
    def doubling(y: sg.Output[sg.u32]):
        for trip in sg.pipelined(7, stages=4):
            with sg.step():
                last = y[trip]
            with sg.step():
                y[trip + 1] = last * 2

    y = np.ones(8, np.uint32)
    doubling[1](y)
    assert_array_equal(y, 2 ** np.arange(8))
