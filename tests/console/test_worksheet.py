import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect


@pytest.fixture
def editor(page, server):
    page.goto(f"{server.url}/#/worksheet")
    box = page.get_by_role("textbox", name="SQL")
    expect(box).to_be_focused()
    return box


def cells(page):
    return page.get_by_role("region", name="Result", exact=True).get_by_role("cell")


def write(editor, text):
    """Not `fill`, which selects behind the editor's back: a redraw just then undoes that, and the text is appended."""
    editor.press("Control+A")
    editor.page.keyboard.insert_text(text)


def hold(page, marker):
    """Keeps back the requests whose body has `marker`. The result lets them go, and all later ones."""
    held = []
    released = False

    def release():
        nonlocal released
        released = True
        for route in held:
            route.continue_()

    def sift(route):
        if not released and marker in (route.request.post_data or ""):
            held.append(route)
        else:
            route.continue_()

    page.route("**/*", sift)
    return release


def test_the_statement_under_the_cursor_or_all(page, editor):
    write(editor, "SET n = 1;\nSELECT 'a;b' /* ; */, DATE '2026-03-04', NULL, TRUE;\nSELECT $n + 1;")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Control+Enter")
    expect(cells(page)).to_have_text(["a;b", "2026-03-04", "NULL", "true"])
    expect(editor.locator(".tok-keyword").first).to_have_text("SET")
    page.keyboard.press("Control+Shift+Enter")
    expect(cells(page)).to_have_text(["2"])
    page.get_by_label("Statement").select_option("0")
    expect(cells(page)).to_contain_text(["successfully"])


def test_an_error_is_marked_in_place_and_stops_the_script(page, editor, sql):
    write(editor, "SELECT 1; SELECT 'é😀',\n  'é😀', nope;\nCREATE TABLE t (n INT);")
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_role("alert")).to_contain_text("invalid identifier 'NOPE'")
    expect(page.locator(".cm-lintRange-error")).to_have_text("nope")
    assert sql("SHOW TABLES") == []


def test_pickers_and_completion(page, editor, sql):
    sql('CREATE DATABASE shop; CREATE SCHEMA "Sales"; CREATE TABLE orders (placed_on DATE); CREATE WAREHOUSE big')
    page.reload()
    page.get_by_label("Database").select_option("SHOP")
    page.get_by_label("Schema").select_option("Sales")
    page.get_by_label("Warehouse").select_option("BIG")
    editor.click()
    for typed, offered in [
        ("SELECT current_wareh", "CURRENT_WAREHOUSE"),
        ("() FROM orde", "orders"),
        (" WHERE place", "placed_on"),
    ]:
        page.keyboard.type(typed)
        expect(page.locator(".cm-tooltip-autocomplete [aria-selected]")).to_contain_text(offered)
        page.locator(".cm-tooltip-autocomplete [aria-selected]").click()
    expect(editor).to_have_text("SELECT CURRENT_WAREHOUSE() FROM orders WHERE placed_on")
    write(editor, "SELECT CURRENT_WAREHOUSE(), CURRENT_SCHEMA(); USE DATABASE firn")
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_label("Database")).to_have_value("FIRN")
    page.get_by_label("Statement").select_option("0")
    expect(cells(page)).to_have_text(["BIG", "Sales"])


def test_names_that_arrive_late_join_the_open_list(page, editor, sql):
    sql("CREATE TABLE orders (placed_on DATE)")
    release = hold(page, "INFORMATION_SCHEMA.COLUMNS")
    page.reload()
    editor.press_sequentially("SELECT * FROM orde")
    offers = page.locator(".cm-tooltip-autocomplete")
    expect(offers).to_contain_text("ORDER")
    release()
    expect(offers).to_contain_text("orders")


def test_a_download_is_whole_and_holds_no_formula(page, editor):
    write(
        editor,
        """SELECT SEQ4() - 1 AS "=n", '=1+1' AS a, ' @x' AS b, '-2' AS c, 'q"q,\\n' AS d,
        NULL AS e, REPEAT('x', 200) AS f FROM TABLE(GENERATOR(ROWCOUNT => 60000)) ORDER BY 1""",
    )
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_role("status")).to_contain_text("1,000 of 60,000 rows")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    with download.value.path().open(newline="", encoding="utf-8-sig") as file:
        header, first, *rest = csv.reader(file)
    assert (header[0], first[:6], len(rest)) == ("'=n", ["-1", "'=1+1", "' @x", "-2", 'q"q,\n', ""], 59999)


def test_a_transaction_outlasts_a_look_at_the_graph_and_a_statement_can_be_cancelled(page, editor, sql):
    write(
        editor,
        "CREATE TABLE t (n INT); BEGIN; INSERT INTO t VALUES (1);"
        "SELECT SUM(SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 1e13))",
    )
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_text("Running statement 4")).to_be_visible()
    page.get_by_role("link", name="Graph").click()
    expect(page.get_by_text("No dynamic tables yet")).to_be_visible()
    page.get_by_role("link", name="Worksheet", exact=True).click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancel")
    assert sql("SELECT * FROM t") == []
    write(editor, "COMMIT")
    page.keyboard.press("Control+Enter")
    expect(cells(page)).to_contain_text(["successfully"])
    assert sql("SELECT * FROM t") == [(1,)]


def test_a_cancel_that_overtakes_its_statement(page, editor):
    release = hold(page, '"sqlText":"SELECT SUM')
    write(editor, "SELECT SUM(SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 1e13))")
    with page.expect_request(lambda sent: "query-request" in sent.url):
        page.keyboard.press("Control+Enter")
    with page.expect_response(lambda reply: "abort-request" in reply.url):
        page.get_by_role("button", name="Cancel").click()
    release()
    expect(page.get_by_role("alert")).to_contain_text("cancel")


def run_all(page, editor, script):
    write(editor, script)
    page.get_by_role("button", name="Run all").click()


def test_enter_starts_a_line_and_tab_completes(page, editor):
    editor.press_sequentially("SELECT 1 AS total")
    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    offered = page.locator(".cm-tooltip-autocomplete [aria-selected]")
    expect(offered).to_be_visible()
    # The list takes no key in its first moments.
    page.wait_for_timeout(200)
    page.keyboard.press("Enter")
    editor.press_sequentially(", current_wareh")
    expect(offered).to_contain_text("CURRENT_WAREHOUSE")
    page.wait_for_timeout(200)
    page.keyboard.press("Tab")
    expect(editor.locator(".cm-line")).to_have_text(["SELECT 1 AS to", ", CURRENT_WAREHOUSE"])


def test_an_error_has_the_editors_line_and_word(page, editor):
    run_all(page, editor, "SELECT 1;\n\n-- a comment\n\nSELECT a,\n  b\nFORM t;\nSELECT 3;")
    expect(page.get_by_role("alert")).to_contain_text("line 7 at position 0")
    expect(page.locator(".cm-lintRange-error")).to_have_text("FORM")
    expect(page.get_by_text("1 of 3 statements ran")).to_be_visible()


def test_a_download_keeps_numbers_and_accents(page, editor):
    run_all(page, editor, "SELECT '-5' a, '+44 20 7946' b, 'é' c, '+1-2' d, '-1+cmd' e")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    text = download.value.path().read_bytes().decode()
    assert text == '\ufeff"A","B","C","D","E"\r\n"-5","+44 20 7946","é","\'+1-2","\'-1+cmd"\r\n'


def test_a_cancelled_script_says_how_much_ran(page, editor, sql):
    sql("CREATE TABLE t (n INT)")
    release = hold(page, '"sqlText":"INSERT INTO t VALUES (40)')
    run_all(page, editor, "".join(f"INSERT INTO t VALUES ({n});" for n in range(150)))
    expect(page.get_by_text("Running statement 41")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    release()
    summary = page.get_by_text("of 150 statements ran, and the rest did not")
    expect(summary).to_be_visible()
    assert f"Stopped: {sql('SELECT COUNT(*) FROM t')[0][0]} of" in summary.inner_text()


def test_a_lost_reply_or_a_double_click_runs_a_statement_once(page, editor, sql):
    sql("CREATE TABLE t (n INT)")

    def lose(route):
        route.fetch()
        route.abort()

    page.route("**/query-request*", lose, times=1)
    write(editor, "INSERT INTO t VALUES (1)")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(cells(page)).to_have_text(["1"])
    write(editor, "INSERT INTO t VALUES (2), (3)")
    page.get_by_role("button", name="Run", exact=True).dblclick(delay=150)
    expect(cells(page)).to_have_text(["2"])
    assert sql("SELECT n FROM t ORDER BY n") == [(1,), (2,), (3,)]


def test_a_reload_rejoins_the_running_statement(page, editor):
    write(editor, "SELECT SUM(SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 1e13))")
    with page.expect_request(lambda sent: "query-request" in sent.url):
        page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancel")


def test_a_closed_tabs_transaction_shows_and_can_be_ended(page, server, sql):
    sql("CREATE TABLE t AS SELECT 1 AS n")
    closed = page.context.new_page()
    closed.goto(f"{server.url}/#/worksheet")
    write(closed.get_by_role("textbox", name="SQL"), "BEGIN; UPDATE t SET n = 100")
    closed.get_by_role("button", name="Run all").click()
    expect(closed.get_by_text("This tab's transaction")).to_contain_text("locks FIRN.PUBLIC.T")
    closed.close()

    page.goto(f"{server.url}/#/worksheet")
    write(page.get_by_role("textbox", name="SQL"), "UPDATE t SET n = n + 1; BEGIN; DELETE FROM t")
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_text("It waits for FIRN.PUBLIC.T")).to_contain_text("of FIRN has locked")
    expect(page.get_by_label("Role")).to_be_disabled()
    page.get_by_role("button", name="Roll it back").click()
    expect(page.get_by_text("in another session")).to_have_count(0)
    expect(page.get_by_label("Role")).to_be_enabled()
    page.get_by_role("button", name="Roll it back").click()
    expect(page.get_by_role("region", name="Open transactions")).to_have_count(0)
    assert sql("SELECT n FROM t") == [(2,)]


def test_a_key_that_is_held_down_runs_a_statement_once(page, editor, sql):
    sql("CREATE TABLE t (n INT)")
    write(editor, "INSERT INTO t VALUES (1)")
    page.keyboard.down("Control")
    for _ in range(3):
        page.keyboard.down("Enter")
        expect(cells(page)).to_have_text(["1"])
    page.keyboard.up("Enter")
    page.keyboard.up("Control")
    assert sql("SELECT COUNT(*) FROM t") == [(1,)]


def test_another_sessions_statement_can_be_stopped(page, editor, server):
    with server.connect() as connection, ThreadPoolExecutor() as pool:
        waiting = pool.submit(
            connection.cursor().execute, "SELECT COUNT(DISTINCT SEQ8() % 7) FROM TABLE(GENERATOR(ROWCOUNT => 1e12))"
        )
        page.get_by_role("button", name="Stop it").click()
        assert "cancel" in str(waiting.exception())


def test_an_error_between_dollars_has_its_word(page, editor):
    write(editor, "\n\nexecute immediate $$\nbegin\n let a := 1;\n retrun a;\nend;\n$$")
    page.get_by_role("button", name="Run all").click()
    expect(page.locator(".cm-lintRange-error")).to_have_text("retrun")
    expect(page.get_by_role("alert")).to_contain_text("line 6")
