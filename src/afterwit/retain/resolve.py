"""Finding the names in memories and resolving them to the bank's entities."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence

from afterwit.domain import limits
from afterwit.domain.entity import Entity
from afterwit.domain.memory import Mention
from afterwit.encoders import Embedder
from afterwit.index.encoding import encode
from afterwit.retain.draft import NewMemory
from afterwit.store import entities
from afterwit.store.session import Session, Write
from afterwit.text.names import Name, candidate_keys, find_names, name_key, short_key

# These say what a speaker is, not who.
_ROLES = {"user", "human", "assistant", "ai", "agent", "bot", "model", "system", "developer", "tool", "function"}


def known_keys(db: Session, new: Iterable[NewMemory]) -> set[str]:
    keys = set().union(*(candidate_keys(each.memory.text) for each in new))
    known = {key for entity in entities.called(db, keys) for key in (entity.key, entity.short_key) if key}
    return known | entities.aliased(db, keys).keys()


def prepare(embedder: Embedder, new: Sequence[NewMemory], known: set[str]) -> None:
    """Give memories their names and encodings."""
    find_all_names(new, known)
    for each, encoding in zip(new, encode(embedder, [each.memory for each in new]), strict=True):
        each.encoding = encoding


def find_all_names(new: Iterable[NewMemory], known: set[str]) -> None:
    """A name met earlier, in this request or before it, is recognised from then on in any case."""
    for each in new:
        each.names += [Name(given.name, given.kind) for given in each.item.entities] if each.item else []
        if each.finds_names:
            speaker = each.memory.speaker if each.memory.kind == "passage" else None
            names = [Name(speaker, "PERSON")] if speaker else []
            names += find_names(each.memory.text.removeprefix(f"{speaker}: "), known)
            each.names += names
            known.update(key for name in names for key in (name_key(name.text), short_key(name)) if key)


def record_mentions(db: Write, new: Sequence[NewMemory], existing: Collection[tuple[int, int]] = ()) -> None:
    """`existing` holds the pairs of memory and entity that are already stored."""
    resolver = Resolver(db, [name for each in new for name in each.names])
    for each in new:
        literal = {given.name for given in each.item.entities} if each.item and not each.item.resolve_entities else ()
        for name in (name for name in each.names if name_key(name.text) not in _ROLES):
            resolver.mention(each.memory.number, name, literal=name.text in literal)
    resolver.save(set(existing))


class Resolver:
    """Two names are one entity if their keys are equal, or if one is the short form of the other and of no third.

    Nothing is merged on likeness of spelling: "Gate 14" and "Gate 15" are as alike as a name and its typo.
    """

    def __init__(self, db: Write, names: Iterable[Name]) -> None:
        self._db = db
        self._by_key: dict[str, Entity] = {}
        self._by_short_key: dict[str, list[Entity]] = defaultdict(list)
        self._created: dict[int, Entity] = {}
        self._changed: dict[int, Entity] = {}
        self._mentions: dict[tuple[int, int], Mention] = {}
        keys = {key for name in set(names) for key in (_key(name), short_key(name)) if key}
        for entity in entities.called(db, keys):
            self._file(entity)
        self._by_key |= entities.aliased(db, keys)

    def mention(self, memory: int, name: Name, *, literal: bool = False) -> None:
        key = _key(name)
        if key:
            entity = self._by_key.get(key) or (None if literal else self._alias_of(name, key)) or self._create(name)
            self._improve(entity, name, key)
            earlier = self._mentions.get((memory, entity.number))
            if earlier is None or len(key) > len(earlier.key):
                self._mentions[memory, entity.number] = Mention(memory, entity.number, name.text, key)

    def save(self, existing: Container[tuple[int, int]] = ()) -> None:
        entities.add(self._db, self._created.values())
        entities.save(self._db, (entity for entity in self._changed.values() if entity.number not in self._created))
        entities.add_mentions(self._db, (each for pair, each in self._mentions.items() if pair not in existing))

    def _alias_of(self, name: Name, key: str) -> Entity | None:
        longer = self._by_short_key[key]
        if len(longer) == 1 and name.kind in (longer[0].kind, "CONCEPT"):
            return longer[0]
        short = short_key(name)
        shorter = self._by_key.get(short) if short and not self._by_short_key[short] else None
        if shorter and shorter.kind in (name.kind, "CONCEPT"):
            del self._by_key[shorter.key]
            shorter.name, shorter.kind, shorter.key, shorter.short_key = name.text, name.kind, key, short
            self._changed[shorter.number] = self._file(shorter)
            return shorter
        return None

    def _create(self, name: Name) -> Entity:
        number = self._db.next_number()
        entity = Entity(number=number, name=name.text, kind=name.kind, key=_key(name), short_key=short_key(name))
        self._created[number] = entity
        return self._file(entity)

    def _improve(self, entity: Entity, name: Name, key: str) -> None:
        """A later mention may bring the capitals or the kind that the first lacked."""
        if entity.key == key and entity.name.islower() and name.text.istitle():
            entity.name = name.text
            self._changed[entity.number] = entity
        if entity.key == key and entity.kind == "CONCEPT" != name.kind:
            entity.kind, entity.short_key = name.kind, short_key(name)
            self._changed[entity.number] = self._file(entity)

    def _file(self, entity: Entity) -> Entity:
        self._by_key[entity.key] = entity
        if entity.short_key:
            self._by_short_key[entity.short_key].append(entity)
        return entity


def _key(name: Name) -> str:
    return name_key(name.text)[: limits.ENTITY_CHARACTERS]
