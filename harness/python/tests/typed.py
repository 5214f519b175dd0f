"""Typed use of the package, which `mypy --strict` must accept."""

from typing import Literal

import scopegen as sg


@sg.autotune(BLOCK=[32, 64])
@sg.kernel(block="BLOCK")
def scale(x: sg.Input[sg.f16, Literal[2]], y: sg.Output[sg.f32], a: sg.f32, BLOCK: sg.Constant[int]) -> None:
    for j in range(sg.thread_pos, x.shape[1], BLOCK):
        y[j] = sg.sqrt(a * sg.f32(x[0, j]) + 1)


def launch(x: object, y: object) -> bytes:
    with sg.device("cpu"):
        scale[lambda constants: constants["BLOCK"] // 32](x, y, 2.0)
    return scale.compile("sm_90", BLOCK=32).code
