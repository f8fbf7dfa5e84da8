"""Selecting patients by their covariates. The expression is parsed, and never run."""

import ast
import datetime
import logging
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import polars as pl

from mastotherm.core.errors import CohortError, concerning, count, name_some
from mastotherm.core.text import fold, plain
from mastotherm.io.cohort.covariates import Value
from mastotherm.io.tables import number

log = logging.getLogger(__name__)

Covariates = Mapping[str, Mapping[str, Value]]

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|[<>=!]+|&+|\|+|\w+""")
_AS_PYTHON = {
    **{word: word for word in ("and", "or", "not", "in", "is")},
    **{"=": "==", "<>": "!=", "&": " and ", "&&": " and ", "|": " or ", "||": " or "},
    **{"null": "None", "none": "None", "true": "'true'", "false": "'false'"},
}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_ORDERS: Mapping[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_COMPARISONS: Mapping[type, Callable[[Any, Any], Any]] = {
    **_ORDERS,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_MALFORMED = (
    "it is not a condition that compares covariates with values.\n"
    "Write it like: age >= 50 and site in ('A', 'B') and date < '2016-01-01'. Put quotes around "
    'text, dates, and names of several words, as in "room temperature" < 24.'
)


def selected(expression: str, covariates: Covariates) -> set[str]:
    """Return the patients for whom a condition holds. Where it is unknown, it does not.

    >>> selected("age >= 50 and site = 'A'", {"Ana": {"age": 61.0, "site": "A"}, "Bea": {}})
    {'Ana'}
    """
    with concerning(f"--where {expression}"):
        holds = _truth(_parse(expression), covariates)
        if not holds.any():
            raise CohortError(f"it selects none of the {count(len(holds), 'patient')}.")
    if unknown := holds.null_count():
        log.warning("--where leaves out %s whose value is unknown.", count(unknown, "patient"))
    return {patient for patient, chosen in zip(covariates, holds, strict=True) if chosen}


def _parse(expression: str) -> ast.expr:
    """Parse it as Python, after respelling what is SQL."""

    def respelt(token: re.Match[str]) -> str:
        text = token[0]
        return repr(text[1:-1]) if text[0] in "'\"`" else _AS_PYTHON.get(text.lower(), text)

    text = _TOKEN.sub(respelt, expression.translate(_STRAIGHT_QUOTES))
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(f"({text})", mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise CohortError(_MALFORMED) from None


def _truth(node: ast.expr, covariates: Covariates) -> pl.Series:
    """Return true, false or null for each patient. Polars combines them as SQL does."""
    match node:
        case ast.BoolOp(op, values):
            join = operator.and_ if isinstance(op, ast.And) else operator.or_
            return reduce(join, (_truth(each, covariates) for each in values))
        case ast.UnaryOp(ast.Not(), operand):
            return ~_truth(operand, covariates)
        case ast.Compare(left, ops, others):
            steps = zip(ops, pairwise([left, *others]), strict=True)
            return reduce(operator.and_, (_compare(op, *pair, covariates) for op, pair in steps))
    raise CohortError(_MALFORMED)


def _compare(op: ast.cmpop, left: ast.expr, right: ast.expr, covariates: Covariates) -> pl.Series:
    names = {plain(name): name for name in sorted(set[str]().union(*covariates.values()))}
    # Quotes may hold a name or a value, so the name is whichever side the patients have.
    is_reversed = plain(_text(left)) not in names and (
        plain(_text(right)) in names or not _text(left)
    )
    subject, other = (right, left) if is_reversed else (left, right)
    if not _text(subject):
        raise CohortError(_MALFORMED)
    if (name := names.get(plain(_text(subject)))) is None:
        known = name_some(names.values(), most=40)
        raise CohortError(f"no patient has {_text(subject)!r}.\nThe covariates are {known}.")
    values = [own.get(name) for own in covariates.values()]
    column = pl.Series(name, [fold(v) if isinstance(v, str) else v for v in values], strict=False)
    spellings = {fold(value): value for value in values if isinstance(value, str)}

    match op, other:
        case ((ast.Is() | ast.Eq()), ast.Constant(None)):
            return column.is_null()
        case ((ast.IsNot() | ast.NotEq()), ast.Constant(None)):
            return column.is_not_null()
        case ((ast.In() | ast.NotIn()), _) if not is_reversed:
            listed = other.elts if isinstance(other, ast.Tuple | ast.List | ast.Set) else [other]
            equal = (column == _value(each, column, spellings) for each in listed or [other])
            among: pl.Series = reduce(operator.or_, equal)
            return among if isinstance(op, ast.In) else ~among
    if type(op) not in _COMPARISONS:
        raise CohortError(_MALFORMED)
    if spellings and type(op) in _ORDERS:
        raise CohortError(f"{name} has no order.\nChoose with `in` among {_listed(spellings)}.")
    pair = column, _value(other, column, spellings)
    return pl.Series(_COMPARISONS[type(op)](*(pair[::-1] if is_reversed else pair)))


def _text(node: ast.expr) -> str:
    match node:
        case ast.Name(str(text)) | ast.Constant(str(text)):
            return text
    return ""


def _value(node: ast.expr, column: pl.Series, spellings: Mapping[str, str]) -> Value:
    """Return a literal as the kind of value that the column holds."""
    text = _text(node) or ast.unparse(node)
    if spellings:
        if fold(text) not in spellings:
            raise CohortError(
                f"no patient's {column.name} is {text!r}.\nThe values are {_listed(spellings)}."
            )
        return fold(text)
    if column.dtype == pl.Date:
        try:
            return datetime.date.fromisoformat(text)
        except ValueError:
            raise CohortError(
                f"{column.name} holds dates.\nWrite one in quotes, as in '2016-01-31'."
            ) from None
    if (value := number(text)) is None:
        raise CohortError(f"{column.name} holds numbers, and {text!r} is not one.")
    return value


def _listed(spellings: Mapping[str, str]) -> str:
    return name_some(map(repr, sorted(spellings.values())), most=20)
