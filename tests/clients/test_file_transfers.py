"""PUT and GET, through the URLs that the server gives for staged files."""

import gzip
import http.client
import io
import os
import socket
from urllib.parse import urlsplit

import pytest
from snowflake.connector.errors import OperationalError, ProgrammingError

from support.server import CONNECTOR_VERSION, Server

PROXIED = {"X-Forwarded-For": "elsewhere"}


def staged(cursor):
    return [row[0] for row in cursor.execute("LIST @~")]


def test_files_get_the_names_that_the_driver_reports(cursor, tmp_path):
    for name, content in {"a ø#%+.csv": b"1\n", "b.csv.gz": gzip.compress(b"2\n"), "c.txt": b"PAR1", "d": b""}.items():
        (tmp_path / name).write_bytes(content)
        cursor.execute(f"PUT 'file://{tmp_path}/{name}' @~/each")
    names = sorted(row[1] for row in cursor.execute(f"PUT 'file://{tmp_path}/*' @~/all"))
    assert names == ["a ø#%+.csv.gz", "b.csv.gz", "c.txt", "d.gz"]
    assert staged(cursor) == [f"{folder}/{name}" for folder in ("all", "each") for name in names]


def test_only_overwrite_replaces_a_file(cursor):
    for content, option, status, kept in [
        (b"1", "", "UPLOADED", "1"),
        (b"2", "", "SKIPPED", "1"),
        (b"3", "OVERWRITE = TRUE", "UPLOADED", "3"),
    ]:
        report = cursor.execute(f"PUT file://a.csv @~ {option}", file_stream=io.BytesIO(content)).fetchone()
        assert (report[1], report[6]) == ("a.csv.gz", status)
        assert cursor.execute("SELECT $1 FROM @~").fetchall() == [(kept,)]


@pytest.mark.parametrize("option", ["", "AUTO_COMPRESS = FALSE"])
def test_a_wildcard_never_reports_a_changed_file_as_uploaded(cursor, tmp_path, option):
    put = f"PUT file://{tmp_path}/*.csv @~ {option}"
    (tmp_path / "a.csv").write_text("old")
    cursor.execute(put)
    (tmp_path / "a.csv").write_text("changed")
    (tmp_path / "b.csv").write_text("new")
    if CONNECTOR_VERSION == 4:
        with pytest.raises(OperationalError, match="OVERWRITE = TRUE replaces it"):
            cursor.execute(put)
    else:
        assert sorted((row[0], row[6]) for row in cursor.execute(put)) == [("a.csv", "SKIPPED"), ("b.csv", "UPLOADED")]
    assert cursor.execute("SELECT $1 FROM @~ ORDER BY 1").fetchall() == [("new",), ("old",)]
    assert [row[6] for row in cursor.execute(f"{put} OVERWRITE = TRUE")] == ["UPLOADED"] * 2
    assert cursor.execute("SELECT $1 FROM @~ ORDER BY 1").fetchall() == [("changed",), ("new",)]


def test_a_file_may_be_larger_than_a_request(cursor, tmp_path):
    content = os.urandom(1 << 20) * 65
    cursor.execute("PUT file://large.bin @~ AUTO_COMPRESS = FALSE", file_stream=io.BytesIO(content))
    cursor.execute(f"GET @~ file://{tmp_path}")
    assert (tmp_path / "large.bin").read_bytes() == content


def test_a_reader_of_a_stage_cannot_put(cursor):
    for statement in ("CREATE STAGE s", "GRANT READ ON STAGE s TO ROLE sysadmin", "USE ROLE sysadmin"):
        cursor.execute(statement)
    with pytest.raises(ProgrammingError, match="003001"):
        cursor.execute("PUT file://a.csv @s", file_stream=io.BytesIO(b"1"))


def log_in(wire, driver, version="1.0", **more):
    data = {"LOGIN_NAME": "tester", "CLIENT_APP_ID": driver, "CLIENT_APP_VERSION": version, **more}
    wire.token = wire.send("/session/v1/login-request", {"data": data})[1]["data"]["token"]
    return wire


@pytest.fixture
def jdbc(wire):
    return log_in(wire, "JDBC", "4.3.3")


def upload_url(wire, name):
    return wire.query(f"PUT 'file://{name}' @~")["data"]["stageInfo"]["presignedUrl"]


def fetch(url, method="GET", body=None, headers=None):
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    try:
        connection.request(method, f"{parts.path}?{parts.query}", body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_a_url_is_for_one_file_and_one_direction(jdbc):
    for name in "ab":
        url = upload_url(jdbc, name)
        assert fetch(url[:-1], "PUT", b"wrong")[0] == 404
        assert fetch(url, "PUT", name.encode())[0] == 200
        assert fetch(url)[0] == 404
    first, second = jdbc.query("GET @~ file://here")["data"]["presignedUrls"]
    assert fetch(first, "PUT", b"wrong")[0] == 413
    assert [fetch(first), fetch(second)] == [(200, b"a"), (200, b"b")]
    assert fetch(first.replace("/0?", "/1?"))[0] == 404
    jdbc.rows("REMOVE @~/a")
    assert fetch(first)[0] == 404


def test_a_url_takes_no_other_content_for_a_staged_name(jdbc):
    assert [fetch(upload_url(jdbc, "a"), "PUT", content)[0] for content in (b"1", b"1", b"2")] == [200, 200, 412]
    assert jdbc.rows("SELECT $1 FROM @~") == [["1"]]


def test_a_token_opens_the_folder_of_one_statement(wire):
    log_in(wire, "PythonConnector", "5.2.0", CLIENT_ENVIRONMENT={"RUNTIME_NAME": "CPython"})
    own, other = (wire.query(f"PUT file://*.csv @~/{folder}")["data"]["stageInfo"] for folder in ("own", "other"))

    def upload(name, stage):
        bearer = {"Authorization": f"Bearer {stage['creds']['GCS_ACCESS_TOKEN']}"}
        return fetch(f"{own['endPoint']}/{own['location']}{name}", "PUT", b"1", bearer)[0]

    assert [upload("a", other), upload("..", own), upload("..%2Fa", own), upload("a", own)] == [404, 422, 404, 200]
    assert [row[0] for row in wire.rows("LIST @~")] == ["own/a"]


def test_a_driver_that_shares_the_disk_is_not_left_to_replace_a_file(wire, cursor):
    cursor.execute("CREATE STAGE s")
    cursor.execute("PUT file://a.csv @s", file_stream=io.BytesIO(b"1"))
    log_in(wire, "ODBC")
    assert "The stage has the file 'a.csv.gz'" in wire.query("PUT file://*.csv @s")["message"]
    assert wire.query("PUT file://*.csv @s OVERWRITE = TRUE")["success"]


def test_no_name_leads_out_of_the_stage(jdbc):
    for name in ("..", "x/..", "x/", "*.csv"):
        assert fetch(upload_url(jdbc, name), "PUT", b"1")[0] == 422
    assert fetch(upload_url(jdbc, "../../a"), "PUT", b"1")[0] == 200
    assert [row[0] for row in jdbc.rows("LIST @~")] == ["a"]


def test_an_unfinished_upload_leaves_nothing(wire_to, tmp_path, eventually):
    with Server(tmp_path) as server:
        jdbc = log_in(wire_to(server), "JDBC", "4.3.3")
        target = upload_url(jdbc, "a").removeprefix(server.url)
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
            client.sendall(f"PUT {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf".encode())
            eventually(lambda: list(tmp_path.glob("stages/working/.*")))
            assert jdbc.rows("LIST @~") == []
        eventually(lambda: not list(tmp_path.glob("stages/working/.*")))
        assert jdbc.rows("LIST @~") == []


@pytest.mark.parametrize(
    ("driver", "version", "target", "by_url"),
    [
        ("PythonConnector", "4.8.0", "?", True),
        ("Go", "2.1.0", "@~", True),
        ("Go", "2.1.0", "?", False),
        ("JDBC", "4.3.3", "@~", True),
        ("JDBC", "3.13.0", "@~", False),
        ("ODBC", "3.0.0", "@~", False),
    ],
)
def test_who_must_share_the_disk(wire, driver, version, target, by_url):
    request = {"sqlText": f"PUT file://a.csv {target}", "bindings": {"1": {"type": "TEXT", "value": "@~"}}}
    log_in(wire, driver, version)
    near, far = (wire.send("/queries/v1/query-request", request, headers=headers)[1] for headers in ({}, PROXIED))
    assert near["data"]["stageInfo"]["locationType"] == ("GCS" if by_url else "LOCAL_FS")
    assert far["success"] if by_url else "on Firn's own machine" in far["message"]


def test_a_renamed_user_keeps_its_stage(server, cursor):
    cursor.execute("CREATE USER etl PASSWORD = 'secret'")
    with server.connect("etl", "secret") as before:
        before.cursor().execute("PUT file://a.csv @~/day", file_stream=io.BytesIO(b"1"))
    cursor.execute("ALTER USER etl RENAME TO loader")
    with server.connect("etl", "secret") as after:
        assert after.cursor().execute("SELECT CURRENT_USER(), $1 FROM @~/day").fetchall() == [("LOADER", "1")]
