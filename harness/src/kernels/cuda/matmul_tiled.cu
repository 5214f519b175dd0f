constexpr unsigned TILE = 16;

extern "C" __global__ void matmul_tiled(const float* a, const float* b, float* c,
                                        unsigned m, unsigned n, unsigned k,
                                        unsigned a_len, unsigned b_len, unsigned c_len) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0.0f;
    for (unsigned start = 0; start < k; start += TILE) {
        unsigned from_a = row * k + start + x, from_b = (start + y) * n + column;
        a_tile[y][x] = start + x < k && from_a < a_len ? a[from_a] : 0.0f;
        b_tile[y][x] = from_b < b_len ? b[from_b] : 0.0f;
        __syncthreads();
        for (unsigned i = 0; i < TILE; i++) sum = fmaf(a_tile[y][i], b_tile[i][x], sum);
        __syncthreads();
    }
    if (row < m && column < n && row * n + column < c_len) c[row * n + column] = sum;
}
