"""Random pipelines on one Firn, and the check that they keep the promise."""

from __future__ import annotations

from dataclasses import dataclass

from property.pipelines import COLUMNS, NOW, START, Dice, Queries, change

SOURCES = ["t1", "t2", "t3"]
START_OPTION = ["--clock", START.replace(" ", "T") + "Z"]


@dataclass
class Table:
    name: str
    query: str
    mode: str


class Trial:
    """One set of sources, and pipelines over them. It keeps what it ran, so that a failure can be replayed."""

    def __init__(self, client, seed, merge_chance=0.0, avoided=()):
        """No query has any of the words in `avoided`."""
        self.avoided = avoided
        self.merge_chance = merge_chance
        self.merge_dice = Dice(seed)
        self.client = client
        self.dice = Dice(seed)
        self.tables = []
        self.script = []

    def run(self, sql):
        if self.merge_dice.random() < self.merge_chance:
            self.run("CALL SYSTEM$CHECKPOINT()")
        self.script.append(sql + ";")
        return self.client.execute(sql)

    def create_sources(self):
        for source in SOURCES:
            self.run(f"CREATE TABLE {source} ({COLUMNS})")
            if self.dice.random() < 0.9:
                self.run(f"INSERT INTO {source} VALUES {self.dice.rows(7)}")

    def create_table(self, query, mode="INCREMENTAL"):
        table = Table(f"d{len(self.tables)}", query, mode)
        definition = query.replace(NOW, "CURRENT_TIMESTAMP()")
        self.run(f"CREATE DYNAMIC TABLE {table.name} TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} AS {definition}")
        self.tables.append(table)
        return table

    def draw_query(self, inputs, budget):
        while True:
            query = Queries(self.dice, inputs).query(budget)
            if not any(word in query for word in self.avoided):
                return query

    def create_pipeline(self):
        """One table, or two of which the second may read the first, directly or through a view."""
        inputs = list(SOURCES)
        chained = self.dice.random() < 0.25
        for budget in (1, 2) if chained else (self.dice.randint(1, 3),):
            mode = "FULL" if chained and budget == 1 and self.dice.random() < 0.3 else "INCREMENTAL"
            table = self.create_table(self.draw_query(inputs, budget), mode)
            if chained and budget == 1:
                self.run(f"CREATE VIEW v{table.name} AS SELECT * FROM {table.name}")
                inputs = [table.name, table.name, f"v{table.name}", self.dice.choice(SOURCES)]

    def change_sources(self):
        for _ in range(self.dice.randint(1, 5)):
            for sql in change(self.dice, self.dice.choice(SOURCES), self.dice.choice(SOURCES)):
                self.run(sql)

    def refresh_and_check(self):
        # Time passes here and not with the changes, since a restart in between would undo it.
        self.run(f"CALL SYSTEM$ADVANCE_CLOCK('{self.dice.randint(1, 5)} minutes')")
        refreshed = self.run(f"ALTER DYNAMIC TABLE {', '.join(table.name for table in self.tables)} REFRESH")
        time = f"'{refreshed.column('data_timestamp')[0]}'::TIMESTAMP_LTZ"
        history = f"TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(DATA_TIMESTAMP_START => {time}))"
        actions = dict(self.client.execute(f"SELECT LOWER(name), refresh_action FROM {history}").rows)
        for table in self.tables:
            assert actions[table.name] in (table.mode, "NO_DATA"), f"{table}: {actions[table.name]}"
            query = table.query.replace(NOW, time)
            missing, extra = self.client.difference(table.name, query)
            assert not missing and not extra, f"{table} lacks {missing}, and should not have {extra}"
        return actions
