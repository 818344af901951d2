"""Starting a server and calling it."""

import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support import Api, server_process


@dataclass
class Server:
    http: httpx.Client
    launched: float = 0.0
    pid: int = 0

    def bank(self, name: str) -> Api:
        return Api(self.http, name)

    def megabytes(self) -> int:
        """Resident memory. Linux only."""
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * 4096 >> 20


@contextmanager
def started(home: str | None = None) -> Iterator[Server]:
    launched = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        server_process(home=home or scratch) as (process, url),
        httpx.Client(base_url=url, timeout=600) as http,
    ):
        yield Server(http, launched, process.pid)


def timed_recall(bank: Api, query: str, **options: object) -> tuple[float, list[str]]:
    """Milliseconds, and the texts."""
    began = time.perf_counter()
    texts = bank.texts(query, **options)
    return 1000 * (time.perf_counter() - began), texts


def median_recall(bank: Api, queries: Sequence[str], **options: object) -> float:
    return round(statistics.median(timed_recall(bank, query, **options)[0] for query in queries), 1)
