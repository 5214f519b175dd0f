"""The line of a `print` or an `assert`: a text, with places for the values that are known only when it runs."""

from __future__ import annotations

import re

from scopegen._constants import is_constant
from scopegen._errors import Refused
from scopegen._frontend.arithmetic import fold
from scopegen._frontend.flow import Flow
from scopegen._frontend.values import List, Operand, Value, describe


class Line:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.text = ""
        self.values: list[Operand] = []

    def add(self, thing: object, spec: str = "") -> None:
        """Appends what Python's `format` would give."""
        if isinstance(thing, Value):
            self.text += _place(thing, spec)
            self.values.append(thing.operand)
        elif is_constant(thing):
            self.text += str(fold(format, thing, spec)).replace("{", "{{").replace("}", "}}")
        elif isinstance(thing, (tuple, List)) and not spec:
            is_tuple = isinstance(thing, tuple)
            items = thing if isinstance(thing, tuple) else self.flow.items(thing)
            self.add("(" if is_tuple else "[")
            for at, item in enumerate(items):
                self.add(", " if at else "")
                self.add(repr(item) if is_constant(item) else item)
            self.add("," * (len(items) == 1) + ")" if is_tuple else "]")
        else:
            raise Refused(f"a kernel prints numbers, vectors and constants, but this is {describe(thing)}")

    def record(self, op: str, *operands: Operand) -> None:
        code = self.flow.code
        for value in self.values:
            code.emit("print_value", value)
        code.emit(op, *operands, ("text", self.text))


def _place(value: Value, spec: str) -> str:
    if not spec or spec == "d" and value.type.is_integer:
        return "{}"
    if spec == "x" and value.type.kind == "unsigned":
        return "{:x}"
    decimals = re.fullmatch(r"(?:\.([0-9]{1,2}))?f", spec)
    if decimals and value.type.kind == "float":
        return f"{{:.{decimals[1] or 6}}}"
    raise Refused(
        f"`{spec}` is no format for {describe(value)}: "
        "there are `d` for integers, `x` for unsigned ones, and such as `.3f` for floats"
    )
