"""Kernels compute what Python does. Each function here is run by both, on the same numbers."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import scopegen as sg

INTEGERS = [-7, -2, -1, 0, 1, 3, 8]
FUNCTIONS = []
TABLE = (10, 20, (30, 40))


def compared(function):
    FUNCTIONS.append(function)
    return function


@sg.kernel(block=64)
def apply(a: sg.Input[sg.i32], b: sg.Input[sg.i32], out: sg.Output[sg.f64], function: sg.Constant):
    i = sg.thread_pos
    if i < len(out):
        out[i] = function(a[i], b[i])


@compared
def floor_division(a, b):
    return a // b * 100 + a % b + sg.cdiv(a, b) * 10000 if b else a // -2 + a % 3


@compared
def true_division(a, b):
    return a / b if b != 0 else a / 3


@compared
def float_division(a, b):
    x, y = a * 0.75, b * 0.5 + 0.25
    return x // y * 100 + x % y


@compared
def shifts(a, b):
    return (a >> abs(b) * 5) + (a >> 40) + (1 << abs(b) * 5) + (a << 3) + (~a & 0xF0 | b ^ 5)


@compared
def powers(a, b):
    return a**5 + b**0 + (a * 0.5) ** 2 + 2**-1


@compared
def operands_of_and_and_or(a, b):
    return (a and b) + 10 * (a or b or 5) + 100 * (not a) + 1000 * (a > 0 and b)


@compared
def chained_comparisons(a, b):
    return (-2 <= a < b != 3) + 2 * (a in (1, 3)) + 4 * (b not in [a, 0]) + 8 * (a < 2**40) + 16 * (a > 0.5)


def note(log, value):
    log[0] = log[0] * 10 + 1
    return value


@compared
def short_circuits(a, b):
    log = [0]
    if note(log, a) > 0 and note(log, b) > 0 or note(log, a) < note(log, b) < note(log, 2):
        log[0] += 1
    return log[0] + any(note(log, it) == 3 for it in (a, b)) + log[0] + all([a, b])


@compared
def a_search_stops_at_its_item(a, b):
    log = [0]
    return (a in (note(log, it) for it in (1, b, 3))) + 10 * log[0] + 10_000 * (TABLE is TABLE)  # noqa: PLR0124


@compared
def builtins(a, b):
    x = a * 0.5
    whole = round(x) + 10 * int(x) + 100 * math.floor(x) + 1000 * math.ceil(x)
    return whole + min(a, b, 2) + max(x, b) + sum((a, b), 5) + float(divmod(a, 3)[1]) + bool(b) + math.fabs(a)


@compared
def branches(a, b):
    if a < 0:
        kind = 1
    elif a == 0:
        kind, b = 2.5, 7
    else:
        kind = b
    return kind * 100 + b


@compared
def copies_are_not_aliases(a, b):
    old = total = a
    for _ in range(3):
        old, total, b = total, total + b, old
    return old * 10000 + total * 100 + b


@compared
def ranges(a, b):
    total = 0
    for k in range(a, b):
        total = total * 2 + k
    for k in range(a, b, -3):
        total += k
    for k in range(b):
        total += 7 * k
    for k in range(5, -1, -1):
        total -= k * k
    if b:
        for k in range(-4, a, b):
            total += k + 5
    return total


@compared
def a_body_cannot_change_its_range(a, b):
    trips, k = 0, 99
    for k in range(a):
        a, k = a + 1, k + 10
        trips += 1
    return trips * 1000 + k


@compared
def differences_of_counters_may_be_negative(a, b):
    total = 0.0
    for k in range(3):
        for j in range(k - 1, k + 2):
            total += (k - 2) * 0.5 + (j - 1 < 0) + max(k - 1, 0) + (k - 2) // 2 + abs(k - 2) - k
    return total


@compared
def break_and_continue(a, b):
    total = 0
    for k in range(10):
        if k == a:
            continue
        total += k
        if k == b:
            break
        total += 100
    return total


@compared
def while_loops(a, b):
    steps = 0
    while a < b:
        a += 2
        if a == 1:
            continue
        steps += 1
    while True:
        last = steps * 2
        if last > 6:
            break
        steps += 3
    return last * 100 + a


@compared
def a_loop_widens_its_variables(a, b):
    total, down, previous = 0, 1, 0
    for k in range(4):
        previous = total
        if k != a:
            total += 0.5
        down -= 1
    return total + 10 * down + 100 * previous


@compared
def unrolled_loops_may_be_left(a, b):
    total = 0
    for k in (0, 1, 3, 8):
        if k == a:
            continue
        for j, weight in enumerate([2, 3]):
            if j == b:
                break
            total += weight
        if k == b:
            break
        total += 100
    return total


def find(limit, wanted=3, *, scale):
    for row in range(limit):
        for column in (0, 1):
            while column < 3:
                if row * column == wanted:
                    return row * scale, column
                column += 2
    if limit < 0:
        return -1, -1
    return 0.5, limit


@compared
def helpers_return_from_anywhere(a, b):
    total = 0
    for _ in range(2):
        row, column = find(a, b, scale=10)
        total += row + column * 1000 + find(b, scale=1)[0]
    return total


def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


@compared
def constants(a, b):
    assert len(TABLE) == 3
    return factorial(5) + TABLE[-1][0] * a + (37).bit_length() + math.sqrt(4) + (b if TABLE[0] > 5 else None)


@compared
def lists_are_shared(a, b):
    items = [a, 0, 0]
    alias = items
    for k in range(b):
        alias[1] += k
        if k == a:
            items[-1] = 5
    items.append(1)
    for at, item in enumerate(items):
        if at + 1 < len(items):
            items[at + 1] += item
    item = 2
    return sum([item * weight for item, weight in zip(alias, (1, 10, 100, 1000)) if weight != 10]) + item  # noqa: B905


@compared
def matches(a, b):
    match a:
        case -1 | 1:
            return 10
        case 3 if b > 0:
            b = 20
        case _:
            b += 1
    return b


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda it: it.__name__)
def test_it_is_pythons(any_device, function):
    pairs = list(itertools.product(INTEGERS, repeat=2))
    a, b = np.array(pairs, np.int32).T.copy()
    out = np.full(len(pairs), np.nan)
    apply[1](a, b, out, function)
    assert out.tolist() == [function(*pair) for pair in pairs]


def test_floats_divide_as_numpys_do(device):
    @sg.kernel(block=128)
    def divide(a: sg.Input[sg.f32], b: sg.Input[sg.f32], out: sg.Output[sg.f32, 2]):
        i = sg.thread_pos
        out[0, i], out[1, i], out[2, i], out[3, i] = (
            a[i] // b[i],
            a[i] % b[i],
            min(a[i], b[i]),
            max(a[i], b[i]),
        )

    numbers = [1.0, 0.1, -0.1, -7.5, 3.0, 1e-3, math.inf, -math.inf, math.nan]
    a, b = np.array(list(itertools.product([0.0, -0.0, *numbers], numbers)), np.float32).T.copy()
    out = np.empty((4, len(a)), np.float32)
    divide[1](a, b, out)
    with np.errstate(invalid="ignore"):
        wanted = np.array([a // b, a % b, list(map(min, a, b)), list(map(max, a, b))])
    assert_array_equal(out, wanted)
    assert_array_equal(np.signbit(out[wanted == 0]), np.signbit(wanted[wanted == 0]))


def test_mixed_types_lose_nothing(device):
    @sg.kernel(block=1)
    def mix(out: sg.Output[sg.f64], big: sg.u32, negative: sg.i32, byte: sg.u8, half: sg.f16, single: sg.f32):
        out[0], out[1], out[2] = big + negative, big > negative, byte + big
        out[3], out[4], out[5] = half + single, big == single, byte + 200
        wrapping: sg.u8 = 0
        for k in range(30):
            wrapping += k
        total = 0.1
        for _ in range(1):
            total += out[5]
        out[6], out[7] = wrapping, total

    out = np.zeros(8)
    mix[1](out, 2**31 + 1, -5, 100, 1.5, 2**31)
    assert out.tolist() == [2**31 - 4, 1, 2**31 + 101, 2**31, 0, 44, 435 % 256, 44.1]


SCALE, FACTOR = np.float32(1000), np.int32(100)


def shifts_by_declared_counts(byte, count, half, wide):
    return byte << count, (byte >> count) + 250, count << 30 << wide, byte << FACTOR // 25, byte << 1


def numpys_scalars(byte, count, half, wide):
    return half * SCALE, half * (2 * SCALE), byte * FACTOR, byte * -max(FACTOR, 1), byte * int(FACTOR)


def literals_beside_a_narrow_float(byte, count, half, wide):
    return 2**-30 if count else half, 2049 if count else half, 1e9 if count else half


def a_wide_counter_is_plain(byte, count, half, wide):
    total = 0.0
    for k in range(wide):
        total += (k - 2) * 0.5
    return (total,)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    "function",
    [shifts_by_declared_counts, numpys_scalars, literals_beside_a_narrow_float, a_wide_counter_is_plain],
)
def test_declared_types_combine_as_numpys_do(device, function):
    @sg.kernel(block=1)
    def run(out: sg.Output[sg.f64], byte: sg.u8, count: sg.u32, half: sg.f16, wide: sg.u64):
        for at, result in enumerate(function(byte, count, half, wide)):
            out[at] = result

    given = np.uint8(200), np.uint32(3), np.float16(200), np.uint64(3)
    wanted = [float(it) for it in function(*given)]
    out = np.zeros(len(wanted))
    run[1](out, *given)
    assert out.tolist() == wanted


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_constant_keeps_its_numpy_type():
    @sg.kernel(block=1)
    def scale(out: sg.Output[sg.f64], byte: sg.u8, C: sg.Constant):
        out[0] = byte * C

    out = np.zeros(1)
    for constant in (2, np.int64(2), np.uint8(2), 0.1, np.float32(0.1), np.float64(0.1)):
        scale[1](out, 201, constant)
        assert out[0] == np.uint8(201) * constant


def test_cdiv_takes_numpys_unsigned_scalars():
    assert sg.cdiv(1000, np.uint32(256)) == sg.cdiv(np.uint64(1024), 256) == sg.cdiv(np.uint8(255), 64) == 4


def test_a_view_of_a_row_ends_with_the_row(device):
    @sg.kernel(block=1)
    def lengths(out: sg.Output[sg.u32], n: sg.u32):
        tile = sg.shared(sg.f32, (4, 8))
        for at, part in enumerate((tile, tile[0], tile[n], tile[n:3], tile[n, 4:], tile[n + 3])):
            out[at] = len(sg.view(sg.f32x4, part))

    out = np.zeros(6, np.uint32)
    lengths[1](out, 1)
    assert out.tolist() == [8, 2, 2, 4, 1, 0]


def test_a_range_or_a_tensor_keeps_its_numbers_from_step_to_step(any_device):
    @sg.kernel(block=1)
    def carry(out: sg.Output[sg.u32]):
        table, k = sg.local_array(sg.u32, (2, 4)), 0
        for j in range(4):
            table[0, j] = 10**3 * j
        for _ in sg.pipelined(3, stages=2):
            with sg.step():
                trips, column = range(k), table[:, k]
                k += 1
            with sg.step():
                out[0] += column[0]
                for _j in trips:
                    out[0] += 1

    out = np.zeros(1, np.uint32)
    carry[1](out)
    assert out[0] == 3003


@pytest.mark.parametrize("index", ["u32", "u64"])
def test_negative_indices_and_slices_count_from_the_end(device, index):
    @sg.kernel(block=15, index=index)
    def gather(x: sg.Input[sg.i32], out: sg.Output[sg.i32, 2]):
        k, row = sg.thread_pos - 7, out[sg.thread_pos]
        row[0], row[1], row[2] = x[k], x[sg.i8(k)], x[-2]
        row[3], row[4], row[5], row[-1] = len(x[k:]), len(x[1:k]), x[k:][0], x[-3:-1][-1]

    x, out = [1, 2, 3, 4, 5], np.empty((15, 7), np.int32)
    gather[1](np.array(x, np.int32), out)
    for k, row in zip(range(-7, 8), out.tolist(), strict=True):
        item = x[k] if -5 <= k < 5 else 0
        assert row == [item, item, 4, len(x[k:]), len(x[1:k]), (x[k:] or [0])[0], 4]


def test_each_dimension_of_a_tensor_has_its_own_bounds(device):
    @sg.kernel(block=(6, 6))
    def window(x: sg.Input[sg.i32, 3], out: sg.Output[sg.i32, 2]):
        part = x[-1, 1:, :3]
        out[sg.thread_pos_y, sg.thread_pos_x] = part[sg.thread_pos_y][sg.thread_pos_x] + 1000 * part.shape[0]

    x, whole = np.arange(60, dtype=np.int32).reshape(5, 4, 3).T, np.zeros((8, 8), np.int32)
    window[1](x, whole[:5, :4])
    wanted = np.zeros_like(whole)
    wanted[:5, :4] = 3000
    wanted[:3, :3] += x[-1, 1:, :3]
    assert_array_equal(whole, wanted)


OFFSET = 1


class Settings:
    scale = 1


def offset(times=1):
    return OFFSET * times


def test_a_launch_sees_the_present_values_of_outside_names(monkeypatch):
    @sg.kernel(block=1)
    def read(out: sg.Output[sg.f32]):
        out[0] = offset() + 10 * Settings.scale + 100 * abs(enclosing)

    def result():
        out = np.zeros(1, np.float32)
        read[1](out)
        return out[0]

    enclosing = 1
    assert result() == 111
    monkeypatch.setitem(globals(), "OFFSET", 2)
    assert result() == 112
    monkeypatch.setattr(Settings, "scale", np.float32(3))
    assert result() == 132
    enclosing = 4
    assert result() == 432
    monkeypatch.setitem(globals(), "abs", factorial)
    assert result() == 2432
    monkeypatch.setattr(offset, "__defaults__", (2,))
    assert result() == 2434


def test_constants_that_python_calls_equal_are_told_apart():
    @sg.kernel(block=1)
    def show(out: sg.Output[sg.f32], C: sg.Constant):
        out[0] = math.copysign(1 if type(C) is int else 2 if type(C) is bool else 3, C)

    out, seen = np.zeros(1, np.float32), []
    for constant in (0, False, 0.0, -0.0):
        show[1](out, C=constant)
        seen.append(out[0])
    assert seen == [1, 2, 3, -3]
