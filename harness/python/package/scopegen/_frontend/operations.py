"""The operations of the compiler's table, called by their names. Their operands' roles say how to read each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scopegen import _native
from scopegen._errors import Refused
from scopegen._frontend.memory import Memory
from scopegen._frontend.promotion import common, natural
from scopegen._frontend.values import (
    Array,
    Handle,
    Matrix,
    Operand,
    Tensor,
    Value,
    as_integer,
    as_number,
    describe,
)
from scopegen._types import BOOL, F32, I32, PLAIN_U32, U32, U64, Fragment, Operation, Type

_SETTINGS = dict(_native.settings())
_NUMBER_ROLES = ("Lanes", "Scalar")
_FIXED_RESULTS = {"Condition": BOOL, "Word": PLAIN_U32, "LaneMask": U64}


def written_operand(name: str) -> int | None:
    """Which operand is the memory that an operation writes."""
    if name in ("store", "store_tiles", "matrix_store", "copy_async") or name.startswith("atomic_"):
        return 0
    return 1 if name == "tensor_store" else None


def _sums(type: Type) -> Type:
    """What products of `type` are summed in."""
    return I32 if type.is_integer else F32


def _spelling(name: str, given: Mapping[str, object]) -> str:
    """The name with its settings. The builder refuses those that do not suit the operation."""
    settings = dict(given)
    if name.startswith("atomic_") or name == "fence":
        settings.setdefault("consistency", "acq_rel" if name == "fence" else "relaxed")
    if settings.get("consistency", "weak") != "weak":
        settings.setdefault("scope", "gpu")
    words = [name, "aligned"] if settings.pop("aligned", False) is True else [name]
    for keyword, word in settings.items():
        if keyword not in _SETTINGS:
            raise Refused(f"`{keyword}` is no setting; they are aligned, {', '.join(_SETTINGS)}")
        if not isinstance(word, str) or word not in _SETTINGS[keyword]:
            raise Refused(f"`{keyword}` is one of {', '.join(map(repr, _SETTINGS[keyword]))}")
        words.append(word)
    return ".".join(words)


class Operations:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.numbers = memory.numbers
        self.code = memory.code

    def call(self, op: Operation, given: Sequence[object], settings: Mapping[str, object]) -> object:
        roles = [] if op.name == "matrix" else op.roles
        if roles[-1:] == ["Layout"] and len(given) < len(roles):
            roles = roles[:-1]
        if op.name == "accumulator" and given and isinstance(given[0], Type):
            return self._accumulator(given[0], given[1:])
        if len(given) != op.takes_type + len(roles):
            what = "a type and " * op.takes_type + f"{len(roles)} operand" + "s" * (len(roles) != 1)
            raise Refused(f"`{op.name}` takes {what}, but was given {len(given)} arguments")
        if settings and op.name in ("matrix", "cast"):
            raise Refused(f"`{op.name}` has no settings")
        spelling = _spelling(op.name, settings)
        if not op.takes_type:
            return self._record(
                op, spelling, list(zip(roles, given, strict=True)), None, settings.get("bounds")
            )
        type, *operands = given
        if op.result == "Matrix" and isinstance(type, Fragment):
            if op.name == "matrix":
                return self.code.matrix(type)
            return self._record(op, spelling, list(zip(roles, operands, strict=True)), type, None)
        if op.result == "Matrix" or not isinstance(type, Type):
            example = 'a `Fragment("a", scopegen.f16)`' if op.result == "Matrix" else "`scopegen.f32`"
            raise Refused(f"`{op.name}` starts with its result's type, such as {example}")
        match op.name:
            case "shared" | "local_array":
                return self.memory.declare(spelling, type, operands[0])
            case "view":
                return self.memory.part(spelling, type, self.memory.packed(operands[0]))
            case "cast":
                return self.numbers.cast(operands[0], type)
        return self.code.value(spelling, type, *map(self._as_it_is, operands))

    def _accumulator(self, type: Type, given: Sequence[object]) -> Handle:
        if len(given) != 1:
            raise Refused("`accumulator` takes its columns, with or without a type before them")
        return Handle(type, self.code.define("accumulator", type, self._operand("Size", given[0], U32)), None)

    def _record(
        self,
        op: Operation,
        spelling: str,
        given: list[tuple[str, object]],
        fragment: Fragment | None,
        bounds: object,
    ) -> object:
        operands: dict[int, Operand] = {}
        things: dict[int, Array | Matrix | Handle] = {}
        for at, (role, argument) in enumerate(given):
            if role == "Array" and op.roles[at + 1 : at + 2] == ["Index"] and op.name != "slice":
                things[at], operands[at + 1] = self.memory.place(argument, given[at + 1][1], bounds)
            elif role in ("Array", "Mbarrier"):
                things[at] = self.memory.flat(argument)
            elif role == "Factor" and not isinstance(argument, Value):
                things[at] = argument if isinstance(argument, Handle) else self.memory.flat(argument)
            elif role in ("Buffer", "Layout", "Matrix", "Map", "Accumulator"):
                things[at] = self._whole(op, role, argument)
        operands.update({at: thing.operand for at, thing in things.items()})
        written = things.get(written_operand(op.name))  # type: ignore[arg-type]
        if isinstance(written, (Array, Handle)) and written.root is not None:
            written.root.check_writable()

        # Memory or a fragment fixes the type. Otherwise the numbers do.
        first = next(iter(things.values()), None)
        fixed = fragment if first is None else first.type
        numbers = [as_number(argument) for role, argument in given if role in _NUMBER_ROLES]
        if fixed is not None:
            type = fixed.dtype if isinstance(fixed, Fragment) else fixed
        elif op.name == "mma" and isinstance(given[0][1], Value):
            type = given[0][1].type
        else:
            type = common(numbers, self.numbers.index)
            type = type if op.takes_integers else self.numbers.floating(type)
        width = type.width
        for at, (role, argument) in enumerate(given):
            if role in _NUMBER_ROLES and fixed is not None:
                operands[at] = self.numbers.assignable(
                    argument, type.scalar if role == "Scalar" else type
                ).operand
            elif at not in operands:
                operands[at] = self._operand(role, argument, type)
            if role in ("Flags", "Counts") and isinstance(argument, Value):
                width = max(width, argument.type.width)
        listed = [operands[at] for at in range(len(given))]

        match op.result:
            case None:
                self.code.emit(spelling, *listed)
                return None
            case "Matrix":
                # A product is like its last operand, the sum so far.
                last = next(reversed(things.values()), None)
                matrix = self.code.matrix(fragment or last.type)  # type: ignore[union-attr, arg-type]
                self.code.emit(spelling, *listed, into=matrix.operand)
                return matrix
            case "Array" if isinstance(first, Array):
                return self.memory.part(spelling, type, first, *listed[1:])
            case "Map" | "Factor" if isinstance(first, (Array, Handle)):
                return Handle(type.scalar, self.code.define(spelling, type.scalar, *listed), first.root)
            case "Accumulator":
                return self._accumulator(F32, [given[0][1]])
        results = {
            "Lanes": type,
            "Flags": BOOL,
            "Scalar": type.scalar,
            "Index": self.numbers.index,
            "Sums": _sums(type).vector(8),
            **_FIXED_RESULTS,
        }
        result = results[op.result]
        return self.code.value(
            spelling, result.vector(width) if op.result in ("Lanes", "Flags") else result, *listed
        )

    def _whole(self, op: Operation, role: str, argument: object) -> Array | Matrix | Handle:
        """The verifier tells a map from an accumulator, and a parameter from another array."""
        if role in ("Buffer", "Layout") and isinstance(argument, Tensor) and argument.strides is None:
            return argument.array
        expected = Matrix if role == "Matrix" else Array if role in ("Buffer", "Layout") else Handle
        if isinstance(argument, (Array, Matrix, Handle)) and isinstance(argument, expected):
            return argument
        noun = {"Matrix": "a fragment", "Map": "a tensor map", "Accumulator": "an accumulator"}
        raise Refused(
            f"`{op.name}` needs {noun.get(role, 'a whole parameter')}, but has {describe(argument)}"
        )

    def _operand(self, role: str, argument: object, type: Type) -> Operand:
        if role in _NUMBER_ROLES:
            return self.numbers.operand(as_number(argument), type)
        if role == "Sums" and not isinstance(argument, Value):
            return self.numbers.assignable(argument, _sums(type)).operand
        if role == "Index":
            return self.memory.raw_index(as_integer(argument, "an index"))
        if role in ("Word", "Size", "Immediate"):
            return self.numbers.assignable(argument, U32).operand
        return self._as_it_is(argument)

    def _as_it_is(self, argument: object) -> Operand:
        number = as_number(argument)
        return number.operand if isinstance(number, Value) else (natural(number, PLAIN_U32).elem, number)
