"""The exceptions, and the places in the user's code that they point at."""

from __future__ import annotations


class Error(Exception):
    """The base of the package's exceptions."""


class CompileError(Error):
    """A kernel cannot be translated or compiled. The message starts with the file and the line."""

    def __init__(self, message: str, filename: str | None = None, lineno: int | None = None) -> None:
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno


class LaunchError(Error, TypeError, ValueError):
    """The grid or an argument does not fit, and nothing was launched. The message names the parameter."""


class KernelFault(Error, RuntimeError):
    """A kernel did something undefined. The message names it. After that a GPU is lost to the process."""


class KernelAssertionError(Error, AssertionError):
    """An `assert` in a kernel has failed. The launch has run to its end, and the device can be used again."""


class DeviceError(Error, RuntimeError):
    """A device is unknown or absent, or its driver refused a call."""


for _public in (Error, CompileError, LaunchError, KernelFault, KernelAssertionError, DeviceError):
    _public.__module__ = "scopegen"


class Refused(CompileError):
    """A `CompileError` that has not been given its place yet. A tag is the number of a place."""

    def __init__(self, message: str, tag: int | None = None) -> None:
        super().__init__(message)
        self.tag = tag


class Place:
    """A line of a kernel, or of a helper function with the place that called it."""

    __slots__ = ("caller", "filename", "line", "text")

    def __init__(self, filename: str, line: int, text: str, caller: Place | None = None) -> None:
        self.filename = filename
        self.line = line
        self.text = text
        self.caller = caller

    def __str__(self) -> str:
        return f"{self.filename}:{self.line}"

    def error(self, problem: object) -> CompileError:
        lines = [f"{self}: {problem}", f"    {self.text.strip()}"]
        place = self.caller
        while place is not None:
            lines += [f"called from {place}", f"    {place.text.strip()}"]
            place = place.caller
        return CompileError("\n".join(lines), self.filename, self.line)
