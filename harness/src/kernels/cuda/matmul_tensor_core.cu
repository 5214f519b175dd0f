#include <mma.h>
using namespace nvcuda::wmma;

constexpr unsigned TILE = 16;

extern "C" __global__ void matmul_tensor_core(const half* a, const half* b, float* c,
                                              unsigned m, unsigned n, unsigned k,
                                              unsigned a_len, unsigned b_len, unsigned c_len) {
    unsigned across = n / TILE;
    unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    unsigned warps = gridDim.x * (blockDim.x / 32);
    for (unsigned tile = warp; tile < m / TILE * across; tile += warps) {
        unsigned row = tile / across * TILE, column = tile % across * TILE;
        fragment<accumulator, TILE, TILE, TILE, float> sum;
        fill_fragment(sum, 0.0f);
        for (unsigned i = 0; i < k; i += TILE) {
            fragment<matrix_a, TILE, TILE, TILE, half, row_major> left;
            fragment<matrix_b, TILE, TILE, TILE, half, row_major> right;
            load_matrix_sync(left, a + row * k + i, k);
            load_matrix_sync(right, b + i * n + column, n);
            mma_sync(sum, left, right, sum);
        }
        store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
    }
}
