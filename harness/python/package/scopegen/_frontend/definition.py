"""A kernel that is written as a Python function."""

from __future__ import annotations

import operator
import sys
from collections.abc import Mapping
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any

from scopegen import _native
from scopegen._definition import Definition, Translation
from scopegen._errors import CompileError, Place, Refused
from scopegen._frontend.arithmetic import Arithmetic
from scopegen._frontend.calls import Calls
from scopegen._frontend.code import Code, flatten
from scopegen._frontend.flow import Flow
from scopegen._frontend.memory import Memory
from scopegen._frontend.names import Frame, Names
from scopegen._frontend.operations import Operations
from scopegen._frontend.source import source_of
from scopegen._frontend.statements import IS_GENERATOR_OR_ASYNC, Statements
from scopegen._frontend.values import Root, Value
from scopegen._types import BOOL, PLAIN_U32, PLAIN_U64, Annotation, Type

if TYPE_CHECKING:
    from scopegen._kernel import Size

_KINDS = ("input", "output", "scalar")
_INDEX_TYPES = {"u32": PLAIN_U32, "u64": PLAIN_U64}


class FunctionDefinition(Definition):
    def __init__(
        self, function: object, block: Size, cluster: Size, index: str, options: Mapping[str, bool]
    ) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(
                "`kernel` decorates a function, and takes its options by name: `@kernel(block=256)`"
            )
        if index not in _INDEX_TYPES:
            raise ValueError('`index` is "u32" or "u64"')
        code = function.__code__
        try:
            source = source_of(function)
        except Refused as refused:
            where = code.co_filename, code.co_firstlineno
            raise CompileError(f"{where[0]}:{where[1]}: {refused}", *where) from None
        declared = source.node.args
        self._place = Place(source.filename, source.node.lineno, source.lines[source.node.lineno - 1])
        if declared.vararg or declared.kwarg or code.co_flags & IS_GENERATOR_OR_ASYNC:
            raise self._place.error("a kernel is no generator, and has neither `*arguments` nor `**keywords`")
        self._function = function
        self._sizes = {"block": block, "cluster": cluster}
        self._options = {"index": index, **{name: bool(value) for name, value in options.items()}}

        self._parameters: dict[str, Annotation] = {}
        for it in (*declared.posonlyargs, *declared.args, *declared.kwonlyargs):
            try:
                self._parameters[it.arg] = _annotation(function, it.arg)
            except Refused as refused:
                raise Place(source.filename, it.lineno, source.lines[it.lineno - 1]).error(refused) from None
        uses = {"input": "read", "output": "written", "constant": "constant"}
        self.name = code.co_name
        self.uses = {name: uses.get(it.kind, str(it.item)) for name, it in self._parameters.items()}
        self.order = [name for kind in _KINDS for name, it in self._parameters.items() if it.kind == kind]
        self.positional = code.co_argcount
        positional = code.co_varnames[: code.co_argcount]
        self.defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
        self.defaults |= function.__kwdefaults__ or {}

    def translate(self, chip: str, constants: dict[str, object]) -> Translation:
        places, code = [self._place], Code(len(self.order))
        try:
            sizes = {name: _three_sizes(name, size, constants) for name, size in self._sizes.items()}
            numbers = Arithmetic(code, _INDEX_TYPES[str(self._options["index"])])
            flow, memory = Flow(numbers), Memory(numbers, bool(self._options["checked"]))
            names, frame = Names(flow, sizes["block"]), Frame(self._function, None)
            for name, value in constants.items():
                names.assign(frame, name, names.admit(value))
            rows = []
            for operand, name in enumerate(self.order, 1):
                it = self._parameters[name]
                assert it.item is not None
                root = Root(name, "global", is_input=it.kind == "input")
                is_scalar = it.kind == "scalar"
                names.assign(
                    frame,
                    name,
                    Value(it.item, operand)
                    if is_scalar
                    else memory.parameter(operand, root, it.item, it.rank),
                )
                rows.append((it.kind, name, it.item.__name__, it.rank))
            statements = Statements(Calls(flow, Operations(memory)), names, frame, places, chip)
            statements.run(frame.source.node.body)
            program = _native.Program(
                {"name": self.name, **sizes, **self._options}, rows, flatten(code.items)
            )
        except Refused as refused:
            raise places[code.tag if refused.tag is None else refused.tag].error(refused) from None
        except RecursionError:
            raise places[code.tag].error("this nests too deeply") from None
        translation = Translation(program)
        translation.places = places
        translation.assumptions = list(names.assumptions.values())
        translation.timelines = statements.timelines
        return translation


def _annotation(function: FunctionType, name: str) -> Annotation:
    annotation = function.__annotations__.get(name)
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, function.__globals__, _names_around(function))
        except (NameError, AttributeError, TypeError, SyntaxError) as error:
            raise Refused(f"the annotation of `{name}` cannot be read: {error}") from None
    annotation = BOOL if annotation is bool else annotation
    if isinstance(annotation, Type) and annotation.width == 1:
        return Annotation("scalar", annotation)
    if isinstance(annotation, Annotation) and (annotation.item is not None or annotation.kind == "constant"):
        return annotation
    raise Refused(
        f"`{name}` needs an annotation such as `Input[f32]`, `Output[f32]`, `f32` or `Constant[int]`, from scopegen"
    )


def _names_around(function: FunctionType) -> Mapping[str, object]:
    """The variables of the call that is defining it, which an annotation kept as text may name."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and not any(it is function.__code__ for it in frame.f_code.co_consts):
        frame = frame.f_back
    return {} if frame is None else frame.f_locals


def _three_sizes(what: str, given: Size, constants: dict[str, object]) -> tuple[int, int, int]:
    chosen: Any = given(dict(constants)) if callable(given) else given
    named = chosen if isinstance(chosen, (tuple, list)) else [chosen]
    sizes: list[Any] = [constants.get(it) if isinstance(it, str) else it for it in named]
    if not 1 <= len(sizes) <= 3 or not all(hasattr(it, "__index__") and 1 <= it < 2**32 for it in sizes):
        raise Refused(f"`{what}` is one to three positive integers or names of constants, but is {chosen!r}")
    x, y, z = [*map(operator.index, sizes), 1, 1][:3]
    return x, y, z
