"""An MCP server in a TOML settings file. Each edit is made on the text, then checked by parsing the result."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afterwit.agents.settings.file import Made, is_our_server, newline_of, place
from afterwit.domain.errors import InvalidInput


@dataclass(frozen=True, slots=True)
class TomlFile:
    path: Path
    section: str
    name: str
    server: dict[str, Any]

    def installed(self, text: str, made: Made) -> str:
        present = self._parts(text)[0]
        if present is not None and not (is_our_server(present) and isinstance(present, dict)):
            raise InvalidInput(f"{place(text, text.find(self.name))}: another server is called {self.name}; rename it")
        if present and present | self.server == present:
            return text
        # What the user added to the entry, such as `env`, stays.
        entry, rest, newline = (present or {}) | self.server, self.uninstalled(text, made), newline_of(text)
        lines = [f"[{self.section}.{self.name}]", *(_pair(*each) for each in entry.items()), ""]
        return self._checked(text, rest + newline * bool(rest) + newline.join(lines), entry)

    def uninstalled(self, text: str, made: Made) -> str:
        if not is_our_server(self._parts(text)[0]):
            return text
        kept: list[str] = []
        inside, joined = False, None
        for line in re.findall(r"[^\n]*\n|[^\n]+", text):
            if line.lstrip().startswith("["):
                header = re.sub(r"[\s\"']", "", line).replace("]", ".")
                inside = header.startswith(f"[{self.section}.{self.name}.")
                if inside and kept and not kept[-1].strip():
                    kept.pop()
                elif inside and kept:
                    joined = len(kept)
            if not inside or not line.strip() or line.lstrip().startswith("#"):
                kept.append(line)
        # One line break came with the table: it made a blank line, or ended the file's last line.
        rest = "".join(kept)
        return self._checked(text, rest.removesuffix(newline_of(text)) if joined == len(kept) else rest, None)

    def _parts(self, text: str) -> tuple[Any, str]:
        """Our entry, and all else in a form that can be compared."""
        import tomllib

        try:
            settings = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            reason, _, where = str(error).removesuffix(")").rpartition(" (at ")
            where = where if where.startswith("line") else place(text, len(text))
            raise InvalidInput(f"{where}: not valid TOML: {reason}") from None
        servers = settings.pop(self.section, {})
        entry = servers.pop(self.name, None) if isinstance(servers, dict) else None
        return entry, json.dumps([settings, servers], sort_keys=True, default=str)

    def _checked(self, before: str, after: str, entry: object) -> str:
        with suppress(InvalidInput):
            if self._parts(after) == (entry, self._parts(before)[1]):
                return after
        where = place(before, before.find(self.section))
        raise InvalidInput(f"{where}: write each server as a [{self.section}.NAME] table, so that one can be changed")


def _pair(key: str, value: object) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(*each) for each in value.items()) + " }"
    # JSON's strings, numbers and lists are also TOML's.
    return json.dumps(value, ensure_ascii=False, default=str)
