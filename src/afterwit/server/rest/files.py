"""File retain, and attachments."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Form, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from afterwit.domain import limits
from afterwit.domain.errors import InvalidInput
from afterwit.retain.files import Upload
from afterwit.server.rest.common import InBank, new_router
from afterwit.server.route import parse_json
from afterwit.server.wire.files import FilesQueued
from afterwit.server.wire.retain import FileOptions, FileRetainRequest
from afterwit.store import files as stored
from afterwit.text.clean import clean

router = new_router()

# A browser runs nothing that is served as one of these. SVG, HTML and PDF can all carry scripts.
_PASSIVE = {"image/png", "image/jpeg", "image/gif", "image/webp", "text/plain"}
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cache-Control": "no-store",
}


@router.post("/files/retain")
def retain_files(bank: InBank, files: list[UploadFile], request: Annotated[str, Form()] = "{}") -> FilesQueued:
    """`request` is JSON, with an entry in `files_metadata` for each file."""
    try:
        options = FileRetainRequest.model_validate(parse_json(request))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    described = options.files_metadata or [FileOptions() for _ in files]
    if len(described) != len(files):
        raise InvalidInput(f"files_metadata has {len(described)} entries for {len(files)} files")
    uploads = [
        Upload(
            filename=clean(file.filename or "")[-limits.FILENAME_CHARACTERS :],
            media_type=file.content_type or "",
            data=file.file.read(),
            item=each.item(options.document_tags),
            encoding=each.encoding,
        )
        for file, each in zip(files, described, strict=True)
    ]
    return FilesQueued(operation_ids=bank.engine.files.queue(bank.ensure(), uploads))


@router.get("/attachments/{attachment_id}", response_class=Response)
def get_attachment(bank: InBank, attachment_id: str) -> Response:
    with bank.read() as db:
        file = stored.attachment(db, attachment_id)
    disposition = f"attachment; filename*=UTF-8''{quote(file.filename or attachment_id, safe='')}"
    media_type = file.media_type if file.media_type in _PASSIVE else "application/octet-stream"
    return Response(file.bytes, media_type=media_type, headers=_INERT | {"Content-Disposition": disposition})
