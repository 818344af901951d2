"""Downloads the files that a model needs from the Hugging Face hub."""

import sys
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from huggingface_hub import HfApi, ModelInfo, constants, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import disable_progress_bars

from afterwit.domain.errors import SetupError
from afterwit.encoders.source import choose_weights, is_setting

_ANSWER_SECONDS = 3


@dataclass(frozen=True)
class Repository:
    """One revision of a model on the hub."""

    name: str
    revision: str | None
    files: list[str]

    @classmethod
    def find(cls, name: str) -> Self:
        try:
            info = _ask(name).result(_ANSWER_SECONDS)
        except HfHubHTTPError as error:
            status = error.response.status_code
            advice = "Check the name; a private model needs HF_TOKEN." if status in (401, 403, 404) else "Try again."
            raise SetupError(f"there is no such folder, and the hub answered {status}. {advice}") from error
        except Exception as error:
            cause = str(error) or f"no answer in {_ANSWER_SECONDS} seconds"
            raise SetupError(
                f"it has not been downloaded yet, and {constants.ENDPOINT} cannot be reached ({cause}). "
                "Start once with a network, or name a folder that holds the model."
            ) from error
        return cls(info.id, info.sha, [file.rfilename for file in info.siblings or []])

    def download(self, folder: Path) -> None:
        # The hub client draws its bar only on a terminal; a log gets this line.
        print(f"Downloading {self.name} (first use only)", file=sys.stderr, flush=True)
        for file in filter(is_setting, self.files):
            with disable_progress_bars():
                self._fetch(file, folder)
        weights = choose_weights(folder, self.files)
        for file in self.files:
            # A large ONNX file keeps its tensors beside it, under a longer name.
            if file.startswith(weights):
                self._fetch(file, folder)

    def _fetch(self, file: str, folder: Path) -> None:
        try:
            hf_hub_download(self.name, file, revision=self.revision, local_dir=folder)
        except Exception as error:
            raise SetupError(f"downloading {file} failed ({error}).") from error


def _ask(name: str) -> Future[ModelInfo]:
    """Ask on a thread that can be abandoned, since the client's own timeout does not cover a name look-up."""
    answer: Future[ModelInfo] = Future()

    def ask() -> None:
        try:
            answer.set_result(HfApi().model_info(name))
        except Exception as error:  # noqa: BLE001  (handed to the waiting thread)
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer
