"""Dropout that stores no mask: whether an element is kept depends only on the seed and its position."""

import scopegen as sg


@sg.kernel(block=256)
def dropout_kernel(x: sg.Input[sg.f32], y: sg.Output[sg.f32], p: sg.f32, seed: sg.u64):
    i = sg.absolute_pos
    y[i] = x[i] / (1 - p) if sg.random(seed, i) >= p else 0


def dropout(x, y, p, seed):
    dropout_kernel[sg.cdiv(len(x), 256)](x, y, p, seed)
