"""Stages and pipes over a mock of S3, for the replies that a real server gives only in Amazon's cloud."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote_plus, unquote, urlsplit

import pytest

from support.client import Client, StatementError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, objects = parse_qs(url.query), self.server.objects
        status = 200
        if "list-type" in query:
            encodes = query.get("encoding-type") == ["url"] and self.server.encodes
            body = "".join(
                f"<Contents><Key>{quote_plus(key) if encodes else key}</Key><Size>2</Size><ETag>e</ETag></Contents>"
                for key in objects
            )
            body = f"<ListBucketResult>{body}{'<EncodingType>url</EncodingType>' * encodes}</ListBucketResult>"
        elif isinstance(content := objects[unquote(url.path).removeprefix("/b/")], int):
            body = f"{content}\n"
        else:
            status, body = 403, f"<Error><Code>{content}</Code></Error>"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def bucket(objects, encodes=True):
    """Gives the endpoint of the bucket `b`. Each object is a digit, or the code with which it is refused."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.objects, mock.encodes = objects, encodes
        threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{mock.server_port}"
        finally:
            mock.shutdown()


@pytest.fixture
def client():
    with Client(options=["--clock", "2026-01-01T00:00:00Z"]) as firn:
        firn.execute("CREATE TABLE t (n INT)")
        yield firn


def loaded(client):
    return client.execute("SELECT n FROM t ORDER BY n").column("N")


@pytest.mark.parametrize(("keys", "encodes"), [(["a\x01", "b c+%41"], True), (["a", "b c+%41"], False)])
def test_keys_are_decoded_only_if_the_listing_says_so(client, keys, encodes):
    with bucket(dict(zip(keys, [1, 2], strict=True)), encodes) as endpoint:
        client.execute(f"CREATE STAGE s URL = 's3://b/' ENDPOINT = '{endpoint}'")
        assert client.execute("COPY INTO t FROM @s").column("file") == [f"s3://b/{key}" for key in keys]
    assert loaded(client) == [1, 2]


def test_each_endpoint_has_its_own_load_history(client):
    with bucket({"a": 1}) as one, bucket({"a": 2}) as two:
        for endpoint in [one, two, one.removeprefix("http://") + "/"]:
            client.execute(f"COPY INTO t FROM 's3://b/' ENDPOINT = '{endpoint}'")
    assert loaded(client) == [1, 2]


def test_a_pipe_rejects_an_object_that_is_refused(client):
    objects = {"a": "AccessDenied", "b": "InvalidObjectState", "c": 3}
    with bucket(objects) as endpoint:
        client.execute(f"CREATE STAGE s URL = 's3://b/' ENDPOINT = '{endpoint}'")
        client.execute("CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @s")
        for _ in range(2):
            client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
        errors = client.execute("SELECT error_metadata:file::TEXT, error_message FROM ERROR_TABLE(p) ORDER BY 1").rows
        assert [(file, objects[file] in message) for file, message in errors] == [("a", True), ("b", True)]
        assert '"RUNNING"' in client.execute("SELECT SYSTEM$PIPE_STATUS('p')").value()
        assert loaded(client) == [3]
        objects["a"] = 1
        client.execute("ALTER PIPE p REFRESH")
    assert loaded(client) == [1, 3]


def test_only_what_an_administrator_listed_is_contacted(client):
    def refused(sql):
        with pytest.raises(StatementError, match="may not contact"):
            client.execute(sql)

    with bucket({"a": 1}) as listed, bucket({"a": 2}) as other:
        both = f"STORAGE_ALLOWED_LOCATIONS = ('s3://b/', 's3://c/', '{listed}', '{other}')"
        client.execute("GRANT CREATE INTEGRATION ON ACCOUNT TO ROLE sysadmin")
        client.execute(f"CREATE STORAGE INTEGRATION given STORAGE_ALLOWED_LOCATIONS = ('s3://b/', '{listed}')")
        client.execute("GRANT OWNERSHIP ON INTEGRATION given TO ROLE sysadmin")
        client.execute("USE ROLE sysadmin")
        client.execute(f"CREATE STORAGE INTEGRATION own {both}")
        client.execute("CREATE STAGE plain URL = 's3://b/' STORAGE_INTEGRATION = own")
        client.execute(f"ALTER INTEGRATION given SET {both}")
        refused(f"ALTER STAGE plain SET ENDPOINT = '{listed}'")
        refused(f"CREATE STAGE s URL = 's3://b/' ENDPOINT = '{other}' STORAGE_INTEGRATION = given")
        refused(f"CREATE STAGE s URL = 's3://c/' ENDPOINT = '{listed}' STORAGE_INTEGRATION = given")
        client.execute(f"CREATE STAGE s URL = 's3://b/' ENDPOINT = '{listed}' STORAGE_INTEGRATION = given")

        # An administrator's change to something else does not make the approval outlast the listing.
        client.execute("USE ROLE accountadmin")
        client.execute("ALTER STAGE s SET REGION = 'eu-west-1'")
        assert len(client.execute("LIST @s").rows) == 1
        client.execute("ALTER INTEGRATION given SET STORAGE_ALLOWED_LOCATIONS = ('s3://b/')")
        refused("LIST @s")
        refused("ALTER STAGE s SET REGION = 'eu-west-2'")
