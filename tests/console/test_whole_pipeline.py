"""Pipes, streams, tasks and views in the graph; their pages; and that every page is accessible."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
PIPELINE = """
CREATE TABLE raw (n INT); CREATE TABLE copied (n INT); CREATE STAGE files; CREATE PIPE raw AS COPY INTO raw FROM @files;
CREATE STREAM news ON TABLE raw;
CREATE TASK mover SCHEDULE = '1 minute' AS INSERT INTO copied SELECT 10 / n FROM news;
CREATE VIEW positive AS SELECT n FROM copied WHERE n > 0;
CREATE DYNAMIC TABLE report TARGET_LAG = '1 minute' AS SELECT SUM(n) AS n FROM positive;
CREATE TABLE apart (n INT); CREATE DYNAMIC TABLE other TARGET_LAG = '1 minute' AS SELECT n FROM apart;
"""


def box(page, name, kind=""):
    return page.locator(f'[data-table="{kind}FIRN.PUBLIC.{name}"] .node')


def test_lineage_goes_through_views_and_jobs_and_shows_what_is_dropped(page, server, sql):
    sql(PIPELINE)
    page.goto(server.url)
    box(page, "COPIED").click()
    expect(page.locator(".node .name")).to_have_text(["COPIED", "NEWS", "POSITIVE", "RAW", "REPORT", "RAW", "MOVER"])
    sql("DROP TABLE apart; CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
    page.keyboard.press("Escape")
    expect(box(page, "APART")).to_contain_text("Dropped")
    box(page, "OTHER").click()
    expect(page.get_by_role("link", name="APART (dropped)")).to_be_visible()


def test_rows_flow_only_where_they_move(page, server, sql):
    sql(PIPELINE)
    page.goto(server.url)
    expect(page.locator(".edge")).to_have_count(7)
    expect(page.locator(".flowing")).to_have_count(0)
    sql("INSERT INTO apart VALUES (1), (2); INSERT INTO raw VALUES (1)")
    expect(page.locator(".flowing")).to_have_count(1)
    sql("ALTER DYNAMIC TABLE other REFRESH")
    expect(page.locator(".flowing")).to_have_count(2)
    expect(page.locator(".rate").first).to_contain_text("/s")


def test_each_kind_has_a_page(page, server, sql):
    sql(f"{PIPELINE} INSERT INTO raw VALUES (0)")
    page.goto(server.url)
    box(page, "RAW", "pipe:").click()
    expect(page.get_by_role("row", name="executionState")).to_contain_text("RUNNING")
    expect(page.get_by_role("region", name="Rejected records")).to_contain_text("There are none")
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Suspended")

    page.get_by_role("link", name="Graph").click()
    box(page, "NEWS").click()
    expect(page.get_by_role("row", name="INSERT")).to_be_visible()
    page.get_by_role("link", name="MOVER").click()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Healthy")
    sql("CALL SYSTEM$ADVANCE_CLOCK('61 seconds')")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Failed")
    expect(page.get_by_role("row", name="FAILED")).to_contain_text("Division by zero")
    expect(page.get_by_role("region", name="Settings")).to_contain_text("INSERT INTO copied")


def violations(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run()")["violations"]
    return [f"{each['id']}: {node['html'][:200]}" for each in found for node in each["nodes"]]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_page_is_accessible(page, server, sql, theme):
    sql(f"{PIPELINE} INSERT INTO raw VALUES (0); EXECUTE TASK mover; BEGIN; DELETE FROM apart")
    page.emulate_media(color_scheme=theme)
    landmarks = {"graph": "Lineage", "table/FIRN.PUBLIC.REPORT": "Planning",
                 "object/task:FIRN.PUBLIC.MOVER": "Schedule",
                 "usage": "By warehouse", "worksheet": "Roll it back"}  # fmt: skip
    found = []
    for route, text in landmarks.items():
        page.goto(f"{server.url}/#/{route}")
        expect(page.get_by_text(text).first).to_be_attached()
        found += violations(page)
    page.keyboard.insert_text("SELECT 1 AS one;")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("columnheader", name="ONE")).to_be_visible()
    found += violations(page)
    sql("CREATE USER someone PASSWORD = 'unguessed'")
    page.reload()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    found += violations(page)
    assert not found, "\n".join(found)
