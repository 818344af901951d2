"""The evidence that one reflection has seen, and the tools that add to it. Each keeps to the question's filter."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from afterwit.domain.bank import Bank
from afterwit.domain.config import Budget
from afterwit.domain.memory import Memory
from afterwit.recall.query import Query
from afterwit.recall.recaller import Recaller
from afterwit.reflect.question import Question, ToolCall
from afterwit.store import memories, tags
from afterwit.store.database import Store
from afterwit.store.memories import MemorySearch
from afterwit.text.tokens import count_tokens


class Evidence:
    """Numbers each piece, so that the model cites by small numbers and can name nothing that it was not shown."""

    def __init__(self, store: Store, recaller: Recaller, bank: Bank, question: Question) -> None:
        self._store = store
        self._recaller = recaller
        self._bank = bank
        self._question = question
        self._ids: set[str] = set()
        self.seen: list[Memory] = []
        self.calls: list[ToolCall] = []

    def look_up(self, tool: str, query: str, step: int = 0) -> list[dict[str, Any]]:
        """What the tool finds that has not been shown yet."""
        started = time.perf_counter()
        found = self._read_around(query) if tool == "read_around" else self._recall(query)
        shown = [self._show(memory) for memory in found if memory.id not in self._ids]
        milliseconds = round(1000 * (time.perf_counter() - started))
        name = tool if tool == "read_around" else "recall"
        self.calls.append(ToolCall(name, {"query": query}, {"evidence": shown}, milliseconds, step))
        return shown

    def cited(self, numbers: Iterable[int]) -> list[Memory]:
        """If the model names none that it saw, the answer is taken to rest on all of them."""
        return [self.seen[number - 1] for number in dict.fromkeys(numbers) if 0 < number <= len(self.seen)] or self.seen

    def _recall(self, text: str) -> list[Memory]:
        if not text.strip():
            return []
        budget: Budget = "high" if self._question.budget == "high" else "mid"
        query = Query(text, self._question.filter, budget, self._bank.config.recall_max_tokens)
        return [result.memory for result in self._recaller.recall(self._bank, query).results]

    def _read_around(self, number: str) -> list[Memory]:
        config = self._bank.config
        centre = self.seen[int(number) - 1] if number in map(str, range(1, len(self.seen) + 1)) else None
        if not (centre and centre.chunk and config.recall_include_chunks):
            return []
        with self._store.read(self._bank) as db:
            wanted = replace(self._question.filter, tags=tags.resolved(db, self._question.filter.tags))
            around = memories.by_number(db, memories.numbers(db, MemorySearch(filter=wanted, chunk=centre.chunk)))
        passages = (each for each in around.values() if each.kind == "passage")
        nearest, left = [], config.recall_chunks_max_tokens
        for passage in sorted(passages, key=lambda each: abs(each.span_start - centre.span_start)):
            if (left := left - count_tokens(passage.text)) >= 0:
                nearest.append(passage)
        return sorted(nearest, key=lambda each: each.span_start)

    def _show(self, memory: Memory) -> dict[str, Any]:
        self._ids.add(memory.id)
        self.seen.append(memory)
        details = {
            "type": memory.type if memory.type != "world" else None,
            "said_on": memory.mentioned_at and memory.mentioned_at.date().isoformat(),
        }
        return {"number": len(self.seen), **{k: v for k, v in details.items() if v}, "text": memory.recalled_text}
