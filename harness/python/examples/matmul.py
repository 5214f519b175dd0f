"""`c = a @ b` on the matrix unit, for any sizes and strides.

A block makes 64 rows by 64 columns of `c`, and takes 32 of the inner dimension a trip. All its threads copy, and
four of its warps multiply 16 rows each. The scheduler overlaps the copies of later trips with the products.
"""

import scopegen as sg

A, B, SUMS = sg.Fragment("a", sg.f16), sg.Fragment("b", sg.f16), sg.Fragment("accumulator", sg.f32)


@sg.kernel(block=256)
def matmul_kernel(a: sg.Input[sg.f16, 2], b: sg.Input[sg.f16, 2], c: sg.Output[sg.f16, 2]):
    top, left, row = sg.block_pos_y * 64, sg.block_pos_x * 64, sg.thread_pos // sg.warp_size * 16
    sums = [sg.matrix(SUMS) for _ in range(4)]
    for trip in sg.pipelined(sg.cdiv(a.shape[1], 32), stages=3):
        # Eight more columns put the rows in different banks.
        a_tile, b_tile = sg.shared(sg.f16, (64, 40)), sg.shared(sg.f16, (32, 72))
        with sg.step():
            for start in sg.unroll(0, 64 * 32, sg.block_size):
                i, k = divmod(start + sg.thread_pos, 32)
                sg.copy_async(a_tile, (i, k), a, (top + i, trip * 32 + k))
                k, j = divmod(start + sg.thread_pos, 64)
                sg.copy_async(b_tile, (k, j), b, (trip * 32 + k, left + j))
        with sg.step():
            if row < 64:
                for k in (0, 16):
                    factor = sg.matrix_load(A, a_tile[row:, k:], 40)
                    for j in sg.unroll(4):
                        other = sg.matrix_load(B, b_tile[k:, 16 * j :], 72)
                        sums[j] = sg.matrix_mul_add(factor, other, sums[j])
    c_tile = sg.shared(sg.f32, (64, 64))
    if row < 64:
        for j in sg.unroll(4):
            sg.matrix_store(c_tile[row:, 16 * j :], 64, sums[j])
    sg.barrier()
    for at in range(sg.thread_pos, 64 * 64, sg.block_size):
        i, j = divmod(at, 64)
        c[top + i, left + j] = c_tile[i, j]


def matmul(a, b, c):
    if a.shape[1] != b.shape[0] or tuple(c.shape) != (a.shape[0], b.shape[1]):
        raise ValueError("the shapes do not make a product")
    matmul_kernel[sg.cdiv(c.shape[1], 64), sg.cdiv(c.shape[0], 64)](a, b, c)
