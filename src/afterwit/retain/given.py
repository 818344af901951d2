"""Facts that callers extracted themselves. They cite the item's content, and are taken on the caller's word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from afterwit.domain.errors import InvalidInput
from afterwit.domain.memory import Memory, Trait
from afterwit.retain import withdraw
from afterwit.retain.draft import Draft, NewMemory, Part
from afterwit.retain.facts import NewFact, add_facts, fact_from, likeliest_sources, place
from afterwit.store import memories
from afterwit.store.session import Write
from afterwit.text.names import Name


@dataclass(frozen=True, slots=True)
class Given:
    fact: NewFact
    source: NewMemory


def read_given(drafts: Sequence[Draft]) -> list[Given]:
    return [given for draft in drafts for part in draft.parts if part.item.facts for given in _of_part(part)]


def _of_part(part: Part) -> Iterator[Given]:
    by_id = {new.memory.id: new for new in part.passages if not new.memory.traits & Trait.SYSTEM}
    if not by_id:
        raise InvalidInput("the content holds no passage for the facts to cite")
    passages = [new.memory for new in by_id.values()]
    for given in {given.text: given for given in part.item.facts}.values():
        source = likeliest_sources(given.text, passages)[0]
        fact = fact_from(given.text, [source])
        fact.new.names = [Name(name, "CONCEPT") for name in given.entities]
        memory = fact.new.memory
        memory.type = given.type or memory.type
        if start := given.occurred_start or given.occurred_end:
            memory.occurred_start, memory.occurred_end, memory.date_note = start, given.occurred_end or start, ""
        yield Given(fact, by_id[source.id])


def write_given(db: Write, drafts: Sequence[Draft], given: Sequence[Given]) -> list[Memory]:
    """An item's facts replace those that its passages had; one with the same text stays as it is."""
    passages = [
        new.memory.number for draft in drafts for part in draft.parts if part.item.facts for new in part.passages
    ]
    stored = memories.by_number(db, withdraw.citing(db, passages)).values()
    old = {(fact.document_id, fact.digest): fact.number for fact in stored}
    fresh, kept = [], set()
    for each in given:
        each.fact.sources = [each.source.memory]
        place(memory := each.fact.new.memory, each.fact.sources)
        if number := old.get((memory.document_id, memory.digest)):
            kept.add(number)
        else:
            fresh.append(each.fact)
    add_facts(db, fresh)
    withdraw.delete_memories(db, {fact.number for fact in stored} - kept)
    return [fact.new.memory for fact in fresh]
