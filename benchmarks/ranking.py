"""Fit the ranking weights and measure what each signal is worth, leaving one bank out at a time.

    python benchmarks/ranking.py LOCOMO_FOLDER

The banks are the LoCoMo conversations in the folder and the model-labelled ones in `labelled/recall`. Scores here are
from before the cross-encoder, and credit a passage in proportion to how much of it is inside the budget.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from afterwit.domain.document import Item
from afterwit.domain.settings import Settings
from afterwit.domain.time import parse_time
from afterwit.engine import Engine
from afterwit.index.search import Search
from afterwit.recall import signals
from afterwit.recall.query import Query
from afterwit.recall.reading import read
from afterwit.recall.retrieve import gather
from afterwit.store import memories

LABELLED = Path(__file__).parent / "labelled" / "recall"
NAMES = list(signals.WEIGHTS)
CHOSEN = np.array([signals.CHOSEN.get(name, 0.0) for name in NAMES])
# LoCoMo has six times the questions, and is only one kind of text.
LABELLED_WEIGHT = 3.0
RIDGE = 2.0


@dataclass
class Corpus:
    name: str
    items: list[Item]
    questions: list[tuple[str, list[str]]]
    now: datetime
    is_locomo: bool
    multi_hop: frozenset[str] = frozenset()


@dataclass
class Case:
    """One question: its candidates' signals and lengths, and each one's share of the evidence."""

    corpus: Corpus
    signals: np.ndarray
    characters: np.ndarray
    evidence: np.ndarray


def locomo(path: Path) -> Corpus:
    data = json.loads(path.read_text(encoding="utf-8"))
    items, said = [], {}
    for key in (key for key in data if re.fullmatch(r"session_\d+", key)):
        when = datetime.strptime(data[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        items.append(Item(content="\n".join(map(_line, data[key])), timestamp=when, document_id=key))
        said |= {turn["dia_id"]: turn["text"] for turn in data[key]}
    questions = [
        (each["question"], [said[turn] for turn in re.findall(r"D\d+:\d+", " ".join(each["evidence"])) if turn in said])
        for each in data["qa"]
        if each["category"] <= 4
    ]
    multi_hop = frozenset(each["question"] for each in data["qa"] if each["category"] == 1)
    return Corpus(path.stem, items, [question for question in questions if question[1]], when, True, multi_hop)


def _line(turn: dict) -> str:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return f"{turn['speaker']}: {' '.join(turn['text'].split())}{photo}"


def labelled(path: Path) -> Corpus:
    data = json.loads(path.read_text(encoding="utf-8"))
    items = [
        Item(content=item["content"], timestamp=parse_time(item["timestamp"]), document_id=str(index))
        for index, item in enumerate(data["items"])
    ]
    questions = [(each["query"], each["evidence"]) for each in data["questions"]]
    return Corpus(path.stem, items, questions, parse_time(data["now"]), False)


def cases(engine: Engine, corpus: Corpus) -> Iterator[Case]:
    bank, embedder = engine.banks().ensure(corpus.name), engine.encoders.embedder
    engine.retainer.retain(bank, corpus.items)
    with engine.indexes.current(bank, embedder) as (index, db):
        texts = {memory.number: memory.recalled_text for memory in memories.where(db) if memory.kind == "passage"}
        pairs = {number: _word_pairs(text) for number, text in texts.items()}
        for text, evidence in corpus.questions:
            query = Query(text, now=corpus.now)
            reading = read(query, bank.config, embedder, index.speakers_by_term)
            search = Search(index, query.filter, reading.vector, reading.terms)
            pool = gather(db, search, query, reading)
            measured, _ = signals.measure(search, pool, reading)
            holders = [max(pairs, key=lambda n: len(wanted & pairs[n])) for wanted in map(_word_pairs, evidence)]
            yield Case(
                corpus,
                np.stack([measured[name] for name in NAMES], axis=1),
                np.array([len(texts[number]) + 1 for number in pool.numbers.tolist()]),
                np.mean([pool.numbers == holder for holder in holders], axis=0),
            )


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text.lower())))


def fit(training: list[Case], weights: np.ndarray, used: np.ndarray, steps: int) -> np.ndarray:
    """Newton's method on the likelihood of the evidence under a softmax over each question's candidates."""
    used = used * np.isin(NAMES, list(signals.FITTED))
    weights = weights * used
    for _ in range(steps):
        slope, curve = RIDGE * weights, RIDGE * np.eye(len(weights))
        for case in training:
            x, share = case.signals * used, case.evidence.sum()
            scores = x @ weights
            chance = np.exp(scores - scores.max())
            chance /= chance.sum()
            mean, importance = chance @ x, 1.0 if case.corpus.is_locomo else LABELLED_WEIGHT
            slope += importance * (share * mean - case.evidence @ x)
            curve += importance * share * ((x.T * chance) @ x - np.outer(mean, mean))
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1.0, np.abs(step).max())
    return weights


def score(case: Case, weights: np.ndarray) -> list[float]:
    """Evidence inside 256 and 1,024 tokens of four characters, and the reciprocal rank of the first piece."""
    order = np.argsort(-(case.signals @ weights))
    lengths, evidence = case.characters[order], case.evidence[order]
    inside = [np.clip((4 * tokens - np.cumsum(lengths) + lengths) / lengths, 0, 1) for tokens in (256, 1024)]
    first = 1 / (1 + np.argmax(evidence > 0)) if evidence.any() else 0.0
    return [*(evidence @ np.where(share > 0.5, share, 0) for share in inside), first]


def left_out(everything: list[Case], weights: np.ndarray, used: np.ndarray) -> str:
    weights, results = fit(everything, weights, used, 3), {True: [], False: []}
    for name in {case.corpus.name for case in everything}:
        fitted = fit([case for case in everything if case.corpus.name != name], weights, used, 1)
        for case in (case for case in everything if case.corpus.name == name):
            results[case.corpus.is_locomo].append(score(case, fitted + CHOSEN * used))
    chat, other = np.mean(results[True], axis=0), np.mean(results[False], axis=0)
    return f"{chat[0]:.3f} | {chat[1]:.3f} | {other[2]:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path)
    folder = parser.parse_args().locomo
    corpora = [*map(locomo, sorted(folder.glob("*.json"))), *map(labelled, sorted(LABELLED.glob("*.json")))]
    with tempfile.TemporaryDirectory() as home, Engine(Settings(home=Path(home), worker_enabled=False)) as engine:
        everything = [case for corpus in corpora for case in cases(engine, corpus)]
    every = np.ones(len(NAMES))
    weights = fit(everything, np.zeros(len(NAMES)), every, 12)
    print(json.dumps(dict(zip(signals.FITTED, weights.round(2).tolist(), strict=False)), indent=4))
    print("| Signals | LoCoMo, 256 | LoCoMo, 1,024 | Other text, MRR |\n|---|---|---|---|")
    print(f"| all | {left_out(everything, weights, every)} |")
    for name in NAMES:
        print(f"| without `{name}` | {left_out(everything, weights, np.array(NAMES) != name)} |")


if __name__ == "__main__":
    main()
