extern "C" __global__ void softmax(const float* x, float* out, unsigned columns,
                                   unsigned x_len, unsigned out_len) {
    unsigned row = blockIdx.x * columns, first = row + threadIdx.x, end = row + columns;
    auto load = [&](unsigned i) { return i < x_len ? x[i] : 0.0f; };

    float top = __int_as_float(0xff800000);
    for (unsigned i = first; i < end; i += THREADS) top = fmaxf(top, load(i));
    top = reduce(top, [](float a, float b) { return fmaxf(a, b); });

    float sum = 0.0f;
    for (unsigned i = first; i < end; i += THREADS) sum += expf(load(i) - top);
    float scale = 1.0f / reduce(sum, [](float a, float b) { return a + b; });

    for (unsigned i = first; i < end; i += THREADS)
        if (i < out_len) out[i] = expf(load(i) - top) * scale;
}
