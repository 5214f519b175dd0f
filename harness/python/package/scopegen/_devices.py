"""The devices that have been opened, and the choice of one."""

from __future__ import annotations

from contextvars import ContextVar

from scopegen._native import Device

_OPEN: dict[str, Device] = {}
_CHOSEN: ContextVar[Device | None] = ContextVar("scopegen.device", default=None)
# The choices of the `with` statements around the innermost.
_OUTER: ContextVar[tuple[Device | None, ...]] = ContextVar("scopegen.outer", default=())

# The launcher calls it.
chosen = _CHOSEN.get


def open_device(name: str) -> Device:
    """The one context for a device, which must see all its launches to know whose a fault is."""
    if name not in _OPEN:
        opened = Device(name)
        _OPEN[name] = _OPEN.setdefault(opened.name, opened)
    return _OPEN[name]


class device:
    """Opens a device by its name, such as "sim:sm_90". In a `with` statement, this thread's launches run on it."""

    def __init__(self, name: str) -> None:
        self._device = open_device(name)

    @property
    def name(self) -> str:
        return self._device.name

    @property
    def description(self) -> str:
        """What it is, in a line. For a GPU, that is its model, its chip and its driver."""
        return self._device.description

    def __enter__(self) -> device:  # noqa: PYI034  Python 3.10 has no `Self`.
        _OUTER.set((*_OUTER.get(), chosen()))
        _CHOSEN.set(self._device)
        return self

    def __exit__(self, *exception: object) -> None:
        *others, outer = _OUTER.get()
        _OUTER.set(tuple(others))
        _CHOSEN.set(outer)

    def __repr__(self) -> str:
        return f"scopegen.device({self.name!r})"


def synchronise() -> None:
    """Waits for all work on the GPUs that have been used. If a kernel has faulted, `KernelFault` names it."""
    for opened in list(_OPEN.values()):
        opened.synchronise()
