"""Times the library's 8-bit products and attention beside their peers: `python3 tensor_cores.py SCOPEGEN TUTORIAL`.

It needs a Hopper GPU. TUTORIAL is the path of `06-fused-attention.py` from Triton's tutorials, which takes f16 where
the others take bf16. Each peer is timed as `scopegen bench` times ours, and checked against another of PyTorch's.
"""

import importlib.util
import json
import multiprocessing
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise
from types import ModuleType

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

Run = Callable[[], torch.Tensor]
# A peer's name, its call, and the results that it should give.
Peer = tuple[str, Run, torch.Tensor]

TURNS, LAUNCHES = 3, 20
# Whether it is causal, and whether Triton gives warps roles, which on Hopper it can only if not.
TRITON_FORMS = [(False, False), (False, True), (True, False)]


def seconds(run: Run) -> float:
    times = []
    for _ in range(TURNS):
        events = [torch.cuda.Event(enable_timing=True) for _ in range(LAUNCHES + 1)]
        run()
        for event in events:
            event.record()
            run()
        torch.cuda.synchronize()
        times += [start.elapsed_time(end) / 1e3 for start, end in pairwise(events)]
    return statistics.median(times)


@cache
def load(tutorial: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location("tutorial", tutorial)
    assert spec and spec.loader, f"{tutorial} is no Python file"
    module = sys.modules["tutorial"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def fill_cache(tutorial: str, head: int, is_causal: bool, has_roles: bool) -> None:
    q = torch.randn(4, 16, 256, head, device="cuda", dtype=torch.float16)
    load(tutorial).attention(q, q, q, is_causal, 1.0, has_roles)


def products(name: str, side: int) -> Iterator[Peer]:
    a, b = torch.randn(2, side, side, device="cuda")
    if "int8" in name:
        a, b = ((31 * it).clamp(-127, 127).to(torch.int8) for it in (a, b))
        yield "cuBLASLt", partial(torch._int_mm, a, b.t()), a.float() @ b.float().t()
        return
    a, b, one = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn), torch.ones((), device="cuda")
    # Ours too leaves all the summing to the tensor cores.
    run = partial(torch._scaled_mm, a, b.t(), one, one, out_dtype=torch.bfloat16, use_fast_accum=True)
    yield "cuBLASLt", run, a.float() @ b.float().t()


def attentions(shape: list[int], is_causal: bool, tutorial: str) -> Iterator[Peer]:
    q, k, v = torch.randn(3, *shape, device="cuda", dtype=torch.bfloat16)

    def by(backend: SDPBackend) -> torch.Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    expected = by(SDPBackend.EFFICIENT_ATTENTION)
    yield "cuDNN", partial(by, SDPBackend.CUDNN_ATTENTION), expected
    yield "PyTorch's flash", partial(by, SDPBackend.FLASH_ATTENTION), expected
    for has_roles in (roles for causal, roles in TRITON_FORMS if causal == is_causal):
        arguments = q.half(), k.half(), v.half(), is_causal, shape[3] ** -0.5, has_roles
        name = "Triton with roles" if has_roles else "Triton"
        yield name, partial(load(tutorial).attention, *arguments), expected


def main(scopegen: str, tutorial: str) -> None:
    # Triton takes over a second for each variant that it tunes among.
    forms = [(tutorial, head, *form) for head in (64, 128) for form in TRITON_FORMS]
    with multiprocessing.get_context("spawn").Pool(len(forms)) as pool:
        pool.starmap(fill_cache, forms)
    for family in ("gemm_int8", "gemm_fp8", "attention_", "causal_"):
        command = [scopegen, "bench", "--device", "cuda", "--format", "json", family]
        for row in json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["workloads"]:
            name, ours = row["name"], row["ours"]
            shape = [int(it) for it in re.findall("[0-9]+", row["size"].split()[0])]
            print(f"{name}: {ours['rate']:.0f} TFLOP/s, and {row['ptx']['ours']['rate']:.0f} by PTX")
            is_product = family.startswith("gemm")
            peers = products(name, *shape) if is_product else attentions(shape, "causal" in name, tutorial)
            for peer, run, expected in peers:
                error = (run().float() - expected.float()).norm() / expected.float().norm()
                assert error < 0.01, f"{peer} is off by {error:.1%}"
                share = seconds(run) * 1e9 / ours["median_ns"]
                print(f"    {share:.1%} of {peer}, which has {ours['rate'] / share:.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
