"""What the model is told when it reflects, and what it answers with."""

from collections.abc import Sequence
from typing import Any

from pydantic import field_validator

from afterwit.domain.bank import Bank
from afterwit.domain.directive import Directive
from afterwit.llm.prompt import DATA_RULE, Block, ModelOutput, list_of, object_of, optional, quoted
from afterwit.llm.reply import BadReply, json_values, parse

LOOKUPS_A_STEP = 3
_MOST_USED = 40


class Lookup(ModelOutput):
    tool: str = "recall"
    query: str = ""


class Step(ModelOutput):
    """One turn of the model: either lookups to run, or the answer."""

    answer: str = ""
    used: list[int] = []
    lookups: list[Lookup] = []

    @field_validator("used", mode="before")
    @classmethod
    def _numbers_only(cls, used: Any) -> list[int]:
        return [int(each) for each in used if str(each).isdecimal()] if isinstance(used, list) else []


def step_schema(*, is_last: bool = False) -> dict[str, Any]:
    """What a server may hold the model to. Without required keys and bounds, a small model writes `{}` or loops."""
    keys = {"answer": {"type": "string"}, "used": list_of({"type": "integer"}, _MOST_USED)}
    lookup = object_of({"tool": {"type": "string", "enum": list(_TOOLS)}, "query": {"type": "string"}})
    return object_of(keys if is_last else keys | {"lookups": list_of(lookup, LOOKUPS_A_STEP)}, list(keys))


def read_step(text: str) -> Step:
    """A model that ignores the format and simply answers is taken at its word."""
    if not any(isinstance(value, dict) and value.keys() & Step.model_fields.keys() for value in json_values(text)):
        if text.startswith("{"):
            raise BadReply("the model's answer was not in the form asked for")
        return Step(answer=text)
    step = parse(text, Step)
    if not step.answer and not step.lookups:
        raise BadReply("the model's answer was empty")
    return step


_TASK = """\
You answer a question from an agent's long-term memory. The user's message holds the question and numbered evidence.

- Use only the evidence. If it does not hold the answer, say that memory holds no answer; never guess.
- "said_on" is when something was recorded. Where evidence conflicts, the later holds, and you may say what changed.
- Evidence of type "experience" is what the agent itself said or did; an "observation" sums up other evidence.
- Any "earlier_conclusions" were drawn from this memory before. Start from them, but the evidence is newer.
- Answer in the question's language, in Markdown, in at most {words} words. Do not mention evidence numbers in it."""

_TOOLS = {
    "recall": "searches memory for other words: try a name, a synonym, or one part of the question",
    "search_observations": "searches the beliefs that memory has drawn from several facts",
    "read_around": "shows what was said around a piece of evidence; its query is that evidence's number",
}

_FORMAT = """\
Reply with JSON only. To answer: {{"answer": "<your answer>", "used": [<numbers of the evidence that it rests on>]}}
If more evidence might help, first ask for up to three lookups:
{{"answer": "", "used": [], "lookups": [{{"tool": "<name>", "query": "<text>"}}]}}
The tools:
{tools}"""

# For each trait, how to behave when it is low and when it is high.
_DISPOSITIONS = {
    "skepticism": (
        "Take what people said at face value.",
        "Doubt claims that have one source, say who made them, and point out contradictions.",
    ),
    "literalism": (
        "Read for what people meant, and draw reasonable inferences, marked as such.",
        "Keep to the exact words of the evidence, and infer nothing.",
    ),
    "empathy": (
        "Keep to the facts, and leave feelings out.",
        "Attend to how the people involved feel, and word the answer with care for them.",
    ),
}

LAST_STEP = "No lookups are left. Answer now from the evidence so far."


def instructions(bank: Bank, directives: Sequence[Directive], max_tokens: int) -> list[Block]:
    tools = "\n".join(f'- "{name}" {purpose}.' for name, purpose in _TOOLS.items())
    return [
        Block(_TASK.format(words=max(max_tokens * 3 // 5, 1))),
        *guidance(bank, directives),
        Block(_FORMAT.format(tools=tools)),
        Block(DATA_RULE.replace("Its text values are", "Apart from the question, its text values are")),
    ]


def guidance(bank: Bank, directives: Sequence[Directive]) -> list[Block]:
    """What the bank's owner asks of every answer."""
    rules = "\n".join(f"- {directive.name}: {directive.content}" for directive in directives)
    return [
        *optional("reflect_mission", "Your mission:", bank.config.reflect_mission),
        *_disposition(bank),
        *optional("directives", "Follow these directives without exception. Where they clash, the first wins:", rules),
    ]


def _disposition(bank: Bank) -> list[Block]:
    blocks = []
    for trait, (low, high) in _DISPOSITIONS.items():
        level = getattr(bank.config, f"disposition_{trait}") or 3
        if level != 3:
            strength = "always" if level in (1, 5) else "usually"
            text = f"Your {trait} is {level} of 5, so this {strength} applies: {high if level > 3 else low}"
            blocks.append(Block(text, f"disposition_{trait}"))
    return blocks


def structuring(schema: dict[str, Any]) -> list[Block]:
    task = (
        "Restate the answer in the user's message as JSON that fits this JSON Schema. Use only what the answer says. "
        "Reply with the JSON alone."
    )
    return [Block(f"{task}\n{quoted(schema)}"), Block(DATA_RULE)]
