"""Run Hindsight's published clients, unchanged, against one live Afterwit: `python -m tests.ecosystem [NAME ...]`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

import platformdirs

from tests.support import server_process

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# Each suite's environment, and the packages whose versions are reported.
SUITES = {
    "ag2": ("agents", ["hindsight-ag2", "ag2"]),
    "llamaindex": ("agents", ["hindsight-llamaindex", "llama-index-core"]),
    "litellm": ("agents", ["hindsight-litellm", "litellm", "openai", "anthropic"]),
    "langgraph": ("agents", ["hindsight-langgraph", "langgraph"]),
    "pydantic-ai": ("agents", ["hindsight-pydantic-ai", "pydantic-ai-slim"]),
    "openai-agents": ("agents", ["hindsight-openai-agents", "openai-agents"]),
    "google-adk": ("agents", ["hindsight-google-adk", "google-adk"]),
    "crewai": ("older-sdks", ["hindsight-crewai", "crewai"]),
    "omnigent": ("older-sdks", ["omnigent"]),
    "typescript": ("node", ["@vectorize-io/hindsight-client"]),
}

# No telemetry, tracing, update checks or start-up downloads.
QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TESTING": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",  # Otherwise it looks for a .env file.
    "OMNIGENT_DISABLE_CATALOG_LOOKUP": "1",
    "OMNIGENT_DISABLE_KEYRING": "1",
    "OMNIGENT_DISABLE_TELEMETRY": "1",
    "OMNIGENT_NO_UPDATE_CHECK": "1",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


def program(name):
    if path := shutil.which(name):
        return path
    raise FileNotFoundError(f"{name} is not on the PATH")


def interpreter(folder):
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def build(folder, python):
    """Install an environment, unless it already holds what its requirements file asks for."""
    requirements, stamp = HERE / "environments" / f"{folder.name}.txt", folder / "installed.txt"
    wanted = requirements.read_text(encoding="utf-8")
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print(f"Installing {folder}", flush=True)
    if folder.name == "node":
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([program("npm"), "install", "--prefix", folder, *flags, *wanted.split()], check=True)
    else:
        uv = [program("uv"), "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--no-project", "--python", python, folder], check=True)
        install = ["pip", "install", "--no-compile-bytecode", "--python", interpreter(folder), "-r", requirements]
        subprocess.run([*uv, *install], check=True)
    stamp.write_text(wanted, encoding="utf-8")


def versions(folder, packages):
    """What is installed, as opposed to what was asked for."""
    if folder.name == "node":
        manifests = {name: folder / "node_modules" / name / "package.json" for name in packages}
        found = {name: json.loads(path.read_bytes())["version"] for name, path in manifests.items()}
    else:
        sites = [*folder.glob("lib/python*/site-packages"), folder / "Lib" / "site-packages"]
        found = {each.name.replace("_", "-"): each.version for each in distributions(path=list(map(str, sites)))}
        packages = [*packages, "hindsight-client"]
    return ", ".join(f"{name} {found[name]}" for name in packages)


def command(name, folder):
    if folder.name == "node":
        return [program("node"), HERE / "check_typescript.mjs", folder]
    # The project's own conftest and settings need Afterwit, which these environments lack.
    isolated = ["--noconftest", "--disable-plugin-autoload", "-p", "no:cacheprovider", "-o", "addopts="]
    options = ["-q", "--tb=short", "--disable-warnings", "--import-mode=importlib", "-p", "tests.ecosystem.harness"]
    return [interpreter(folder), "-m", "pytest", *isolated, *options, HERE / f"check_{name.replace('-', '_')}.py"]


def run(name, folder, url):
    """One suite, in an empty home, with none of the developer's keys or settings."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        variables = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
        variables |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home)
        variables |= {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        variables |= QUIET | {"AFTERWIT_URL": url, "HINDSIGHT_API_URL": url}
        done = subprocess.run(command(name, folder), env=variables, cwd=home, stdin=subprocess.DEVNULL, timeout=600)
    return done.returncode == 0


def outcome(name, options, url):
    environment, packages = SUITES[name]
    folder = options.environments.resolve() / environment
    print(f"\n== {name}", flush=True)
    try:
        build(folder, options.python)
        return "passed" if run(name, folder, url) else "FAILED", versions(folder, packages)
    except subprocess.TimeoutExpired:
        return "FAILED", "it did not finish"
    except subprocess.CalledProcessError:
        return "NOT RUN", f"the {environment} environment did not install; see above"
    except FileNotFoundError as error:
        return "NOT RUN", str(error)


def arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.ecosystem", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--python", default="3.12", help="the version or path of Python, 3.12 or later")
    cache = platformdirs.user_cache_path("afterwit-ecosystem", appauthor=False)
    parser.add_argument("--environments", type=Path, default=cache, help="where to keep them (default: %(default)s)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SUITES]:
        parser.error(f"no suite is called {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    return options


def main():
    options = arguments()
    # The developer's own settings must not steer the server at their data or at a paid model.
    for key in list(os.environ):
        if key.startswith(("AFTERWIT_", "HINDSIGHT_")) and key != "AFTERWIT_CACHE":
            del os.environ[key]
    with tempfile.TemporaryDirectory() as home, server_process(home=home) as (_, url):
        outcomes = {name: outcome(name, options, url) for name in options.names or SUITES}
    print()
    for name, (result, detail) in outcomes.items():
        print(f"{name:<15}{result:<9}{detail}")
    return any(result != "passed" for result, _ in outcomes.values())


if __name__ == "__main__":
    sys.exit(main())
