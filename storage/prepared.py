"""Statements compiled once, for the driver's own cursor.

A post takes some twenty small statements, and SQLAlchemy's work around each one costs several
times what SQLite needs to run it. Every column is an integer, text or a boolean, so no value
needs converting.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Dialect
from sqlalchemy.dialects.postgresql import psycopg
from sqlalchemy.dialects.sqlite import pysqlite
from sqlalchemy.sql.compiler import SQLCompiler

Values = Mapping[str, Any]

# Not each engine's own, so that every store of a process shares what was compiled.
_DIALECTS: dict[str, Dialect] = {
    "sqlite": pysqlite.dialect(paramstyle="named"),
    "postgresql": psycopg.dialect(paramstyle="pyformat"),  # type: ignore[no-untyped-call]
}


def prepare(statement: ClauseElement, dialect: str, values: Values) -> tuple[str, Values]:
    """Return SQL and its named parameters. A list fills an expanding parameter."""
    lists = {name: value for name, value in values.items() if type(value) is list}
    lengths = tuple((name, len(value)) for name, value in lists.items())
    sql, parameters = _compile(statement, dialect, tuple(values), lengths)
    items = {f"{name}_{n}": item for name in lists for n, item in enumerate(lists[name], 1)}
    return sql, {**parameters, **values, **items}


def padded(ids: Sequence[int]) -> list[int]:
    """Each length of list is compiled anew, so it is rounded up with an id that no row has."""
    return [*ids, *[0] * ((1 << (len(ids) - 1).bit_length()) - len(ids))]


@lru_cache(maxsize=256)
def _compile(
    statement: ClauseElement,
    dialect: str,
    names: tuple[str, ...],
    lengths: tuple[tuple[str, int], ...],
) -> tuple[str, Values]:
    compiled = statement.compile(dialect=_DIALECTS[dialect], column_keys=list(names))
    assert isinstance(compiled, SQLCompiler)
    blanks = dict.fromkeys(names) | {name: [None] * length for name, length in lengths}
    expanded = compiled.construct_expanded_state(blanks)
    return expanded.statement, expanded.parameters
