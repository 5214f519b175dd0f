"""What must work on an NVIDIA GPU. Each function takes PyTorch's name for a device, and raises if it fails."""

import gc
from contextlib import contextmanager

import kernels
import numpy as np
import torch
from add import add
from dropout import dropout
from kernels import saxpy
from layer_norm import layer_norm
from matmul import matmul
from softmax import softmax, softmax_kernel
from torch.testing import assert_close

import scopegen as sg

# About 50 ms for `torch.cuda._sleep`, so that work on the wrong stream would overtake it.
DELAY = 100_000_000


def size(device, on_gpu, elsewhere):
    return elsewhere if device == "cpu" else on_gpu


def add_matches(device):
    x, y, out = torch.randn(3, size(device, 1_000_003, 1003), device=device).unbind()
    add(x, y, out)
    assert torch.equal(out, x + y)


def softmax_matches(device):
    x = 4 * torch.randn(size(device, 1500, 3), 781, device=device)
    y = torch.empty_like(x)
    softmax(x, y)
    assert_close(y, torch.softmax(x, 1), rtol=1e-5, atol=1e-12)
    print("seconds for each of", softmax_kernel.candidates, softmax_kernel.timings)


def layer_norm_matches(device):
    rows, columns = size(device, (1000, 4099), (3, 300))
    x = (torch.randn(rows, columns, device=device) - 2).half()
    weight, bias = torch.rand(2, columns, device=device).half().unbind()
    y, (means, scales) = torch.empty_like(x), torch.empty(2, rows, device=device).unbind()
    layer_norm(x, weight, bias, y, means, scales)
    wanted = torch.native_layer_norm(x.float(), (columns,), weight.float(), bias.float(), 1e-5)
    assert_close((y, means, scales), (wanted[0].half(), wanted[1].flatten(), wanted[2].flatten()))


def dropout_matches(device):
    length = size(device, 1_000_000, 2000)
    x = torch.rand(length, device=device) + 1
    y, again, other = torch.empty(3, length, device=device).unbind()
    for out, seed in ((y, 7), (again, 7), (other, 8)):
        dropout(x, out, 0.25, seed)
    kept = y != 0
    assert_close(y, torch.where(kept, x / 0.75, 0))
    assert abs(kept.float().mean().item() - 0.75) < 5 * (0.25 * 0.75 / length) ** 0.5
    assert torch.equal(y, again) and not torch.equal(y, other)
    interpreted = torch.empty(1000)
    dropout(x[:1000].cpu(), interpreted, 0.25, 7)
    assert torch.equal(y[:1000].cpu(), interpreted)


def matmul_matches(device):
    m, n, k = size(device, (1000, 777, 530), (70, 20, 40))
    a, b = torch.randn(m, k, device=device).half(), torch.randn(n, k, device=device).half().T
    c = torch.empty(m, n, device=device, dtype=torch.half)
    matmul(a, b, c)
    assert_close(c, (a.double() @ b.double()).half(), rtol=1e-3, atol=1e-3)


def autotune_leaves_one_update(device):
    y = torch.zeros(size(device, 1 << 22, 500), device=device)
    kernels.launch_increment(y)
    kernels.launch_increment(y)
    assert bool((y == 2).all()) and len(kernels.increment.choices) == 1
    [timings] = kernels.increment.timings.values()
    assert all(isinstance(seconds, float) for seconds in timings), timings
    print("seconds for each of", kernels.increment.candidates, timings)


@contextmanager
def refused(words):
    try:
        yield
    except sg.LaunchError as error:
        print("refused:", error)
        assert words in str(error)
    else:
        raise AssertionError(f"not refused: {words}")


def refusals(device):
    x, y = torch.ones(1024, device=device), torch.zeros(1024, device=device)
    freed = torch.ones(2048, device=device)
    first_half, second_half = freed.view(2, 1024).unbind()
    freed.untyped_storage().resize_(0)
    launches = {
        "`x` holds f32, but was given f64": lambda: saxpy[4](x.double(), y, 1.0),
        "`x` has rank 2": lambda: kernels.copy_matrix[2, 2](x, y.view(32, 32)),
        "`x` must be aligned to 16": lambda: kernels.copy_vectors[1](x[1:5], y),
        "`x` must be contiguous": lambda: saxpy[4](x[::2], y, 1.0),
        "`y` is written by the kernel": lambda: kernels.copy_matrix[2, 2](
            x.view(32, 32), y[:32].expand(32, 32)
        ),
        "`x` was given an array whose memory has been freed": lambda: saxpy[4](first_half, y, 1.0),
        "`y` was given an array whose memory has been freed": lambda: saxpy[4](x, second_half, 1.0),
        "`x` requires a gradient": lambda: saxpy[4](x.clone().requires_grad_(), y, 1.0),
        "`x` is a negated view": lambda: saxpy[4](torch._neg_view(x), y, 1.0),
        "`a` is a number": lambda: saxpy[4](x, y, x[0]),
        "70000 blocks along y": lambda: saxpy[1, 70_000](x, y, 1.0),
    }
    if device != "cpu":
        launches["`y` is on cuda:0, but `x` is on cpu"] = lambda: saxpy[4](np.ones(1024, np.float32), y, 1.0)
    for words, launch in launches.items():
        with refused(words):
            launch()
    assert not y.any()


def side_stream(device):
    x, y = torch.zeros(2, 1000, device=device).unbind()
    saxpy[4](x, y, 2.0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY)
        x.fill_(1)
        saxpy[4](x, y, 2.0)
        z = y + 1
    torch.cuda.synchronize()
    assert bool((z == 3).all())


def cuda_graph(device):
    x, y = torch.ones(1000, device=device), torch.zeros(1000, device=device)
    graph, dropped = torch.cuda.CUDAGraph(), kernels.adding(100.0)
    saxpy[4](x, y, 0.0)
    dropped[0](y)
    with torch.cuda.graph(graph):
        saxpy[4](x, y, 2.0)
        dropped[4](y)
    assert not y.any()
    # Enough kernels come and go for any that is not held to be unloaded.
    del dropped
    gc.collect()
    for amount in range(200):
        kernels.adding(float(amount))[0](y)
    graph.replay()
    x.fill_(3)
    graph.replay()
    assert bool((y == 208).all())


def first_launch_in_a_graph(device):
    y, graph = torch.zeros(1000, device=device), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.adding(5.0)[4](y)
    graph.replay()
    assert bool((y == 5).all())


def model(x, scale):
    y = x * 3
    saxpy[sg.cdiv(x.numel(), 256)](x, y, scale)
    out = torch.empty_like(y)
    softmax(y, out)
    return out + 1


def compiled(device, backend="inductor", mode=None):
    function = torch.compile(model, fullgraph=True, backend=backend, mode=mode)
    for _ in range(3):
        x = torch.randn(4, 300, device=device)
        assert_close(function(x, 2.0), torch.softmax(x * 5, 1) + 1)


def traced(device):
    compiled(device, backend="aot_eager")


def compiled_into_graphs(device):
    compiled(device, mode="reduce-overhead")


def fault_names_the_kernel(device):
    y = torch.zeros(1, device=device)
    torch.cuda.synchronize()
    kernels.stray_store[1](y, 1 << 42)
    try:
        sg.synchronise()
    except sg.KernelFault as fault:
        print("fault:", fault)
        assert "`stray_store`" in str(fault)
    else:
        raise AssertionError("no fault")


def cupy_arrays(device):
    import cupy

    x, y = cupy.asarray(np.ones(1000, np.float32)), cupy.asarray(np.zeros(1000, np.float32))
    saxpy[4](x, y, 2.0)
    assert (y.get() == 2).all()
    with refused("`x` "):
        saxpy[4](x[::-1], y, 1.0)

    # Only a launch on CuPy's current stream is captured.
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        saxpy[4](x, y, 2.0)
        graph = stream.end_capture()
        assert (y.get() == 2).all()
        graph.launch(stream)
        stream.synchronize()
        assert (y.get() == 4).all()


def two_libraries(device):
    import cupy

    x, y = torch.zeros(1000, device=device), cupy.asarray(np.zeros(1000, np.float32))
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY)
        x.fill_(1)
        saxpy[4](x, y, 2.0)
    assert (y.get() == 2).all()


def jax_arrays(device):
    import jax

    x, y = jax.numpy.arange(1000, dtype="float32") * 2, torch.zeros(1000, device=device)
    assert (x.device.platform == "cpu") == (device == "cpu")
    saxpy[4](x, y, 2.0)
    assert np.array_equal(y.cpu().numpy(), np.arange(1000) * 4)
    with refused("`y` is written by the kernel, but was given a read-only array"):
        saxpy[4](x, x + 1, 2.0)
    out = x + 1
    saxpy[4](x, sg.writable(out), 2.0)
    assert np.array_equal(np.asarray(out), np.arange(1000) * 6 + 1)
