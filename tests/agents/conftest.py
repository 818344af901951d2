"""Every test here has a home folder of its own, so that none can see or change a real agent's files."""

import os

import pytest

from afterwit.agents.state import State
from afterwit.domain.settings import Settings
from tests.agents.world import Repo


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.setenv("AFTERWIT_CACHE", str(Settings.load().cache))
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface"))  # noqa: PTH111
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_")) or name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch, _temporary_home):
    state = State(tmp_path.resolve() / "Mira's $data (é)")
    monkeypatch.setenv("AFTERWIT_HOME", str(state.home))
    yield state
    assert state.stop_warm()


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path.resolve() / "work" / "ferry app")


@pytest.fixture
def afterwit(capsys):
    from afterwit.cli import run

    def command(*arguments, status=0):
        ended, output = run(["agents", *map(str, arguments)]), capsys.readouterr()
        assert ended == status, output.err
        return output.out + output.err

    return command
