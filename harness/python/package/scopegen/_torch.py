"""Launches inside `torch.compile`, as calls of one custom operator.

PyTorch traces `TracedLaunch`, so that keeps to the Python which its tracer follows. The operator takes the
arguments sorted into lists by kind, and a *layout* that says which parameter each belongs to.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import torch

from scopegen._constants import key_of_parameter
from scopegen._errors import LaunchError
from scopegen._kernel import KERNELS, Kernel

if TYPE_CHECKING:
    from scopegen._kernel import Grid

# The constants that no operator can take, by the names that layouts give them.
_OBJECTS: dict[str, object] = {}
_NAMES: dict[Hashable, str] = {}


def _is_among(tensor: Any, others: list[Any]) -> bool:
    return any(torch._C._is_alias_of(tensor, it) for it in others)


def _launch(
    kernel: str,
    layout: str,
    grids: list[int],
    read: list[Any],
    written: list[Any],
    integers: list[int],
    floats: list[float],
) -> None:
    # Inductor may drop a `clone`, and so make one tensor of an input and an output that the program keeps apart.
    read = [it.clone() if _is_among(it, written) else it for it in read]
    lists = {"read": iter(read), "written": iter(written), "int": iter(integers), "float": iter(floats)}
    places = (word.split("=") for word in layout.split())
    arguments = {name: next(lists[kind]) if kind in lists else _OBJECTS[kind] for name, kind in places}
    # `TracedLaunch` has seen to gradients.
    with torch.no_grad():
        KERNELS[kernel]._launch_among([grids[at : at + 3] for at in range(0, len(grids), 3)], arguments)


torch.library.custom_op(
    "scopegen::launch",
    _launch,
    mutates_args=("written",),
    schema="(str kernel, str layout, SymInt[] grids, Tensor[] read, Tensor(a!)[] written, "
    "SymInt[] integers, float[] floats) -> ()",
).register_fake(lambda *arguments: None)


def _check_apart(layout: str, read: list[Any], written: list[Any]) -> None:
    """A graph may give the kernel a copy of what it writes, and an input would then miss those writes."""
    names = [word.removesuffix("=read") for word in layout.split() if word.endswith("=read")]
    for name, tensor in zip(names, read, strict=True):
        if _is_among(tensor, written):
            raise LaunchError(
                f"`{name}` shares its storage with an output, which a compiled graph may copy: "
                "pass the same tensor for both, or make both parameters outputs"
            )


# It sees the tensors as the program has them. Having no effect, it is dropped before the graph is optimised.
torch.library.custom_op(
    "scopegen::check_apart",
    lambda layout, read, written: None,
    mutates_args=(),
    schema="(str layout, Tensor[] read, Tensor[] written) -> ()",
).register_fake(_check_apart)


def _name_of(parameter: str, constant: object) -> str:
    key = key_of_parameter(parameter, constant)
    # No two objects that are alive have the same identity, whichever threads make them.
    name = _NAMES.setdefault(key, f"#{id(key)}")
    _OBJECTS.setdefault(name, constant)
    return name


_name_while_tracing = torch.compiler.assume_constant_result(_name_of)


class TracedLaunch:
    def __init__(self, kernel: Kernel, grid: Grid) -> None:
        self.kernel = kernel
        self.grid = grid

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        definition = self.kernel._definition
        names = list(definition.uses)
        if len(arguments) > definition.positional or any(
            name in keywords for name in names[: len(arguments)]
        ):
            raise LaunchError(f"`{definition.name}` was given too many arguments")
        given = {**{names[at]: argument for at, argument in enumerate(arguments)}, **keywords}

        lists: dict[str, list[Any]] = {"read": [], "written": [], "int": [], "float": []}
        outputs = [given[name] for name in given if definition.uses.get(name) == "written"]
        layout = ""
        for name, value in given.items():
            kind = definition.uses.get(name)
            if kind == "read" or kind == "written":
                if not isinstance(value, torch.Tensor):
                    raise LaunchError(f"`{name}` takes a tensor in a compiled graph")
                if value.requires_grad and torch.is_grad_enabled():
                    raise LaunchError(f"`{name}` requires a gradient, which a kernel would lose")
                for output in outputs:
                    kind = "written" if value is output else kind
            elif isinstance(value, (float, torch.SymFloat)):
                kind = "float"
            elif (
                isinstance(value, (int, torch.SymInt))
                and not isinstance(value, bool)
                and -(2**63) <= value < 2**63
            ):
                kind = "int"
            else:
                kind = _name_while_tracing(name, value)
            if kind in lists:
                lists[kind].append(value)
            layout += f"{name}={kind} "

        known = {**definition.defaults, **given}
        constants = {name: known[name] for name in known if definition.uses.get(name) == "constant"}
        grids: list[Any] = []
        for candidate in self.kernel._candidates():
            grid = self.grid({**constants, **candidate}) if callable(self.grid) else self.grid
            axes = list(grid) if isinstance(grid, (tuple, list)) else [grid]
            if not 1 <= len(axes) <= 3:
                raise LaunchError("the grid is one to three whole numbers of blocks")
            grids += axes + [1] * (3 - len(axes))
        torch.ops.scopegen.check_apart(layout, lists["read"], lists["written"])
        torch.ops.scopegen.launch(
            self.kernel._key, layout, grids, lists["read"], lists["written"], lists["int"], lists["float"]
        )
