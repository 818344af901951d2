"""The start of the warm process: `python -m afterwit.agents.warm HOME`. Hooks start it, and it ends by itself."""

import json
import os
import secrets
import socket
import sys
from pathlib import Path

from afterwit.agents.files import locked, write_atomically
from afterwit.agents.state import State

# Long enough to outlast a hook that is only looking at the lock.
_LOCK_SECONDS = 0.3


def main(state: State) -> None:
    state.create()
    # A hook may leave a request just as we end, having seen us still running.
    while _run_until_idle(state) and state.has_requests():
        pass


def _run_until_idle(state: State) -> bool:
    """False if another process is the warm one, or this one was told to stop."""
    with locked(state.lock_file, _LOCK_SECONDS) as won:
        if not won:
            return False
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            address = {"port": listener.getsockname()[1], "key": (key := secrets.token_urlsafe(32)), "pid": os.getpid()}
            # Published before the slow imports: hooks queue on the socket, and hear at once if the start fails.
            state.address_file.unlink(missing_ok=True)
            write_atomically(state.address_file, json.dumps(address).encode())
            try:
                from afterwit.agents.service import serve

                return serve(state, listener, key)
            finally:
                state.address_file.unlink(missing_ok=True)


if __name__ == "__main__":
    _state = State(Path(sys.argv[1]))
    try:
        main(_state)
    except Exception as error:  # noqa: BLE001
        _state.log(f"warm process: {type(error).__name__}: {error}")
        sys.exit(1)
