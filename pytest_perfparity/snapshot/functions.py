"""Functions as values: by name where a name identifies them, else by source and by what they hold."""

import ast
import copy
import hashlib
import linecache
from types import CodeType, FunctionType

from pytest_perfparity.snapshot.closures import held_values
from pytest_perfparity.snapshot.forms import Atom, NoStableForm, Record
from pytest_perfparity.snapshot.naming import is_importable, is_standard, qualified_name

_LONGEST_SHOWN_BODY = 200
_Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Functions:
    def __init__(self) -> None:
        self._syntax: dict[str, list[ast.AST]] = {}
        self._identities: dict[tuple[str, CodeType], str] = {}

    def describe(self, function: FunctionType) -> Atom | Record:
        code = function.__code__
        if code.co_name != "<lambda>" and is_importable(function):
            return Atom("function", qualified_name(function))
        if (code.co_filename, code) not in self._identities:
            self._identities[code.co_filename, code] = self._identify(function)
        identity = Atom("function", self._identities[code.co_filename, code])
        held = dict(held_values(function))
        return Record("function", {"__function__": identity, **held}) if held else identity

    def _identify(self, function: FunctionType) -> str:
        code = function.__code__
        if code.co_name == "<lambda>":
            return _source_of(_find_lambda(self._nodes_of(function), code))
        module = str(function.__globals__.get("__name__"))
        name = f"{module}.{code.co_qualname}"
        if is_standard(module):
            return name  # a body there changes with the version of Python
        for node in self._nodes_of(function):
            if isinstance(node, _Definition) and _is_definition_of(node, code):
                return f"{name}: {_body_of(node)}"
        return name

    def _nodes_of(self, function: FunctionType) -> list[ast.AST]:
        filename = function.__code__.co_filename
        if filename not in self._syntax:
            linecache.checkcache(filename)
            try:
                module = ast.parse("".join(linecache.getlines(filename, function.__globals__)))
            except (SyntaxError, ValueError):
                module = ast.parse("")
            kinds = _Definition | ast.Lambda
            self._syntax[filename] = [node for node in ast.walk(module) if isinstance(node, kinds)]
        return self._syntax[filename]


def _is_definition_of(node: _Definition, code: CodeType) -> bool:
    first_lines = (node.lineno, *(decorator.lineno for decorator in node.decorator_list))
    return node.name == code.co_name and code.co_firstlineno in first_lines


def _body_of(node: _Definition) -> str:
    """A function that is defined in a builder is part of the recipe, as a lambda is. Its docstring is not."""
    has_docstring = ast.get_docstring(node) is not None
    body = "; ".join(map(_source_of, node.body[has_docstring:]))
    return (
        body
        if len(body) <= _LONGEST_SHOWN_BODY
        else f"sha256 {hashlib.sha256(body.encode()).hexdigest()[:16]}"
    )


def _find_lambda(nodes: list[ast.AST], code: CodeType) -> ast.Lambda:
    """Several lambdas may share a line, so go by the columns that the code's instructions came from."""
    on_line = [
        node
        for node in nodes
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno
    ]
    if len(on_line) == 1:
        return on_line[0]
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]

    def holds_the_code(node: ast.Lambda) -> bool:
        start, end = (
            (node.lineno, node.col_offset),
            (node.end_lineno or 0, node.end_col_offset or 0),
        )
        # An outer lambda's code spans the whole of an inner one, which its own code never does.
        return (
            all(start < first and last <= end for first, last in spans)
            if spans
            else _compiles_to(node, code)
        )

    holders = [node for node in on_line if holds_the_code(node)]
    if not holders:
        raise NoStableForm("it is a lambda whose source cannot be found")
    return max(holders, key=lambda node: node.col_offset)


def _compiles_to(node: ast.Lambda, code: CodeType) -> bool:
    """For a lambda that returns a constant, for which Python 3.12 records no columns."""

    def essence(of: CodeType) -> str:
        return repr((of.co_code, of.co_consts, of.co_varnames, of.co_names))

    compiled = compile(ast.Expression(node), code.co_filename, "eval").co_consts
    return any(
        isinstance(inner, CodeType) and essence(inner) == essence(code) for inner in compiled
    )


def _source_of(node: ast.AST) -> str:
    return ast.unparse(_FormatCalls().visit(copy.deepcopy(node))).replace("lambda :", "lambda:")


class _FormatCalls(ast.NodeTransformer):
    """Spell f-strings as `format` calls: `ast.unparse` quotes them differently from Python 3.12 on."""

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        arguments: list[ast.expr] = []
        template = ast.Constant(self._template(node, arguments))
        return ast.Call(ast.Attribute(template, "format", ast.Load()), arguments, [])

    def _template(self, node: ast.expr, arguments: list[ast.expr]) -> str:
        if isinstance(node, ast.JoinedStr):
            return "".join(self._template(part, arguments) for part in node.values)
        if isinstance(node, ast.FormattedValue):
            arguments.append(self.visit(node.value))
            conversion = f"!{chr(node.conversion)}" if node.conversion >= 0 else ""
            spec = f":{self._template(node.format_spec, arguments)}" if node.format_spec else ""
            return f"{{{conversion}{spec}}}"
        return str(ast.literal_eval(node)).replace("{", "{{").replace("}", "}}")
