"""Kernels, and the two ways to make one."""

from __future__ import annotations

from itertools import count
from sys import modules
from time import time
from weakref import WeakValueDictionary

from scopegen._constants import key_of_parameter
from scopegen._definition import Definition, TextDefinition, Translation
from scopegen._errors import LaunchError, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeAlias, overload

    Grid: TypeAlias = int | Sequence[int] | Callable[[Mapping[str, Any]], int | Sequence[int]]
    Size: TypeAlias = int | str | Sequence[int | str] | Callable[[Mapping[str, Any]], int | Sequence[int]]
else:

    def overload(function):
        """Importing `typing` would take longer than all of the package does."""


# By their keys, which is how a graph of `torch.compile` names them.
KERNELS: WeakValueDictionary[str, Kernel] = WeakValueDictionary()
_NUMBERS = count()
# A file that is older than this is the one that Python loaded.
IMPORTED_AT = time()


class Compiled:
    """A kernel's code for one chip, with what a launcher of your own must know."""

    def __init__(self, translation: Translation, target: str, format: str) -> None:
        program = translation.program
        try:
            self.code, self.shared_bytes, self.dynamic_shared_bytes = program.compile(target, format)
        except Refused as refused:
            raise translation.error(refused) from None
        self.name = program.name
        self.block = program.block
        self.target = target
        self.format = format
        self.timelines = tuple(translation.timelines)

    def __repr__(self) -> str:
        return f"<`{self.name}` for {self.target}: {len(self.code)} bytes of {self.format}>"


class Kernel:
    """`kernel[grid](*arguments)` launches it, and compiles it first if that has not been done for the device."""

    # Python would otherwise go through `kernel[0]`, `kernel[1]` and so on for ever.
    __iter__ = None

    def __init__(self, definition: Definition) -> None:
        self.name = definition.name
        self._definition = definition
        self._launcher = definition.launcher()
        self._over: Callable[[Grid], Callable[..., None]] = self._launcher.over
        self._key = f"{self.name}#{next(_NUMBERS)}"
        KERNELS[self._key] = self

    def __getitem__(self, grid: Grid) -> Callable[..., None]:
        compiler: Any = modules.get("torch.compiler")
        if compiler is not None and hasattr(compiler, "is_compiling") and compiler.is_compiling():
            from scopegen._torch import TracedLaunch

            return TracedLaunch(self, grid)
        return self._over(grid)

    def __call__(self, *arguments: object, **keywords: object) -> None:
        raise LaunchError(f"a launch needs a grid: write `{self.name}[blocks](...)`")

    def compile(self, target: str, /, format: str = "native", **constants: object) -> Compiled:
        """Compiles it for a chip, such as "sm_90" or "gfx942", which need not be there.

        The format is "native" (PTX, or an AMD code object), "cubin", "sass", "assembly" or "llvm".
        """
        return Compiled(self._translate(target, constants), target, format)

    def text(self, target: str = "sm_90", /, **constants: object) -> str:
        """Its Scope IR in the text form, which `parse` reads. Only a pipelined loop depends on the chip."""
        import re

        return re.sub(r" #\d+", "", self._translate(target, constants).program.text())

    def __repr__(self) -> str:
        return f"<kernel {self.name}({', '.join(self._definition.uses)})>"

    def _candidates(self) -> Sequence[Mapping[str, object]]:
        """The sets of constants that a launch may add to its own."""
        return [{}]

    def _launch_among(self, grids: Sequence[Grid], arguments: Mapping[str, object]) -> None:
        """Launches it, given the grid for each of its candidates."""
        self._launcher.over(grids[0])(**arguments)

    def _translate(self, target: str, given: dict[str, object]) -> Translation:
        names = [name for name, use in self._definition.uses.items() if use == "constant"]
        for name in given.keys() - names:
            raise LaunchError(f"`{name}` is no constant of `{self.name}`")
        known = {**self._definition.defaults, **given}
        for name in names:
            if name not in known:
                raise LaunchError(f"`{name}` was not given")
            key_of_parameter(name, known[name])
        return self._definition.translate(target, {name: known[name] for name in names})


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(  # noqa: F811
    *,
    block: Size = 256,
    cluster: Size = 1,
    index: str = "u32",
    checked: bool = True,
    contract: bool = False,
    fast_math: bool = False,
    no_alias: bool = False,
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(  # noqa: F811
    function: Callable[..., None] | None = None,
    /,
    *,
    block: Size = 256,
    cluster: Size = 1,
    index: str = "u32",
    checked: bool = True,
    contract: bool = False,
    fast_math: bool = False,
    no_alias: bool = False,
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Makes a kernel of a function, which each thread of a launch then runs.

    `block` is the threads of a block along up to three axes. Each size may be the name of a constant
    parameter, and the whole may be a function of the constants. The rest are Scope IR's options.
    """
    options = {"checked": checked, "contract": contract, "fast_math": fast_math, "no_alias": no_alias}

    def define(function: Callable[..., None]) -> Kernel:
        from scopegen._frontend.definition import FunctionDefinition

        made = Kernel(FunctionDefinition(function, block, cluster, index, options))
        made.__doc__ = function.__doc__
        return made

    return define if function is None else define(function)


def parse(text: str) -> Kernel:
    """Reads a kernel in the `.sg` text form. A launch gives its inputs, then its outputs, then its scalars."""
    return Kernel(TextDefinition(text))
