"""Memory around a chat, where it must never break or long delay the conversation."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

from afterwit.integrations._bank import Bank
from afterwit.integrations._options import ChatOptions, Values, overridden

log = logging.getLogger("afterwit.integrations")

Turn = tuple[str, str]
"""A role and its words."""

_MOST_OVERDUE = 64


class Chat:
    """Each call runs on a thread of its own, and is waited for only until `timeout`.

    While one is overdue, nothing else waits, so a hung server costs one timeout and not two for every turn.
    """

    def __init__(self, options: Values) -> None:
        self._bank = Bank(options)
        self._overdue: set[threading.Thread] = set()

    def __deepcopy__(self, _: object) -> Self:
        # Frameworks copy their state between steps, and a connection cannot be copied.
        return self

    def changed(self, overrides: Mapping[str, Any]) -> "Chat":
        if not overrides:
            return self
        chat = Chat(overridden(self._bank.options, ChatOptions, overrides))
        if chat._bank.client is self._bank.client:
            chat._overdue = self._overdue
        return chat

    def recall(self, query: str) -> str:
        """The block of memories, or nothing."""
        if not (self._bank.options["recall"] and query.strip()):
            return ""
        if self._count_overdue():
            log.warning("Going on without memories: an earlier call to Afterwit has not ended")
            return ""
        return self._attempt("recall", partial(self._bank.recall, query), wait=True) or ""

    def retain(self, turns: Sequence[Turn], wait: bool = True) -> None:
        messages = [{"role": role, "content": text} for role, text in turns if text.strip()]
        if not (self._bank.options["retain"] and messages):
            return
        overdue = self._count_overdue()
        if overdue >= _MOST_OVERDUE:
            log.warning("This exchange was not retained: %d earlier calls to Afterwit have not ended", overdue)
            return
        self._attempt("retain", partial(self._bank.retain_quickly, messages), wait and not overdue, late=bool(overdue))

    def _attempt(self, verb: str, call: Callable[[], str | None], wait: bool, late: bool = False) -> str | None:
        results: list[str | None] = []

        def run() -> None:
            try:
                results.append(call())
            except Exception as error:  # noqa: BLE001 - no failure of memory may reach the conversation
                log.warning("Afterwit could not %s: %s", verb, error)

        thread = threading.Thread(target=run, name=f"afterwit-{verb}", daemon=True)
        thread.start()
        if wait:
            thread.join(seconds := self._bank.options["timeout"])
            if late := thread.is_alive():
                log.warning("Afterwit did not %s within %g seconds; going on without waiting", verb, seconds)
        if late:
            self._overdue.add(thread)
        return results[0] if results else None

    def _count_overdue(self) -> int:
        self._overdue.difference_update([thread for thread in self._overdue.copy() if not thread.is_alive()])
        return len(self._overdue)
