"""Writes `_language.pyi` from the names that the package has: `python stubs.py >FILE`."""

from scopegen import _language, _types

HEAD = """\
# Written by tests/stubs.py from the compiler's tables. A kernel's types are checked when it is translated, so
# these only say which names there are.
import builtins as _builtins
from collections.abc import Iterable as _Iterable
from contextlib import AbstractContextManager as _Context
from typing import Annotated, Any, Generic, TypeAlias, type_check_only

from typing_extensions import TypeVar

from scopegen._types import Type as _Type

_Item = TypeVar("_Item")
_Rank = TypeVar("_Rank", default=Any)

@type_check_only
class _Array(Generic[_Item, _Rank]):
    shape: tuple[Any, ...]
    strides: tuple[Any, ...]
    memory: Any
    dtype: type[_Item]
    def __len__(self) -> int: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...

Input: TypeAlias = _Array[_Item, _Rank]
Output: TypeAlias = _Array[_Item, _Rank]
Constant: TypeAlias = Annotated[_Item, "constant"]

def unroll(*bounds: int | range) -> _Iterable[int]: ...
def pipelined(trips: Any, *, stages: int) -> _Iterable[Any]: ...
def step() -> _Context[None]: ...

@type_check_only
class _Number(metaclass=_Type):
    def __init__(self, *components: Any) -> None: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __bool__(self) -> _builtins.bool: ...
"""
WITH_REFLECTIONS = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
]
WITH_AN_OPERAND = [
    *WITH_REFLECTIONS,
    *(f"r{name}" for name in WITH_REFLECTIONS),
    "lt",
    "le",
    "gt",
    "ge",
    "getitem",
]


def stub():
    lines = [f"    def __{name}__(self, other: Any, /) -> Any: ..." for name in WITH_AN_OPERAND]
    lines += [f"    def __{name}__(self) -> Any: ..." for name in ("neg", "pos", "invert", "abs")]
    lines += ["", *(f"class {name}(_Number): ..." for name in _types.TYPES), ""]
    names = vars(_language).items()
    lines += [*(f"{name}: Any" for name, it in names if isinstance(it, _types.Builtin)), ""]
    for name, op in names:
        if isinstance(op, _types.Operation):
            roles = ["type"] * op.takes_type + (
                [] if name == "matrix" else [role.lower() for role in op.roles]
            )
            roles = ["value" if role == "lanes" else role for role in roles]
            operands = [
                f"{role}{roles[: at + 1].count(role) if roles.count(role) > 1 else ''}: Any"
                + " = ..." * (role == "layout")
                for at, role in enumerate(roles)
            ]
            parameters = ", ".join([*operands, *["/"] * bool(operands), "**settings: Any"])
            lines += [
                f"def {name}({parameters}) -> {'Any' if op.result else 'None'}:",
                f'    """{op.__doc__}"""'.replace("\\", ""),
            ]
    return HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(stub(), end="")
