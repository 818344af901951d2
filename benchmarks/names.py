"""Precision and recall of name finding on the model-labelled sets, beside a capitalised-words baseline.

Usage: python benchmarks/names.py [development|held-out] [--errors]
"""

import argparse
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from afterwit.text.names import Name, find_names, name_key

Finder = Callable[[str], list[Name]]


@dataclass(frozen=True)
class Example:
    slice: str
    text: str
    names: dict[str, str]


@dataclass
class Score:
    found: int = 0
    labelled: int = 0
    right: int = 0
    right_kind: int = 0

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.labelled, 1)

    def __str__(self) -> str:
        return f"{self.precision:.2f} | {self.recall:.2f}" if self.labelled else f"{self.found} false | -"


def load(name: str) -> list[Example]:
    lines = (Path(__file__).parent / "labelled" / f"names-{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Example(**json.loads(line)) for line in lines]


def capitalised_words(text: str) -> list[Name]:
    """The baseline: runs of capitalised words, except "I" and a lone word that opens a sentence."""
    names = []
    for sentence in re.split(r"[.!?:]\s+", text):
        marked = "".join(
            f"{word} " if word[0].isupper() and word != "I" else "|" for word in re.findall(r"\w+|\S", sentence)
        )
        runs = [run.strip() for run in marked.split("|")]
        names += [Name(run, "CONCEPT") for at, run in enumerate(runs) if run and (at or " " in run)]
    return names


def score(examples: list[Example], finder: Finder = find_names) -> Score:
    """A name is right only if its whole key matches a label's."""
    total = Score()
    for example in examples:
        found = {name_key(name.text): name.kind for name in finder(example.text)}
        labelled = {name_key(text): kind for text, kind in example.names.items()}
        total.found += len(found)
        total.labelled += len(labelled)
        total.right += len(found.keys() & labelled.keys())
        total.right_kind += len(found.items() & labelled.items())
    return total


def print_table(examples: list[Example]) -> None:
    print("| Slice | Sentences | Names | Precision | Recall | Baseline precision | Baseline recall |")
    print("|---|---|---|---|---|---|---|")
    for title in [*dict.fromkeys(example.slice for example in examples), "all"]:
        part = [example for example in examples if title in (example.slice, "all")]
        ours = score(part)
        print(f"| {title} | {len(part)} | {ours.labelled} | {ours} | {score(part, capitalised_words)} |")
    overall = score(examples)
    print(f"\nRight kind, among right names: {overall.right_kind / overall.right:.2f}")
    started = time.process_time()
    for example in examples * 10:
        find_names(example.text)
    print(f"CPU time per sentence, once warm: {(time.process_time() - started) * 100 / len(examples):.2f} ms")


def print_errors(examples: list[Example]) -> None:
    for example in examples:
        found = {name_key(name.text) for name in find_names(example.text)}
        labelled = set(map(name_key, example.names))
        if found != labelled:
            print(f"{example.text}  missed {sorted(labelled - found)}  false {sorted(found - labelled)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--errors", action="store_true", help="list the sentences with a missed or false name")
    arguments = parser.parse_args()
    (print_errors if arguments.errors else print_table)(load(arguments.set))
