"""Random pipelines in which a Python function stands around some of the columns."""

import re

from pipelines import Queries
from trial import SOURCES, START_OPTION, Trial

from support.client import Client, StatementError

# A column that is itself an item of a select list gives that its name, and so stays bare.
READ = re.compile(r"\b[xy]\.[ab]\b(?!,| FROM)|(?<=WHERE )[ab]\b|(?<=SUM\()b\b|(?<=PARTITION BY )a\b")


def check_pipelines(seed):
    with Client(options=START_OPTION) as client:
        trial = Trial(client, seed)
        trial.create_sources()
        trial.run("CREATE FUNCTION same(n INT) RETURNS INT LANGUAGE PYTHON IMMUTABLE HANDLER = 'f' AS 'f=lambda n:n'")
        while len(trial.tables) < 15:
            plain = Queries(trial.dice, SOURCES).query(trial.dice.randint(1, 3))
            query = READ.sub(lambda column: trial.dice.choice(["{}", "same({})"]).format(column[0]), plain)
            try:
                if query != plain:
                    trial.create_table(query, "INCREMENTAL")
            except StatementError as error:
                # A call may make a select item differ from its key in GROUP BY.
                assert re.search("A function in Python or JavaScript|^000979", str(error)), query
        for _ in range(4):
            trial.change_sources()
            trial.refresh_and_check()


def test_a_table_that_calls_user_code_equals_its_query(seed, amount):
    for number in range(amount(2, 20)):
        check_pipelines(seed + number)
