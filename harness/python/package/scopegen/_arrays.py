"""What DLPack does not say about each library's arrays: their stream, and whether they may be written."""

from __future__ import annotations

import sys

from scopegen._native import Producer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class writable:
    """Lets a kernel write an array that its library treats as immutable, as JAX does.

    The library is not told. So the array must be new, and nothing may have read or shared it yet.
    """

    def __init__(self, array: Any) -> None:
        self._array = array

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None) -> Any:
        # The first version of the protocol has no read-only flag.
        return self._array.__dlpack__(stream=stream)


def has_tangent(tensor: Any) -> bool:
    torch = sys.modules["torch"]
    exclude, keys = torch._C._SetExcludeDispatchKeyGuard, torch._C.DispatchKey
    # A custom operator runs with autograd's dispatch keys excluded, and unpacking needs them.
    with exclude(keys.AutogradFunctionality, False), exclude(keys.ADInplaceOrView, False):
        return torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None


def _producer(kind: type) -> Producer | None:
    if not (hasattr(kind, "__dlpack__") and hasattr(kind, "__dlpack_device__")):
        return None
    # An array's library has been imported already.
    torch, cupy, masked = map(sys.modules.get, ("torch", "cupy", "numpy.ma"))
    # DLPack would drop the mask.
    if masked is not None and issubclass(kind, masked.MaskedArray):
        return None
    if torch is not None and issubclass(kind, torch.Tensor):
        return Producer(
            exchange=getattr(kind, "__dlpack_c_exchange_api__", None),
            stream=getattr(torch._C, "_cuda_getCurrentRawStream", None),
            autograd={
                "is_grad_enabled": torch.is_grad_enabled,
                "increment_version": torch._C._increment_version,
                "forward_ad": torch.autograd.forward_ad,
                **{name: getattr(kind, name) for name in ("is_neg", "storage_offset", "untyped_storage")},
                "nbytes": torch.UntypedStorage.nbytes,
            },
        )
    if cupy is not None and issubclass(kind, cupy.ndarray):
        return Producer(stream=lambda ordinal: cupy.cuda.get_current_stream(ordinal).ptr)
    return Producer(is_immutable=kind.__module__.partition(".")[0] in ("jax", "jaxlib"))


class _Producers(dict[type, Producer | None]):
    def __missing__(self, kind: type) -> Producer | None:
        return self.setdefault(kind, _producer(kind))


PRODUCERS = _Producers()
