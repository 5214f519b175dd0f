"""What a kernel is made from, and the program that this gives for a chip and a set of constants."""

from __future__ import annotations

from scopegen import _native
from scopegen._devices import open_device
from scopegen._errors import CompileError, Place, Refused


class Translation:
    """A program, with the place of each tag in it and the outside values that it depends on."""

    def __init__(self, program: _native.Program) -> None:
        self.program = program
        self.places: list[Place] = []
        self.assumptions: list[tuple[object, str, object]] = []
        self.timelines: list[str] = []

    def error(self, refused: Refused) -> CompileError:
        if not self.places:
            return CompileError(f"`{self.program.name}`: {refused}")
        return self.places[refused.tag or 0].error(refused)

    def locate(self, report: str) -> str:
        """Rewrites the operations that a fault's report names as files and lines."""
        import re

        if not self.places:
            return report
        return re.sub(r"operation \d+, tag (\d+)", lambda it: str(self.places[int(it[1])]), report)


class Definition:
    """A kernel's parameters, in the order of a call.

    Each one's use is "read", "written", "constant", or the type of a scalar.
    """

    name: str
    uses: dict[str, str]
    # The names of the parameters that the program has, in its order.
    order: list[str]
    positional: int
    defaults: dict[str, object]

    def translate(self, chip: str, constants: dict[str, object]) -> Translation:
        raise NotImplementedError

    def load(self, device_name: str, constants: dict[str, object]) -> _native.Variant:
        device = open_device(device_name)
        # The interpreter runs what any chip does. With this one it gets to check asynchronous copies.
        translation = self.translate(device.chip or "sm_90", constants)
        try:
            return _native.Variant(translation.program, device, translation.assumptions, translation.locate)
        except Refused as refused:
            raise translation.error(refused) from None

    def launcher(self) -> _native.Launcher:
        positions = {name: position for position, name in enumerate(self.order)}
        rows = [(name, use, positions.get(name, 0)) for name, use in self.uses.items()]
        return _native.Launcher(self.name, rows, self.positional, self.defaults, self.load)


class TextDefinition(Definition):
    """A kernel in the `.sg` text form."""

    def __init__(self, text: str) -> None:
        try:
            self._program = _native.Program.parse(text)
        except Refused as refused:
            line = str(refused).partition(":")[0]
            raise CompileError(f"<text>:{refused}", "<text>", int(line)) from None
        self.name = self._program.name
        self.uses = {
            name: item if kind == "scalar" else "written" if is_written else "read"
            for kind, name, item, _, is_written in self._program.parameters()
        }
        self.order = list(self.uses)
        self.positional = len(self.order)
        self.defaults = {}

    def translate(self, chip: str, constants: dict[str, object]) -> Translation:
        return Translation(self._program)
