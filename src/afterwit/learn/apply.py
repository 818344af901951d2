"""Writing a batch's changes. An observation only ever gains evidence or wording, and each change joins its history."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from afterwit.domain.errors import InvalidInput
from afterwit.domain.memory import Change, Link, Memory, Revision, Trait
from afterwit.domain.scopes import Scope
from afterwit.learn.plan import Batch, Belief
from afterwit.retain import supersede
from afterwit.store import links, memories, observations
from afterwit.store.session import Write

_READ_BY_PLANS = ("text", "tags", "observation_scopes", "date", "invalidated_at", "extracted_at", "expires_at")


def apply(db: Write, batch: Batch) -> Counter[str] | None:
    """None if something that the plan read has changed since, in which case nothing is written."""
    if not _still_holds(db, batch):
        return None
    observations.dequeue(db, batch.scope, [each.number for each in batch.memories])
    changed = [belief for belief in batch.beliefs.values() if belief.proofs]
    created = [(_new_observation(db, batch.scope, belief), belief) for belief in batch.created]
    revised = [(_revised(db, belief), belief) for belief in changed]
    both = [*created, *revised]
    restating = {number: each.claim for each, belief in both for number in _claim(each, belief)}

    memories.add(db, ((each, belief.encoding) for each, belief in created if belief.encoding))
    memories.save(db, (each for each, _ in revised))
    memories.save_encodings(db, {each.number: belief.encoding for each, belief in revised if belief.encoding})
    memories.save_claims(db, restating)
    proofs = ((each, proof) for each, belief in both for proof in belief.proofs)
    links.add_missing(db, (Link(each.number, proof.memory.number, proof.stance, proof.quote) for each, proof in proofs))
    links.add_missing(db, (Link(later.number, earlier.number, "updates") for earlier, later in batch.updates))
    superseded = sum(_supersede(db, earlier.number, later.number) for earlier, later in batch.replacements)
    doubtful = (
        each for each, belief in both if each.superseded_at or all(fact.superseded_at for fact in belief.supporters)
    )
    supersede.follow_supports(db, [each.number for each in doubtful])
    counts = {"observations_created": len(created), "observations_updated": len(revised), "superseded": superseded}
    return Counter(counts | {"processed": len(batch.memories), "refused": batch.refused})


def _still_holds(db: Write, batch: Batch) -> bool:
    read = [
        *batch.memories,
        *(each for belief in batch.beliefs.values() for each in (belief.stored, *belief.sources) if each),
    ]
    stored = memories.by_number(db, {each.number for each in read})
    for belief in batch.beliefs.values():
        if belief.stored and belief.stored.number in stored:
            belief.stored = stored[belief.stored.number]
    return all(
        each.number in stored
        and all(getattr(each, name) == getattr(stored[each.number], name) for name in _READ_BY_PLANS)
        for each in read
    )


def _new_observation(db: Write, scope: Scope, belief: Belief) -> Memory:
    first = belief.proofs[0]
    observation = Memory(text=belief.text, number=db.next_number(), kind="observation", type="observation", tags=scope)
    observation.traits, observation.proof_count = (Trait.NOTE | Trait.DERIVED).value, 0
    if first.restates or len(belief.proofs) == 1:
        source = first.memory
        observation.origin, observation.speaker, observation.date_note = source.number, source.speaker, source.date_note
        observation.occurred_start, observation.occurred_end = source.occurred_start, source.occurred_end
    _count_in(observation, belief)
    return observation


def _revised(db: Write, belief: Belief) -> Memory:
    assert belief.stored is not None
    observation = replace(belief.stored, text=belief.text)
    _count_in(observation, belief)
    change: Change = "strengthened" if observation.doubt_count == belief.stored.doubt_count else "weakened"
    if belief.text != belief.stored.text:
        change = "refined"
        observation.origin, observation.claim, observation.speaker, observation.date_note = None, 0, None, ""
        observation.occurred_start = observation.occurred_end = None
        observation.mentioned_at = max(
            (each.mentioned_at for each in belief.supporters if each.mentioned_at), default=None
        )
    sources = [proof.memory.id for proof in belief.proofs]
    observations.record(
        db, [Revision(memory=observation.number, change=change, previous_text=belief.stored.text, source_ids=sources)]
    )
    return observation


def _count_in(observation: Memory, belief: Belief) -> None:
    stances = Counter(proof.stance for proof in belief.proofs)
    observation.proof_count += stances["supports"]
    observation.doubt_count += stances["weakens"]
    added = [proof.memory for proof in belief.proofs]
    observation.expires_at = min((each.expires_at for each in (observation, *added) if each.expires_at), default=None)
    # An echo has held since it was first said; a synthesis only since the last of its facts.
    said = [each.mentioned_at for each in (observation, *added) if each.mentioned_at]
    observation.mentioned_at = (min if observation.origin else max)(said, default=None)


def _claim(observation: Memory, belief: Belief) -> list[int]:
    """The memories that restate the observation, which recall is to show as one."""
    restating = {proof.memory.number for proof in belief.proofs if proof.restates}
    if not restating - {observation.origin}:
        return []
    is_first_repeat = not observation.claim
    observation.claim = observation.claim or observation.number
    return [*restating, *([observation.origin] if is_first_repeat and observation.origin else [])]


def _supersede(db: Write, earlier: int, later: int) -> bool:
    stored = memories.by_number(db, [earlier, later])
    # A caller's word, or a successor nearer in time, stands.
    since, proposed = stored[earlier].superseded_at, stored[later].date
    if since is None or (proposed and proposed < since):
        with suppress(InvalidInput):
            supersede.supersede(db, stored[earlier], stored[later])
            return True
    return False
