"""Memory Defense's throughput, its worst cases, and what it finds in code that holds no secrets.

python benchmarks/defense.py
"""

import json
import random
import sysconfig
import time
import uuid
from collections import Counter
from pathlib import Path

from afterwit.domain.defense import LABELS, SENSITIVE_LABELS
from afterwit.text.secrets import redact

SIZE = 400_000
BEGIN, END = (f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END"))
# Each is repeated to fill a text: the openings of the formats, and what their patterns could stumble over.
HOSTILE = [
    *(
        "a",
        "4",
        "4 ",
        "4444 ",
        "4-",
        "\\",
        "\\n",
        "\\u0041",
        '"',
        "a@",
        "a@b.",
        "a@b.co ",
        "@a",
        "+1",
        "+1 ",
        "M",
        "M.",
    ),
    *("sk-", "sk-ant-", "ghp_", "ghs_1_eyJ", "eyJ", "eyJaaaaaaaa.", "SG.", "AKIA", "AKIA" + "A" * 16 + " ", "AQoD"),
    *("postgres://", "postgres://a:", "postgres://<", "mysql://.", "secret_key ", "session_token", "phone ", "1:A"),
    *(BEGIN, END, BEGIN + END, BEGIN + " a" * 70, "\\npm_", "[4" + "1" * 15 + "]", "ya29.", "hsk_", "key-"),
    "sessiontoken",
]


def seconds(text: str, labels: tuple[str, ...] = LABELS) -> float:
    started = time.process_time()
    redact(text, labels)
    return time.process_time() - started


def standard_library() -> list[str]:
    root = Path(sysconfig.get_path("stdlib"))
    files = [*root.glob("*.py"), *(path for name in ("asyncio", "email", "http") for path in root.glob(f"{name}/*.py"))]
    return [path.read_text(encoding="utf-8") for path in sorted(files)]


def log_lines() -> str:
    chance = random.Random(0)
    return "".join(
        f"2026-03-{day % 28 + 1:02}T10:{day % 60:02}:07.{chance.randrange(10**6):06}Z {1772000000000 + day * 977} "
        f"v{day % 9}.{day % 31}.{day % 200} {uuid.UUID(int=chance.getrandbits(128))} {chance.randbytes(20).hex()}\n"
        for day in range(20_000)
    )


def main() -> None:
    files = standard_library()
    code = "\n".join(files)
    transcript = json.dumps([{"role": "user", "content": text} for text in files])
    for name, text in {"code": code, "code as a JSON transcript": transcript, "log lines": log_lines()}.items():
        speed = len(text) / min(seconds(text, SENSITIVE_LABELS) for _ in range(2)) / 1e6
        result = redact(text, SENSITIVE_LABELS)
        finds = Counter({label: result.text.count(f"[REDACTED:{label}]") for label in result.labels})
        print(f"{name}: {len(text) / 1e6:.1f} M characters, {speed:.1f} M a second, finds: {dict(finds)}")
    sentence = "Mira moved the search index into memory on Friday, since recall was too slow."
    print(f"one sentence: {sum(seconds(sentence, SENSITIVE_LABELS) for _ in range(1000)) * 1000:.0f} microseconds")
    rows = []
    for unit in HOSTILE:
        small, large = (seconds(unit * (size // len(unit)) + ".ab") for size in (SIZE // 4, SIZE))
        rows.append((large / SIZE * 1e6, large / small, unit))
    print(f"the slowest of {len(rows)} hostile inputs (linear growth is 4):")
    for cost, growth, unit in sorted(rows, reverse=True)[:5]:
        print(f"  {unit[:30]!r}: {cost:.2f} s per M characters; four times the text takes {growth:.1f} times as long")


if __name__ == "__main__":
    main()
