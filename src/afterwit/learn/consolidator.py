"""The job that consolidates a bank's new memories, a batch at a time."""

import math
from collections import Counter
from dataclasses import replace

from afterwit.domain.bank import Bank
from afterwit.domain.config import BankConfig
from afterwit.domain.errors import Deferred, Unavailable
from afterwit.domain.filters import Filter, Tags
from afterwit.domain.memory import Memory
from afterwit.domain.scopes import Scope
from afterwit.domain.time import now
from afterwit.encoders.models import Encoders
from afterwit.index.encoding import encode
from afterwit.index.indexes import Indexes
from afterwit.index.similar import similar
from afterwit.jobs.job import Job
from afterwit.learn import restate, schedule
from afterwit.learn.apply import apply
from afterwit.learn.plan import Batch, Belief
from afterwit.learn.propose import propose
from afterwit.llm.models import Models, Task
from afterwit.llm.reply import BadReply, CutShort
from afterwit.retain import pending
from afterwit.store import links, memories, observations
from afterwit.store.session import Session
from afterwit.text.claims import states_a_claim
from afterwit.text.tokens import count_tokens

_BATCH_WITHOUT_A_MODEL = 100
_SOURCES_READ = 12


class Consolidator:
    def __init__(self, indexes: Indexes, encoders: Encoders, models: Models) -> None:
        self._indexes = indexes
        self._encoders = encoders
        self._models = models
        self._has_model = models.has("consolidation")

    def run(self, job: Job) -> None:
        config, result = job.bank.config, job.operation.result
        only = [tuple(scope) for scope in job.payload["scopes"]] if "scopes" in job.payload else None
        size = result.get(
            "batch_size", config.consolidation_llm_batch_size if self._has_model else _BATCH_WITHOUT_A_MODEL
        )
        # What arrives from here on is another job's, so that steady writing cannot keep mental models waiting.
        if "up_to" not in result:
            with job.store.read(job.bank) as db:
                result["up_to"] = observations.newest(db)
        done = 0
        while config.enable_observations and done < config.consolidation_max_memories_per_round:
            with job.store.read(job.bank) as db:
                waiting = observations.next_batch(db, size, result["up_to"], only)
            if waiting is None:
                break
            try:
                self._consolidate(job, *waiting)
                done += len(waiting[1])
            except Unavailable as error:
                if not isinstance(error, CutShort) or len(waiting[1]) == 1:
                    self._give_up_if_last(job, error, *waiting)
                    raise
                size = result["batch_size"] = len(waiting[1]) // 2
        else:
            if config.enable_observations:
                raise Deferred("", now())
        with job.complete() as db:
            schedule.after_consolidation(db)
            more = config.enable_observations and config.enable_auto_consolidation
            if more and observations.next_batch(db, 1, None, None):
                pending.consolidate(db)

    def _give_up_if_last(self, job: Job, error: Unavailable, scope: Scope, numbers: list[int]) -> None:
        """Set a batch aside once its retries are spent, so that it cannot hold up the rest for ever."""
        if job.is_last_attempt(error):
            with job.write() as db:
                observations.mark_failed(db, scope, numbers)
                # After a bad reply other batches may go well. After an outage they wait for the next retain.
                if isinstance(error, BadReply) and observations.next_batch(db, 1, None, None):
                    pending.consolidate(db)

    def _consolidate(self, job: Job, scope: Scope, numbers: list[int]) -> None:
        config = job.bank.config.for_scope(scope)
        batch = self._read(job.bank, config, scope, numbers)
        claims = [each for each in batch.memories if each.number in batch.nearest]
        if self._has_model:
            # A restatement needs no model, unless it brings back a belief that had been superseded.
            current = replace(
                batch, beliefs={n: b for n, b in batch.beliefs.items() if b.stored and not b.stored.superseded_at}
            )
            if new := [each for each in claims if not restate.strengthen(current, each)]:
                task = Task(self._models, job.bank, "consolidation", "consolidation", job.operation.id)
                propose(task, config, self._encoders.embedder, batch, new)
        else:
            for memory in claims:
                is_repeat = restate.strengthen(batch, memory)
                restate.note_updates(batch, memory)
                if not is_repeat:
                    restate.echo(batch, memory)
        self._encode(batch)
        with job.write() as db:
            counts = apply(db, batch) or Counter()
        result = job.operation.result
        result.update({name: result.get(name, 0) + count for name, count in counts.items()})

    def _read(self, bank: Bank, config: BankConfig, scope: Scope, numbers: list[int]) -> Batch:
        with self._models.store.read(bank) as db:
            stored = memories.by_number(db, numbers)
            found = sorted(stored.values(), key=lambda each: each.number)
            encodings = memories.encodings(db, numbers)
            limit = config.max_observations_per_scope
            room = math.inf if limit < 0 else limit - observations.count_in(db, scope)
        claims = [each.number for each in found if each.number in encodings and states_a_claim(each.text)]
        wanted = Filter(tags=Tags(frozenset(scope), "exact"), types=("observation",))
        with self._indexes.current(bank, self._encoders.embedder) as (index, db):
            near = similar(
                index, wanted, [encodings[each] for each in claims], restate.NEAREST, by_meaning=self._has_model
            )
        if not self._has_model:
            near = [restate.worth_comparing(stored[each], own) for each, own in zip(claims, near, strict=True)]
        with self._models.store.read(bank) as db:
            beliefs = _beliefs(db, {number for each in near for number in each}, found)
        return Batch(scope, found, encodings, beliefs, dict(zip(claims, near, strict=True)), room)

    def _encode(self, batch: Batch) -> None:
        beliefs = (*batch.created, *batch.beliefs.values())
        worded = [each for each in beliefs if not each.encoding and each.text != (each.stored and each.stored.text)]
        for belief, encoding in zip(
            worded, encode(self._encoders.embedder, [Memory(text=each.text) for each in worded]), strict=True
        ):
            belief.encoding = encoding
        for belief in (each for each in batch.created if each.encoding):
            assert belief.encoding is not None
            tokens = count_tokens(belief.text + belief.proofs[0].memory.date_note)
            belief.encoding = replace(belief.encoding, tokens=tokens)


def _beliefs(db: Session, numbers: set[int], batch: list[Memory]) -> dict[int, Belief]:
    """Those that already count one of the batch are left out, so that no memory is counted twice."""
    counted = {link.source for link in links.arriving(db, [each.number for each in batch], "supports", "weakens")}
    supports = links.newest_leaving(db, numbers - counted, "supports", _SOURCES_READ)
    stored = memories.by_number(db, {*numbers, *(link.target for link in supports)})
    return {
        number: Belief(
            stored[number].text, stored[number], [stored[link.target] for link in own if link.target in stored]
        )
        for number, own in links.by_source(supports).items()
        if number in stored
    }
