"""The forward pass of layer normalisation. It keeps each row's mean and scale, which a backward pass needs."""

import scopegen as sg


@sg.kernel(block=256)
def layer_norm_kernel(
    x: sg.Input[sg.f16, 2],
    weight: sg.Input[sg.f16],
    bias: sg.Input[sg.f16],
    y: sg.Output[sg.f16, 2],
    means: sg.Output[sg.f32],
    scales: sg.Output[sg.f32],
    epsilon: sg.f32,
):
    row, out = x[sg.block_pos], y[sg.block_pos]
    columns = range(sg.thread_pos, len(row), sg.block_size)
    total, squares = sg.f32(0), sg.f32(0)
    for j in columns:
        total += row[j]
    mean = sg.block_sum(total) / len(row)
    for j in columns:
        squares += (row[j] - mean) ** 2
    scale = sg.rsqrt(sg.block_sum(squares) / len(row) + epsilon)
    for j in columns:
        out[j] = (row[j] - mean) * scale * weight[j] + bias[j]
    if sg.thread_pos == 0:
        means[sg.block_pos], scales[sg.block_pos] = mean, scale


def layer_norm(x, weight, bias, y, means, scales, epsilon=1e-5):
    layer_norm_kernel[len(x)](x, weight, bias, y, means, scales, epsilon)
