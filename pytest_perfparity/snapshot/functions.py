"""Converts functions: by name if they can be imported, otherwise by source and held values."""

import ast
import copy
import hashlib
import linecache
from types import CodeType, FunctionType

from pytest_perfparity.snapshot.closures import held_values
from pytest_perfparity.snapshot.forms import Atom, NoStableForm, Record
from pytest_perfparity.snapshot.naming import is_importable, is_standard, qualified_name

# A longer body is stored as a digest.
_MAX_BODY_LENGTH = 200

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
#: A line and a column.
_Position = tuple[int, int]
#: Where a piece of source starts and ends.
_Span = tuple[_Position, _Position]


class FunctionConverter:
    """Converts Python functions, and parses each of their source files only once."""

    def __init__(self) -> None:
        self._nodes_by_file: dict[str, list[ast.AST]] = {}
        self._identities: dict[tuple[str, CodeType], str] = {}

    def convert(self, function: FunctionType) -> Atom | Record:
        code = function.__code__
        if code.co_name != "<lambda>" and is_importable(function):
            return Atom("function", qualified_name(function))

        # Code objects from different files can be equal, so the file is part of the key.
        key = (code.co_filename, code)
        if key not in self._identities:
            self._identities[key] = self._identify(function)
        identity = Atom("function", self._identities[key])

        values = held_values(function)
        if not values:
            return identity
        return Record("function", {"__function__": identity, **values})

    def _identify(self, function: FunctionType) -> str:
        """Return the source of a lambda, or the name and body of a local function."""
        code = function.__code__
        if code.co_name == "<lambda>":
            node = _find_lambda(self._function_nodes(function), code)
            return normalized_source(node)

        module = str(function.__globals__.get("__name__"))
        name = f"{module}.{code.co_qualname}"
        if is_standard(module):
            return name  # Its body changes with the version of Python.
        for candidate in self._function_nodes(function):
            if isinstance(candidate, _Definition) and _is_definition_of(candidate, code):
                return f"{name}: {_body_text(candidate)}"
        return name

    def _function_nodes(self, function: FunctionType) -> list[ast.AST]:
        """Return every definition and lambda in the file that defines this function."""
        filename = function.__code__.co_filename
        if filename not in self._nodes_by_file:
            linecache.checkcache(filename)
            try:
                lines = linecache.getlines(filename, function.__globals__)
                module = ast.parse("".join(lines))
            except (SyntaxError, ValueError):
                module = ast.parse("")
            node_types = _Definition | ast.Lambda
            self._nodes_by_file[filename] = [
                node for node in ast.walk(module) if isinstance(node, node_types)
            ]
        return self._nodes_by_file[filename]


def _is_definition_of(node: _Definition, code: CodeType) -> bool:
    # The code of a decorated function starts at its first decorator.
    decorator_lines = [decorator.lineno for decorator in node.decorator_list]
    return node.name == code.co_name and code.co_firstlineno in (node.lineno, *decorator_lines)


def _body_text(node: _Definition) -> str:
    """Return the body on one line, without its docstring, or a digest if it is long."""
    statements = node.body
    if ast.get_docstring(node) is not None:
        statements = statements[1:]
    body = "; ".join(map(normalized_source, statements))
    if len(body) <= _MAX_BODY_LENGTH:
        return body
    digest = hashlib.sha256(body.encode()).hexdigest()
    return f"sha256 {digest[:16]}"


def _find_lambda(nodes: list[ast.AST], code: CodeType) -> ast.Lambda:
    """Return the lambda that this code was compiled from."""
    on_same_line = []
    for node in nodes:
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            on_same_line.append(node)
    if len(on_same_line) == 1:
        return on_same_line[0]

    # Several lambdas share the line, so use the columns that the instructions came from.
    spans = _instruction_spans(code)
    if spans:
        matches = [node for node in on_same_line if _contains_spans(node, spans)]
    else:
        # Python 3.12 records no columns for a lambda that returns a constant.
        matches = [node for node in on_same_line if _compiles_to(node, code)]
    if not matches:
        raise NoStableForm("it is a lambda whose source cannot be found")
    # Of nested lambdas, the innermost starts furthest to the right.
    return max(matches, key=lambda node: node.col_offset)


def _instruction_spans(code: CodeType) -> list[_Span]:
    spans = []
    for line, end_line, column, end_column in code.co_positions():
        if line and end_line and column is not None and end_column:
            spans.append(((line, column), (end_line, end_column)))
    return spans


def _contains_spans(node: ast.Lambda, spans: list[_Span]) -> bool:
    node_start = (node.lineno, node.col_offset)
    node_end = (node.end_lineno or 0, node.end_col_offset or 0)
    # A span that starts at the `lambda` keyword itself belongs to the code of an outer lambda.
    return all(node_start < start and end <= node_end for start, end in spans)


def _compiles_to(node: ast.Lambda, code: CodeType) -> bool:
    expression = compile(ast.Expression(node), code.co_filename, "eval")
    for constant in expression.co_consts:
        if isinstance(constant, CodeType) and _fingerprint(constant) == _fingerprint(code):
            return True
    return False


def _fingerprint(code: CodeType) -> str:
    # As text, so that the constants 1 and True differ.
    return repr((code.co_code, code.co_consts, code.co_varnames, code.co_names))


def normalized_source(node: ast.AST) -> str:
    """Return source that depends on neither the layout of the code nor the version of Python."""
    without_f_strings = _FStringsToFormatCalls().visit(copy.deepcopy(node))
    return ast.unparse(without_f_strings).replace("lambda :", "lambda:")


class _FStringsToFormatCalls(ast.NodeTransformer):
    """Rewrites f-strings as `format` calls. `ast.unparse` quotes them differently since 3.12."""

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        arguments: list[ast.expr] = []
        template = ast.Constant(self._template(node, arguments))
        format_method = ast.Attribute(template, "format", ast.Load())
        return ast.Call(format_method, args=arguments, keywords=[])

    def _template(self, node: ast.expr, arguments: list[ast.expr]) -> str:
        """Return the format string for this part of an f-string, and collect its arguments."""
        if isinstance(node, ast.JoinedStr):
            return "".join(self._template(part, arguments) for part in node.values)
        if isinstance(node, ast.FormattedValue):
            arguments.append(self.visit(node.value))
            options = ""
            if node.conversion >= 0:
                options += "!" + chr(node.conversion)
            if node.format_spec:
                options += ":" + self._template(node.format_spec, arguments)
            return "{" + options + "}"
        text = str(ast.literal_eval(node))
        return text.replace("{", "{{").replace("}", "}}")
