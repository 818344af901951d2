"""Templates, and the filters that turn stored values into safe HTML."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_CITATION = re.compile(r"\[([0-9a-f]{8})\]")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _SAFE_LINK.match(url) is not None


_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def markdown(text: str, citations: Mapping[str, str] | None = None) -> Markup:
    """`citations` gives the address for each memory, by the start of its id."""
    tokens = _MARKDOWN.parse(text)
    numbers = {start: number for number, start in enumerate(citations or (), 1)}

    def cite(match: re.Match[str]) -> str:
        if not citations or match[1] not in citations:
            return match[0]
        return Markup('<a class="cite" href="{}">{}</a>').format(citations[match[1]], numbers[match[1]])

    for token in tokens:
        # A table's alignment would be an inline style, which the content security policy refuses.
        token.attrs.pop("style", None)
        if token.tag == "h1":
            token.tag = "h2"
        for child in token.children or ():
            if child.type == "text":
                child.type, child.content = "html_inline", _CITATION.sub(cite, str(escape(child.content)))
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def day(moment: datetime | None) -> str:
    return f"{moment.day} {moment:%b} {moment.year}" if moment else "Undated"


def instant(moment: datetime | None) -> str:
    return f"{day(moment.astimezone(UTC))}, {moment.astimezone(UTC):%H:%M} UTC" if moment else "Never"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ").capitalize()


templates = Environment(
    loader=PackageLoader("afterwit.server.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    markdown=markdown, day=day, instant=instant, counted=counted, words=words, number="{:,}".format
)
