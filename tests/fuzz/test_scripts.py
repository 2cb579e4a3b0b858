"""Random scripts, and random damage to valid statements. None may end in an internal error, a crash or a hang."""

import re
from collections import Counter
from pathlib import Path
from random import Random

from support.client import Client, StatementError

SQL_FILES = Path(__file__).parents[1] / "sql"
TOKEN = re.compile(r"'[^']*'|:=|->|[\w$]+|\S")
LEAVES = ["n", "s", "v", ":n", "r.k", "NULL", "0", "1.5", "'x'", "TRUE", "SQLCODE", "SQLROWCOUNT", "9" * 38, "[n]"]
FORMS = ["{} + {}", "{} * {}", "{} % {}", "{} || {}", "{} < {}", "{} OR {}", "IFF({}, {}, n)", "(SELECT MAX(k) FROM t)"]
SIMPLE = [
    "n := {e}",
    "s := {e}",
    "v := {e}",
    "LET n := {e}",
    "RETURN {e}",
    "RETURN TABLE(rs)",
    "RAISE oops",
    "OPEN c",
    "FETCH c INTO n",
    "CLOSE c",
    "rs := (SELECT * FROM t WHERE k < :n)",
    "SELECT MIN(k) INTO :n FROM t",
    "UPDATE t SET k = :n WHERE k = 3",
    "BEGIN TRANSACTION",
    "COMMIT",
    "ROLLBACK",
    "EXECUTE IMMEDIATE 'SELECT ' || {e}",
]
COMPOUND = [
    "IF ({e}) THEN {b} ELSE {b} END IF",
    "CASE ({e}) WHEN {e} THEN {b} END CASE",
    "FOR n IN 1 TO 3 DO {b} IF ({e}) THEN BREAK; END IF; END FOR",
    "FOR r IN c DO {b} END FOR",
    "FOR r IN rs DO {b} CONTINUE; END FOR",
    "BEGIN {b} EXCEPTION WHEN OTHER THEN {b} END",
    "BEGIN {b} EXCEPTION WHEN oops THEN RAISE; WHEN OTHER CONTINUE THEN {b} END",
]
DECLARE = "DECLARE n INT := 2; s := 'a'; v VARIANT; rs RESULTSET; c CURSOR FOR SELECT k FROM t; oops EXCEPTION;"


def expression(dice, depth):
    if depth == 0 or dice.random() < 0.5:
        return dice.choice(LEAVES)
    return f"({dice.choice(FORMS).format(expression(dice, depth - 1), expression(dice, depth - 1))})"


def body(dice, depth):
    def fill(gap):
        return expression(dice, 2) if gap[0] == "{e}" else body(dice, depth - 1)

    forms = dice.choices(SIMPLE + COMPOUND * 2 * bool(depth), k=dice.randint(1, 3))
    return " ".join(re.sub("{[eb]}", fill, form) + ";" for form in forms)


def outcome(client, sql):
    try:
        client.execute(sql)
    except StatementError as error:
        assert not re.search("000603|internal error", str(error)), sql
        return error.code
    return "ran"


def test_no_script_breaks_firn(seed, amount):
    dice = Random(seed)
    with Client() as client:
        client.execute("CREATE TABLE t AS SELECT column1::INT AS k FROM VALUES (1), (2), (3)")
        counts = Counter(outcome(client, f"{DECLARE} BEGIN {body(dice, 3)} END") for _ in range(amount(300, 30000)))
    assert counts["001003"] == 0
    assert 0.1 < counts["ran"] / counts.total() < 0.9


def test_no_damaged_statement_breaks_firn(seed, amount):
    """The statements are those of the SQL tests, with a token lost, doubled or replaced."""
    dice = Random(seed)
    files = [*SQL_FILES.glob("scripting/*.test"), *SQL_FILES.glob("governance/*.test")]
    lines = [line for file in sorted(files) for line in file.read_text().splitlines()]
    statements = [TOKEN.findall(line) for line in lines if re.match("CREATE|ALTER|CALL|DECLARE|BEGIN|WITH", line)]
    statements = [tokens for tokens in statements if "$$" not in "".join(tokens)]
    counts = Counter()
    with Client(options=["--clock", "2026-01-01T00:00:00Z"]) as client:
        client.execute("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1")
        for _ in range(amount(1000, 100000)):
            tokens = list(dice.choice(statements))
            at = dice.randrange(len(tokens))
            tokens[at : at + 1] = dice.choice(
                [[], [tokens[at]], [tokens[at]] * 2, [dice.choice(dice.choice(statements))]]
            )
            text = " ".join(tokens).replace(": ", ":").replace("| |", "||").replace("'", "''")
            counts[outcome(client, f"EXECUTE IMMEDIATE '{text}'")] += 1
    assert counts["ran"] > 20
    assert counts["001003"] > 200
