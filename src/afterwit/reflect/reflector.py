"""Answering a question."""

import time

from afterwit.domain.bank import Bank
from afterwit.domain.config import Budget
from afterwit.recall.query import Query
from afterwit.recall.recaller import Recaller
from afterwit.reflect.digest import digest
from afterwit.reflect.question import Question, Reflection, ToolCall

DIGEST_LINES: dict[Budget, int] = {"low": 8, "mid": 16, "high": 32}


class Reflector:
    def __init__(self, recaller: Recaller) -> None:
        self._recaller = recaller

    def reflect(self, bank: Bank, question: Question) -> Reflection:
        started = time.perf_counter()
        text = " ".join(filter(None, (question.text, question.context)))
        budget: Budget = "high" if question.budget == "high" else "mid"
        recalled = self._recaller.recall(bank, Query(text, question.filter, budget, bank.config.recall_max_tokens))
        evidence = [result.memory for result in recalled.results[: DIGEST_LINES[question.budget]]]
        answer, cited = digest(evidence, question.max_tokens)
        found = {"memories": [memory.id for memory in evidence]}
        call = ToolCall("recall", {"query": text}, found, round(1000 * (time.perf_counter() - started)))
        error = "structured output needs a language model" if question.response_schema else None
        return Reflection(text=answer, memories=cited, tool_calls=[call], structured_output_error=error)
