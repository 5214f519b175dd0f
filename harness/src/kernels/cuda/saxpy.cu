extern "C" __global__ void saxpy(const float* x, const float* y, float* out, float a,
                                 unsigned x_len, unsigned y_len, unsigned out_len) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < out_len) out[i] = fmaf(a, i < x_len ? x[i] : 0.0f, i < y_len ? y[i] : 0.0f);
}
