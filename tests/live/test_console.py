"""The console draws a source and a sink, and has a page for each."""

from playwright.sync_api import expect

from support.browser import open_browser
from support.server import Server


def test_a_source_and_a_sink_in_the_graph(postgres_server):
    postgres_server.execute("CREATE TABLE drawn (n int PRIMARY KEY)")
    endpoint = postgres_server.endpoint()
    with Server() as server, server.connect() as connection, open_browser() as browser:
        connection.execute_string(f"""{postgres_server.create_secret()};
            CREATE SOURCE shop FROM {endpoint} TABLES = ('public.drawn');
            CREATE DYNAMIC TABLE report TARGET_LAG = '1 second' AS SELECT n FROM drawn;
            CREATE SINK out FROM report INTO {endpoint} TABLE = 'report' KEY = (n)""")
        page = browser.new_page()
        page.goto(server.url)
        expect(page.locator(".edge")).to_have_count(3)
        postgres_server.execute("INSERT INTO drawn SELECT generate_series(1, 42)")
        expect(page.locator(".flowing")).to_have_count(3)
        for name in ["SHOP", "OUT"]:
            page.get_by_role("link", name="Graph").click()
            page.locator(".node", has_text=name).click()
            expect(page.get_by_role("region", name="Settings")).to_contain_text("POSTGRES")
            expect(page.locator(".figure", has_text="Rows moved")).to_contain_text("42")
            expect(page.get_by_role("alert")).to_have_count(0)
        page.get_by_role("button", name="Suspend").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("Suspended")
