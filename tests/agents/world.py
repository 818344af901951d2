"""Repositories, and transcripts as each agent writes them. Whatever must not be remembered holds the word NOISE."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from afterwit.agents import repository

ID = "0199a213-81c0-7800-8aa1-bbab2a035a53"
WHEN = "2026-03-02T10:00:00.000Z"
RECALLED = "<afterwit_memories>\nNOISE recalled\n</afterwit_memories>"


class Repo:
    def __init__(self, path):
        self.path = path

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main")
        return repo

    @property
    def found(self):
        return repository.find(self.path)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Mira Tamm", "-c", "user.email=mira@example.com", *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, message, files=None):
        for name, text in (files or {}).items():
            write(self.path / name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def _lines(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def _text(text, kind="text"):
    return {"type": kind, "text": text}


def claude_code(folder, exchanges, conversation=ID):
    def record(role, content, **more):
        common = {"cwd": str(folder), "sessionId": conversation, "timestamp": WHEN, "isSidechain": False}
        return common | {"type": role, "message": {"role": role, "content": content}} | more

    records = [{"type": "file-history-snapshot", "snapshot": {}}, record("user", "NOISE caveat", isMeta=True)]
    for asked, answered in exchanges:
        records += [
            record("user", "<command-name>/NOISE</command-name>\n<command-args></command-args>"),
            record("user", f"{asked}\n<system-reminder>NOISE {RECALLED}</system-reminder>"),
            record("assistant", [{"type": "thinking", "thinking": "NOISE"}, {"type": "tool_use", "name": "NOISE"}]),
            record("user", [{"type": "tool_result", "content": [_text("NOISE output")]}]),
            record("assistant", [_text("NOISE from a subagent")], isSidechain=True),
            record("assistant", [_text(answered)]),
            record("user", "NOISE summary", isCompactSummary=True),
        ]
    name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    return _lines(Path.home() / ".claude" / "projects" / name / f"{conversation}.jsonl", records)


def codex(folder, exchanges, conversation=ID, *, items=True):
    def record(kind, **payload):
        return {"timestamp": WHEN, "type": kind, "payload": payload}

    def said(item, event, text, block):
        if items:
            return record("event_msg", type="item_completed", item={"type": item, "content": [_text(text, block)]})
        return record("event_msg", type=event, message=text)

    records = [record("session_meta", id=conversation, cwd=str(folder), base_instructions={"text": "NOISE"})]
    for asked, answered in exchanges:
        records += [
            record("response_item", type="message", role="user", content=[_text("NOISE rules", "input_text")]),
            said("UserMessage", "user_message", f"# Open tabs: NOISE\n## My request for Codex:\n{asked}", "text"),
            said("Reasoning", "agent_reasoning", "NOISE", "text"),
            record("response_item", type="function_call_output", output="NOISE"),
            said("AgentMessage", "agent_message", answered, "Text"),
        ]
    name = f"rollout-2026-03-02T10-00-00-{conversation}.jsonl"
    return _lines(Path.home() / ".codex" / "sessions" / "2026" / "03" / "02" / name, records)


def cursor(folder, exchanges, conversation=ID):
    records = []
    for asked, answered in exchanges:
        query = f"<attached_files>NOISE</attached_files>\n<user_query>\n{asked}\n</user_query>"
        records += [
            {"role": "user", "message": {"content": [_text(query)]}},
            {"role": "assistant", "message": {"content": [_text(answered), {"type": "tool_use", "name": "NOISE"}]}},
        ]
    project = Path.home() / ".cursor" / "projects" / re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    return _lines(project / "agent-transcripts" / conversation / f"{conversation}.jsonl", records)


def opencode(folder, exchanges, conversation=ID):
    path = Path.home() / ".local" / "share" / "opencode" / "opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    messages = []
    for asked, answered in exchanges:
        tool, thought = {"type": "tool", "state": {"output": "NOISE"}}, _text("NOISE", "reasoning")
        messages += [
            ({"role": "user", "summary": {"diffs": []}}, [_text(asked), _text("NOISE") | {"synthetic": True}]),
            ({"role": "assistant", "time": {"completed": 1}}, [thought, tool, _text(answered)]),
            ({"role": "assistant", "time": {"completed": 1}, "summary": True}, [_text("NOISE summary")]),
            ({"role": "assistant", "time": {}}, [_text("NOISE half writ")]),
        ]
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            "CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id, directory);"
            "CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);"
            "CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, data);"
        )
        db.execute("REPLACE INTO session VALUES (?, NULL, ?)", (conversation, str(folder)))
        for number, (message, parts) in enumerate(messages):
            key, time = f"msg_{conversation}{number:04}", 1772445600000 + number
            db.execute(
                "REPLACE INTO message VALUES (?, ?, ?, ?, ?)", (key, conversation, time, time, json.dumps(message))
            )
            for index, part in enumerate(parts):
                db.execute(
                    "REPLACE INTO part VALUES (?, ?, ?, ?)", (f"prt_{key}{index}", key, conversation, json.dumps(part))
                )
    return path


WRITERS = {"claude-code": claude_code, "codex": codex, "cursor": cursor, "opencode": opencode}
