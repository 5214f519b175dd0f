"""Finds the syntax tree of a function, and makes sure that it is the one which Python compiled."""

from __future__ import annotations

import ast
import linecache
import os
from types import CodeType, FunctionType
from weakref import WeakKeyDictionary

from scopegen._errors import Refused
from scopegen._kernel import IMPORTED_AT


class Source:
    def __init__(self, function: FunctionType) -> None:
        self.code = code = function.__code__
        self.filename = code.co_filename
        if code.co_name == "<lambda>":
            raise Refused("a kernel can neither be nor call a `lambda`: write it with `def`")
        self.lines = _lines(function)
        node = _find(_parse_around(self.lines, code), code) or _find(_parse(self.lines), code)
        if node is None:
            raise Refused(f"`{code.co_name}` is not a plain `def` at {self.filename}:{code.co_firstlineno}")
        self.node = node


_SOURCES: WeakKeyDictionary[FunctionType, Source] = WeakKeyDictionary()


def source_of(function: FunctionType) -> Source:
    source = _SOURCES.get(function)
    if source is None or source.code is not function.__code__:
        source = _SOURCES[function] = Source(function)
    return source


def _lines(function: FunctionType) -> list[str]:
    code = function.__code__
    filename = code.co_filename
    try:
        may_be_edited = os.stat(filename).st_mtime >= IMPORTED_AT
    except (OSError, ValueError):
        may_be_edited = False
    # The cache may still have the text that was loaded, or else one from before that.
    if may_be_edited and _defines(lines := linecache.getlines(filename), code):
        return lines
    linecache.checkcache(filename)
    lines = linecache.getlines(filename, function.__globals__) or _lines_typed_in(code)
    if may_be_edited and not _defines(lines, code):
        raise Refused(f"{filename} has changed since `{code.co_name}` was loaded from it")
    return lines


def _lines_typed_in(code: CodeType) -> list[str]:
    """From Python 3.13 on, the prompt and `-c` keep their text where only `inspect` looks."""
    import inspect

    try:
        return inspect.findsource(code)[0]
    except OSError:
        raise Refused(
            f"Python has not kept the text of `{code.co_name}`: put it in a file or a notebook, or use `scopegen.parse`"
        ) from None


def _defines(lines: list[str], code: CodeType) -> bool:
    def has(outer: CodeType) -> bool:
        return outer == code or any(has(it) for it in outer.co_consts if isinstance(it, CodeType))

    try:
        return has(compile("".join(lines), code.co_filename, "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return False


def _parse(lines: list[str]) -> ast.Module | None:
    try:
        return ast.parse("".join(lines))
    except SyntaxError:
        return None


def _parse_around(lines: list[str], code: CodeType) -> ast.Module | None:
    """Parses only the function, since a long file takes milliseconds. Odd layouts give nothing."""
    start = code.co_firstlineno - 1
    if start >= len(lines):
        return None
    margin = len(lines[start]) - len(lines[start].lstrip())
    end = max((line for _, _, line in code.co_lines() if line), default=0)
    for line in lines[end:]:
        text = line.lstrip()
        if text and not text.startswith("#") and len(line) - len(text) <= margin:
            break
        end += 1
    # Blank lines keep the numbers, and an `if` allows the margin.
    before = ["\n" * (start - 1), "if True:\n"] if margin else ["\n" * start]
    return _parse(before + lines[start:end])


def _find(tree: ast.Module | None, code: CodeType) -> ast.FunctionDef | None:
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if first_line == code.co_firstlineno:
                return node
    return None
