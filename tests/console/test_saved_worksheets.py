"""What was typed outlasts a tab, a session and a server, and is its user's alone."""

import pytest
from playwright.sync_api import expect

from support.server import Server


def editor_of(page):
    return page.get_by_role("textbox", name="SQL")


def type_and_save(page, text):
    editor_of(page).click()
    page.keyboard.insert_text(text)
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def sign_in(page, user):
    page.get_by_label("User").fill(user)
    page.get_by_label("Password").fill("unguessed")
    page.keyboard.press("Enter")
    expect(editor_of(page)).to_be_visible()


def test_named_worksheets_keep_their_text_and_pickers(page, server, sql):
    sql("CREATE DATABASE shop")
    page.goto(f"{server.url}/#/worksheet")
    type_and_save(page, "SELECT 'first'")
    page.get_by_role("button", name="New").click()
    page.get_by_label("Its name").fill("Sales")
    page.get_by_label("Database").select_option("SHOP")
    expect(page.get_by_label("Database")).to_have_value("SHOP")
    type_and_save(page, "SELECT 'second'")

    later = page.context.new_page()
    later.goto(page.url)
    page.close()
    expect(editor_of(later)).to_have_text("SELECT 'second'")
    expect(later.get_by_label("Database")).to_have_value("SHOP")
    later.get_by_role("combobox", name="Worksheet").select_option(label="Untitled")
    expect(editor_of(later)).to_have_text("SELECT 'first'")
    expect(later.get_by_label("Database")).to_have_value("FIRN")
    later.get_by_role("button", name="Delete").click()
    later.get_by_role("button", name="Delete for good").click()
    expect(editor_of(later)).to_have_text("SELECT 'second'")
    later.reload()
    expect(later.get_by_role("combobox", name="Worksheet").get_by_role("option")).to_have_text(["Sales"])


def test_a_held_key_does_not_confirm_deleting_a_worksheet(page, server):
    page.goto(f"{server.url}/#/worksheet")
    type_and_save(page, "SELECT 'precious'")
    page.get_by_role("button", name="Delete").focus()
    page.keyboard.down("Enter")
    expect(page.get_by_role("button", name="Delete for good")).to_be_focused()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    type_and_save(page, " -- kept")
    page.reload()
    expect(editor_of(page)).to_have_text("SELECT 'precious' -- kept")


def test_a_deletion_can_be_undone_after_a_visit_to_another_worksheet(page, server):
    page.goto(f"{server.url}/#/worksheet")
    type_and_save(page, "SELECT 'precious'")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text("oops")
    page.get_by_role("button", name="New").click()
    expect(editor_of(page)).not_to_contain_text("oops")
    type_and_save(page, "SELECT 'other'")
    page.get_by_role("combobox", name="Worksheet").select_option(label="Untitled")
    expect(editor_of(page)).to_have_text("oops")
    editor_of(page).press("ControlOrMeta+z")
    expect(editor_of(page)).to_have_text("SELECT 'precious'")


def test_signing_out_of_an_open_transaction_takes_a_second_click(page, server, sql):
    sql("CREATE USER first PASSWORD = 'unguessed' DEFAULT_ROLE = sysadmin; GRANT ROLE sysadmin TO USER first")
    page.goto(f"{server.url}/#/worksheet")
    sign_in(page, "first")
    type_and_save(page, "BEGIN")
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_role("button", name="Roll it back")).to_be_visible()
    page.get_by_role("link", name="Usage").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("This tab's transaction")).to_be_visible()
    warned = page.get_by_role("button", name="Sign out and roll back")
    warned.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    # That was the rest of a double click, so the session goes on. An edit takes the warning back.
    type_and_save(page, " -- still here")
    page.get_by_role("button", name="Sign out FIRST").click()
    warned.click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_two_tabs_lose_neither_text(page, server):
    page.goto(f"{server.url}/#/worksheet")
    type_and_save(page, "-- ")
    other = page.context.new_page()
    other.goto(page.url)
    type_and_save(other, "other")
    type_and_save(page, "own")
    expect(page.get_by_label("Its name")).to_have_value("Untitled (copy)")
    page.reload()
    expect(editor_of(page)).to_have_text("-- own")
    page.get_by_role("combobox", name="Worksheet").select_option(label="Untitled")
    expect(editor_of(page)).to_have_text("-- other")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_opened_and_saved(page, server, tmp_path, encoding):
    (tmp_path / "report.sql").write_bytes("SELECT 'é'\r\nFROM t".encode(encoding))
    page.goto(f"{server.url}/#/worksheet")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").click()
    chooser.value.set_files(tmp_path / "report.sql")
    expect(page.get_by_label("Its name")).to_have_value("report")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a file").click()
    assert download.value.suggested_filename == "report.sql"
    assert download.value.path().read_bytes() == "SELECT 'é'\nFROM t".encode()


def test_the_next_user_of_a_tab_sees_only_their_own(page, server, sql):
    sql("CREATE USER first PASSWORD = 'unguessed' DEFAULT_ROLE = accountadmin; GRANT ROLE accountadmin TO USER first")
    with server.connect(user="first", password="unguessed") as admin:
        admin.cursor().execute("CREATE USER second PASSWORD = 'unguessed'")
        page.goto(f"{server.url}/#/worksheet")
        sign_in(page, "second")
        type_and_save(page, "-- private")
        admin.cursor().execute("ALTER USER second SET DISABLED = TRUE")
        page.get_by_role("link", name="Graph").click()
        expect(page.get_by_text("Your session has ended")).to_be_visible()
        admin.cursor().execute("ALTER USER second SET DISABLED = FALSE")
    page.evaluate("location.hash = '/worksheet'")
    sign_in(page, "first")
    expect(editor_of(page)).not_to_contain_text("private")
    assert "private" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "second")
    expect(editor_of(page)).to_have_text("-- private")


def test_a_restart_is_told_and_keeps_the_role_and_schema(page, tmp_path):
    with Server(tmp_path / "data") as server:
        page.goto(f"{server.url}/#/worksheet")
        type_and_save(
            page, "USE ROLE sysadmin; CREATE SCHEMA s; CREATE TABLE t (n INT); BEGIN; INSERT INTO t SELECT 7;"
        )
        page.get_by_role("button", name="Run all").click()
        expect(page.get_by_label("Statement")).to_contain_text("5. INSERT")
    assert not any(b"CREATE SCHEMA s; CREATE" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    with Server(tmp_path / "data", port=server.port):
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("any open transaction was rolled back")
        expect(page.get_by_label("Role")).to_have_value("SYSADMIN")
        expect(page.get_by_label("Schema")).to_have_value("S")
        expect(editor_of(page)).to_contain_text("INSERT INTO t")


def test_a_revoked_role_leaves_the_others_in_the_picker(page, server, sql):
    sql("""CREATE ROLE kept; CREATE ROLE lost; CREATE USER first DEFAULT_ROLE = lost;
        GRANT ROLE kept, lost, accountadmin TO USER first; ALTER USER first SET PASSWORD = 'unguessed'""")
    page.goto(f"{server.url}/#/worksheet")
    sign_in(page, "first")
    with server.connect(user="first", password="unguessed", role="accountadmin") as admin:
        admin.cursor().execute("REVOKE ROLE lost FROM USER first")
    page.reload()
    page.get_by_label("Role").select_option("KEPT")
    expect(page.get_by_label("Role").get_by_role("option", name="LOST")).to_have_count(0)


def test_a_reload_keeps_the_open_worksheet_and_its_role(page, server):
    page.goto(f"{server.url}/#/worksheet")
    type_and_save(page, "-- older")
    page.get_by_role("button", name="New").click()
    page.get_by_label("Role").select_option("PUBLIC")
    type_and_save(page, "-- newer")
    page.get_by_role("combobox", name="Worksheet").select_option(label="Untitled")
    expect(editor_of(page)).to_have_text("-- older")
    page.reload()
    expect(editor_of(page)).to_have_text("-- older")
    page.get_by_role("combobox", name="Worksheet").select_option(label="Untitled 2")
    expect(page.get_by_label("Role")).to_have_value("PUBLIC")


def test_a_refused_worksheet_holds_up_no_other_and_is_not_left_silently(page, server, sql, tmp_path):
    sql("CREATE USER first PASSWORD = 'unguessed'")
    page.goto(f"{server.url}/#/worksheet")
    sign_in(page, "first")
    (tmp_path / "huge.sql").write_text(f"-- {'x' * 99}\n" * 45_000)
    page.locator("[type=file]").set_input_files(tmp_path / "huge.sql")
    expect(page.get_by_role("alert")).to_contain_text("huge is not saved")
    page.get_by_role("button", name="New").click()
    editor_of(page).click()
    page.keyboard.insert_text("-- small")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="Sign out without saving").click()
    sign_in(page, "first")
    expect(editor_of(page)).to_have_text("-- small")


def test_a_new_user_does_not_inherit_a_dropped_namesakes_text(page, server, sql):
    sql("CREATE USER first PASSWORD = 'unguessed' DEFAULT_ROLE = accountadmin; GRANT ROLE accountadmin TO USER first")
    create = "CREATE OR REPLACE USER second PASSWORD = 'unguessed'"
    with server.connect(user="first", password="unguessed") as admin:
        admin.cursor().execute(create)
        page.goto(f"{server.url}/#/worksheet")
        sign_in(page, "second")
        type_and_save(page, "-- private")
        admin.cursor().execute(create)
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    sign_in(page, "second")
    expect(editor_of(page)).not_to_contain_text("private")


def test_only_a_choice_in_the_worksheet_changes_its_context(page, server, sql):
    sql("CREATE SCHEMA dev")
    page.goto(f"{server.url}/#/worksheet")
    page.get_by_label("Schema").select_option("DEV")
    type_and_save(page, "DELETE FROM t")
    page.get_by_role("link", name="Graph").click()
    page.get_by_role("banner").get_by_label("Role").select_option("PUBLIC")
    sql("ALTER SCHEMA dev RENAME TO away")
    meanwhile = page.context.new_page()
    meanwhile.goto(f"{server.url}/#/worksheet")
    expect(meanwhile.get_by_role("alert")).to_contain_text("DEV cannot be used")
    sql("ALTER SCHEMA away RENAME TO dev")
    later = page.context.new_page()
    later.goto(meanwhile.url)
    expect(later.get_by_label("Schema")).to_have_value("DEV")
    expect(later.get_by_label("Role")).to_have_value("ACCOUNTADMIN")
