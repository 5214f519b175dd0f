"""Functions for kernels to call, written in the same Python as they are."""

from __future__ import annotations

from scopegen import _language as sg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_WARPS = 32


def cdiv(a: Any, b: Any) -> Any:
    """`a / b` rounded up, in a kernel or outside one."""
    if "numpy" in (type(a).__module__, type(b).__module__):
        # Negating an unsigned scalar would wrap it.
        return a // b + (a % b != 0)
    return -(a // -b)


def block_sum(value: Any) -> Any:
    """The sum over the block, the same in every thread. All of the block's threads must call it together."""
    return _across_warps(sg.warp_sum(value), sg.add)


def block_max(value: Any) -> Any:
    """The greatest in the block that is not NaN. All of the block's threads must call it together."""
    return _across_warps(sg.warp_max(value), sg.max)


def block_min(value: Any) -> Any:
    """The least in the block that is not NaN. All of the block's threads must call it together."""
    return _across_warps(sg.warp_min(value), sg.min)


def _across_warps(of_warp: Any, combine: Any) -> Any:
    partials = sg.shared(type(of_warp), _MOST_WARPS)
    if sg.lane_pos == 0:
        partials[sg.thread_pos // sg.warp_size] = of_warp
    sg.barrier()
    total = partials[0]
    for warp in range(1, cdiv(sg.block_size, sg.warp_size)):
        total = combine(total, partials[warp])
    # In a loop, the next call overwrites the same array.
    sg.barrier()
    return total


def random_bits(seed: Any, counter: Any) -> tuple[Any, Any, Any, Any]:
    """Four random `u32`, which depend only on two integers of up to 64 bits. The generator is Philox4x32-10."""
    key_low, key_high = sg.u32(sg.u64(seed)), sg.u32(sg.u64(seed) >> 32)
    a, b, c, d = sg.u32(sg.u64(counter)), sg.u32(sg.u64(counter) >> 32), sg.u32(0), sg.u32(0)
    for _ in sg.unroll(10):
        upper_a, upper_c = sg.mul_high(a, 0xD2511F53), sg.mul_high(c, 0xCD9E8D57)
        a, b, c, d = upper_c ^ b ^ key_low, c * 0xCD9E8D57, upper_a ^ d ^ key_high, a * 0xD2511F53
        key_low, key_high = key_low + 0x9E3779B9, key_high + 0xBB67AE85
    return a, b, c, d


def random(seed: Any, counter: Any) -> Any:
    """A random `f32` that is at least 0 and below 1, from the first 24 bits of `random_bits`."""
    return sg.f32(random_bits(seed, counter)[0] >> 8) * 2.0**-24
