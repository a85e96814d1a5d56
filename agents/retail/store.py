"""The store's records, in a SQLite database that lasts for one run."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from ratchet import InputError, ToolError
from retail.case import Record, Records


@cache
def _blank() -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        return database.serialize()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@cache
def _insertion(table: str, *columns: str) -> str:
    names, slots = ", ".join(map(_quoted, columns)), ", ".join("?" * len(columns))
    return f"INSERT INTO {_quoted(table)} ({names}) VALUES ({slots})"


class Store:
    """A field without a value is left out of its record."""

    def __init__(self, records: Records) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.deserialize(_blank())
        self._tables: dict[str, str] = {}
        self._dumps: dict[str, list[Record]] = {}
        self._links: dict[str, list[str]] = {}
        try:
            with self._database:
                for table, rows in records.items():
                    for row in rows:
                        self._insert(table, row)
        except sqlite3.Error as error:
            self.close()
            raise InputError(f"The case's records do not fit the store: {error}.") from None

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside happens, or nothing does."""
        before = dict(self._tables)
        try:
            with self._database:
                yield
        except (ToolError, sqlite3.IntegrityError, OverflowError, UnicodeError) as error:
            self._tables, self._dumps = before, {}
            raise ToolError(f"Nothing was changed: {error}") from None

    def table_of(self, record_id: str, *allowed: str) -> str:
        """The table that holds a record, which must be one of `allowed` if any are given."""
        table = self._tables.get(record_id)
        if table is None or (allowed and table not in allowed):
            raise ToolError(f"There is no {record_id!r} in {' or '.join(allowed) or 'the store'}.")
        return table

    def get(self, record_id: str, *allowed: str) -> Record:
        return self._select(self.table_of(record_id, *allowed), "WHERE id = ?", record_id)[0]

    def add(self, table: str, prefix: str, **fields: object) -> Record:
        number = len(self._tables)
        while f"{prefix}-{number}" in self._tables:
            number += 1
        self._insert(table, {"id": f"{prefix}-{number}", **fields})
        return self.get(f"{prefix}-{number}")

    def update(self, record_id: str, /, **fields: object) -> Record:
        table = self.table_of(record_id)
        self._dumps.pop(table, None)
        assignments = ", ".join(f"{_quoted(name)} = ?" for name in fields)
        statement = f"UPDATE {_quoted(table)} SET {assignments} WHERE id = ?"
        self._database.execute(statement, [*fields.values(), record_id])
        return self.get(record_id)

    def dump(self) -> Records:
        """Every table that has records. One is read again only after it was written to."""
        for table in dict.fromkeys(self._tables.values()):
            if table not in self._dumps:
                self._dumps[table] = self._select(table)
                self._links |= {row["id"]: _links(row) for row in self._dumps[table]}
        return dict(self._dumps)

    def around(self, record_id: str) -> Records:
        """A record, what points at it within two steps, and whatever those records point at."""
        self.table_of(record_id)
        records = self.dump()
        near = {record_id}
        for _ in range(2):
            near |= {i for i, targets in self._links.items() if not near.isdisjoint(targets)}
        near |= {target for source in near for target in self._links[source]}
        found = {
            table: [row for row in rows if row["id"] in near] for table, rows in records.items()
        }
        return {table: rows for table, rows in found.items() if rows}

    def _insert(self, table: str, row: Mapping[str, object]) -> None:
        self._database.execute(_insertion(table, *row), list(row.values()))
        self._tables[str(row["id"])] = table
        self._dumps.pop(table, None)

    def _select(self, table: str, condition: str = "", *values: str) -> list[Record]:
        cursor = self._database.execute(f"SELECT * FROM {_quoted(table)} {condition}", values)
        columns = [column[0] for column in cursor.description]
        return [
            {name: value for name, value in zip(columns, row, strict=True) if value is not None}
            for row in cursor
        ]


def _links(row: Record) -> list[str]:
    return [value for name, value in row.items() if name.endswith("_id")]
