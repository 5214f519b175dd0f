"""Checks the installed package on an NVIDIA GPU, and times it beside Triton: `python3 gpu.py [PART]...`.

It needs PyTorch, Triton, CuPy and JAX. Each part has a process of its own. The checks run side by side, and the
timings then have the GPU to themselves. It ends within 70 seconds, and fails if anything has.
"""

import importlib
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

CHECKS = {
    "kernels": ["add_matches", "softmax_matches", "layer_norm_matches", "dropout_matches", "matmul_matches"],
    "launches": ["refusals", "side_stream", "autotune_leaves_one_update"],
    "graphs": ["cuda_graph", "first_launch_in_a_graph"],
    "tracing": ["traced"],
    "compile": ["compiled"],
    "compiled-graphs": ["compiled_into_graphs"],
    "cupy": ["cupy_arrays", "two_libraries"],
    "jax": ["jax_arrays"],
    "fault": ["fault_names_the_kernel"],
}
TIMINGS = ["first_result", "launch", "importing"]
SECONDS_FOR_CHECKS, SECONDS_FOR_TIMINGS = 48, 22


def run_here(part):
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
    module, failures = importlib.import_module("checks" if part in CHECKS else "timings"), 0
    module.torch.manual_seed(0)
    if part not in CHECKS:
        print(
            module.torch.cuda.get_device_name(),
            "with PyTorch",
            module.torch.__version__,
            "and Triton",
            module.triton.__version__,
        )
        # It has loaded its libraries while the checks ran, and now waits for them to end.
        sys.stdin.read()
    for name in CHECKS.get(part, TIMINGS):
        start = time.monotonic()
        try:
            getattr(module, name)("cuda")
            print(f"ok {name}, in {time.monotonic() - start:.1f} s")
        except Exception:  # noqa: BLE001  One failure must not hide the others.
            traceback.print_exc()
            print(f"FAILED {name}")
            failures += 1
    # After a fault, the libraries' own tidying up would fail.
    os._exit(min(failures, 1))


def start(part, folder):
    settings = {
        "CUDA_CACHE_DISABLE": "1",
        "TRITON_CACHE_DIR": f"{folder}/{part}/triton",
        "TORCHINDUCTOR_CACHE_DIR": f"{folder}/{part}/inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        # Its caches and its probes of the host's processor would take most of the time.
        "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
        "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
        "TORCHINDUCTOR_VEC_ISA_OK": "1",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "PYTHONIOENCODING": "utf-8",
    }
    with open(f"{folder}/{part}.log", "w") as log:
        command = [sys.executable, "-u", "-X", "faulthandler", __file__, "--here", part]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=os.environ | settings
        )


def finish(part, process, deadline, folder):
    process.stdin.close()
    try:
        outcome = "passed" if process.wait(max(deadline - time.monotonic(), 0.1)) == 0 else "FAILED"
    except subprocess.TimeoutExpired:
        process.kill()
        outcome = "RAN OUT OF TIME"
    print(f"== {part} {outcome}\n{Path(folder, f'{part}.log').read_text('utf-8', 'replace')}", flush=True)
    return outcome


def main(parts):
    for unknown in set(parts) - {*CHECKS, "timings"}:
        sys.exit(f"`{unknown}` is no part; they are {', '.join(CHECKS)} and timings")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        processes = {part: start(part, folder) for part in (*CHECKS, "timings") if part in parts or not parts}
        deadline, outcomes = time.monotonic() + SECONDS_FOR_CHECKS, {}
        for part, process in processes.items():
            deadline = deadline if part in CHECKS else time.monotonic() + SECONDS_FOR_TIMINGS
            outcomes[part] = finish(part, process, deadline, folder)
    print(", ".join(f"{part} {outcome}" for part, outcome in outcomes.items()))
    return int(set(outcomes.values()) != {"passed"})


if __name__ == "__main__":
    sys.exit(run_here(sys.argv[2]) if sys.argv[1:2] == ["--here"] else main(sys.argv[1:]))
