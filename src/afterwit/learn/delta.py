"""Editing a mental model section by section, so that the rest stays exactly as it was."""

import re
from collections.abc import Sequence
from typing import Any

from afterwit.domain.mental_model import MentalModel
from afterwit.llm.prompt import DATA_RULE, Block, ModelOutput, Prompt


class SectionEdit(ModelOutput):
    section: int | None = None
    text: str


class Edits(ModelOutput):
    edits: list[SectionEdit]


_TASK = """\
You keep a document up to date. The user's message holds the question that it answers, its numbered sections, and \
evidence that is new since it was written. Change only the sections that the new evidence affects, keep what is still \
true in them, and state nothing that neither they nor the evidence say. The whole may have at most {words} words.

Answer with JSON only: {{"edits": [...]}}. To rewrite a section: {{"section": <number>, "text": "<all of it, in \
Markdown, with its heading>"}}. An empty text removes it. To add one at the end, leave "section" out. If nothing needs \
to change, answer {{"edits": []}}."""


def prompt(model: MentalModel, evidence: list[dict[str, Any]], guidance: Sequence[Block]) -> Prompt:
    numbered = [{"section": number, "text": text} for number, text in enumerate(sections(model.content), 1)]
    blocks = [Block(_TASK.format(words=model.max_tokens * 3 // 5)), *guidance, Block(DATA_RULE)]
    data = {"question": model.source_query, "sections": numbered, "new_evidence": evidence}
    return Prompt(blocks, max_tokens=model.max_tokens + 2048).show(data)


def sections(content: str) -> list[str]:
    """Split before each heading that is not inside a code fence."""
    parts: list[list[str]] = [[]]
    fenced = False
    for line in content.splitlines():
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and re.match(r"#{1,6} ", line):
            parts.append([])
        parts[-1].append(line)
    return [text for lines in parts if (text := "\n".join(lines).strip())]


def edited(content: str, edits: Sequence[SectionEdit]) -> str | None:
    """None if an edit names a section that is not there."""
    parts = sections(content)
    if any(edit.section is not None and not 0 < edit.section <= len(parts) for edit in edits):
        return None
    for edit in edits:
        if edit.section is None:
            parts.append(edit.text)
        else:
            parts[edit.section - 1] = edit.text
    return "\n\n".join(filter(None, parts)) if edits else content
