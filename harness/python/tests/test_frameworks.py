"""PyTorch's and JAX's arrays on the host. These are skipped where those are not installed."""

import pytest
from kernels import saxpy

import scopegen as sg

torch = pytest.importorskip("torch")
checks = pytest.importorskip("checks")


@pytest.mark.parametrize(
    "name",
    ["add_matches", "softmax_matches", "layer_norm_matches", "dropout_matches", "matmul_matches", "refusals"],
)
def test_the_checks_for_a_gpu_pass_on_the_host(name):
    getattr(checks, name)("cpu")


def test_jax():
    pytest.importorskip("jax")
    checks.jax_arrays("cpu")


@pytest.mark.parametrize(
    ("dtype", "elem"), [("bfloat16", "bf16"), ("float8_e4m3fn", "f8e4m3"), ("bool", "bool")]
)
def test_types_that_numpy_lacks(dtype, elem):
    @sg.kernel(block=2)
    def widen(x: sg.Input[getattr(sg, elem)], y: sg.Output[sg.f32]):
        y[sg.thread_pos] = x[sg.thread_pos]

    x, y = torch.tensor([0.0, 1.5]).to(getattr(torch, dtype)), torch.ones(2)
    widen[1](x, y)
    assert torch.equal(y, x.float())


@pytest.mark.parametrize("make", [lambda x: x.to("meta"), lambda x: x.to_sparse(), lambda x: (x * 1j).conj()])
def test_a_tensor_that_is_more_than_its_memory_is_refused(make):
    with pytest.raises(sg.LaunchError, match="`x` "):
        saxpy[1](make(torch.ones(4)), torch.ones(4), 1)


def test_autograd_notices_an_overwritten_tensor():
    weight, x = torch.nn.Parameter(torch.ones(4)), torch.ones(4)
    loss = (weight * x).sum()
    with torch.no_grad():
        saxpy[1](weight, x, 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        saxpy[1](x, torch.ones(4), 1)


@pytest.mark.parametrize("kept_bytes", [0, 16, 31])
def test_a_tensor_that_reaches_past_its_shrunk_storage_is_refused(kept_bytes):
    whole, y = torch.ones(16), torch.zeros(4)
    x = whole[4:8]
    whole.untyped_storage().resize_(32)
    saxpy[1](x, y, 1)
    whole.untyped_storage().resize_(kept_bytes)
    with pytest.raises(sg.LaunchError, match=r"`x` .* has been freed"):
        saxpy[1](x, y, 1)
    assert y.tolist() == [1] * 4


def test_a_tangent_is_refused_outside_a_function_that_carries_it():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            y = torch.zeros(4)
            saxpy[1](x, y, 2)
            return y

        @staticmethod
        def jvp(context, tangent):
            return Double.forward(context, tangent)

    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones(4), torch.full((4,), 3.0))
        with pytest.raises(sg.LaunchError, match="`x` has a tangent"):
            saxpy[1](dual, torch.ones(4), 1)
        with pytest.raises(sg.LaunchError, match="`y` has a tangent"):
            saxpy[1](dual.detach(), dual, 1)
        assert [it.tolist() for it in forward_ad.unpack_dual(Double.apply(dual))] == [[2] * 4, [6] * 4]


def test_a_compiled_graph_refuses_only_tensors_with_a_tangent():
    @torch.compile(fullgraph=True, backend="aot_eager")
    def run(x):
        y = torch.zeros(4)
        saxpy[1](x, y, 2)
        return y

    forward_ad, x = torch.autograd.forward_ad, torch.ones(4)
    with forward_ad.dual_level():
        assert run(x).tolist() == [2] * 4
        with torch.inference_mode():
            saxpy[1](x, torch.ones(4), 2)
        with pytest.raises(sg.LaunchError, match="`x` has a tangent"):
            run(forward_ad.make_dual(x, x.clone()))


def test_a_whole_graph_is_compiled():
    checks.traced("cpu")


@sg.kernel(block=1)
def scan(x: sg.Input[sg.f32], y: sg.Output[sg.f32]):
    for i in range(1, len(x)):
        y[i] = x[i - 1] + x[i]


def test_inductor_keeps_an_output_apart_from_the_input_that_it_is_a_clone_of():
    @torch.compile(fullgraph=True)
    def run(a):
        x = a @ a
        y = x.clone()
        scan[1](x, y)
        return y

    assert run(torch.ones(2, 2)).tolist() == [[2, 4], [4, 4]]


def test_an_input_in_a_compiled_graph_sees_the_writes_to_it():
    @torch.compile(fullgraph=True, backend="aot_eager")
    def run(x, is_view):
        y = x + 1
        scan[1](y[:3] if is_view else y, y)
        return y

    assert run(torch.zeros(4), False).tolist() == [1, 2, 3, 4]
    with pytest.raises(RuntimeError, match="`x` shares its storage"):
        run(torch.zeros(4), True)


def test_a_compiled_graph_follows_its_kernel_sizes_and_constants():
    def make(sign):
        @sg.kernel(block=4)
        def fill(y: sg.Output[sg.f32], n: sg.u32, seed: sg.u64, KIND: sg.Constant, IS_ON: sg.Constant = True):
            y[sg.absolute_pos] += sign * (n + seed % 2 + 100 * (KIND == "more") * IS_ON)

        return fill

    @torch.compile(fullgraph=True, backend="aot_eager")
    def run(kernel, x, kind):
        y = x + 1
        kernel[lambda it: (sg.cdiv(len(y), 4),)](y[1:], len(y), 2**63 + 1, KIND=kind, IS_ON=True)
        return y

    plus, minus = make(1), make(-1.0)
    for kernel, length, kind, added in [
        (minus, 5, "", -6),
        (minus, 9, "more", -110),
        (plus, 30, "more", 131),
    ]:
        assert run(kernel, torch.zeros(length), kind).tolist() == [1] + [1 + added] * (length - 1)
