"""Evaluates expressions, in Python's order."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from types import FunctionType
from typing import Any

from scopegen import _library
from scopegen._constants import is_constant
from scopegen._errors import Place, Refused
from scopegen._frontend.arithmetic import fold
from scopegen._frontend.calls import Calls, check_comparable
from scopegen._frontend.names import Frame, Names
from scopegen._frontend.printing import Line
from scopegen._frontend.values import (
    Array,
    Lazy,
    List,
    Made,
    Matrix,
    Tensor,
    Value,
    as_constant_integer,
    describe,
)
from scopegen._types import BOOL, Type

# By their names in the module `operator`.
OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.Invert: "invert",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_CONVERSIONS: dict[str, Callable[[object], str]] = {"r": repr, "s": str, "a": ascii}


def unsupported(node: ast.AST) -> Refused:
    text = ast.unparse(node).partition("\n")[0]
    return Refused(f"a kernel cannot have `{text}` ({type(node).__name__})")


class Expressions:
    def __init__(self, calls: Calls, names: Names, frame: Frame, places: list[Place]) -> None:
        self.calls = calls
        self.names = names
        self.frame = frame
        self.places = places
        self.flow = calls.flow
        self.memory = calls.memory
        self.numbers = calls.numbers
        self.code = calls.numbers.code

    def inline(
        self, function: FunctionType, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> object:
        raise NotImplementedError

    def bind(self, target: ast.expr, value: object) -> None:
        raise NotImplementedError

    def move_to(self, line: int) -> None:
        """What is recorded or refused from now on belongs to this line. The library's belongs to its caller."""
        frame = self.frame
        if not frame.is_library:
            if line not in frame.tags:
                frame.tags[line] = len(self.places)
                self.places.append(
                    Place(frame.source.filename, line, frame.source.lines[line - 1], frame.caller)
                )
            self.code.tag = frame.tags[line]

    def evaluate(self, node: ast.expr) -> object:
        outer = self.code.tag
        self.move_to(node.lineno)
        value = self._evaluate(node)
        self.code.tag = outer
        return value

    def condition(self, node: ast.expr) -> Value | bool:
        """Only its truth matters, so the operands of `and` and `or` need no common type."""
        truth = (
            self._short_circuit(node.op, node.values, True)
            if isinstance(node, ast.BoolOp)
            else self.evaluate(node)
        )
        return self.calls.truth(truth)

    def negate(self, truth: Value | bool) -> Value | bool:
        return self.numbers.apply("not", BOOL, truth) if isinstance(truth, Value) else not truth

    def subscript(self, container: object, index: object) -> object:
        if isinstance(container, (Array, Tensor)):
            return self.memory.subscript(container, index)
        if isinstance(container, Value) and container.type.width > 1:
            return self.calls.component(container, index)
        if isinstance(container, List):
            found = self.subscript(self.flow.items(container), index)
            return self.flow.new_list(self.calls.iterate(found)) if isinstance(index, slice) else found
        if not isinstance(container, (tuple, range, str)):
            raise Refused(f"this needs something with items, but has {describe(container)}")
        for part in (index.start, index.stop, index.step) if isinstance(index, slice) else (index,):
            if part is not None:
                as_constant_integer(part, "the index of a tuple or a list")
        return self.names.admit(fold(operator.getitem, container, index))

    def add_to(self, line: Line, node: ast.expr) -> None:
        """Only here may an f-string have values that are not known at compile time."""
        match node:
            case ast.JoinedStr():
                for part in node.values:
                    self.add_to(line, part)
            case ast.FormattedValue():
                value = self.evaluate(node.value)
                if node.conversion != -1 and is_constant(value):
                    value = _CONVERSIONS[chr(node.conversion)](value)
                line.add(value, str(self.evaluate(node.format_spec)) if node.format_spec else "")
            case _:
                line.add(self.evaluate(node))

    def _evaluate(self, node: ast.expr) -> object:
        match node:
            case ast.Name():
                return self.names.look_up(self.frame, node.id)
            case ast.Constant() if is_constant(node.value):
                return node.value
            case ast.BinOp():
                return self.calls.binary(
                    OPERATORS[type(node.op)], self.evaluate(node.left), self.evaluate(node.right)
                )
            case ast.Attribute():
                return self._attribute(self.evaluate(node.value), node.attr)
            case ast.Subscript():
                return self.subscript(self.evaluate(node.value), self.evaluate(node.slice))
            case ast.Call():
                return self._call(node)
            case ast.Compare():
                return self._compare(self.evaluate(node.left), node.ops, node.comparators)
            case ast.Tuple():
                return tuple(self._items(node.elts))
            case ast.List():
                return self.flow.new_list(self._items(node.elts))
            case ast.Slice():
                return slice(*(it and self.evaluate(it) for it in (node.lower, node.upper, node.step)))
            case ast.UnaryOp(op=ast.Not()):
                return self.negate(self.condition(node.operand))
            case ast.UnaryOp():
                name, operand = OPERATORS[type(node.op)], self.evaluate(node.operand)
                if isinstance(operand, Value):
                    return self.numbers.unary(name, operand)
                if not is_constant(operand):
                    raise Refused(f"this needs a number, but has {describe(operand)}")
                return fold(getattr(operator, name), operand)
            case ast.BoolOp():
                return self._short_circuit(node.op, node.values, False)
            case ast.IfExp(body=then, orelse=otherwise):
                truth = self.condition(node.test)
                return self.flow.choose(truth, lambda: self.evaluate(then), lambda: self.evaluate(otherwise))
            case ast.ListComp():
                return self.flow.new_list(self._comprehension(node))
            case ast.GeneratorExp():
                return Lazy(self._comprehension(node))
            case ast.JoinedStr():
                return "".join(str(self.evaluate(part)) for part in node.values)
            case ast.FormattedValue(conversion=-1, format_spec=None):
                if is_constant(value := self.evaluate(node.value)):
                    return format(value)
        raise unsupported(node)

    def _items(self, nodes: Sequence[ast.expr]) -> list[object]:
        items: list[object] = []
        for node in nodes:
            is_starred = isinstance(node, ast.Starred)
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node)
            items += self.calls.iterate(value) if is_starred else [value]
        return items

    def _call(self, node: ast.Call) -> object:
        if isinstance(node.func, ast.Attribute) and node.func.attr == "append":
            items = self.evaluate(node.func.value)
            if not isinstance(items, List) or len(node.args) != 1 or node.keywords:
                raise Refused("`append` adds one item to a list that the kernel has made")
            item = self.evaluate(node.args[0])
            self.flow.set_items(items, (*self.flow.items(items), item))
            return None
        function = self.evaluate(node.func)
        if function is print:
            self._print(node)
            return None
        arguments, keywords = self._items(node.args), {}
        for keyword in node.keywords:
            if keyword.arg is None:
                raise unsupported(keyword)
            keywords[keyword.arg] = self.evaluate(keyword.value)
        if isinstance(function, FunctionType) and function is not _library.cdiv:
            return self.inline(function, arguments, keywords)
        return self.calls.call(function, arguments, keywords)

    def _print(self, node: ast.Call) -> None:
        settings = {it.arg: self.evaluate(it.value) for it in node.keywords}
        separator = settings.pop("sep", " ")
        if settings or not isinstance(separator, str):
            raise Refused("a kernel's `print` makes one whole line, and its only keyword is a string `sep`")
        line, before = Line(self.flow), ""
        for argument in node.args:
            if isinstance(argument, ast.Starred):
                for item in self._items([argument]):
                    line.add(before)
                    line.add(item)
                    before = separator
            else:
                line.add(before)
                self.add_to(line, argument)
                before = separator
        line.record("print")

    def _attribute(self, holder: object, name: str) -> object:
        match holder, name:
            case Tensor(), "shape":
                return holder.shape
            case Tensor(), "strides":
                return self.memory.strides(holder)
            case Tensor(), "memory":
                return self.memory.onward(holder)
            case Tensor(), "dtype":
                return holder.array.type
            case Array(), "shape":
                return (self.memory.length(holder),)
            case Array() | Value(), "dtype":
                return holder.type
            case Matrix(), "dtype":
                return holder.type.dtype
            case Made() | List() | Lazy() | dict() | list() | set(), _:
                raise Refused(f"`{name}` is no attribute that a kernel can use of {describe(holder)}")
        return self.names.attribute(
            holder, name, not isinstance(holder, (int, float, str, tuple, range, Type, Enum))
        )

    def _short_circuit(self, op: ast.boolop, nodes: Sequence[ast.expr], as_truth: bool) -> object:
        first = self.condition(nodes[0]) if as_truth else self.evaluate(nodes[0])
        if len(nodes) == 1:
            return first
        arms = [lambda: self._short_circuit(op, nodes[1:], as_truth), lambda: first]
        return self.flow.choose(
            self.calls.truth(first), *(arms if isinstance(op, ast.And) else reversed(arms))
        )

    def _compare(self, left: object, ops: Sequence[ast.cmpop], nodes: Sequence[ast.expr]) -> object:
        op, right = ops[0], self.evaluate(nodes[0])
        result: Any
        if isinstance(op, (ast.Is, ast.IsNot)):
            if not (left is None or right is None or is_constant((left, right))):
                raise Refused("`is` compares constants, or anything with `None`: use `==`")
            check_comparable(left, right)
            result = (left is right) == isinstance(op, ast.Is)
        elif isinstance(op, (ast.In, ast.NotIn)):
            found = self._contains(right, left)
            result = found if isinstance(op, ast.In) else self.negate(found)
        else:
            result = self.calls.binary(OPERATORS[type(op)], left, right)
        if len(ops) == 1:
            return result
        return self.flow.choose(
            self.calls.truth(result), lambda: self._compare(right, ops[1:], nodes[1:]), lambda: False
        )

    def _contains(self, container: object, item: object) -> Value | bool:
        if is_constant((container, item)):
            check_comparable(container, item)
            return bool(fold(operator.contains, container, item))
        if isinstance(container, Lazy):
            # Its items after the first that is equal are not computed.
            matches = (self.calls.binary("eq", item, it) for it in container.items)
            return self.calls.truth(self.calls.search(True, matches))
        found: object = False
        for candidate in self.calls.iterate(container):
            found = self.calls.binary("or_", found, self.calls.binary("eq", item, candidate))
        return self.calls.truth(found)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Iterator[object]:
        """It is unrolled, and its variables are its own."""
        targets = [it for clause in node.generators for it in ast.walk(clause.target)]
        frame = self.frame.inner(it.id for it in targets if isinstance(it, ast.Name))

        def produce(clauses: Sequence[ast.comprehension], items: Iterator[object]) -> Iterator[object]:
            for item in items:
                self.bind(clauses[0].target, item)
                if not all(map(self._known_truth, clauses[0].ifs)):
                    continue
                if len(clauses) == 1:
                    yield self.evaluate(node.elt)
                else:
                    yield from produce(clauses[1:], self.calls.iterate(self.evaluate(clauses[1].iter)))

        produced, end = (
            produce(node.generators, self.calls.iterate(self.evaluate(node.generators[0].iter))),
            object(),
        )

        def next_item() -> object:
            outer, self.frame = self.frame, frame
            item = next(produced, end)
            self.frame = outer
            return item

        return iter(next_item, end)

    def _known_truth(self, node: ast.expr) -> bool:
        truth = self.condition(node)
        if isinstance(truth, Value):
            raise Refused("a comprehension's `if` must be known at compile time")
        return truth
