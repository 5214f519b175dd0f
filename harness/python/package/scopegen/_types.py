"""The classes of the names that kernels use: types, annotations, built-ins and operations."""

from __future__ import annotations

from scopegen import _native
from scopegen._errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def only_in_kernels(name: str) -> TypeError:
    return TypeError(f"`scopegen.{name}` has a meaning only in a kernel, or in a function that one calls")


class Type(type):
    """The type of a number or a vector. Each is a class, so that it can be an annotation.

    A *plain* type is that of a number which would be an `int` or a `float` in Python. It gives way to others.
    """

    elem: str
    bits: int
    width: int
    kind: str
    is_plain: bool

    def __call__(cls, *arguments: object) -> NoReturn:
        raise only_in_kernels(cls.__name__)

    def __repr__(cls) -> str:
        return cls.__name__

    def vector(cls, width: int) -> Type:
        """The type with so many of its elements."""
        if width == cls.width:
            return cls
        name = cls.elem if width == 1 else f"{cls.elem}x{width}"
        if name not in TYPES:
            raise Refused(f"there is no vector of {width} {cls.elem}")
        return TYPES[name]

    @property
    def scalar(cls) -> Type:
        return cls.vector(1)

    @property
    def is_integer(cls) -> bool:
        return cls.kind in ("signed", "unsigned")


def _make(elem: str, bits: int, width: int, is_plain: bool = False) -> Type:
    kind = "bool" if elem == "bool" else {"i": "signed", "u": "unsigned"}.get(elem[0], "float")
    facts = {"elem": elem, "bits": bits, "width": width, "kind": kind, "is_plain": is_plain}
    return Type(elem if width == 1 else f"{elem}x{width}", (), {**facts, "__module__": "scopegen"})


TYPES = {
    made.__name__: made
    for made in (_make(elem, bits, width) for elem, bits, widths in _native.types() for width in widths)
}
BOOL, U32, I32, U64, F32, F64 = (TYPES[name] for name in ("bool", "u32", "i32", "u64", "f32", "f64"))
PLAIN_U32, PLAIN_U64, PLAIN_I64, PLAIN_F64 = (
    _make(elem, TYPES[elem].bits, 1, is_plain=True) for elem in ("u32", "u64", "i64", "f64")
)


class Fragment:
    """The type of a matrix that a warp holds, for a product of `shape` (m, n, k).

    `role` is "a" or "b" for a factor, or "accumulator". `layout` is how a load finds its elements.
    """

    __slots__ = ("_facts",)

    def __init__(
        self, role: str, dtype: type, shape: tuple[int, int, int] = (16, 16, 16), layout: str = "row_major"
    ) -> None:
        if role not in ("a", "b", "accumulator") or layout not in ("row_major", "col_major"):
            raise ValueError(
                'the role is "a", "b" or "accumulator", and the layout "row_major" or "col_major"'
            )
        if not isinstance(dtype, Type) or dtype.width != 1:
            raise TypeError("a fragment's elements have a type such as `scopegen.f16`")
        if len(shape) != 3 or any(type(size) is not int for size in shape):
            raise TypeError("a fragment's shape is three integers: m, n and k")
        self._facts = (role, dtype, tuple(shape), layout)

    role = property(lambda self: self._facts[0])
    dtype = property(lambda self: self._facts[1])
    shape = property(lambda self: self._facts[2])
    layout = property(lambda self: self._facts[3])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fragment) and self._facts == other._facts

    def __hash__(self) -> int:
        return hash(self._facts)

    def __repr__(self) -> str:
        return f"Fragment{self._facts}"


class Annotation:
    """What a parameter is: its kind is "input", "output", "scalar" or "constant"."""

    def __init__(self, kind: str, item: Type | None = None, rank: int = 0) -> None:
        self.kind = kind
        self.item = item
        self.rank = rank

    def __getitem__(self, details: object) -> Annotation:
        if self.kind == "constant":
            return self
        item, rank = details if isinstance(details, tuple) and len(details) == 2 else (details, 0)
        # A type checker needs the rank as `Literal[2]`.
        rank = getattr(rank, "__args__", [rank])[0]
        if not isinstance(item, Type) or type(rank) is not int or not 0 <= rank <= 8:
            name = self.kind.capitalize()
            raise TypeError(
                f"write `{name}[scopegen.f32]`, or with a rank of up to 8, `{name}[scopegen.f32, 2]`"
            )
        return Annotation(self.kind, item, rank)


class Builtin:
    """A position or a size that the launch supplies."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"scopegen.{self.name}"


class Intrinsic:
    """A function that only the front end can call."""

    def __init__(self, name: str, meaning: str) -> None:
        self.name = name
        self.__doc__ = meaning

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise only_in_kernels(self.name)

    def __repr__(self) -> str:
        return f"scopegen.{self.name}"


class Operation(Intrinsic):
    """A row of the compiler's table of operations."""

    def __init__(
        self, name: str, roles: list[str], result: str | None, effect: str, takes_integers: bool, meaning: str
    ) -> None:
        super().__init__(name, meaning)
        self.roles = roles
        self.result = result
        self.effect = effect
        self.takes_integers = takes_integers
        # Where the operands do not give the result's type, that comes before them.
        self.takes_type = result is not None and name in _TYPED_BY_HAND


_TYPED_BY_HAND = [
    "local",
    "shared",
    "local_array",
    "view",
    "cast",
    "bitcast",
    "matrix",
    "matrix_fill",
    "matrix_load",
    "matrix_cast",
]

OPERATIONS = {row[0]: Operation(*row) for row in _native.operations()}
