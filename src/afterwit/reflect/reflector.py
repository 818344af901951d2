"""Answering a question: with a model's reasoning over the evidence, or else with the evidence itself."""

import time
from typing import Any

from afterwit.domain.bank import Bank
from afterwit.domain.config import Budget
from afterwit.domain.directive import Directive
from afterwit.domain.errors import AfterwitError
from afterwit.domain.filters import UNTAGGED, AnyOf
from afterwit.llm.models import Models, Task
from afterwit.llm.prompt import Block, Prompt, quoted
from afterwit.llm.reply import BadReply
from afterwit.recall.recaller import Recaller
from afterwit.reflect.digest import NOTHING, digest
from afterwit.reflect.evidence import Evidence
from afterwit.reflect.prompt import LAST_STEP, LOOKUPS_A_STEP, Step, instructions, read_step, step_schema
from afterwit.reflect.question import Question, Reflection
from afterwit.reflect.structure import structure, validator
from afterwit.store import directives, tags
from afterwit.text.tokens import clip_tokens

DIGEST_LINES: dict[Budget, int] = {"low": 8, "mid": 16, "high": 32}
STEPS: dict[Budget, int] = {"low": 5, "mid": 10, "high": 20}
# Lookups stop once this much has been shown, to stay inside a model's context.
MOST_EVIDENCE = 600
MOST_QUESTION_TOKENS = 8000
# A model's limit also counts its reasoning and the JSON around the answer.
_OUTPUT_ALLOWANCE = 2048


class Reflector:
    def __init__(self, recaller: Recaller, models: Models) -> None:
        self._recaller = recaller
        self._models = models

    def reflect(self, bank: Bank, question: Question) -> Reflection:
        if question.response_schema:
            validator(question.response_schema)
        evidence = Evidence(self._models.store, self._recaller, bank, question)
        opening = evidence.look_up("recall", " ".join(filter(None, (question.text, question.context))))
        if not self._models.has("reflect"):
            return _digested(question, evidence)
        rules = self.directives(bank, question)
        # With nothing at all to go on, a model could only invent.
        if not (opening or rules or question.context or question.response_schema or bank.config.reflect_mission):
            return Reflection(text=NOTHING, memories=[], tool_calls=evidence.calls)
        return self._answer(bank, question, rules, evidence, opening)

    def _answer(
        self, bank: Bank, question: Question, rules: list[Directive], evidence: Evidence, opening: list[dict[str, Any]]
    ) -> Reflection:
        deadline = time.monotonic() + self._models.settings.reflect_timeout_seconds
        task = Task(self._models, bank, "reflect", "reflect", deadline=deadline)
        most_tokens = question.max_tokens + _OUTPUT_ALLOWANCE
        prompt = Prompt(instructions(bank, rules, question.max_tokens), max_tokens=most_tokens)
        step = reason(task, prompt.show({"evidence": opening} | _asked(question)), evidence, STEPS[question.budget])
        reflection = Reflection(
            text=clip_tokens(step.answer, question.max_tokens),
            memories=evidence.cited(step.used),
            tool_calls=evidence.calls,
            directives=rules,
            model_calls=task.calls,
        )
        if question.response_schema:
            try:
                reflection.structured_output = structure(
                    task, _asked(question) | {"answer": step.answer}, question.response_schema, most_tokens
                )
            except AfterwitError as error:
                reflection.structured_output_error = str(error)
        return reflection

    def directives(self, bank: Bank, question: Question) -> list[Directive]:
        """Untagged ones always apply; tagged ones only if the question's tags select them."""
        with self._models.store.read(bank) as db:
            wanted = tags.resolved(db, question.filter.tags)
            scope = AnyOf((UNTAGGED, wanted)) if wanted else UNTAGGED
            return directives.matching(db, None if question.all_directives else scope)


def _digested(question: Question, evidence: Evidence) -> Reflection:
    text, cited = digest(evidence.seen[: DIGEST_LINES[question.budget]], question.max_tokens)
    error = "structured output needs a language model" if question.response_schema else None
    return Reflection(text=text, memories=cited, tool_calls=evidence.calls, structured_output_error=error)


def _asked(question: Question) -> dict[str, str]:
    asked = {"question": question.text, "context": question.context}
    return {key: clip_tokens(text, MOST_QUESTION_TOKENS) for key, text in asked.items() if text}


def reason(task: Task, prompt: Prompt, evidence: Evidence, steps: int) -> Step:
    """Let the model look things up until it answers, its steps run out, or its lookups find nothing new twice."""
    fruitless = 0
    for number in range(1, steps):
        step = task.ask(prompt, read_step, step_schema(), evidence.seen)
        if not step.lookups:
            return step
        lookups = step.lookups[:LOOKUPS_A_STEP]
        found = [piece for lookup in lookups for piece in evidence.look_up(lookup.tool, lookup.query, number)]
        if step.answer and not found:
            return step
        fruitless += not found
        prompt.messages.append(("assistant", quoted({"lookups": [lookup.model_dump() for lookup in lookups]})))
        prompt.show({"evidence": found})
        if fruitless == 2 or len(evidence.seen) >= MOST_EVIDENCE:
            break
    prompt.blocks = [*prompt.blocks, Block(LAST_STEP)]
    step = task.ask(prompt, read_step, step_schema(is_last=True), evidence.seen)
    if not step.answer:
        raise BadReply("the model kept looking things up and gave no answer")
    return step
