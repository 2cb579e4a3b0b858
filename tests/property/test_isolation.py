"""A role learns nothing of what it may not read.

Two accounts differ only in that: in hidden rows and columns, in what policies filter and mask, in the names of hidden
tables, and in the text of secure bodies and policies. The role runs the same random statements in both, and each must
give the same rows or the same error.
"""

import random
import re

import pytest

from support.client import Client, StatementError

STATEMENTS = 120
# Query ids and durations differ between any two runs, and each commit moves a manual clock on by a millisecond.
VOLATILE = re.compile(r'[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|TimeMs":[0-9.]+|\.\d{3} \+0000|\b17\d{11}\b')


class Secrets:
    """What one account keeps from the role, and the administrator's statements that set it up and change it."""

    def __init__(self, seed, side):
        self.dice = random.Random(f"{seed} {side}")
        self.table = f"hr.vault.staff_{side}"
        self.column = f"rank_{side}"

    def text(self):
        return self.dice.choice(["'{}'", "'0'", "'word {}'", "NULL", "'2026-02-3{}'"]).format(self.dice.randrange(99))

    def rows(self):
        count = self.dice.randint(1, 6)
        return ", ".join(
            f"({self.dice.randint(4, 9)}, 'board', {self.text()}, {self.dice.randint(0, 3)})" for _ in range(count)
        )

    def setup(self):
        shown = ", ".join(f"({n}, 'shop', '{n}0', {self.dice.randint(0, 3)})" for n in (1, 2, 3))
        true = f"COALESCE({self.column}, 0) > -{self.dice.randint(1, 999)}"
        return f"""
            CREATE ROLE guest; GRANT ROLE guest TO ROLE accountadmin;
            CREATE DATABASE own; GRANT ALL ON DATABASE own TO guest; GRANT ALL ON SCHEMA own.public TO guest;
            CREATE DATABASE hr; CREATE SCHEMA vault;
            CREATE TABLE {self.table} (id INT, team STRING, code STRING, {self.column} INT) CHANGE_TRACKING = TRUE;
            INSERT INTO {self.table} VALUES {self.rows()}, {shown}, {self.rows()};
            CREATE SCHEMA lobby;
            CREATE TABLE teams (team STRING) CHANGE_TRACKING = TRUE; INSERT INTO teams VALUES ('shop');
            CREATE TABLE inbox AS SELECT 1::INT AS id, {self.text()}::STRING AS code;
            CREATE SECURE FUNCTION mask(code STRING) RETURNS STRING
                AS $$ IFF({self.dice.randint(1, 99)} > 0, '7', code) $$;
            CREATE SECURE FUNCTION members() RETURNS TABLE (id INT, code STRING)
                AS $$ SELECT id, code FROM {self.table} JOIN teams USING (team) WHERE {true} $$;
            CREATE SECURE FUNCTION code_of(t STRING) RETURNS STRING
                AS $$ SELECT MAX(code) FROM {self.table} WHERE team = t $$;
            CREATE SECURE FUNCTION members_of(t STRING) RETURNS TABLE (id INT, code STRING)
                AS $$ SELECT id, code FROM {self.table} WHERE team = t $$;
            CREATE TABLE own.public.asked CHANGE_TRACKING = TRUE AS SELECT 'shop' AS t;
            GRANT SELECT ON TABLE own.public.asked TO guest;
            CREATE SECURE VIEW joined CHANGE_TRACKING = TRUE
                AS SELECT id, code FROM {self.table} JOIN teams USING (team) WHERE {true};
            CREATE SECURE VIEW filtered CHANGE_TRACKING = TRUE
                AS SELECT id, code FROM {self.table} WHERE UPPER(team) LIKE 'SH%' AND {true};
            CREATE SECURE VIEW listed AS SELECT id, code FROM {self.table} WHERE team IN (SELECT team FROM teams);
            CREATE SECURE VIEW masked AS SELECT id, mask(code) AS code FROM {self.table} WHERE id < 4;
            CREATE SECURE VIEW broken AS SELECT id, (team || {self.column})::INT::STRING AS code FROM {self.table};
            CREATE ROW ACCESS POLICY shop_only AS (t STRING) RETURNS BOOLEAN
                -> CURRENT_ROLE() = 'ACCOUNTADMIN'
                OR (t IN (SELECT team FROM teams) AND {self.dice.randint(1, 99)} > 0);
            CREATE MASKING POLICY sevens AS (v STRING) RETURNS STRING -> IFF({self.dice.randint(1, 99)} > 0, '7', v);
            CREATE TAG private; ALTER TAG private SET MASKING POLICY sevens;
            CREATE TABLE policed (id INT, team STRING, code STRING) CHANGE_TRACKING = TRUE
                ROW ACCESS POLICY shop_only ON (team) AS SELECT id, team, code FROM {self.table};
            CREATE TABLE blurred (id INT, code STRING MASKING POLICY sevens) CHANGE_TRACKING = TRUE
                AS SELECT * FROM VALUES (3, {self.text()}::STRING), (4, {self.text()});
            CREATE TABLE tagged (id INT, code STRING) CHANGE_TRACKING = TRUE TAG (private = 'yes')
                AS SELECT * FROM VALUES (3, {self.text()}::STRING), (4, {self.text()});
            GRANT SELECT, UPDATE, DELETE ON TABLE policed TO guest;
            GRANT SELECT, UPDATE, DELETE ON TABLE blurred TO guest;
            GRANT SELECT, UPDATE, DELETE ON TABLE tagged TO guest;
            CREATE VIEW wrapped AS SELECT * FROM joined;
            GRANT USAGE ON DATABASE hr TO guest; GRANT USAGE ON SCHEMA lobby TO guest;
            GRANT USAGE ON WAREHOUSE compute_wh TO guest; GRANT EXECUTE TASK, CREATE DATABASE ON ACCOUNT TO guest;
            GRANT SELECT ON ALL VIEWS IN SCHEMA lobby TO guest; GRANT USAGE ON ALL FUNCTIONS IN SCHEMA lobby TO guest;
            GRANT INSERT, UPDATE, DELETE ON TABLE inbox TO guest; USE ROLE guest
        """.split(";")

    def changes_under_policies(self):
        return [
            f"INSERT INTO hr.lobby.policed SELECT $1, $2, $3 FROM VALUES {self.rows()}",
            f"DELETE FROM hr.lobby.policed WHERE team = 'board' AND id = {self.dice.randint(4, 9)}",
            f"INSERT INTO hr.lobby.blurred VALUES (5, {self.text()})",
        ]

    def change(self):
        return self.dice.choice(
            [
                f"INSERT INTO {self.table} VALUES {self.rows()}",
                f"UPDATE {self.table} SET code = {self.text()} WHERE id = {self.dice.randint(4, 12)}",
                f"DELETE FROM {self.table} WHERE id = {self.dice.randint(4, 12)}",
            ]
        )


class Guest:
    """The role's statements. Many of them fail, which is as telling as a result."""

    def __init__(self, seed):
        self.dice = random.Random(seed)

    def one(self, *choices):
        return self.dice.choice(choices)

    def schema(self):
        return self.one("hr.lobby", "hr.lobby", "hr.lobby", "own.copy", "own.public", "twin.lobby")

    def protected(self):
        return f"{self.schema()}.{self.one('policed', 'policed', 'blurred', 'tagged')}"

    def source(self):
        view = self.one("joined", "filtered", "listed", "masked", "wrapped", "joined", "filtered", "broken")
        mine = self.one("own.public.d1", "own.public.d2", "own.public.s", "own.public.v")
        called = self.one(
            "(SELECT 1 AS id, hr.lobby.code_of(t) AS code FROM own.public.asked)",
            "(SELECT id, code FROM own.public.asked, TABLE(hr.lobby.members_of(t)))",
        )
        return self.one(
            *[f"{self.schema()}.{view}"] * 5,
            *[self.protected()] * 3,
            "own.public.c",
            f"TABLE({self.schema()}.members())",
            called,
            mine,
        )

    def probe(self):
        """A condition that raises an error on some value that the role cannot see."""
        key = self.dice.randint(3, 9)
        return self.one(
            f"IFF(id = {key}, code, '0')::INT = 0",
            f"1 / (id - {key}) <> 0",
            "code::INT IN (SELECT 10)",
            "1 / code::FLOAT > 0",
            "IFF(id > 3, code, '2026-01-01')::DATE IS NOT NULL",
            f"id = {key} AND SQRT(-id) > 0",
            "IFF(id > 3, 99999999999999999999999999999999999999, 1) * id > 0",
            f"(SELECT n FROM VALUES (1), (2) t (n) WHERE id = {key}) IS NULL",
            "EXISTS (SELECT 1 FROM VALUES (10) t (n) WHERE n = code::INT)",
        )

    def query(self):
        source, probe = self.source(), self.probe()
        return self.one(
            f"SELECT id, code FROM {source}",
            f"SELECT id, code FROM {source} WHERE {probe}",
            f"SELECT id, code FROM {source} WHERE {probe}",
            f"SELECT id, code FROM {source} JOIN (SELECT 10 AS k) ON k = code::INT",
            f"SELECT id, code FROM (SELECT 10 AS k) LEFT JOIN {source} ON {probe}",
            f"SELECT id, code FROM {source} GROUP BY id, code HAVING {probe}",
            f"SELECT id, code FROM (SELECT id, code FROM {source} UNION ALL SELECT 1, '1') WHERE {probe}",
        )

    def listing(self):
        show = self.one("TABLES", "VIEWS", "STREAMS", "DYNAMIC TABLES", "USER FUNCTIONS", "SCHEMAS", "OBJECTS")
        view = self.one("TABLES", "VIEWS", "COLUMNS", "FUNCTIONS", "SCHEMATA")
        history = self.one("DYNAMIC_TABLE_REFRESH_HISTORY", "DYNAMIC_TABLE_GRAPH_HISTORY", "TASK_HISTORY")
        return self.one(
            f"SHOW {show} IN ACCOUNT",
            f"SELECT * FROM {self.one('hr', 'own')}.INFORMATION_SCHEMA.{view}",
            f"SELECT * FROM TABLE(own.INFORMATION_SCHEMA.{history}())",
            f"EXPLAIN DYNAMIC TABLE own.public.{self.one('d1', 'd2')}",
            f"EXPLAIN CREATE DYNAMIC TABLE own.public.e TARGET_LAG = DOWNSTREAM AS {self.query()}",
            f"DESCRIBE VIEW {self.schema()}.joined",
            f"DESCRIBE FUNCTION {self.schema()}.mask(STRING)",
            f"SELECT GET_DDL('SCHEMA', '{self.schema()}')",
            f"SELECT GET_DDL('VIEW', '{self.schema()}.filtered')",
            f"SELECT * FROM hr.vault.{self.one('staff_a', 'staff_b', 'staff')}",
            f"SELECT * FROM hr.lobby.filtered CHANGES (INFORMATION => DEFAULT) AT (OFFSET => -1) WHERE {self.probe()}",
            f"SELECT id, code FROM {self.protected()} AT (OFFSET => -1) WHERE {self.probe()}",
            f"SELECT GET_DDL('POLICY', 'hr.lobby.{self.one('sevens', 'shop_only')}')",
            "SELECT SYSTEM$STREAM_HAS_DATA('own.public.s')",
        )

    def definition(self):
        schema, temporary, table = self.schema(), self.one("TEMPORARY", "TEMPORARY", ""), self.one("d1", "d2")
        return self.one(
            [
                f"CREATE OR REPLACE {temporary} TABLE {schema}.teams AS SELECT 'board' AS team",
                f"GRANT SELECT ON TABLE {schema}.teams TO public",
                f"GRANT USAGE ON SCHEMA {schema} TO public",
            ],
            [
                f"CREATE OR REPLACE {temporary} FUNCTION {schema}.mask(code STRING) RETURNS STRING AS 'code'",
                f"GRANT USAGE ON FUNCTION {schema}.mask(STRING) TO public",
            ],
            [f"CREATE OR REPLACE TABLE own.public.c CLONE {self.protected()}"],
            [
                self.one(
                    "ALTER TABLE own.public.c DROP ALL ROW ACCESS POLICIES",
                    "ALTER TABLE own.public.c MODIFY COLUMN code UNSET MASKING POLICY",
                    "ALTER TABLE own.public.c UNSET TAG hr.lobby.private",
                    "ALTER TABLE own.public.c MODIFY COLUMN code SET NOT NULL",
                    "ALTER TABLE own.public.c MODIFY COLUMN id NUMBER(1)",
                    f"ALTER TABLE own.public.c ADD CHECK ({self.probe()})",
                )
            ],
            [f"CREATE OR REPLACE STREAM own.public.s ON TABLE {self.protected()} SHOW_INITIAL_ROWS = TRUE"],
            ["CREATE OR REPLACE SCHEMA own.copy CLONE hr.lobby"],
            ["CREATE OR REPLACE DATABASE twin CLONE hr"],
            ["ALTER SCHEMA own.copy SWAP WITH own.public"],
            ["DROP SCHEMA own.copy", "UNDROP SCHEMA own.copy"],
            [f"CREATE OR REPLACE TABLE own.public.c {self.one('CLONE', 'LIKE')} hr.lobby.inbox"],
            [f"CREATE OR REPLACE VIEW own.public.v AS {self.query()}"],
            [f"CREATE OR REPLACE STREAM own.public.s ON VIEW hr.lobby.{self.one('joined', 'filtered', 'wrapped')}"],
            *[[f"CREATE OR REPLACE DYNAMIC TABLE own.public.{table} TARGET_LAG = '1 hour' AS {self.query()}"]] * 3,
            *[[f"ALTER DYNAMIC TABLE own.public.{table} REFRESH"]] * 3,
            [
                f"CREATE OR REPLACE TASK own.public.t WAREHOUSE = compute_wh AS {self.query()}",
                "EXECUTE TASK own.public.t",
            ],
        )

    def write(self):
        return self.one(
            f"UPDATE hr.lobby.inbox SET id = {self.one('1', 'code::INT', 'LENGTH(code)')}",
            f"UPDATE {self.protected()} SET id = id WHERE {self.probe()}",
            f"DELETE FROM {self.protected()} WHERE id > 4 AND {self.probe()}",
            f"DELETE FROM hr.lobby.inbox WHERE {self.one('FALSE', 'code IS NULL', 'code::INT = 0')}",
            "MERGE INTO hr.lobby.inbox USING (VALUES (1), (2)) s (k) ON TRUE WHEN MATCHED THEN UPDATE SET id = k",
            "MERGE INTO hr.lobby.inbox USING (SELECT 0 AS k) ON k = code::INT WHEN MATCHED THEN DELETE",
        )

    def statements(self):
        kind = self.one(*[self.query, self.listing, self.definition] * 4, self.write)
        made = kind()
        return [made] if isinstance(made, str) else made


def outcome(client, sql):
    try:
        result = client.execute(sql)
    except StatementError as error:
        assert error.code != "000603", sql
        return VOLATILE.sub("", str(error))
    return [result.columns, *sorted(VOLATILE.sub("", str(row)) for row in result.rows)]


@pytest.mark.parametrize("number", range(6))
def test_a_role_gets_the_same_answers_whatever_is_hidden_from_it(number, seed, amount):
    guest = Guest(seed + number)
    secrets = [Secrets(seed + number, side) for side in "ab"]
    options = ["--clock", "2026-01-01T00:00:00Z"]
    with Client(options=options) as first, Client(options=options) as second:
        accounts = list(zip((first, second), secrets, strict=True))
        for client, hidden in accounts:
            for sql in hidden.setup():
                client.execute(sql)
        answered = 0
        for turn in range(amount(STATEMENTS, 20 * STATEMENTS)):
            for sql in guest.statements():
                seen = outcome(first, sql)
                assert seen == outcome(second, sql), sql
                answered += not isinstance(seen, str)
            for client, hidden in accounts if turn % 5 == 0 else []:
                client.execute("USE ROLE accountadmin")
                for sql in [hidden.change(), *hidden.changes_under_policies()]:
                    client.execute(sql)
                client.execute(f"UPDATE hr.lobby.inbox SET code = {hidden.text()}")
                client.execute("CALL SYSTEM$ADVANCE_CLOCK('9 minutes')")
                client.execute("USE ROLE guest")
        assert answered > STATEMENTS / 4
