"""LlamaIndex needs an older griffelib than the rest of the suite runs on, so it has an environment of its own."""

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[2]
TESTED = ["llama-index-core==0.14.26", "llama-index-llms-openai==0.9.1", "pytest"]


def environment():
    """Built once for each set of requirements. Afterwit itself is imported from the source tree."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["llamaindex"], *TESTED]
    key = hashlib.sha256(repr([sys.version, ROOT, requirements]).encode()).hexdigest()[:12]
    folder = ROOT / ".pytest_cache" / f"llamaindex-{key}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
            uv = shutil.which("uv")
            install = [uv, "pip", "install"] if uv else [sys.executable, "-m", "pip", "--python", python, "install"]
            target = ["--python", python] if uv else ["--no-compile"]
            subprocess.run([*install, "--quiet", *target, *requirements, "--editable", ROOT], check=True)
            (folder / "installed").touch()
    return python


def test_llamaindex_agents_have_memory(url):
    isolated = ["--noconftest", "-p", "no:cacheprovider", "-q", "--tb=short"]
    command = [environment(), "-m", "pytest", *isolated, Path(__file__).with_name("check_llamaindex.py")]
    variables = os.environ | {"AFTERWIT_TEST_URL": url}
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
