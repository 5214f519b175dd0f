"""Adds two vectors. Reads past an array's end give zero and writes there are dropped, so it needs no mask."""

import scopegen as sg


@sg.kernel(block=256)
def add_kernel(x: sg.Input[sg.f32], y: sg.Input[sg.f32], out: sg.Output[sg.f32]):
    i = sg.absolute_pos
    out[i] = x[i] + y[i]


def add(x, y, out):
    add_kernel[sg.cdiv(len(out), 256)](x, y, out)
