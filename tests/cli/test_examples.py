import json
from pathlib import Path

ROOT = Path(__file__).parents[2]


def results(done):
    assert done.returncode == 0, done.stdout
    return [json.loads(line)["rows"] for line in done.stdout.splitlines()]


def test_the_bike_share_example(firn):
    example = ROOT / "examples" / "bike_share.sql"
    *_, history, availability, rides = results(firn("sql", "--format", "json", "-f", example))
    assert {action for _, action, _, _ in history} == {"INCREMENTAL"}
    assert availability == [["Harbour", 2, 1], ["Observatory", 0, 4], ["Old Mill", 1, 1]]
    assert rides == [["North", 1, 41.0], ["South", 1, 24.0]]


def test_the_greenhouse_example(firn):
    (firn.folder / "examples").symlink_to(ROOT / "examples")
    script = "examples/greenhouse/pipeline.sql"
    *_, orders = results(firn("sql", "--format", "json", "--clock", "2026-05-04T09:00:00Z", "-f", script))
    assert orders == [[9, "Basil", "open"], [12, "Basil", "close"], [12, "Tomato", "open"]]
    assert firn("verify").returncode == 0


def test_the_move_from_tasks(firn):
    example = ROOT / "examples" / "from_tasks.sql"
    *_, rows = results(firn("sql", "--format", "json", "--clock", "2026-03-02T08:00:00Z", "-f", example))
    totals = [["Park", 1, 5, True], ["Quay", 1, 1, False]]
    assert rows == [[maker, *total] for total in totals for maker in ("dynamic tables", "tasks")]
