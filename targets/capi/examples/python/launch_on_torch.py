"""Launches our kernel on PyTorch's tensors and current stream, and checks it against PyTorch."""

import ctypes
import struct
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

import scopegen
import torch

driver = ctypes.CDLL("libcuda.so.1")


def check(status: int) -> None:
    if status:
        name = c_char_p()
        driver.cuGetErrorName(status, byref(name))
        raise RuntimeError(f"the CUDA driver reports {name.value!r}")


def load(kernel: scopegen.Kernel) -> c_void_p:
    """Loads the kernel into PyTorch's context, which its first tensor on the GPU makes current."""
    module, function = c_void_p(), c_void_p()
    check(driver.cuModuleLoadData(byref(module), kernel.code))
    check(driver.cuModuleGetFunction(byref(function), module, kernel.entry.name))
    return function


def launch(function: c_void_p, kernel: scopegen.Kernel, blocks: int, arguments: bytes) -> None:
    kernel.check_grid(blocks)
    if blocks == 0:
        return
    block, size = ctypes.create_string_buffer(arguments), c_size_t(len(arguments))
    # CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_SIZE and CU_LAUNCH_PARAM_END.
    extra = (c_void_p * 5)(1, ctypes.addressof(block), 2, ctypes.addressof(size), 0)
    stream = c_void_p(torch.cuda.current_stream().cuda_stream)
    sizes = blocks, 1, 1, *kernel.entry.block_size, kernel.entry.dynamic_shared_bytes
    check(driver.cuLaunchKernel(function, *sizes, stream, None, extra))


def describe(tensor: torch.Tensor) -> scopegen.Tensor:
    # Bounds checks go by the length, so it covers all that the strides reach.
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    length = last + 1 if tensor.numel() else 0
    return scopegen.Tensor(tensor.data_ptr(), length, tuple(tensor.shape), tensor.stride())


def main() -> None:
    matrix, bias = torch.randn(1001, 1531, device="cuda"), torch.randn(1531, device="cuda")
    target = scopegen.target_for(*torch.cuda.get_device_capability())
    kernel = scopegen.compile_text(Path(__file__).with_name("bias_gelu.sg").read_text(), target)
    function = load(kernel)

    views = {"contiguous": matrix, "transposed": matrix.T, "sliced": matrix[3::2, 5::3]}
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for name, x in views.items():
            b, y = bias[: x.shape[1]], torch.full(x.shape, torch.nan, device="cuda")
            tensors = {"x": describe(x), "bias": describe(b), "y": describe(y)}
            blocks = -(-y.numel() // kernel.entry.block_size[0])
            launch(function, kernel, blocks, kernel.pack({**tensors, "scale": struct.pack("f", 1.5)}))

            expected = 1.5 * torch.nn.functional.gelu(x + b)
            torch.testing.assert_close(y, expected)
            print(f"{name}: {y.numel()} elements are within {(y - expected).abs().max():.1e} of PyTorch's")
    print(f"{target} code passed on {torch.cuda.get_device_name()}")


if __name__ == "__main__":
    main()
