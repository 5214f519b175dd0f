extern "C" __global__ void block_sum(const float* x, float* sums,
                                     unsigned x_len, unsigned sums_len) {
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    float sum = reduce(i < x_len ? x[i] : 0.0f, [](float a, float b) { return a + b; });
    if (threadIdx.x == 0 && blockIdx.x < sums_len) sums[blockIdx.x] = sum;
}
