import re
import subprocess

import pytest
from playwright.sync_api import expect

from support.client import firn_binary
from support.server import Server

PIPELINE = """
CREATE TABLE t (k INT, v INT, day DATE);
INSERT INTO t VALUES (1, 2, '2026-03-04');
CREATE DYNAMIC TABLE shares TARGET_LAG = DOWNSTREAM AS SELECT k, 10 / v AS share, day FROM t;
CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' AS SELECT SUM(share) AS n FROM shares;
CREATE DYNAMIC TABLE apart TARGET_LAG = DOWNSTREAM AS SELECT k FROM t;
"""
FAILURE = "INSERT INTO t VALUES (2, 0, NULL); CALL SYSTEM$ADVANCE_CLOCK('50 seconds')"


def box(page, name):
    return page.locator(f'[data-table="FIRN.PUBLIC.{name}"] .node')


def test_the_graph_is_live(page, server, sql):
    page.goto(server.url)
    expect(page.get_by_text("No dynamic tables yet")).to_be_visible()
    sql(PIPELINE)
    expect(box(page, "TOTAL")).to_contain_text("Fresh")
    expect(box(page, "APART")).to_contain_text("Not driven")
    expect(page.locator(".edge")).to_have_count(3)
    fresh = box(page, "SHARES").locator(".box").evaluate("box => getComputedStyle(box).fill")

    sql(FAILURE)
    expect(box(page, "TOTAL")).to_contain_text("Upstream failed")
    expect(box(page, "SHARES").locator(".box")).not_to_have_css("fill", fresh)
    box(page, "TOTAL").click()
    expect(page.get_by_role("alert")).to_contain_text("Division by zero")
    page.get_by_role("alert").get_by_role("link", name="FIRN.PUBLIC.SHARES").click()
    expect(page.get_by_role("alert")).to_contain_text("The last refresh failed")


def test_two_hundred_tables_by_keyboard(page, server, sql):
    script = "CREATE TABLE t (n INT);"
    for i in range(200):
        source = f"d{i - 1}" if i % 5 else "t"
        script += f"CREATE DYNAMIC TABLE d{i} TARGET_LAG = '1 hour' INITIALIZE = ON_SCHEDULE AS SELECT n FROM {source};"
    sql(script)
    page.goto(server.url)
    expect(page.locator(".node")).to_have_count(201)
    page.keyboard.press("/")
    page.keyboard.type("d17")
    expect(page.get_by_role("listitem")).to_have_count(11)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Lineage of D17")).to_be_visible()
    expect(page.locator(".node")).to_have_count(6)
    expect(box(page, "D19")).to_contain_text("No data yet")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("D15")


def test_the_table_page_and_its_actions(page, server, sql):
    sql(PIPELINE + "CALL SYSTEM$ADVANCE_CLOCK('3 minutes'); INSERT INTO t VALUES (2, 5, NULL)")
    page.goto(f"{server.url}/#/table/FIRN.PUBLIC.SHARES")
    region = lambda name: page.get_by_role("region", name=name, exact=True)  # noqa: E731
    expect(region("Definition")).to_contain_text("10 / v AS share")
    expect(region("Refresh plan")).to_contain_text("Scan FIRN.PUBLIC.T")
    expect(region("Refresh history")).to_contain_text("3 refreshes in a row found no new data")
    expect(region("Lag").locator("canvas")).to_be_visible()
    expect(region("Data").get_by_role("cell")).to_have_text(["1", "5.000000", "2026-03-04"])

    def press(button, outcome):
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_role("status")).to_contain_text(outcome)

    press("Refresh", "1 row inserted")
    expect(region("Data")).to_contain_text("2.000000")
    press("Verify", "equals its query, with 2 rows")
    press("Suspend", "Suspended")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Suspended")
    press("Resume", "Resumed")
    page.get_by_role("button", name="Change lag").click()
    page.get_by_label("Target lag").fill("soon")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("soon")
    page.get_by_label("Target lag").fill("30 seconds")
    press("Save", "now 30 seconds")
    assert sql("""SHOW DYNAMIC TABLES LIKE 'shares' ->> SELECT "target_lag" FROM $1""") == [("30 seconds",)]


def test_the_table_page_follows_its_rows_and_columns(page, server, sql):
    sql(PIPELINE)
    page.goto(f"{server.url}/#/table/FIRN.PUBLIC.APART")
    cells = page.get_by_role("region", name="Data", exact=True).get_by_role("cell")
    expect(cells).to_have_text(["1"])
    sql("UPDATE t SET k = 7; ALTER DYNAMIC TABLE apart REFRESH")
    expect(cells).to_have_text(["7"])
    sql("CREATE OR REPLACE DYNAMIC TABLE apart TARGET_LAG = DOWNSTREAM AS SELECT k, v FROM t")
    expect(cells).to_have_text(["7", "2"])


def test_a_server_that_hangs_leaves_nothing_green(page, server, sql):
    sql(PIPELINE)
    page.goto(server.url)
    expect(box(page, "TOTAL")).to_contain_text("Fresh")
    held = []
    page.route("**/api/v2/statements", lambda route: held.append(route))
    expect(page.get_by_text("Firn has not brought it up to date")).to_be_visible()
    expect(page.locator(".overview")).to_have_css("filter", "grayscale(1)")
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    expect(page.locator(".overview")).to_have_css("filter", "none")


def test_trouble_upstream_is_named_and_ends_with_its_cause(page, server, sql):
    sql(PIPELINE + FAILURE)
    page.goto(f"{server.url}/#/table/FIRN.PUBLIC.TOTAL")
    heading = page.get_by_role("heading", level=1)
    expect(heading).to_contain_text("Upstream failed")
    sql("DELETE FROM t WHERE v = 0; ALTER DYNAMIC TABLE shares REFRESH")
    expect(heading).to_contain_text("Fresh")
    sql("ALTER DYNAMIC TABLE shares SUSPEND")
    expect(page.get_by_text("resume that first").get_by_role("link")).to_have_text("FIRN.PUBLIC.SHARES")


def test_a_click_during_an_action_runs_after_it(page, server, sql):
    sql(PIPELINE)
    page.goto(f"{server.url}/#/table/FIRN.PUBLIC.TOTAL")
    held = []
    page.route(
        "**/api/v2/statements",
        lambda route: held.append(route) if "VERIFY" in route.request.post_data else route.continue_(),
    )
    page.get_by_role("button", name="Verify").click()
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_role("status")).to_contain_text("Working")
    held[0].continue_()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Suspended")
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("server", [[], ["--strict"]], indirect=True)
def test_a_failing_job_shows_above_the_graph(page, server, sql):
    sql("""CREATE TABLE t (n INT); CREATE TASK job SCHEDULE = '1 minute' AS SELECT 1 / 0; EXECUTE TASK job;
        CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' WAREHOUSE = compute_wh AS SELECT * FROM t""")
    page.goto(server.url)
    expect(box(page, "D")).to_contain_text("Fresh")
    expect(page.get_by_text("Task FIRN.PUBLIC.JOB: failed")).to_be_visible()


def test_search_and_zoom_among_many_long_names(page, server, sql):
    long = "CUSTOMER_ORDERS_BY_REGION_AND_"
    names = [f"{long}{i}_DAILY_ROLLUP_BY_CHANNEL" for i in range(60)] + ['"' + "W" * 40 + '"', '"say ""hi"" now"']
    create = "CREATE DYNAMIC TABLE {} TARGET_LAG = '1 hour' INITIALIZE = ON_SCHEDULE AS SELECT n FROM t;".format
    sql("CREATE TABLE t (n INT);" + "".join(map(create, names)))
    page.goto(server.url)
    expect(page.locator(".node")).to_have_count(63)
    assert len(set(page.locator(".node .name").all_text_contents())) == 63
    widest = "parts => Math.max(...parts.map((part) => part.getBBox().width))"
    assert page.locator(".node .name").evaluate_all(widest) < page.locator(".node .box").evaluate_all(widest)

    search = page.get_by_label("Search tables")
    search.press_sequentially('say "hi"')
    expect(page.get_by_role("listitem")).to_have_count(1)
    expect(page.locator(".node:not(.faded)")).to_be_in_viewport()
    page.get_by_role("button", name="62 no data yet").click()
    page.keyboard.press("Escape")
    expect(page.locator(".faded")).to_have_count(0)

    page.get_by_label("Zoom in").click()
    stage = page.locator(".canvas svg > g")
    zoomed = stage.get_attribute("transform")
    sql(create("another"))
    expect(page.locator(".node")).to_have_count(64)
    expect(stage).to_have_attribute("transform", zoomed)

    search.press_sequentially("another")
    page.get_by_label("Lineage of ANOTHER").click()
    expect(page.locator(".node:not(.faded)")).to_have_count(2)


def test_names_and_data_are_text(page, server, sql):
    markup = "<img src=x onerror=alert(1)>"
    name = f"{markup}'.\\\"; --é"
    quoted = '"' + name.replace('"', '""') + '"'
    sql(f"CREATE TABLE t AS SELECT '{markup}' AS \"{markup}\"")
    with server.connect() as connection:
        connection.cursor().execute(f"CREATE DYNAMIC TABLE {quoted} TARGET_LAG = '1 hour' AS SELECT * FROM t")
    page.goto(server.url)
    page.get_by_role("listitem").get_by_text(name).click()
    expect(page.get_by_role("cell", name=markup)).to_be_visible()
    expect(page.get_by_role("cell", name="Creation")).to_be_visible()
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("status")).to_contain_text("Verified")
    assert page.locator("img[src=x]").count() == 0


def test_usage_is_what_sql_gives(page, server, sql):
    sql(PIPELINE + "INSERT INTO t VALUES (2, 5, NULL); CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
    ((refreshes,),) = sql("SELECT SUM(refresh_count) FROM snowflake.account_usage.warehouse_metering_history")
    page.goto(f"{server.url}/#/usage")
    cells = page.get_by_role("row", name="COMPUTE_WH").get_by_role("cell")
    expect(cells.nth(3)).to_have_text(str(refreshes))
    expect(page.get_by_role("region", name="By table").get_by_role("link")).to_have_count(3)
    expect(page.get_by_role("row", name=re.compile(r"PUBLIC\.T "))).to_contain_text("48 B")


def test_usage_over_several_days_and_a_rename(page, server, sql):
    day = "INSERT INTO t VALUES (1); CALL SYSTEM$ADVANCE_CLOCK('30 hours');"
    sql(f"""CREATE TABLE t (n INT); CREATE DYNAMIC TABLE before_it TARGET_LAG = '1 hour' AS SELECT n FROM t; {day * 2}
        ALTER DYNAMIC TABLE before_it RENAME TO after_it; {day * 2} INSERT INTO t VALUES (1);
        CALL SYSTEM$ADVANCE_CLOCK('2 hours');
        CREATE TABLE many AS SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 500000));
        CREATE TABLE wordy AS SELECT REPEAT('x', 20000) AS body FROM TABLE(GENERATOR(ROWCOUNT => 1000))""")
    page.goto(f"{server.url}/#/usage")
    tables = page.get_by_role("region", name="By table")
    refreshes = tables.get_by_role("row", name="AFTER_IT").get_by_role("cell").nth(3)
    expect(refreshes).to_have_text("1")
    page.get_by_label("Period").select_option("168")
    expect(refreshes).to_have_text("6")
    expect(tables.get_by_role("link")).to_have_count(1)
    largest = page.get_by_role("region", name="Storage").get_by_role("row").nth(1)
    expect(largest).to_contain_text(re.compile("WORDY.*20 MB"))
    tables.get_by_role("link").click()
    expect(page.get_by_role("row", name="Creation")).to_be_visible()


def test_idle_refreshes_hide_no_failure(page, server, sql):
    sql("""CREATE TABLE t (v INT); CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' AS SELECT 1 / v AS x FROM t;
        INSERT INTO t VALUES (0); CALL SYSTEM$ADVANCE_CLOCK('1 second'); UPDATE t SET v = 2;
        CALL SYSTEM$ADVANCE_CLOCK('10 minutes')""")
    page.goto(f"{server.url}/#/table/FIRN.PUBLIC.D")
    expect(page.get_by_role("row", name="in a row found no new data")).to_have_count(1)
    expect(page.get_by_role("row", name="Division by zero").first).to_be_visible()
    steps = page.get_by_role("region", name="Time of the last refresh")
    expect(steps.get_by_role("row", name="Running")).to_be_visible()
    expect(steps.get_by_role("row", name="1 inserted")).to_contain_text(" ms")


def test_over_tls(page, certificate):
    with Server(options=["--tls-cert", certificate.path, "--tls-key", certificate.key]) as server:
        assert server.url.startswith("https://")
        page.goto(f"{server.url}/#/worksheet")
        page.get_by_role("textbox", name="SQL").click()
        page.keyboard.insert_text(f"{PIPELINE} SELECT SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => 300000))")
        page.get_by_role("button", name="Run all").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert len(download.value.path().read_text().splitlines()) == 300001
        page.get_by_role("link", name="Graph").click()
        expect(box(page, "TOTAL")).to_contain_text("Fresh")


def test_a_password_that_must_be_changed(page, server, sql):
    sql("CREATE USER analyst PASSWORD = 'first' MUST_CHANGE_PASSWORD = TRUE")
    page.goto(server.url)
    page.get_by_label("User").fill("analyst")
    page.get_by_label("Password").fill("first")
    page.keyboard.press("Enter")
    page.get_by_label("New password").fill("second")
    page.get_by_label("Once more").fill("secnod")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("differ")
    page.get_by_label("Once more").fill("second")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Role")).to_have_value("PUBLIC")
    sql("ALTER USER analyst SET PASSWORD = 'reset'")
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_logins_and_grants(page, server, sql):
    sql(f"""{PIPELINE} CREATE ROLE reader;
        GRANT USAGE ON DATABASE firn TO reader; GRANT USAGE ON SCHEMA public TO reader;
        GRANT SELECT, MONITOR ON DYNAMIC TABLE total TO reader;
        CREATE USER analyst PASSWORD = 'right' DEFAULT_ROLE = reader; GRANT ROLE reader TO USER analyst""")
    page.goto(server.url)
    page.get_by_label("User").fill("analyst")
    for password in ["wrong", "right"]:
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Incorrect username" if password == "wrong" else "Pipeline").first).to_be_visible()
    page.reload()
    expect(page.get_by_role("listitem")).to_have_count(1)
    box(page, "TOTAL").click()
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_role("alert")).to_contain_text("OPERATE")
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("alert")).to_contain_text("USAGE_VIEWER")
    page.get_by_role("link", name="Graph").click()
    page.get_by_label("Role").select_option("PUBLIC")
    expect(page.get_by_text("The role PUBLIC sees none")).to_be_visible()
    sql("ALTER USER analyst SET DISABLED = TRUE")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("server", [["--session-timeout", 4]], indirect=True)
def test_a_token_is_renewed_and_a_stopped_server_is_reported(page, server):
    with page.expect_response(lambda response: "token-request" in response.url) as renewal:
        page.goto(server.url)
    assert renewal.value.json()["success"]
    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("Firn does not answer")


def test_light_and_dark(page, server):
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_the_demo_lives(page):
    with subprocess.Popen([firn_binary(), "demo", "--serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            page.goto(demo.stdout.readline().split()[-1])
            box(page, "DISTRICTS").click()
            expect(page.get_by_role("row", name="Incremental Scheduled").nth(1)).to_be_visible()
        finally:
            demo.terminate()
    assert demo.returncode == 0
