"""One session sees, and ends, the transactions and statements of another."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.network import eventually
from support.server import Server

USERS = """
CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE ROLE staff; GRANT ALL ON TABLE t TO staff;
GRANT USAGE ON DATABASE firn TO staff; GRANT USAGE ON SCHEMA public TO staff;
BEGIN
  CREATE USER holder PASSWORD = 'unguessed' DEFAULT_ROLE = staff; GRANT ROLE staff TO USER holder;
  CREATE USER waiter PASSWORD = 'unguessed' DEFAULT_ROLE = staff; GRANT ROLE staff TO USER waiter;
  CREATE USER admin PASSWORD = 'unguessed' DEFAULT_ROLE = accountadmin; GRANT ROLE accountadmin TO USER admin;
END
"""


@pytest.fixture
def log_in(tmp_path):
    """Gives a function that runs statements in a new session of a user, and returns their rows as dictionaries."""
    (tmp_path / "init.sql").write_text(USERS)
    with Server(options=["--init", tmp_path / "init.sql"]) as server:

        def session(user):
            connection = server.connect(user=user, password="unguessed")

            def run(sql):
                cursor = connection.cursor().execute(sql)
                return [dict(zip([each.name for each in cursor.description], row, strict=True)) for row in cursor]

            return run

        yield session


def value(rows):
    ((only,),) = [row.values() for row in rows]
    return only


def hold_a_lock(run):
    run("BEGIN")
    run("UPDATE t SET n = 2")
    return int(value(run("SELECT CURRENT_TRANSACTION()")))


def test_a_waiter_learns_for_whom_and_goes_on_after_the_abort(log_in):
    holder, waiter, watcher, admin = map(log_in, ["holder", "waiter", "waiter", "admin"])
    transaction = hold_a_lock(holder)
    assert [(row["id"], row["user"]) for row in holder("SHOW TRANSACTIONS")] == [(transaction, "HOLDER")]
    assert watcher("SHOW TRANSACTIONS IN ACCOUNT") == admin("SHOW TRANSACTIONS") == []
    with ThreadPoolExecutor() as pool:
        update = pool.submit(waiter, "UPDATE t SET n = n + 10")
        eventually(
            lambda: [(row["status"], row["blocked_by"], row["blocked_by_user"]) for row in watcher("SHOW LOCKS")],
            [("WAITING", transaction, "HOLDER")],
        )
        assert [row["resource"] for row in admin("SHOW LOCKS IN ACCOUNT")] == ["FIRN.PUBLIC.T"] * 2
        assert value(watcher(f"SELECT SYSTEM$ABORT_TRANSACTION({transaction})")).startswith("Could not")
        assert value(admin(f"SELECT SYSTEM$ABORT_TRANSACTION({transaction})")).startswith("Aborted")
        update.result()
    assert value(holder("SELECT n FROM t")) == 11
    assert admin("SHOW LOCKS IN ACCOUNT") == admin("SHOW TRANSACTIONS IN ACCOUNT") == []


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_nothing_more_of_an_aborted_transaction_commits(log_in, ending):
    holder, other = log_in("holder"), log_in("holder")
    other(f"SELECT SYSTEM$ABORT_TRANSACTION({hold_a_lock(holder)})")
    with pytest.raises(Exception, match=r"was aborted.*ROLLBACK"):
        holder("INSERT INTO t VALUES (3)")
    with pytest.raises(Exception, match="was aborted"):
        holder("BEGIN INSERT INTO t VALUES (3); EXCEPTION WHEN OTHER THEN ROLLBACK; END")
    if ending == "COMMIT":
        with pytest.raises(Exception, match="was aborted"):
            holder(ending)
    else:
        holder(ending)
    holder("INSERT INTO t VALUES (4)")
    assert value(other("SELECT SUM(n) FROM t")) == 5


@pytest.mark.parametrize("what", ["TRANSACTION", "SESSION"])
def test_an_abort_cancels_the_running_statement(log_in, what):
    holder, waiter, admin = map(log_in, ["holder", "waiter", "admin"])
    hold_a_lock(holder)
    waiter("ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE")
    waiter("BEGIN")
    waiter("INSERT INTO t VALUES (5)")
    target = value(waiter(f"SELECT CURRENT_{what}()"))
    with ThreadPoolExecutor() as pool:
        update = pool.submit(waiter, "DELETE FROM t")
        eventually(lambda: len(admin("SHOW LOCKS IN ACCOUNT")), 3)
        admin(f"SELECT SYSTEM$ABORT_{what}({target})")
        with pytest.raises(Exception, match=r"cancel|session"):
            update.result()
    with pytest.raises(Exception, match=r"(?i)aborted|session"):
        waiter("INSERT INTO t VALUES (6)")
    assert [row["user"] for row in admin("SHOW TRANSACTIONS IN ACCOUNT")] == ["HOLDER"]
    holder("COMMIT")
    assert value(admin("SELECT SUM(n) FROM t")) == 2


def test_only_its_user_or_an_administrator_ends_a_session(log_in):
    holder = log_in("holder")
    abort = f"SELECT SYSTEM$ABORT_SESSION({value(holder('SELECT CURRENT_SESSION()'))})"
    with pytest.raises(Exception, match="not authorized"):
        log_in("waiter")(abort)
    assert "terminated" in value(log_in("holder")(abort))
    with pytest.raises(Exception, match=r"(?i)session"):
        holder("SELECT 1")
