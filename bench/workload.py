"""Orders, their lines and their customers: the data, four pipelines over it, and two kinds of change."""

from __future__ import annotations

from dataclasses import dataclass

LINES_PER_ORDER = 4
ORDERS_PER_CUSTOMER = 10

# The same text declares them in both systems. To Firn BIGINT is NUMBER(38,0); to DuckDB it is 64 bits.
TABLES = {
    "customers": "id BIGINT, name VARCHAR, nation BIGINT, segment VARCHAR",
    "orders": "id BIGINT, customer_id BIGINT, placed DATE, status VARCHAR, total DECIMAL(12,2)",
    "lines": "order_id BIGINT, part BIGINT, quantity BIGINT, price DECIMAL(9,2), discount DECIMAL(3,2), "
    "flag VARCHAR, shipped DATE",
}


@dataclass(frozen=True)
class Pipeline:
    name: str
    title: str
    query: str
    # Sums that tie each value to its row, for comparing the two systems' tables.
    checksum: str
    # Where PostgreSQL lacks the query's syntax.
    postgres_query: str | None = None

    def summary(self, table: str | None = None) -> str:
        return f"SELECT COUNT(*), {self.checksum} FROM {table or self.name}"


PIPELINES = [
    Pipeline(
        "by_flag",
        "Filter + aggregate",
        "SELECT flag, discount, COUNT(*) AS n, SUM(quantity) AS units, SUM(price * (1 - discount)) AS revenue "
        "FROM lines WHERE quantity > 2 GROUP BY flag, discount",
        "SUM(n * discount), SUM(units * ASCII(flag)), SUM(revenue)",
    ),
    Pipeline(
        "by_nation",
        "3-way join + aggregate",
        "SELECT c.nation, o.status, COUNT(*) AS n, SUM(l.price * (1 - l.discount)) AS revenue "
        "FROM lines l JOIN orders o ON l.order_id = o.id JOIN customers c ON o.customer_id = c.id "
        "GROUP BY c.nation, o.status",
        "SUM(n * nation * ASCII(status)), SUM(revenue * (nation + 1))",
    ),
    Pipeline(
        "named_orders",
        "Join, a row an order",
        "SELECT o.id, o.placed, o.total, c.name, c.nation FROM orders o JOIN customers c ON o.customer_id = c.id",
        "SUM(id * nation), SUM(total * (id % 7)), SUM(LENGTH(name))",
    ),
    Pipeline(
        "latest_orders",
        "Latest per customer",
        "SELECT customer_id, id, placed, total FROM orders "
        "QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed DESC, id DESC) = 1",
        "SUM(id * (customer_id % 7)), SUM(total)",
        "SELECT DISTINCT ON (customer_id) customer_id, id, placed, total FROM orders "
        "ORDER BY customer_id, placed DESC, id DESC",
    ),
]


def _pick(choices: str, seed: str) -> str:
    return f"substr('{choices}', 1 + (hash({seed}) % {len(choices)})::INT, 1)"


def generate(table: str, first: int, end: int, orders: int) -> str:
    """DuckDB's query for the rows of the orders from `first` up to `end`, in a database of `orders` orders."""
    customers = orders // ORDERS_PER_CUSTOMER
    if table == "customers":
        return (
            f"SELECT i, 'Customer ' || i, hash(i, 1) % 25, 'Segment ' || {_pick('ABCDE', 'i, 2')} "
            f"FROM range({customers}) t(i)"
        )
    if table == "orders":
        return (
            f"SELECT i, hash(i, 3) % {customers}, DATE '2020-01-01' + (i * 2000 // {orders})::INT, "
            f"{_pick('FOP', 'i, 4')}, (hash(i, 5) % 50000000) * 0.01 FROM range({first}, {end}) t(i)"
        )
    return (
        f"SELECT i // {LINES_PER_ORDER}, hash(i, 6) % 2000000, 1 + hash(i, 7) % 50, (hash(i, 8) % 10000000) * 0.01, "
        f"(hash(i, 9) % 11) * 0.01, {_pick('ANR', 'i, 10')}, "
        f"DATE '2020-01-01' + (i * 2000 // {orders * LINES_PER_ORDER} + hash(i, 11) % 60)::INT "
        f"FROM range({first * LINES_PER_ORDER}, {end * LINES_PER_ORDER}) t(i)"
    )


class Changes:
    """The statements of each next change, which are the same in both systems. `spare` orders wait in `new_*`."""

    def __init__(self, orders: int, spare: int) -> None:
        self.orders = orders
        self.spare = spare
        self._oldest = 0
        self._rounds = 0

    def append_and_expire(self, count: int) -> list[str]:
        """Adds `count` orders at the end, and deletes as many of the oldest."""
        first = self._oldest + self.orders
        self._oldest += count
        if self._oldest > self.spare:
            raise SystemExit("The new orders have run out.")
        statements = []
        for table, key in (("orders", "id"), ("lines", "order_id")):
            statements += [
                f"INSERT INTO {table} SELECT * FROM new_{table} WHERE {key} >= {first} AND {key} < {first + count}",
                f"DELETE FROM {table} WHERE {key} < {self._oldest}",
            ]
        return statements

    def renew(self, count: int) -> list[str]:
        """Does the same with copies of the oldest orders, under new ids, so that it needs no spare ones."""
        self._oldest += count
        oldest = f"< {self._oldest}"
        return [
            f"INSERT INTO orders SELECT id + {self.orders}, customer_id, placed + 2000, status, total "
            f"FROM orders WHERE id {oldest}",
            f"INSERT INTO lines SELECT order_id + {self.orders}, part, quantity, price, discount, flag, shipped + 2000 "
            f"FROM lines WHERE order_id {oldest}",
            f"DELETE FROM orders WHERE id {oldest}",
            f"DELETE FROM lines WHERE order_id {oldest}",
        ]

    def scatter(self, count: int) -> list[str]:
        """Updates `count` orders from all over the table, in columns that every pipeline reads."""
        self._rounds += 1
        chosen = f"% {self.orders // count} = {self._rounds * 37 % (self.orders // count)}"
        return [
            "UPDATE orders SET total = total + 1, status = CASE status WHEN 'O' THEN 'F' ELSE 'O' END "
            f"WHERE id {chosen}",
            f"UPDATE lines SET quantity = quantity + 1, price = price + 1 WHERE order_id {chosen}",
        ]
