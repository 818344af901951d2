"""Turns a published model's folder into a compiled one."""

import hashlib
import shutil
from pathlib import Path

from tokenizers import Tokenizer

from afterwit.domain.errors import SetupError
from afterwit.encoders.alphabet import learnt_alphabet
from afterwit.encoders.bert import compile_bert
from afterwit.encoders.graph import quantise_onnx
from afterwit.encoders.manifest import TOKENIZER, Role
from afterwit.encoders.source import SAFETENSORS, choose_weights, describe, is_setting, read_json


def compile_model(source: Path, hub_name: str | None, role: Role, target: Path) -> None:
    files = sorted(path.relative_to(source).as_posix() for pattern in ("*", "*/*") for path in source.glob(pattern))
    weights = choose_weights(source, files)
    name = hub_name or _folder_name(source, [file for file in files if file.startswith(weights) or is_setting(file)])
    manifest = describe(source, name, role, _alphabet(source))
    try:
        if weights == SAFETENSORS:
            compile_bert(source, role, manifest.pooling, target)
        else:
            quantise_onnx(source / weights, target)
    except OSError:
        raise
    except Exception as error:
        raise SetupError(f"its {weights} cannot be compiled ({error}).") from error
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    manifest.write(target)


def _alphabet(source: Path) -> str:
    try:
        Tokenizer.from_file(source / TOKENIZER)
    except ValueError as error:
        raise SetupError(f"its {TOKENIZER} cannot be read ({error}).") from error
    # From the JSON, because compiling a multilingual tokenizer only to list its pieces takes 300 MB.
    vocabulary = read_json(source / TOKENIZER)["model"]["vocab"]
    return learnt_alphabet(vocabulary if isinstance(vocabulary, dict) else (piece for piece, _ in vocabulary))


def _folder_name(source: Path, files: list[str]) -> str:
    """Stored vectors are labelled with this name, so it follows the model's content and not its location."""
    digest = hashlib.sha256()
    for file in files:
        with (source / file).open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return f"{source.name}@{digest.hexdigest()[:12]}"
