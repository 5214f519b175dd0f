"""The examples against NumPy, and every other kernel that the GPU's checks run."""

import kernels
import numpy as np
import pytest
from add import add
from dropout import dropout
from layer_norm import layer_norm
from matmul import matmul
from numpy.testing import assert_allclose, assert_array_equal
from softmax import softmax, softmax_kernel

import scopegen as sg

random = np.random.default_rng(0)


def test_add(device):
    x, y, out = random.standard_normal((3, 1003), np.float32)
    add(x, y, out)
    assert_array_equal(out, x + y)


@pytest.mark.parametrize("columns", [1, 300])
def test_softmax(any_device, columns):
    x = (30 * random.standard_normal((columns, 2), np.float32)).T
    powers = np.exp(x - x.max(1, keepdims=True), dtype=np.float64)
    wanted = powers / powers.sum(1, keepdims=True)
    y = np.full(x.shape, np.nan, np.float32)
    softmax(x, y)
    assert_allclose(y, wanted, rtol=1e-5, atol=1e-38)
    for constants in softmax_kernel.candidates:
        y[:] = np.nan
        sg.parse(softmax_kernel.text(**constants))[2](x, y)
        assert_allclose(y, wanted, rtol=1e-5, atol=1e-38)


def test_layer_norm(device):
    x = (random.standard_normal((2, 700)) - 2).astype(np.float16)
    weight, bias = random.random((2, 700)).astype(np.float16)
    y, (means, scales) = np.empty_like(x), np.empty((2, 2), np.float32)
    layer_norm(x, weight, bias, y, means, scales)
    exact = x.astype(np.float64)
    mean, scale = exact.mean(1, keepdims=True), (exact.var(1, keepdims=True) + 1e-5) ** -0.5
    assert_allclose([means, scales], [mean[:, 0], scale[:, 0]], rtol=1e-5)
    assert_allclose(y, (exact - mean) * scale * weight + bias, rtol=1e-3, atol=1e-5)


def philox(seed, counter):
    words, key = [counter % 2**32, counter >> 32, 0, 0], [seed % 2**32, seed >> 32]
    for _ in range(10):
        first, second = divmod(0xD2511F53 * words[0], 2**32), divmod(0xCD9E8D57 * words[2], 2**32)
        words = [second[0] ^ words[1] ^ key[0], second[1], first[0] ^ words[3] ^ key[1], first[1]]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return words


def test_dropout(device):
    # The generator's published answer for a counter and a key of zeros.
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    x, seed = random.standard_normal(500, np.float32), 2**63 + 5
    y = np.empty_like(x)
    dropout(x, y, 0.25, seed)
    is_kept = [philox(seed, i)[0] >= 2**30 for i in range(500)]
    assert_array_equal(y, np.where(is_kept, x / np.float32(0.75), 0))


@pytest.mark.parametrize(("m", "n", "k"), [(70, 9, 33), (5, 64, 170), (1, 1, 0)])
def test_matmul(any_device, m, n, k):
    a, b = (
        random.standard_normal((m, k)).astype(np.float16),
        random.standard_normal((n, k)).astype(np.float16).T,
    )
    c = np.full((m, n), np.nan, np.float16)
    matmul(a, b, c)
    assert_allclose(c, a.astype(np.float64) @ b, rtol=1e-3, atol=1e-4)


def test_the_other_kernels_of_the_checks_on_a_gpu(device, tmp_path):
    x, y, out = np.ones((3, 1024), np.float32)
    kernels.saxpy[4](x, y, 2.0)
    kernels.launch_increment(y)
    kernels.adding(100.0)[4](y)
    kernels.copy_vectors[1](y, x)
    kernels.new_module(tmp_path, "scopegen", 3)()(x, y, out, 1024, 4)
    kernels.stray_store[1](out, 1)
    kernels.copy_matrix[2, 2](out.reshape(32, 32).T, y.reshape(32, 32))
    assert_array_equal(y, np.where(np.arange(1024) == 32, 1, 211))
