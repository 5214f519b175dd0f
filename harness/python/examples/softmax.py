"""The softmax of each row of a matrix, with a block to a row."""

import math

import scopegen as sg


@sg.autotune(BLOCK=[64, 256, 1024])
@sg.kernel(block="BLOCK")
def softmax_kernel(x: sg.Input[sg.f32, 2], y: sg.Output[sg.f32, 2], BLOCK: sg.Constant[int]):
    row, out = x[sg.block_pos], y[sg.block_pos]
    columns = range(sg.thread_pos, len(row), BLOCK)
    top, total = -math.inf, 0.0
    for j in columns:
        top = max(top, row[j])
    top = sg.block_max(top)
    for j in columns:
        total += math.exp(row[j] - top)
    total = sg.block_sum(total)
    for j in columns:
        out[j] = math.exp(row[j] - top) / total


def softmax(x, y):
    softmax_kernel[len(x)](x, y)
