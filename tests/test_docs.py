"""The manual runs, its links lead somewhere, and it names every command."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

from afterwit.cli import app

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


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "work").mkdir()
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "AFTERWIT_HOME": str(tmp_path / "home"), "PYTHONUTF8": "1"}
    for line, command in examples(page):
        done = subprocess.run(
            command,
            cwd=tmp_path / "work",
            env=environment,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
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
