"""How much of a question's evidence is inside the first N tokens that recall returns."""

import json
import re
import statistics
import time
import uuid
from collections.abc import Iterator, Sequence

import httpx

from benchmarks.figures.server import Server, started, timed_recall
from benchmarks.ranking import Corpus
from tests.support import Api

TOKENS = (256, 512, 1024, 2048, 4096)
# Four characters count as a token, so that no server's own tokenizer matters.
CHARACTERS = 4
# The other server may take seconds over one question.
EVERY = 4


def alone(corpora: Sequence[Corpus]) -> Iterator[dict]:
    with started() as server:
        for form in ("turns", "transcript", "messages"):
            filled = [(corpus, fill(server, corpus, form)[0]) for corpus in corpora]
            for budget in ("mid", "low", "high") if form == "transcript" else ("mid",):
                yield {"run": f"{form}, {budget}"} | ask(filled, budget, EVERY if budget == "high" else 1)
        yield {"resident_megabytes": server.megabytes()}


def beside(corpora: Sequence[Corpus], url: str) -> Iterator[dict]:
    corpus = min(corpora, key=lambda each: len(each.questions))
    with started() as ours, httpx.Client(base_url=url, timeout=600) as http:
        bank, rate = fill(ours, corpus, "turns")
        for budget in ("mid", "low"):
            yield {"run": f"Afterwit, {budget}", "turns_a_second": rate} | ask([(corpus, bank)], budget, EVERY)
        bank, rate = fill(Server(http), corpus, "turns")
        yield {"run": "other server", "turns_a_second": rate} | ask([(corpus, bank)], "mid", EVERY)
        bank.configure(enable_reranking=False)
        yield {"run": "other server, no reranker"} | ask([(corpus, bank)], "mid", EVERY)
        bank.delete("")


def fill(server: Server, corpus: Corpus, form: str) -> tuple[Api, float]:
    """A request for each sitting. Also gives the turns retained a second."""
    bank, turns = server.bank(f"benchmark-{uuid.uuid4().hex[:8]}"), 0
    began = time.perf_counter()
    for sitting in corpus.items:
        lines = sitting.content.splitlines()
        messages = [dict(zip(("role", "content"), line.split(": ", 1), strict=True)) for line in lines]
        contents = {"turns": lines, "transcript": [sitting.content], "messages": [json.dumps(messages)]}[form]
        bank.retain_each(contents, timestamp=sitting.timestamp.isoformat())
        turns += len(lines)
    rate = round(turns / (time.perf_counter() - began), 1)
    bank.settle()
    return bank, rate


def ask(filled: Sequence[tuple[Corpus, Api]], budget: str, every: int) -> dict:
    times, shares, multi_hop = [], [], []
    for corpus, bank in filled:
        for question, evidence in corpus.questions[::every]:
            milliseconds, texts = timed_recall(bank, question, budget=budget, query_timestamp=corpus.now.isoformat())
            returned = "\n".join(texts)
            times.append(milliseconds)
            shares.append([credit(evidence, returned[: CHARACTERS * tokens]) for tokens in TOKENS])
            multi_hop += [shares[-1][TOKENS.index(1024)]] if question in corpus.multi_hop else []
    means = [round(statistics.mean(column), 3) for column in zip(*shares, strict=True)]
    return {
        "questions": len(times),
        "evidence": dict(zip(TOKENS, means, strict=True)),
        "multi_hop_at_1024": round(statistics.mean(multi_hop), 3) if multi_hop else None,
        "median_ms": round(statistics.median(times), 1),
    }


def credit(evidence: Sequence[str], returned: str) -> float:
    """A turn earns the share of its three-word runs that came back, and nothing for less than half of them."""
    present = _runs(returned)
    earned = [len(runs & present) / len(runs) for runs in map(_runs, evidence) if runs]
    return sum(share for share in earned if share >= 0.5) / max(len(earned), 1)


def _runs(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[start : start + 3]) for start in range(len(words) - 2)}
