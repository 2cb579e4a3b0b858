"""After any DML, each table of a random pipeline refreshes incrementally and equals its query at its data timestamp."""

from __future__ import annotations

from property.pipelines import Dice
from property.trial import START_OPTION, Trial
from support.client import Client, StatementError, optimizations

PIPELINES_PER_SEED = 10


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        first = metafunc.config.getoption("--first-seed")
        count = -(-metafunc.config.getoption("--pipelines") // PIPELINES_PER_SEED)
        metafunc.parametrize("seed", range(first, first + count))


def switches(seed):
    """A quarter of the seeds each have every optimization, none, some, and ordered indexes even for small groups."""
    if seed % 4 == 2:
        return ["--disable", "whole-groups"]
    dice = Dice(seed)
    off = [name for name in optimizations() if seed % 4 == 3 or (seed % 4 == 1 and dice.random() < 0.4)]
    return ["--disable", ",".join(off)] if off else []


def test_a_table_equals_its_query(seed, tmp_path, pytestconfig):
    restarts = seed % 10 == 0
    options = [*START_OPTION, *switches(seed)]
    with Client(tmp_path / "data" if restarts else ":memory:", options) as client:
        trial = Trial(client, seed, merge_chance=0.15 if seed % 3 == 0 else 0)
        try:
            trial.create_sources()
            for _ in range(PIPELINES_PER_SEED):
                trial.create_pipeline()
            for _ in range(pytestconfig.getoption("--rounds")):
                trial.change_sources()
                if restarts:
                    client.restart(crash=trial.dice.random() < 0.5)
                trial.refresh_and_check()
        except (AssertionError, StatementError) as fault:
            script = tmp_path / "replay.sql"
            script.write_text("\n".join(trial.script))
            raise AssertionError(
                f"{fault}\nafter {trial.script[-1]}\nThe statements are in {script}, for {options}"
            ) from None
