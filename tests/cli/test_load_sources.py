"""`firn load` from standard input, folders and workbooks."""

import datetime as dt
import gzip
import io
import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from support.loading import MANY, TEXT, loaded, refused, table


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize("content", ["id\n" + "7\n" * MANY, '{"id": 7}\n' * MANY], ids=["csv", "json"])
def test_standard_input(firn, content, name):
    done = firn("load", name, "--into", "t", stdin=content)
    assert done.returncode == 0, done.stderr
    assert firn.query("SELECT SUM(id) FROM t")["rows"] == [[7 * MANY]]


def test_a_fault_in_standard_input_is_placed(firn):
    assert "'standard input': line 3" in firn("load", "-", "--into", "t", stdin="a,b\n1,2\n3\n").stderr


@pytest.fixture
def sales(firn):
    for number, folder in enumerate(
        ["town=Ash/year=2025", "town=St%20Ives/year=2026", "town=__HIVE_DEFAULT_PARTITION__"]
    ):
        (firn.folder / "sales" / folder).mkdir(parents=True)
        pq.write_table(pa.table({"id": [number]}), firn.folder / "sales" / folder / "part0.parquet")
    firn.write("sales/_SUCCESS", "")
    firn.write("sales/town=Ash/.part0.crc", b"\0\1")


def test_a_folder_keeps_its_partitions(firn, sales):
    done = firn("load", "sales", "--into", "t")
    assert "left out 2 files" in done.stderr
    assert table(firn) == (
        ["ID", "TOWN", "YEAR"],
        ["NUMBER(38,0)", TEXT, "NUMBER(38,0)"],
        [[0, "Ash", 2025], [1, "St Ives", 2026], [2, None, None]],
    )


def test_one_file_keeps_its_partitions_unless_told_not_to(firn, sales):
    firn.query("CREATE TABLE t (id INT, town TEXT)")
    command = ["load", "sales/town=Ash/year=2025/part0.parquet", "--into", "t"]
    assert "no column YEAR" in firn(*command).stderr
    firn(*command, "--partitions", "no")
    firn.query("ALTER TABLE t ADD COLUMN year INT")
    firn(*command)
    assert firn.query("SELECT * FROM t ORDER BY year")["rows"] == [[0, "Ash", 2025], [0, None, None]]


def test_partitions_of_csv(firn):
    (firn.folder / "day=2026-03-04").mkdir()
    firn.query("CREATE TABLE t (day DATE, id INT)")
    loaded(firn, "1\n", "--header", "no", name="day=2026-03-04/a.csv")
    loaded(firn, "id,day\n2,2026-12-31\n", name="day=2026-03-04/b.csv")
    assert table(firn)[2] == [["2026-03-04", 1], ["2026-12-31", 2]]


def test_the_folder_of_a_delta_table_is_refused(firn, sales):
    (firn.folder / "sales/_delta_log").mkdir()
    assert "deleted rows" in firn("load", "sales", "--into", "t").stderr


def workbook(*sheets, prepare=lambda book: None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet {number}")
        for row in rows:
            sheet.append(row)
    prepare(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_workbook_gives_the_values_of_its_cells(firn, from_1904):
    seen, day = dt.datetime(2026, 3, 4, 10, 0, 1, 250_000), dt.date(2026, 3, 4)
    rows = [
        [None, "Sales report"],
        [],
        [None, "id", "zip", "name", "weight", "day", "seen", "opens", "ok"],
        [None, 1, 1234, 'Zoë & "Bo"\nJr', 1.234, day, seen, dt.time(9, 30), True],
        [None, 2, "00007", None, -0.1],
        [None, "Total", None, None, "=SUM(E4:E5)"],
    ]

    def prepare(book):
        book["Sheet 0"]["C4"].number_format = "00000"
        book["Sheet 0"]["E4"].number_format = '[Red]0.0" days"'
        if from_1904:
            book.epoch = CALENDAR_MAC_1904

    notes = loaded(firn, workbook(rows, prepare=prepare), "--totals", "skip", name="a.xlsx")
    assert notes == "a.xlsx: skipped 3 rows: 2 above the table, 1 of totals.\n"
    assert table(firn) == (
        ["ID", "ZIP", "NAME", "WEIGHT", "DAY", "SEEN", "OPENS", "OK"],
        ["NUMBER(38,0)", TEXT, TEXT, "NUMBER(18,3)", "DATE", "TIMESTAMP_NTZ(9)", "TIME(9)", "BOOLEAN"],
        [
            [1, "01234", 'Zoë & "Bo"\nJr', Decimal("1.234"), "2026-03-04", "2026-03-04 10:00:01.250", "09:30:00", True],
            [2, "00007", None, Decimal("-0.1"), None, None, None, None],
        ],
    )


def test_number_cells_are_not_changed_by_the_decimal_mark_of_text_cells(firn):
    content = workbook([["id", "v"], [1, 1.234], [2, "2,5"]])
    assert "--decimal comma" in refused(firn, content, name="a.xlsx")
    loaded(firn, gzip.compress(content), "--decimal", "comma", name="a.xlsx.gz")
    assert table(firn)[2] == [[1, Decimal("1.234")], [2, Decimal("2.5")]]


def test_one_of_several_sheets_must_be_named(firn):
    content = workbook([["a"], [1]], [["b"], [2]])
    assert "--sheet: 'Sheet', 'Sheet 0', 'Sheet 1'" in refused(firn, content, name="a.xlsx")
    loaded(firn, content, "--sheet", "sheet 1", name="a.xlsx")
    assert table(firn)[::2] == (["B"], [[2]])


def archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as files:
        files.writestr("a.csv", "a\n1\n")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (workbook([["a", "b"], [1, "=A2*2"]]), "line 2, column 2: a formula has no saved result"),
        (workbook([["a"], [1]])[:-40], "cut short"),
        (archive(), "zip archive, and not a workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ".xls workbook"),
        (b"\xfd7zXZ\0", "compressed with xz"),
        (pa.compress(b"a\n1\n" * 99, "zstd", asbytes=True)[:-3], "zstd data is damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_for_its_true_cause(firn, content, cause):
    message = refused(firn, content, name="data")
    assert "Cannot load 'data'" in message
    assert cause in message
