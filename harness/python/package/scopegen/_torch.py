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


def _launch(
    kernel: str,
    layout: str,
    grids: list[int],
    read: list[Any],
    written: list[Any],
    integers: list[int],
    floats: list[float],
) -> None:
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
        layout = ""
        for name, value in given.items():
            kind = definition.uses.get(name)
            if kind == "read" or kind == "written":
                if not isinstance(value, torch.Tensor):
                    raise LaunchError(f"`{name}` takes a tensor in a compiled graph")
                if value.requires_grad and torch.is_grad_enabled():
                    raise LaunchError(f"`{name}` requires a gradient, which a kernel would lose")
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
        torch.ops.scopegen.launch(
            self.kernel._key, layout, grids, lists["read"], lists["written"], lists["int"], lists["float"]
        )
