from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from typing import Any, final

__all__ = [
    "VERSION",
    "Device",
    "Launch",
    "Launcher",
    "Producer",
    "Program",
    "Schedule",
    "Variant",
    "builtins",
    "holds",
    "operations",
    "settings",
    "types",
]

VERSION: str

def builtins() -> list[str]: ...
def holds(elem: str, number: float) -> bool: ...
def operations() -> list[tuple[str, list[str], str | None, str, bool, str]]: ...
def settings() -> list[tuple[str, list[str]]]: ...
def types() -> list[tuple[str, int, list[int]]]: ...

@final
class Program:
    def __new__(
        cls, heading: Mapping[str, object], parameters: Sequence[tuple[str, str, str, int]], code: list[Any]
    ) -> Program: ...
    @staticmethod
    def parse(text: str) -> Program: ...
    @property
    def name(self) -> str: ...
    @property
    def block(self) -> tuple[int, int, int]: ...
    def parameters(self) -> list[tuple[str, str, str, int, bool]]: ...
    def text(self) -> str: ...
    def compile(self, chip: str, format: str) -> tuple[bytes, int, int]: ...

@final
class Schedule:
    def __new__(
        cls,
        chip: str,
        stages: int,
        copies_directly: bool,
        buffers: Sequence[tuple[str, int | None, bool]],
        steps: Sequence[tuple[str, str, int, list[int], list[int], int | None]],
    ) -> Schedule: ...
    def slots(self) -> list[int]: ...
    def issues(self) -> list[tuple[int, str, list[int]]]: ...
    def timeline(self) -> str: ...

@final
class Device:
    def __new__(cls, name: str) -> Device: ...
    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def chip(self) -> str | None: ...
    def synchronise(self) -> None: ...

@final
class Variant:
    def __new__(
        cls,
        program: Program,
        device: Device,
        assumptions: Sequence[tuple[object, str, object]],
        locate: Callable[[str], str],
    ) -> Variant: ...

@final
class Producer:
    def __new__(
        cls,
        *,
        exchange: object = None,
        stream: Callable[[int], int] | None = None,
        is_immutable: bool = False,
        autograd: dict[str, object] | None = None,
    ) -> Producer: ...

@final
class Launcher:
    def __new__(
        cls,
        kernel: str,
        parameters: Sequence[tuple[str, str, int]],
        positional: int,
        defaults: dict[str, object],
        load: Callable[[str, dict[str, object]], Variant],
    ) -> Launcher: ...
    def over(self, grid: object) -> Launch: ...
    def describe(self, names: Container[str], /, *arguments: object, **keywords: object) -> Hashable: ...

@final
class Launch:
    def __call__(self, *arguments: object, **keywords: object) -> None: ...
    def time(self, *arguments: object, **keywords: object) -> float: ...
