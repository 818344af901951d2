"""The manual runs, its links lead somewhere, and it names every command."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

from afterwit.cli import app
from tests.support import running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?P<indent> *)(?P<mark>```+)(?P<info>[^\n]*)\n(?P<code>.*?)^ *(?P=mark) *$", re.M | re.S)
PYTHON, BASH = [sys.executable, "-c"], [shutil.which("bash") or "bash", "-euo", "pipefail", "-c"]
RUNNERS = {"python": PYTHON, "py": PYTHON, "bash": BASH, "sh": BASH, "shell": BASH}


def examples(page):
    text = page.read_text(encoding="utf-8")
    for block in FENCE.finditer(text):
        language, *flags = block["info"].lower().split() or [""]
        if language in RUNNERS and "no-run" not in flags:
            code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
            yield text.count("\n", 0, block.start()) + 1, [*RUNNERS[language], code]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def commands(command, name):
    yield name
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {word}")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    variables = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]), "PYTHONUTF8": "1"}
    if sys.dont_write_bytecode:
        # Otherwise every command would compile every library again.
        variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(tmp_path_factory.mktemp("bytecode"))}
    return variables


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, environment, tmp_path):
    """The first runs as on a new machine. For speed, later commands reach the same home through a server."""
    (tmp_path / "work").mkdir()
    variables = os.environ | environment | {"AFTERWIT_HOME": str(tmp_path / "home")}
    options = {"cwd": tmp_path / "work", "input": "", "capture_output": True, "encoding": "utf-8", "timeout": 300}
    with ExitStack() as stack:
        for index, (line, command) in enumerate(examples(page)):
            if index == 1:
                variables["AFTERWIT_URL"] = stack.enter_context(running(home=tmp_path / "home"))
            done = subprocess.run(command, env=variables, **options)
            assert done.returncode == 0, f"{page.name}:{line}\n{done.stdout}{done.stderr}"


def test_relative_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        text = re.sub(r"`[^`\n]*`", "", prose(page))
        for link in map(urlsplit, re.findall(r"(?m)(?:\]\(|^\[[^\]\n]+\]: +)([^)\s]+)", text)):
            if link.scheme or link.netloc:
                continue
            target = page.parent / unquote(link.path) if link.path else page
            has_headings = link.fragment and target.suffix == ".md"
            if not target.exists() or (has_headings and unquote(link.fragment) not in anchors(target)):
                broken.append(f"{page.name}: {link.geturl()}")
    assert not broken


def test_every_command_is_in_the_manual():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert not [name for name in commands(get_command(app), "afterwit") if not re.search(rf"{name}\b", manual)]
