"""Further ids that reach a bank."""

from afterwit.server.rest.common import InBank, new_router
from afterwit.server.wire.banks import Alias, AliasList, AliasUpdate
from afterwit.store import bank_aliases
from afterwit.store.session import Session

router = new_router()


@router.get("/aliases")
def list_aliases(bank: InBank) -> AliasList:
    with bank.read() as db:
        return _list(db)


@router.post("/aliases", status_code=201)
def add_alias(bank: InBank, request: Alias) -> AliasList:
    # Otherwise a key could take a name that another key's next bank will use, and receive that bank's memories.
    bank.banks.grant.require_bank(request.alias)
    with bank.write() as db:
        bank_aliases.add(db, request.alias)
        bank_aliases.set_primary(db, request.alias, request.primary)
        return _list(db)


@router.patch("/aliases/{alias}")
def update_alias(bank: InBank, alias: str, update: AliasUpdate) -> AliasList:
    with bank.write() as db:
        bank_aliases.set_primary(db, alias, update.primary)
        return _list(db)


@router.delete("/aliases/{alias}")
def remove_alias(bank: InBank, alias: str) -> AliasList:
    with bank.write() as db:
        bank_aliases.remove(db, alias)
        return _list(db)


def _list(db: Session) -> AliasList:
    aliases = [Alias(alias=alias, primary=primary) for alias, primary in bank_aliases.every(db).items()]
    return AliasList(bank_id=db.bank.id, aliases=aliases)
