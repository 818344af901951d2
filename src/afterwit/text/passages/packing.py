"""Group neighbouring spans so that an edit regroups only those near it."""

from collections.abc import Sequence
from zlib import crc32

from afterwit.text.passages.excerpt import Span

# Enough characters to reach past a label or JSON syntax, which is alike at every seam.
_CONTEXT = 100


def pack(text: str, spans: Sequence[Span], size: int, strengths: Sequence[int] | None = None) -> list[range]:
    """Group spans into runs of at most `size` characters, and give the indices in each run.

    Filling from the left would let one edit shift every later cut. Instead, seams are closed wherever the result
    fits, in an order that depends only on the text beside them: weakest first, then by hash. `strengths[i]` belongs
    to the seam before span `i`.
    """

    def order(seam: int) -> tuple[int, int]:
        place = spans[seam][0]
        around = text[max(spans[0][0], place - _CONTEXT) : min(spans[-1][1], place + _CONTEXT)]
        return strengths[seam] if strengths else 0, crc32(around.replace("\n", " ").encode("utf-8", "surrogatepass"))

    # Only the entries at the two ends of a run are kept up to date.
    first, last = list(range(len(spans))), list(range(len(spans)))
    for seam in sorted(range(1, len(spans)), key=order):
        left, right = first[seam - 1], last[seam]
        if spans[right][1] - spans[left][0] <= size:
            first[right], last[left] = left, right
    runs, index = [], 0
    while index < len(spans):
        runs.append(range(index, last[index] + 1))
        index = last[index] + 1
    return runs
