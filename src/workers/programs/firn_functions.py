"""Calls a scalar or table function on a batch. Each gives a cell for each row, or one for a whole partition."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from firn_values import SqlNull, kind_of, read_column, scale_of, write_column

Columns = list[list[Any]]
PANDAS_TYPES = {"FLOAT": "float64", "BOOLEAN": "boolean", "VARCHAR": "string"}


def is_vectorized(handler: Any) -> bool:
    return hasattr(handler, "_sf_vectorized_input")


def from_series(values: Any) -> list[Any]:
    """Returns the values of a Series, an array or a list, with None for pandas' own kinds of NULL."""
    import pandas

    series = pandas.Series(values).astype(object)
    return list(series.where(series.notna(), None))


class Function:
    def __init__(self, code: dict[str, Any], handler: Any) -> None:
        self.code = code
        self.handler = handler
        self.types: list[str] = [parameter["type"] for parameter in code["parameters"]]
        self.result_types: list[str] = [column["type"] for column in code["results"]]

    def __call__(self, request: dict[str, Any]) -> list[Any]:
        cells: Columns = request["columns"]
        rows = list(range(request["rows"]))
        if self.code["strict"]:
            rows = [row for row in rows if all(column[row] is not None for column in cells)]
            cells = [[column[row] for row in rows] for column in cells]
        null = None if is_vectorized(self.handler) else SqlNull()
        columns = [read_column(column, each, null) for column, each in zip(cells, self.types, strict=True)]
        if self.code["kind"] == "partition":
            return [self.table(columns, rows)]
        if self.code["kind"] == "row":
            results: list[Any] = [self.table([[column[i]] for column in columns], [0]) for i in range(len(rows))]
        else:
            results = write_column(self.scalars(columns, len(rows)), self.result_types[0])
        if len(rows) == request["rows"]:
            return results
        by_row = dict(zip(rows, results, strict=True))
        return [by_row.get(row) for row in range(request["rows"])]

    def frame(self, columns: Columns, count: int) -> Any:
        import pandas

        def series(values: list[Any], type_text: str) -> Any:
            kind = kind_of(type_text)
            if kind == "NUMBER" and not scale_of(type_text):
                fits = all(value is None or -(2**63) <= value < 2**63 for value in values)
                return pandas.Series(values, dtype="Int64" if fits else object)
            if kind in ("DATE", "TIMESTAMP_NTZ"):
                return pandas.to_datetime(pandas.Series(values, dtype=object))
            return pandas.Series(values, dtype=PANDAS_TYPES.get(kind, object))

        return pandas.DataFrame(dict(enumerate(map(series, columns, self.types))), index=range(count))

    def scalars(self, columns: Columns, count: int) -> list[Any]:
        if not is_vectorized(self.handler):
            return list(map(self.handler, *columns)) if columns else [self.handler() for _ in range(count)]
        results: list[Any] = []
        size = getattr(self.handler, "_sf_max_batch_size", None) or max(count, 1)
        for start in range(0, count, size):
            batch = self.frame([column[start : start + size] for column in columns], min(size, count - start))
            values = from_series(self.handler(batch))
            if len(values) != len(batch):
                raise ValueError(f"The handler gave {len(values)} results for {len(batch)} rows.")
            results += values
        return results

    def table(self, columns: Columns, numbers: list[int]) -> Columns:
        """Returns a partition's rows, each led by the number of the row that it came from, if it came from one."""
        width = len(self.result_types)
        found = []
        for number, row in self.table_rows(columns, numbers):
            if not isinstance(row, tuple | list) or len(row) != width:
                raise TypeError(f"Each row of a table function must be a tuple of {width} values, and one is {row!r}.")
            cells = (write_column([value], each)[0] for value, each in zip(row, self.result_types, strict=True))
            found.append([number, *cells])
        return found

    def table_rows(self, columns: Columns, numbers: list[int]) -> Iterator[tuple[int | None, Any]]:
        instance = self.handler()
        process, end = getattr(instance, "process", None), getattr(instance, "end_partition", None)
        if is_vectorized(process) and process:
            yield from zip(numbers, rows_of(process(self.frame(columns, len(numbers)))), strict=True)
        elif not is_vectorized(end):
            for i, number in enumerate(numbers):
                yield from ((number, row) for row in until_none(instance.process(*(column[i] for column in columns))))
        if is_vectorized(end) and end:
            frame = self.frame(columns, len(numbers))
            frame.columns = [parameter["name"] for parameter in self.code["parameters"]]
            yield from ((None, row) for row in rows_of(end(frame)))
        elif end:
            yield from ((None, row) for row in until_none(end()))


def until_none(rows: Iterable[Any] | None) -> Iterator[Any]:
    """None in place of the rows, or among them, ends those of one call."""
    return takewhile(lambda row: row is not None, () if rows is None else rows)


def rows_of(result: Any) -> Iterator[tuple[Any, ...]]:
    """Takes a DataFrame or a sequence of columns, or a generator of either."""
    for part in result if isinstance(result, Iterator) else [] if result is None else [result]:
        columns = [column for _, column in part.items()] if hasattr(part, "columns") else part
        yield from zip(*map(from_series, columns), strict=True)
