"""Ingest time and peak memory for a generated history, and the time of the warm prompt hook. For Linux and macOS.

python benchmarks/agents.py --commits 1000
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from afterwit.agents.agent import Commands
from afterwit.agents.state import State
from afterwit.domain.settings import Settings

VERBS = ["Add", "Fix", "Remove", "Rename", "Speed up", "Document", "Test", "Simplify", "Cache", "Validate"]
AREAS = ["booking", "fare", "ticket", "route", "tide", "crew", "vessel", "refund", "invoice", "harbour", "cargo"]
PARTS = ["parser", "queue", "export", "timeout", "schema", "lookup", "report", "retry", "limit", "index", "form"]
REASONS = ["timed out under load", "lost rows after a restart", "confused new users", "broke on leap days", "was slow"]
AUTHORS = ["Mira Tamm", "Orlo Vance", "Petra Novak", "Lin Wei", "Sam Okafor"]


def generate(repository: Path, commits: int, draw: random.Random) -> None:
    """Each commit changes one to four files, and every second one has a body."""

    def data(text: str) -> str:
        return f"data {len(text)}\n{text}\n"

    stream = []
    for number in range(commits):
        area, part = draw.choice(AREAS), draw.choice(PARTS)
        message = f"{draw.choice(VERBS)} the {area} {part} (#{number + 1})"
        if number % 2:
            message += f"\n\nThe {draw.choice(AREAS)} {draw.choice(PARTS)} {draw.choice(REASONS)}, so it now uses this."
        when = int(time.time()) - 3600 * (commits - number)
        stream.append(f"commit refs/heads/main\ncommitter {draw.choice(AUTHORS)} <a@example.com> {when} +0000\n")
        stream.append(data(message))
        for name in draw.sample(PARTS, draw.randint(1, 4)):
            code = f"def {name}_{area}_{draw.randrange(20)}(value):\n    return value + {number}\n"
            stream.append(f"M 100644 inline src/{area}/{name}.py\n{data(code)}")
    subprocess.run(["git", "init", "-q", "-b", "main", repository], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repository, input="".join(stream).encode(), check=True)


def measured(command: list[str], environment: dict[str, str]) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit("the ingest failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{time.perf_counter() - started:.1f} s, peak memory {megabytes:.0f} MB"


def time_prompts(state: State, repository: Path, environment: dict[str, str], count: int, draw: random.Random) -> str:
    """From the start of the hook's process to its end, as an agent waits for it."""

    def prompt() -> tuple[float, bool]:
        text = f"Why did we change the {draw.choice(AREAS)} {draw.choice(PARTS)}?"
        payload = json.dumps({"cwd": str(repository), "session_id": str(draw.random()), "prompt": text}).encode()
        command, started = Commands(state.home, "claude-code").hook("prompt"), time.perf_counter()
        output = subprocess.run(command, input=payload, env=environment, capture_output=True, check=True).stdout
        return 1000 * (time.perf_counter() - started), bool(output)

    if not any(prompt()[1] for _ in range(30)):
        sys.exit("the hook never answered:\n" + "\n".join(state.log_lines()))
    times, answered = zip(*(prompt() for _ in range(count)), strict=True)
    median, slow = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"median {median:.0f} ms, 95th percentile {slow:.0f} ms; {sum(answered)} of {count} gave memories"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--prompts", type=int, default=40)
    options, draw = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        repository, state = Path(folder, "repository"), State(Path(folder, "afterwit"))
        generate(repository, options.commits, draw)
        # A home of its own keeps real agents' transcripts, and the user's store and language model, out of the run.
        theirs = ("AFTERWIT_", "HINDSIGHT_", "XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        environment |= {"HOME": folder, "AFTERWIT_HOME": str(state.home), "AFTERWIT_CACHE": str(Settings.load().cache)}
        environment.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        ingest = [sys.executable, "-m", "afterwit", "agents", "ingest", str(repository)]
        try:
            print(f"ingest of {options.commits:,} commits: {measured(ingest, environment)}")
            print(f"second ingest: {measured(ingest, environment)}")
            print(f"warm prompt hook: {time_prompts(state, repository, environment, max(options.prompts, 2), draw)}")
        finally:
            state.stop_warm()


if __name__ == "__main__":
    main()
