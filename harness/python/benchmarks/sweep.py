"""Times a sweep of `scopegen bench` beside Triton's autotuner, on an NVIDIA GPU: `python3 sweep.py SCOPEGEN`.

Both tune a product of f32 squares without tensor cores, with their caches off. Ours is the whole command, which also
checks each variant. Triton's is the first call of its kernel, on a sample of tiles, once it has compiled another.
"""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import torch
import triton
import triton.language as tl

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "tiled_matmul.sg"
SIDE, SAMPLE = 1024, 24


@triton.jit
def product(
    a,
    b,
    c,
    side: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
    depth: tl.constexpr,
) -> None:
    down = (tl.program_id(1) * rows + tl.arange(0, rows))[:, None] * side
    across = (tl.program_id(0) * columns + tl.arange(0, columns))[None, :]
    sums = tl.zeros((rows, columns), tl.float32)
    for start in range(0, side, depth):
        steps = start + tl.arange(0, depth)
        left, right = tl.load(a + down + steps[None, :]), tl.load(b + steps[:, None] * side + across)
        sums = tl.dot(left, right, sums, input_precision="ieee")
    tl.store(c + down + across, sums)


def tune(tiles: list[tuple[int, ...]]) -> float:
    """The seconds for each of these rows, columns, depths and warps."""
    configs = [triton.Config({"rows": r, "columns": c, "depth": d}, num_warps=w) for r, c, d, w in tiles]
    tuned = triton.autotune(configs, key=[])(product)
    a, b, c = (torch.rand(SIDE, SIDE, device="cuda") for _ in range(3))
    torch.cuda.synchronize()
    start = perf_counter()
    tuned[lambda it: (SIDE // it["columns"], SIDE // it["rows"])](a, b, c, SIDE)
    torch.cuda.synchronize()
    seconds = perf_counter() - start
    torch.testing.assert_close(c, a @ b)
    return seconds / len(tiles)


def main(scopegen: str) -> None:
    start = perf_counter()
    report = subprocess.check_output(
        [scopegen, "bench", "--device", "cuda", "--from", EXAMPLE, "--format", "json"]
    )
    seconds = perf_counter() - start
    variants = len(json.loads(report)["launches"][0]["variants"])
    print(f"scopegen: {variants} variants in {seconds:.2f} s, {1e3 * seconds / variants:.1f} ms each")

    # As in our example, a thread has from 1 to 64 results.
    tiles = itertools.product([16, 32, 64, 128], [16, 32, 64, 128], [16, 32, 64], [2, 4, 8, 16])
    fitting = [it for it in tiles if 1 <= it[0] * it[1] / (32 * it[3]) <= 64]
    sample = random.Random(0).sample(fitting, 2 + SAMPLE)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        tune(sample[:2])
        theirs = tune(sample[2:])
    ratio = theirs * variants / seconds
    print(
        f"Triton {triton.__version__}: {1e3 * theirs:.0f} ms for each of {SAMPLE}, {ratio:.0f} times as long"
    )
    sys.exit(variants < 500 or seconds >= 10 or ratio < 20)


if __name__ == "__main__":
    main(sys.argv[1])
