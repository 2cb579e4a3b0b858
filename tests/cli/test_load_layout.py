"""`firn load` finds the rows of a table among titles, units, totals and footers, and says what it skips."""

import gzip

import pytest

from support.loading import MANY, load, loaded, refused, table


def test_what_is_skipped_is_counted(firn):
    content = "Sales\n\nname,weight\n,kg\na,1\n\n,\n\ufeffname,weight\nb,2\nTotal,3\n(2 rows)\n\n"
    reasons = "2 above the table, 1 of units, 2 empty, 1 repeating the header, 1 of totals, 1 below the table"
    assert loaded(firn, content, "--totals", "skip") == f"data.csv: skipped 8 rows: {reasons}.\n"
    assert table(firn)[2] == [["a", 1], ["b", 2]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("line", "reason"), [("", "empty"), (",", "empty"), (" ", "empty"), ("name,town", "repeating the header")]
)
def test_what_is_skipped_beyond_the_sample_is_counted_too(firn, line, reason, pack):
    content = "name,town\n" + "a,b\n" * MANY + f"{line}\nc,d\n"
    assert loaded(firn, pack(content.encode())) == f"data.csv: skipped 1 row: 1 {reason}.\n"
    assert firn.query("SELECT COUNT(*) FROM t")["rows"] == [[MANY + 1]]


def test_blank_lines_inside_a_value_or_at_the_end_are_no_rows(firn):
    assert loaded(firn, "name,note\n" + "a,b\n" * MANY + 'c,"d\n\ne"\n\n\n') == ""
    assert firn.query("SELECT note FROM t WHERE name = 'c'")["rows"] == [["d\n\ne"]]


@pytest.mark.parametrize("rows", [5, MANY])
@pytest.mark.parametrize("label", ["Total", "TOTAL:", '"Grand Total"', "Summe"])
def test_a_last_row_of_totals_is_refused_or_skipped(firn, label, rows):
    content = "item,n\n" + "a,7\n" * rows + f"{label},{7 * rows}\n"
    message = refused(firn, content)
    assert f"line {rows + 2} looks like a row of totals" in message
    assert "--totals skip" in message
    assert "skipped 1 row: 1 of totals" in loaded(firn, content, "--totals", "skip")
    assert firn.query("SELECT SUM(n) FROM t")["rows"] == [[7 * rows]]


def test_totals_that_are_found_late_undo_an_append(firn):
    firn.query("CREATE TABLE t (item TEXT, n INT)")
    assert load(firn, gzip.compress(("item,n\n" + "a,7\n" * MANY + "Total,1").encode())).returncode == 1
    assert table(firn)[2] == []


@pytest.mark.parametrize(
    "rows",
    ["a,5\nb,7\nc,8\n,20\n", "a,5\nb,7\nTotal for May,12\n", "a,5\nSubtotal,5\nb,7\n", "a,5\nTotal,5\n(2 rows)\n"],
)
def test_other_rows_of_totals(firn, rows):
    assert "--totals" in refused(firn, "item,n\n" + rows)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("Shell,5\nTotal,7\nEni,8\n", []),
        ("a,5\nb,7\nTotal Recall,8\n", []),
        ("a,1\nb,2\n,3\n", []),
        ("a,5\nb,7\nTotal,12\n", ["--totals", "keep"]),
    ],
)
def test_rows_that_only_resemble_totals(firn, rows, options):
    assert loaded(firn, "item,n\n" + rows, *options) == ""
    assert len(table(firn)[2]) == 3


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,v\n1,5\n2,6\n(2 rows)\n", []),
        (" id | v \n----+---\n  1 | 5\n  2 | 6\n(2 rows)\n\n", []),
        ("id,v\n--,----\n1,5\n2,6\n\n(2 rows affected)\n", []),
        ("id,v\n1,5\n2,6\n\nMade by hand\nAll rights reserved, 2026\n", ["--skip-footer", 2]),
        ("id,v\n,$\n1,5\n2,6\n", []),
        ("id,v\n[-],km/h\n1,5\n2,6\n", []),
        ("id,v\n,furlongs\n1,5\n2,6\n", ["--units-row", "yes"]),
    ],
)
def test_footers_and_units_are_not_data(firn, content, options):
    assert "skipped" in loaded(firn, content, *options)
    assert table(firn) == (["ID", "V"], ["NUMBER(38,0)"] * 2, [[1, 5], [2, 6]])


@pytest.mark.parametrize("rows", [2, MANY])
def test_a_footer_below_one_column_of_text(firn, rows):
    loaded(firn, "name\n" + "a\n" * rows + f"({rows} rows)\n")
    assert firn.query("SELECT name, COUNT(*) FROM t GROUP BY 1")["rows"] == [["a", rows]]


def test_a_footer_that_begins_with_its_number_beyond_the_sample(firn):
    assert "1 below the table" in loaded(firn, "id,v\n" + "1,a\n" * MANY + f"{MANY} rows selected.\n")
    assert firn.query("SELECT COUNT(*) FROM t")["rows"] == [[MANY]]


@pytest.mark.parametrize("row", [",furlongs", "Ann,m"])
def test_a_row_that_may_hold_units_is_a_question(firn, row):
    assert "--units-row" in refused(firn, f"name,v\n{row}\nBo,5\n")
    loaded(firn, f"name,v\n{row}\nBo,5\n", "--units-row", "no")
    assert len(table(firn)[2]) == 2


@pytest.mark.parametrize("before", [0, MANY])
@pytest.mark.parametrize(
    ("delimiter", "written", "value"),
    [
        ("\t", '"Big" day', '"Big" day'),
        ("\t", '"open', '"open'),
        ("\t", '"a ""b"""', 'a "b"'),
        (",", '"Big" day', '"Big" day'),
        (",", '5" disk', '5" disk'),
        (",", r'"say \"hi\", then go"', 'say "hi", then go'),
        (",", r'"5\""', '5"'),
        (",", r"say \"hi\"", 'say "hi"'),
        (",", '"C:\\dir\\"', "C:\\dir\\"),
        (",", '"a\r\nb"', "a\r\nb"),
    ],
)
def test_quotes(firn, delimiter, written, value, before):
    loaded(firn, ("id,v\n" + "0,x\n" * before + "1,@\n2,y\n").replace(",", delimiter).replace("@", written))
    assert firn.query("SELECT v FROM t WHERE id > 0 ORDER BY id")["rows"] == [[value], ["y"]]


def test_stray_quotes_do_not_swallow_rows(firn):
    assert "--quotes none" in loaded(firn, 'id\tv\n1\t"Big\n2\tdisk 5"\n')
    assert table(firn)[2] == [[1, '"Big'], [2, 'disk 5"']]


def test_quotes_that_fit_no_one_way_are_a_question(firn):
    content = 'id,v\n1,"plain"\n2,"He said "hi" once"\n'
    assert "--quotes" in refused(firn, content)
    loaded(firn, content, "--quotes", "none")
    assert table(firn)[2] == [[1, '"plain"'], [2, '"He said "hi" once"']]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("id,v,V,v_2\n1,a,b,c\n", ["ID", "V", "V_3", "V_2"]),
        ("id,,v,w\n1,a,b,c\n", ["ID", "COLUMN2", "V", "W"]),
        ("id,v,,\n1,a,b,c\n", ["ID", "V", "COLUMN3", "COLUMN4"]),
        (",u,v,w\n1,a,b,c\n", ["COLUMN1", "U", "V", "W"]),
        ("id,\n1,a\n", ["ID", "COLUMN2"]),
    ],
)
def test_repeated_and_missing_names(firn, content, columns):
    loaded(firn, content)
    loaded(firn, content)
    names, _, rows = table(firn)
    assert (names, rows) == (columns, [[1, "a", "b", "c"][: len(columns)]] * 2)


def test_lines_that_end_in_cr_are_counted(firn):
    assert "line 3" in refused(firn, "id,v\r1,2\r3\r")
