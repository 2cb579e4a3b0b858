import pytest

from support.browser import open_browser
from support.server import Server


@pytest.fixture(scope="module")
def browser():
    with open_browser() as running:
        yield running


@pytest.fixture
def server(request):
    with Server(options=["--clock", "2026-01-01T00:00:00Z", *getattr(request, "param", [])]) as running:
        yield running


@pytest.fixture
def sql(server):
    """Runs a script, and gives the rows of its last statement."""
    with server.connect() as connection:
        yield lambda script: connection.execute_string(script)[-1].fetchall()


@pytest.fixture
def page(browser):
    """It fails the test if a script throws or breaks the content policy, or if another host is asked for anything."""
    faults = []
    context = browser.new_context(viewport={"width": 1400, "height": 900}, ignore_https_errors=True)
    own = context.new_page()
    own.on("pageerror", lambda error: faults.append(error))
    own.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else faults.append(dialog.message))
    own.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    own.on(
        "request", lambda sent: "//127.0.0.1:" in sent.url or sent.url.startswith("data:") or faults.append(sent.url)
    )
    yield own
    context.close()
    assert faults == []
