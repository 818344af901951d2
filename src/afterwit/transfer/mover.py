"""Export, import and clone, as operations. An import writes everything in one transaction, or nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import timedelta

from afterwit.domain.bank import Bank
from afterwit.domain.config import BankConfig, updated_overrides
from afterwit.domain.errors import Deferred, Failed, InvalidInput, NotFound
from afterwit.domain.operation import Operation
from afterwit.domain.time import now
from afterwit.encoders.models import Encoders
from afterwit.jobs.job import Job, LeaseLost
from afterwit.store import banks, documents, files, operations, transfer
from afterwit.store.banks import Banks
from afterwit.store.database import Store
from afterwit.store.files import File
from afterwit.store.session import Session
from afterwit.store.transfer import Row
from afterwit.transfer import from_hindsight, from_hindsight_setup, load, native, to_hindsight
from afterwit.transfer.archive import Archive, adapter, pack
from afterwit.transfer.check import check
from afterwit.transfer.contents import Contents, Selection
from afterwit.transfer.screen import screen

EXPORT_BANK, EXPORT_DOCUMENTS = "export_bank", "export_documents"
IMPORT_BANK, IMPORT_DOCUMENTS, CLONE = "import_bank", "import_documents", "clone_bank"
DOWNLOADS = "/v1/default/files/download/"
LIFETIME = timedelta(days=1)
_ZIP = "application/zip"


class Mover:
    def __init__(self, store: Store, encoders: Encoders) -> None:
        self._store = store
        self._encoders = encoders
        self.handlers: dict[str, Callable[[Job], None]] = {
            **dict.fromkeys((EXPORT_BANK, EXPORT_DOCUMENTS), self._export),
            **dict.fromkeys((IMPORT_BANK, IMPORT_DOCUMENTS, CLONE), self._import),
        }

    def export(self, bank: Bank, selection: Selection, kind: str) -> str:
        with self._store.read(bank) as db:
            wanted = set(selection.document_ids or ())
            if missing := wanted - documents.find(db, wanted).keys():
                raise NotFound(f"Document {min(missing)!r} not found")
        return self._queue(bank, kind, {"selection": asdict(selection)})

    def merge(self, own: Banks, bank_id: str, data: bytes, conflicts: load.Conflicts, kind: str) -> str:
        Archive(data)
        return self._queue(own.ensure(bank_id), kind, {"conflicts": conflicts}, data)

    def restore(self, own: Banks, holder: Bank, data: bytes, target_id: str | None, selection: Selection) -> str:
        manifest = Archive(data).manifest
        target = _reserve(own, manifest.source_bank_id if target_id is None else target_id)
        return self._queue(holder, IMPORT_BANK, {"selection": asdict(selection)}, data, target)

    def clone(self, own: Banks, source: Bank, target_id: str, selection: Selection) -> str:
        return self._queue(source, CLONE, {"selection": asdict(selection)}, None, _reserve(own, target_id))

    def download(self, own: Banks, storage_key: str) -> File:
        # An archive holds webhooks' secrets, which a key that only reads is never shown.
        own.grant.require_write()
        bank_id, _, key = storage_key.partition("-")
        with suppress(ValueError, NotFound), self._store.read(own.get(bytes.fromhex(bank_id).decode())) as db:
            file = files.get(db, key)
            if file.kind == files.EXPORT and file.created_at > now() - LIFETIME:
                return file
        raise NotFound("File not found; an archive lasts a day, or until something is deleted from its bank")

    def _queue(
        self, bank: Bank, kind: str, payload: Row, upload: bytes | None = None, target: Bank | None = None
    ) -> str:
        # Not the write lane, whose one thread would then keep every bank's retains waiting.
        job = Operation(type=kind, lane="think", queue="transfer", payload=payload)
        if target:
            payload["target"], job.result = target.key, {"target_bank_id": target.id}
        try:
            with self._store.write(bank) as db:
                if upload:
                    files.add(db, File(key=job.id, kind=files.IMPORT, filename="", media_type=_ZIP, bytes=upload))
                return operations.add(db, job).id
        except Exception:
            self._release(payload.get("target"))
            raise

    def _export(self, job: Job) -> None:
        stem = "".join(each if each.isascii() and each.isalnum() else "-" for each in job.bank.id)
        file = File(kind=files.EXPORT, filename=f"{stem}-{now():%Y%m%d-%H%M%S}.zip", media_type=_ZIP, bytes=b"")
        # A deletion removes this empty file like any archive, which shows that the snapshot holds deleted text.
        with job.write() as db:
            files.add(db, file)
        with self._store.read(job.bank) as reading:
            transfer.snapshot(reading)
            contents = _read_bank(reading, _selection(job))
        data = _pack(job, contents)
        with job.complete() as db:
            if not files.remove(db, [file.key]):
                data = _pack(job, contents := _read_bank(db, _selection(job)))
            files.add(db, replace(file, bytes=data, created_at=now()))
            key = f"{job.bank.id.encode().hex()}-{file.key}"
            place = {"download_url": DOWNLOADS + key, "storage_key": key, "filename": file.filename}
            job.operation.result = place | {"byte_size": len(data), "counts": contents.counts()}

    def _import(self, job: Job) -> None:
        with self._tidying_after_failure(job):
            (self._restore if "target" in job.payload else self._merge)(job)

    def _restore(self, job: Job) -> None:
        selection, warnings = _selection(job), list[str]()
        if (target := banks.by_key(self._store, job.payload["target"])) is None:
            raise Failed("the target bank is gone; start again")
        archive = None if job.operation.type == CLONE else self._upload(job)
        row = _read_config(archive, warnings) if archive else _bank_row(job.bank)
        row = row if "config" in selection.parts else {}
        config = _config_for_import(target.config, row.get("overrides", {}))
        if archive:
            contents = _read_archive(archive, replace(target, name=row.get("name") or target.name, config=config))
            contents.select(selection)
        else:
            with self._store.read(job.bank) as reading:
                transfer.snapshot(reading)
                contents = _read_bank(reading, selection, with_encodings=True)
        contents.warnings += warnings
        result = self._admit(contents, config)
        with job.complete() as holder, self._store.write(target, within=holder) as db:
            if not transfer.is_empty(db):
                raise Failed(f"bank {target.id!r} was written to in the meantime, so nothing was imported into it")
            if row:
                db.bank = banks.configure(self._store, db, row["overrides"], name=row["name"])
                transfer.stamp(db, {name: row[name] for name in ("created_at", "last_consolidated_at")})
            load.restore(db, contents)
            files.remove(holder, [job.operation.id])
            job.operation.result |= result | _imported(contents)

    def _merge(self, job: Job) -> None:
        archive, rule = self._upload(job), job.payload["conflicts"]
        contents = _read_archive(archive, job.bank)
        # In an archive of a whole bank, mental models count as config. In one of documents, they were asked for.
        is_whole = archive.manifest.archive_type == "bank"
        contents.select(Selection(parts=("documents",) if is_whole else ("documents", "knowledge")))
        ids = contents.values("documents", "id")
        with self._store.read(job.bank) as reading:
            clashing = set(documents.find(reading, ids))
        result = {} if rule == "replace" else load.settle_conflicts(contents, clashing, rule)
        result |= self._admit(contents, job.bank.config)
        with job.complete() as db:
            # A document that the defense blocked replaces nothing.
            present = set(documents.find(db, contents.values("documents", "id")))
            if present and rule != "replace":
                raise Deferred("", now())
            load.merge(db, contents, present)
            files.remove(db, [job.operation.id])
            job.operation.result = result | {"documents_replaced": len(present)} | _imported(contents)

    def _admit(self, contents: Contents, config: BankConfig) -> Row:
        """The slow work, done before any lock is taken."""
        blocked = screen(contents, config)
        if blocked and not contents.rows["documents"]:
            raise InvalidInput("Memory Defense blocked every document, so nothing was imported")
        load.withhold_text(contents, config)
        load.embed(contents, self._encoders.embedder)
        return {"documents_blocked": blocked}

    def _upload(self, job: Job) -> Archive:
        with self._store.read(job.bank) as db:
            if (file := files.find(db, job.operation.id)) is None:
                raise Failed("the uploaded archive is no longer kept; import it again")
        return Archive(file.bytes)

    @contextmanager
    def _tidying_after_failure(self, job: Job) -> Iterator[None]:
        try:
            yield
        except (LeaseLost, Deferred):
            raise
        except Exception as error:
            if job.is_last_attempt(error):
                with job.write() as db:
                    files.remove(db, [job.operation.id])
                self._release(job.payload.get("target"))
            raise

    def _release(self, key: int | None) -> None:
        """Give up a reserved bank, unless someone has begun to use it."""
        if key and (bank := banks.by_key(self._store, key)):
            with self._store.write(bank) as db:
                transfer.remove_if_empty(db)


def expire(store: Store) -> None:
    for kind in files.ARCHIVES:
        before = now() - LIFETIME
        with store.transaction() as connection:
            keys = files.banks_holding(connection, kind, before)
        for bank in filter(None, (banks.by_key(store, key) for key in keys)):
            with store.write(bank) as db:
                files.remove_kind(db, kind, before)


def _reserve(own: Banks, bank_id: str) -> Bank:
    """The target is made at once, and empty, because only the request knows what its caller may create."""
    if own.find(bank_id):
        raise InvalidInput(f"bank {bank_id!r} already exists; name a new one, or merge into it")
    return own.ensure(bank_id)


def _selection(job: Job) -> Selection:
    selection: Selection = adapter(Selection).validate_python(job.payload["selection"])
    return selection


def _bank_row(bank: Bank) -> Row:
    row = {name: getattr(bank, name) for name in ("overrides", "created_at", "last_consolidated_at")}
    return row | {"name": None if bank.name == bank.id else bank.name}


def _read_bank(db: Session, selection: Selection, *, with_encodings: bool = False) -> Contents:
    contents = Contents(transfer.dump(db, selection.parts, with_encodings=with_encodings), _bank_row(db.bank))
    contents.select(selection)
    return contents


def _pack(job: Job, contents: Contents) -> bytes:
    selection = _selection(job)
    is_whole = job.operation.type == EXPORT_BANK and selection.document_ids is None
    manifest = to_hindsight.manifest(job.bank, contents, selection, "bank" if is_whole else "documents")
    return pack([("manifest.json", manifest), *to_hindsight.entries(job.bank, contents), *native.entries(contents)])


def _read_config(archive: Archive, warnings: list[str]) -> Row:
    is_ours = archive.manifest.afterwit_version
    return native.read_bank(archive) if is_ours else from_hindsight_setup.read_bank(archive, warnings)


def _config_for_import(defaults: BankConfig, overrides: Row) -> BankConfig:
    """An archive cannot switch off the defense that would have screened it."""
    config = defaults.with_overrides(updated_overrides({}, overrides))
    if defaults.memory_defense and config.memory_defense:
        return config.model_copy(update={"memory_defense": defaults.memory_defense.joined(config.memory_defense)})
    return config


def _read_archive(archive: Archive, target: Bank) -> Contents:
    contents = native.read(archive) if archive.manifest.afterwit_version else from_hindsight.read(archive, target)
    check(contents)
    if (found := len(contents.rows["documents"])) < (promised := archive.manifest.document_count or 0):
        raise InvalidInput(f"the archive is incomplete: its manifest counts {promised} documents, and it has {found}")
    return contents


def _imported(contents: Contents) -> Row:
    return {f"{name}_imported": number for name, number in contents.counts().items()} | {"warnings": contents.warnings}
