"""Each function in the table has a line in each/ that starts with it, and checks a type and a NULL."""

import re
from pathlib import Path

from support.client import Client
from support.sql_file import read_records

# These fail outside a task or an alert, and have no argument to make NULL. scripting/tasks.test and tasks/ call them.
ONLY_IN_TASKS = {
    "SYSTEM$CURRENT_USER_TASK_NAME",
    "SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID",
    "SNOWFLAKE.ALERT.LAST_SUCCESSFUL_SCHEDULED_TIME",
    "SNOWFLAKE.ALERT.SCHEDULED_TIME",
}


def test_every_function_is_tested():
    lines = [
        line
        for path in (Path(__file__).parent / "each").glob("*.test")
        for record in read_records(path)
        if record.kind == "values"
        for line in record.body
    ]
    with Client() as client:
        listing = client.execute("SHOW FUNCTIONS")
    faults = []
    for name, most in zip(listing.column("name"), listing.column("max_num_arguments"), strict=True):
        own = [line.rpartition(" -> ") for line in lines if line.startswith(f"{name}(")]
        if name not in ONLY_IN_TASKS and not any(" : " in expected for _, _, expected in own):
            faults.append(f"{name} has no test with its type")
        if most != 0 and not any(re.search(r"\bNULL", calls) for calls, _, _ in own):
            faults.append(f"{name} has no test with NULL")
    assert not faults
    assert len(set(listing.column("description"))) >= 300
