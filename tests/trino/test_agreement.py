"""The property test on both engines at once: each keeps the promise, with the same rows and the same actions."""

from collections import Counter

from property.trial import START_OPTION, Trial
from support.client import Client

# docs/scaling.md lists these among what Trino cannot refresh.
REFUSED = ("RECURSIVE", "SKEW")


def pytest_generate_tests(metafunc):
    first = metafunc.config.getoption("--first-seed")
    metafunc.parametrize("seed", range(first, first + (10 if metafunc.config.getoption("--long") else 1)))


def contents(trial):
    return {table.query: Counter(trial.client.execute(f"SELECT * FROM {table.name}").rows) for table in trial.tables}


def test_both_engines_keep_the_promise_alike(seed, connect):
    with Client(options=START_OPTION) as embedded, connect(options=START_OPTION) as cluster:
        trials = [Trial(client, seed, avoided=REFUSED) for client in (embedded, cluster)]
        for trial in trials:
            trial.create_sources()
            for _ in range(3):
                trial.create_pipeline()
        for number in range(2):
            for trial in trials:
                trial.change_sources()
            cluster.restart(crash=number == 0)
            assert trials[0].refresh_and_check() == trials[1].refresh_and_check()
            assert contents(trials[0]) == contents(trials[1])
