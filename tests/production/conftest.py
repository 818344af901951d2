import os

import pytest

from tests.production.processes import Process, own_postgres


@pytest.fixture
def postgres():
    if not (programs := os.environ.get("AFTERWIT_TEST_POSTGRES_BIN")):
        pytest.skip("set AFTERWIT_TEST_POSTGRES_BIN to the folder that holds initdb and pg_ctl")
    with own_postgres(programs) as server:
        yield server


@pytest.fixture
def start(tmp_path):
    started = []

    def start_process(command, **settings):
        started.append(Process(command, tmp_path / f"{command}-{len(started)}.log", settings))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()
