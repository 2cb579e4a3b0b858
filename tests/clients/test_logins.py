"""Passwords, key pairs and access tokens, and when a server accepts a login without one."""

import base64
import hmac
import json
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from support.client import Client
from support.keys import KeyPair
from support.server import Server

KEY, OTHER_KEY = KeyPair(), KeyPair()
WRONG_PASSWORD, EXPIRED_PASSWORD, GONE, BAD_JWT, BAD_TOKEN = "390100", "390106", "390111", "390144", "394400"


def whoami(server, user, password=None, **more):
    with server.connect(user, password, **more) as connection:
        return connection.cursor().execute("SELECT CURRENT_USER(), CURRENT_ROLE()").fetchone()


def run(wire, script):
    return [wire.rows(statement) for statement in script.split(";")][-1]


@pytest.fixture
def log_in(server, wire_to):
    """Gives a session, or the code of the refusal."""

    def attempt(**data):
        client = wire_to(server)
        reply = client.send("/session/v1/login-request", {"data": data})[1]
        client.token = reply["data"].get("token")
        return client if reply["success"] else reply["code"]

    return attempt


@pytest.fixture
def bearing(server, wire_to):
    """Gives the user of a request to the SQL API, or the status of the refusal."""

    def attempt(token, kind=None):
        headers = {"Authorization": f"Bearer {token}"} | (
            {"X-Snowflake-Authorization-Token-Type": kind} if kind else {}
        )
        status, reply = wire_to(server).send(
            "/api/v2/statements", {"statement": "SELECT CURRENT_USER()"}, headers=headers
        )
        return reply["data"][0][0] if status == 200 else status

    return attempt


@pytest.mark.parametrize(
    ("credential", "removal"),
    [
        ("SET PASSWORD = 'p'", "ALTER USER me SET PASSWORD = ''"),
        ("SET PASSWORD = 'p'", "ALTER USER me UNSET PASSWORD"),
        ("SET PASSWORD = 'p'", "DROP USER me"),
        ("SET PASSWORD = 'p'", "CREATE OR REPLACE USER me"),
        (f"SET RSA_PUBLIC_KEY_2 = '{KEY.public}'", "ALTER USER me UNSET RSA_PUBLIC_KEY_2"),
        ("ADD PAT t", "ALTER USER me REMOVE PAT t"),
    ],
    ids=lambda text: text[:30],
)
def test_a_directory_that_has_had_a_credential_stays_closed(tmp_path, wire_to, credential, removal):
    with Server(tmp_path) as server:
        closer, bystander = wire_to(server), wire_to(server)
        closer.login()
        bystander.login()
        assert closer.rows("CREATE USER me") == [["User ME successfully created."]]
        notice = closer.rows(f"ALTER USER me {credential}")[0][-1]
        assert "now requires a login" in notice and "firn sql --data" in notice
        assert "requires" not in closer.rows(removal)[0][0]
        assert wire_to(server).login()["code"] == WRONG_PASSWORD
        assert bystander.query("SELECT 1")["code"] == GONE
        assert closer.rows("SELECT CURRENT_ROLE()") == [["ACCOUNTADMIN"]]
    with Server(tmp_path) as server:
        assert "needs a user's" in server.greeting
        assert wire_to(server).login("me", "")["code"] == WRONG_PASSWORD
        assert wire_to(server).send("/metrics", method="GET")[0] == 401
        with Client(tmp_path) as local:
            local.execute("ALTER USER firn SET PASSWORD = 'way in'")
        assert whoami(server, "firn", "way in") == ("FIRN", "ACCOUNTADMIN")


def test_an_administrator_opens_it_on_purpose(wire, log_in, bearing):
    assert "No administrator" not in wire.rows("ALTER USER firn SET PASSWORD = 'p'")[0][0]
    wire.rows(f"CREATE USER me PASSWORD = 'p' RSA_PUBLIC_KEY = '{KEY.public}'")
    me = log_in(LOGIN_NAME="me", PASSWORD="p")
    assert me.query("ALTER ACCOUNT SET REQUIRE_LOGIN = FALSE")["code"] == "003001"
    assert "No administrator" in wire.rows("ALTER USER firn UNSET PASSWORD")[0][0]
    assert "now accepts" in wire.rows("ALTER ACCOUNT SET REQUIRE_LOGIN = FALSE")[0][0]
    anyone = log_in(LOGIN_NAME="anyone")
    assert anyone.rows("SELECT CURRENT_ROLE()") == [["ACCOUNTADMIN"]]
    assert log_in(LOGIN_NAME="me", PASSWORD="wrong") == WRONG_PASSWORD
    assert (bearing(KEY.jwt("ME")), bearing(OTHER_KEY.jwt("ME"))) == ("ME", 401)
    wire.rows("ALTER USER me SET COMMENT = 'no credential'")
    assert anyone.query("SELECT 1")["success"]
    assert "now requires" in wire.rows("ALTER USER me SET PASSWORD = 'q'")[0][0]
    assert (anyone.query("SELECT 1")["code"], log_in(LOGIN_NAME="anyone")) == (GONE, WRONG_PASSWORD)


def test_a_changed_password_ends_the_users_other_sessions(wire, log_in, bearing):
    run(wire, "CREATE USER me PASSWORD = 'old'; CREATE USER you PASSWORD = 'old'")
    changer, other, you = (log_in(LOGIN_NAME=name, PASSWORD="old") for name in ["me", "me", "you"])
    changer.rows("ALTER USER SET DEFAULT_WAREHOUSE = compute_wh")
    assert other.query("SELECT 1")["success"]
    changer.rows("ALTER USER SET PASSWORD = 'new'")
    assert other.query("SELECT 1")["code"] == GONE
    assert changer.query("SELECT 1")["success"] and you.query("SELECT 1")["success"]
    assert bearing(changer.token) == "ME"
    assert log_in(LOGIN_NAME="me", PASSWORD="old") == WRONG_PASSWORD
    wire.rows("ALTER USER me SET PASSWORD = 'reset'")
    assert changer.query("SELECT 1")["code"] == GONE


def test_the_login_history_has_each_attempt_and_no_unknown_name(wire, log_in):
    run(wire, "CREATE USER me PASSWORD = 'right'; CREATE USER you PASSWORD = 'right'")
    me, _ = (log_in(LOGIN_NAME=name, PASSWORD="right") for name in ["me", "you"])
    assert log_in(LOGIN_NAME="me", PASSWORD="wrong") == WRONG_PASSWORD
    assert log_in(LOGIN_NAME="typed-my-password-here", PASSWORD="wrong") == WRONG_PASSWORD
    facts = "SELECT CONCAT_WS(' ', NVL(user_name, '?'), is_success, NVL(error_code, 0), client_ip) FROM {} "
    facts += (
        "WHERE first_authentication_factor = 'PASSWORD' AND NVL(user_name, '?') IN ('ME', 'YOU', '?') ORDER BY event_id"
    )
    seen = ["ME YES 0 127.0.0.1", "YOU YES 0 127.0.0.1", "ME NO 390100 127.0.0.1", "? NO 390100 127.0.0.1"]
    assert [row[0] for row in wire.rows(facts.format("snowflake.account_usage.login_history"))] == seen
    assert [row[0] for row in me.rows(facts.format("TABLE(information_schema.login_history())"))] == seen[::2]


def test_a_password_that_must_be_changed(server, wire, log_in):
    wire.rows("CREATE USER me PASSWORD = 'first' MUST_CHANGE_PASSWORD = TRUE")
    assert log_in(LOGIN_NAME="me", PASSWORD="first") == EXPIRED_PASSWORD
    assert log_in(LOGIN_NAME="me", PASSWORD="first", CHOSEN_NEW_PASSWORD="first") == EXPIRED_PASSWORD
    assert log_in(LOGIN_NAME="me", PASSWORD="wrong", CHOSEN_NEW_PASSWORD="stolen") == WRONG_PASSWORD
    assert log_in(LOGIN_NAME="me", PASSWORD="first", CHOSEN_NEW_PASSWORD="second").query("SELECT 1")["success"]
    assert log_in(LOGIN_NAME="me", PASSWORD="first") == WRONG_PASSWORD
    assert whoami(server, "me", "second") == ("ME", "PUBLIC")


def test_the_ticket_for_a_new_password_serves_once_and_only_for_its_password(wire):
    def send(**body):
        return wire.send("/session/v1/login-request", body)[1]

    def ticket(password):
        return send(data={"LOGIN_NAME": "me", "PASSWORD": password})["data"]["inFlightCtx"]

    def choose(given, password):
        return send(inFlightCtx=given, data={"LOGIN_NAME": "me", "CHOSEN_NEW_PASSWORD": password})["code"]

    wire.rows("CREATE USER me PASSWORD = 'first' MUST_CHANGE_PASSWORD = TRUE")
    used = ticket("first")
    assert [choose(given, "first") for given in ["", "guess", used, used]] == [
        WRONG_PASSWORD,
        WRONG_PASSWORD,
        EXPIRED_PASSWORD,
        WRONG_PASSWORD,
    ]
    overtaken = ticket("first")
    wire.rows("ALTER USER me SET PASSWORD = 'reset'")
    assert choose(overtaken, "second") == WRONG_PASSWORD
    assert choose(ticket("reset"), "second") is None


def test_the_connector_asks_for_a_new_password(server, wire):
    from snowflake.connector import __version__

    if not __version__.startswith("4."):
        pytest.skip("Later connectors have no password_callback.")
    wire.rows("CREATE USER me PASSWORD = 'first' MUST_CHANGE_PASSWORD = TRUE")
    assert whoami(server, "me", "first", password_callback=lambda: "second") == whoami(server, "me", "second")


@pytest.mark.parametrize("curve", [None, ec.SECP256R1(), ec.SECP384R1(), ec.SECP521R1()], ids=[2048, 256, 384, 521])
def test_the_connector_logs_in_with_either_key(server, wire, tmp_path, curve):
    from snowflake.connector.errors import Error

    second = KeyPair(curve=curve)
    wire.rows(
        f"CREATE USER etl TYPE = SERVICE LOGIN_NAME = 'etl.jobs@firn.test' RSA_PUBLIC_KEY = '{KEY.public}'"
        f" RSA_PUBLIC_KEY_2 = '{second.public_pem}'"
    )
    described = {row[0]: row[1] for row in wire.rows("DESC USER etl")}
    assert (described["RSA_PUBLIC_KEY_FP"], described["RSA_PUBLIC_KEY_2_FP"]) == (KEY.fingerprint, second.fingerprint)

    def enter(key):
        return whoami(server, "etl.jobs@firn.test", private_key_file=str(key.save(tmp_path / "key.p8")))

    assert enter(KEY) == enter(second) == ("ETL", "PUBLIC")
    wire.rows("ALTER USER etl UNSET RSA_PUBLIC_KEY")
    for key in [KEY, OTHER_KEY]:
        with pytest.raises(Error, match="JWT token is invalid"):
            enter(key)


def unsigned(header, claims):
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in (header, claims)]
    return b".".join(parts).decode()


def test_only_a_current_jwt_by_the_users_key_is_accepted(server, wire, bearing, log_in):
    run(
        wire, f"CREATE USER etl RSA_PUBLIC_KEY = '{KEY.public}'; CREATE USER boss RSA_PUBLIC_KEY = '{OTHER_KEY.public}'"
    )
    now = int(time.time())
    assert bearing(KEY.jwt("ETL"), "KEYPAIR_JWT") == bearing(KEY.jwt("ETL")) == "ETL"
    assert bearing(KEY.jwt("ETL", iat=now * 1000, exp=(now + 60) * 1000)) == "ETL"
    shared = unsigned({"alg": "HS256"}, KEY.claims("ETL"))
    mac = base64.urlsafe_b64encode(hmac.digest(KEY.public_pem.encode(), shared.encode(), "sha256")).decode()
    refused = [
        KEY.jwt("BOSS"),
        KEY.jwt("NOBODY"),
        OTHER_KEY.jwt("ETL"),
        OTHER_KEY.jwt("ETL", iss=KEY.claims("ETL")["iss"]),
        KEY.jwt("ETL", iss="FIRN.ETL"),
        KEY.jwt("ETL", iat=now - 100, exp=now - 10),
        KEY.jwt("ETL", iat=now - 4000),
        KEY.jwt("ETL", iat=now + 600, exp=now + 900),
        *(KEY.jwt("ETL", **{claim: None}) for claim in ["iss", "sub", "iat", "exp"]),
        KEY.jwt("ETL", exp="never"),
        KEY.jwt("ETL")[:-8],
        f"{shared}.{mac.rstrip('=')}",
        *(unsigned({"alg": name}, KEY.claims("ETL")) + end for name in ["none", "", 7, "X"] for end in [".", ".AA"]),
        *(unsigned(*parts) + ".AA" for parts in [([], []), ({"alg": "RS256", "typ": ""}, 1), ({"alg": "RS256"}, [1])]),
        "a.b.c",
        "é.é.é",
        "..",
        "",
    ]
    for token in refused:
        assert log_in(AUTHENTICATOR="SNOWFLAKE_JWT", TOKEN=token) == BAD_JWT, token
        assert bearing(token, "KEYPAIR_JWT") == 401, token
    assert log_in(AUTHENTICATOR="SNOWFLAKE_JWT", LOGIN_NAME="boss", TOKEN=KEY.jwt("ETL")) == BAD_JWT
    assert KEY.jwt("ETL")[:30] not in server.log

    session = log_in(AUTHENTICATOR="SNOWFLAKE_JWT", LOGIN_NAME="etl", TOKEN=KEY.jwt("ETL"))
    wire.rows(f"ALTER USER etl SET RSA_PUBLIC_KEY_2 = '{OTHER_KEY.public}'")
    assert session.query("SELECT 1")["success"]
    wire.rows("ALTER USER etl UNSET RSA_PUBLIC_KEY")
    assert session.query("SELECT 1")["code"] == GONE
    wire.rows("ALTER USER etl SET DISABLED = TRUE")
    assert bearing(OTHER_KEY.jwt("ETL")) == 401


def test_a_weak_key_is_refused(wire):
    assert "2048 bits" in wire.query(f"CREATE USER etl RSA_PUBLIC_KEY = '{KeyPair(1024).public}'")["message"]


def test_a_service_user_has_no_password(wire, log_in):
    wire.rows("CREATE USER etl PASSWORD = 'p'")
    session = log_in(LOGIN_NAME="etl", PASSWORD="p")
    wire.rows("ALTER USER etl SET TYPE = SERVICE")
    assert (session.query("SELECT 1")["code"], log_in(LOGIN_NAME="etl", PASSWORD="p")) == (GONE, WRONG_PASSWORD)
    wire.rows("ALTER USER etl SET TYPE = LEGACY_SERVICE")
    assert log_in(LOGIN_NAME="etl", PASSWORD="p").query("SELECT 1")["success"]


def test_a_token_serves_every_client_and_is_kept_nowhere(tmp_path, wire_to):
    with Server(tmp_path) as server:
        wire = wire_to(server)
        wire.login()
        secret = run(wire, "CREATE USER me; CREATE USER you; ALTER USER me ADD PROGRAMMATIC ACCESS TOKEN t")[0][1]
        assert whoami(server, "me", secret) == ("ME", "PUBLIC")
        assert whoami(server, "me", authenticator="PROGRAMMATIC_ACCESS_TOKEN", token=secret) == ("ME", "PUBLIC")
        assert wire_to(server).login("you", secret)["code"] == BAD_TOKEN
        assert wire_to(server).login("me", secret[:-1])["code"] == BAD_TOKEN
        assert not wire.query(f"SELECT '{secret}'::INT")["success"]
        history = wire.rows("SELECT query_text, error_message FROM snowflake.account_usage.query_history")
        assert secret not in str(history) + str(wire.rows("SHOW USER PATS FOR USER me")) + server.log
    assert not any(secret.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    with Server(tmp_path) as server:
        assert whoami(server, "me", secret) == ("ME", "PUBLIC")


def test_a_token_is_rotated_disabled_removed_and_expires(wire_to):
    with Server(options=["--clock", "2026-01-01T00:00:00Z"]) as server:
        wire = wire_to(server)
        wire.login()

        def working(*secrets):
            headers = [{"Authorization": f"Bearer {secret}"} for secret in secrets]
            return [wire.send("/api/v2/statements", {"statement": "SELECT 1"}, headers=h)[0] == 200 for h in headers]

        first = run(wire, "CREATE USER me; ALTER USER me ADD PAT t DAYS_TO_EXPIRY = 2")[0][1]
        session = wire_to(server)
        session.login("me", first)
        ((_, second, _),) = wire.rows("ALTER USER me ROTATE PAT t")
        assert working(first, second) == [True, True] and session.query("SELECT 1")["success"]
        wire.rows("CALL SYSTEM$ADVANCE_CLOCK('25 hours')")
        assert working(first, second) == [False, True] and session.query("SELECT 1")["code"] == GONE
        third = wire.rows("ALTER USER me ROTATE PAT t EXPIRE_ROTATED_TOKEN_AFTER_HOURS = 0")[0][1]
        assert working(second, third) == [False, True]
        for change, works in [
            ("ALTER USER me MODIFY PAT t SET DISABLED = TRUE", False),
            ("ALTER USER me MODIFY PAT t UNSET DISABLED", True),
            ("ALTER USER me SET DISABLED = TRUE", False),
            ("ALTER USER me UNSET DISABLED", True),
            ("CALL SYSTEM$ADVANCE_CLOCK('47 hours')", True),
            ("CALL SYSTEM$ADVANCE_CLOCK('1 hour')", False),
        ]:
            wire.rows(change)
            assert working(third) == [works], change
        for removal in ["ALTER USER me REMOVE PAT u", "CREATE OR REPLACE USER me"]:
            secret = wire.rows("ALTER USER me ADD PAT u")[0][1]
            wire.rows(removal)
            assert working(secret) == [False], removal


def test_a_restricted_token_has_its_role_and_no_more(server, wire, log_in, bearing):
    secret = run(
        wire,
        """CREATE ROLE reader; CREATE TABLE t AS SELECT 'hidden' AS s;
        CREATE USER me PASSWORD = 'p' DEFAULT_ROLE = accountadmin DEFAULT_SECONDARY_ROLES = ('ALL');
        GRANT ROLE accountadmin, reader TO USER me; ALTER USER me ADD PAT t ROLE_RESTRICTION = 'reader'""",
    )[0][1]
    query_id = log_in(LOGIN_NAME="me", PASSWORD="p").query("SELECT s, 'telling' FROM t")["data"]["queryId"]
    session = log_in(AUTHENTICATOR="PROGRAMMATIC_ACCESS_TOKEN", TOKEN=secret)
    assert session.rows("SELECT CURRENT_ROLE()") == [["READER"]]
    session.rows("USE SECONDARY ROLES ALL")
    for statement in [
        "SELECT * FROM firn.public.t",
        "USE ROLE accountadmin",
        "USE SECONDARY ROLES sysadmin",
        f"SELECT * FROM TABLE(RESULT_SCAN('{query_id}'))",
        "ALTER USER SET PASSWORD = 'mine'",
        "ALTER USER SET DEFAULT_NAMESPACE = trap",
        "ALTER USER ADD PAT wider",
        "ALTER USER ROTATE PAT t",
    ]:
        assert session.query(statement)["code"] in {"002003", "003001", "000709"}, statement
    wire.rows("GRANT USAGE ON DATABASE firn TO reader")
    assert "telling" not in str(session.rows("SELECT query_text FROM TABLE(firn.information_schema.query_history())"))
    with pytest.raises(Exception, match="not assigned"):
        whoami(server, "me", secret, role="accountadmin")
    run(wire, "ALTER ROLE reader RENAME TO viewer")
    assert bearing(secret, "PROGRAMMATIC_ACCESS_TOKEN") == "ME"
    run(wire, "REVOKE ROLE viewer FROM USER me")
    assert (bearing(secret), session.query("SELECT 1")["code"]) == (401, GONE)
    run(wire, "DROP ROLE viewer; CREATE ROLE viewer; GRANT ROLE viewer TO USER me")
    assert bearing(secret) == 401


def test_no_token_changes_its_users_credentials(wire, log_in):
    session = log_in(LOGIN_NAME="firn", PASSWORD=wire.rows("ALTER USER ADD PAT t")[0][1])
    for change in ["SET PASSWORD = 'p'", f"SET RSA_PUBLIC_KEY = '{KEY.public}'", "ADD PAT more"]:
        assert "logged in with a programmatic" in session.query(f"ALTER USER {change}")["message"]
    assert session.query("CREATE USER other PASSWORD = 'p'")["success"]


@pytest.mark.parametrize(
    "succession",
    [
        "DROP USER me; CREATE USER me PASSWORD = 'p'",
        "CREATE OR REPLACE USER me PASSWORD = 'p'",
        "DROP USER me; ALTER USER elder RENAME TO me; ALTER USER me SET LOGIN_NAME = 'me'",
    ],
)
def test_nothing_passes_to_a_later_user_of_the_name(wire, log_in, succession):
    run(wire, "GRANT USAGE ON DATABASE firn TO public; CREATE USER elder PASSWORD = 'p'; CREATE USER me PASSWORD = 'p'")
    query_id = log_in(LOGIN_NAME="me", PASSWORD="p").query("COPY INTO @~/diary FROM (SELECT 1)")["data"]["queryId"]
    run(wire, succession)
    later = log_in(LOGIN_NAME="me", PASSWORD="p")
    assert later.rows("SELECT query_text FROM TABLE(firn.information_schema.query_history())") == []
    assert later.rows("LIST @~") == []
    assert later.query(f"SELECT * FROM TABLE(RESULT_SCAN('{query_id}'))")["code"] == "000709"


def test_a_renamed_user_keeps_files_and_history(wire, log_in):
    run(wire, "GRANT USAGE ON DATABASE firn TO public; CREATE USER me PASSWORD = 'p'")
    log_in(LOGIN_NAME="me", PASSWORD="p").rows("COPY INTO @~/diary FROM (SELECT 1)")
    wire.rows("ALTER USER me RENAME TO renamed")
    renamed = log_in(LOGIN_NAME="me", PASSWORD="p")
    assert renamed.rows("SELECT query_type FROM TABLE(firn.information_schema.query_history())") == [["UNLOAD"]]
    assert [row[0] for row in renamed.rows("LIST @~")] == ["diary_0_0_0.csv.gz"]


def test_another_users_history_has_no_secure_body(wire, log_in):
    run(wire, "CREATE USER eve PASSWORD = 'p'; GRANT IMPORTED PRIVILEGES ON DATABASE snowflake TO public")
    wire.rows("CREATE TABLE firn.public.insecure (n INT)")
    wire.rows("EXECUTE IMMEDIATE $$CREATE SECURE VIEW firn.public.v AS SELECT 'sesame' AS pin$$")
    for body in ("SELECT sesame", "SELECT 1 n 'sesame'"):
        statement = {"sqlText": f"CREATE SECURE VIEW firn.public.w AS {body}"}
        assert not wire.send("/queries/v1/query-request", statement)[1]["success"]
    eve = log_in(LOGIN_NAME="eve", PASSWORD="p")
    history = str(eve.rows("SELECT query_text, error_message FROM snowflake.account_usage.query_history"))
    assert "sesame" not in history.lower()
    assert history.count("CREATE SECURE [withheld]") >= 3
    assert "insecure (n INT)" in history
