"""Consolidation with a model: it proposes, and code checks each proposal against the facts."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from afterwit.domain.config import BankConfig
from afterwit.domain.memory import Memory
from afterwit.encoders import Embedder
from afterwit.learn import restate
from afterwit.learn.plan import Batch, Belief, Proof, in_time_order
from afterwit.learn.prompt import Consolidation, ProposedObservation, prompt, schema
from afterwit.llm.models import Task
from afterwit.text.claims import may_replace, objection, same_claim
from afterwit.text.terms import terms
from afterwit.text.tokens import count_tokens

# The prompt's size follows the new facts, whatever the size of the bank.
_SHOWN_PER_FACT = 2
_MOST_CHARACTERS = 1500
_SOURCES_CHECKED = 12


def propose(task: Task, config: BankConfig, embedder: Embedder, batch: Batch, new: list[Memory]) -> None:
    beliefs = _nearest(batch, new)
    asked, shown = prompt(
        config, new, list(zip((each.text for each in beliefs), _sources(config, beliefs), strict=True))
    )
    proposal = task.ask_for(Consolidation, asked, shown, schema(len(new)))
    for each in proposal.observations:
        _weigh(each, beliefs, new, batch, embedder)
    for pair in proposal.replaced:
        facts = [shown[number - 1] for number in {pair.earlier, pair.later} if 0 < number <= len(shown)]
        # The dates say which is the earlier, whatever the model thought.
        if len(facts) == 2 and may_replace(*(each.text for each in in_time_order(*facts))):
            batch.replacements.append(in_time_order(*facts))
        else:
            batch.refused += 1


def _nearest(batch: Batch, new: Sequence[Memory]) -> list[Belief]:
    by_rank = zip_longest(*(batch.nearest[each.number] for each in new))
    numbers = dict.fromkeys(number for rank in by_rank for number in rank if number in batch.beliefs)
    return [batch.beliefs[number or 0] for number in numbers][: max(_SHOWN_PER_FACT * len(new), restate.NEAREST)]


def _sources(config: BankConfig, beliefs: Sequence[Belief]) -> list[list[Memory]]:
    """The newest facts behind each belief, within the bank's budgets."""
    budgets = (
        config.consolidation_source_facts_max_tokens,
        config.consolidation_source_facts_max_tokens_per_observation,
    )
    left, each_budget = (math.inf if budget < 0 else budget for budget in budgets)
    shown: list[list[Memory]] = []
    for belief in beliefs:
        share = each_budget
        shown.append([])
        for fact in reversed(belief.sources):
            if (tokens := count_tokens(fact.text)) > min(left, share):
                break
            shown[-1].append(fact)
            left, share = left - tokens, share - tokens
    return shown


def _weigh(
    proposed: ProposedObservation, beliefs: Sequence[Belief], new: Sequence[Memory], batch: Batch, embedder: Embedder
) -> None:
    belief = beliefs[proposed.existing - 1] if proposed.existing and 0 < proposed.existing <= len(beliefs) else None
    cited = {each.fact: each for each in proposed.evidence if 0 < each.fact <= len(new)}
    text = proposed.text or (belief.text if belief else "")
    proofs, strays = [], []
    for number, citation in cited.items():
        fact = new[number - 1]
        if belief and any(proof.memory is fact for proof in belief.proofs):
            continue
        if not _bears_on(fact, text) or (citation.against and not belief):
            strays.append(fact)
            continue
        quote = citation.quote if citation.quote and citation.quote in fact.text else fact.text
        proofs.append(Proof(fact, quote, "weakens" if citation.against else "supports"))
    accepted = _accept(belief or Belief(""), text, proofs, embedder)
    if accepted and not belief:
        batch.create(accepted)
    # A fact whose observation was refused still becomes one, in its own words.
    for fact in [*strays, *(() if accepted else (proof.memory for proof in proofs))]:
        batch.refused += 1
        if not any(proof.memory is fact for each in (*batch.created, *beliefs) for proof in each.proofs):
            restate.echo(batch, fact)


def _accept(belief: Belief, text: str, proofs: list[Proof], embedder: Embedder) -> Belief | None:
    """Give the belief this wording and these proofs, if its facts bear the wording out."""
    if not proofs or len(text) > _MOST_CHARACTERS:
        return None
    added = [proof.memory for proof in proofs]
    if text != belief.text:
        sources = [*belief.supporters, *added][-_SOURCES_CHECKED:]
        evidence = [each.text + each.date_note for each in sources]
        similarity = _similarity(embedder, text, " ".join(evidence))
        if objection(text, evidence, similarity=similarity, said_at=added[-1].mentioned_at):
            return None
        # A refinement may not drop the old matter for a new one: that would overwrite a belief.
        if belief.text and not all(_bears_on(each, text) for each in belief.supporters[-_SOURCES_CHECKED:]):
            return None
    elif any(_contradicts(proof, text, embedder) for proof in proofs):
        return None
    belief.text = text
    for proof in proofs:
        similarity = _similarity(embedder, text, proof.memory.text)
        restates = proof.stance == "supports" and same_claim(text, proof.memory.text, similarity=similarity)
        belief.proofs.append(Proof(proof.memory, proof.quote, proof.stance, restates))
    return belief


def _contradicts(proof: Proof, text: str, embedder: Embedder) -> bool:
    """Whether what is offered as support is about someone else, or says the opposite."""
    similarity = _similarity(embedder, text, proof.memory.text)
    problem = objection(proof.memory.text, [text], similarity=similarity)
    return proof.stance == "supports" and problem in ("subject", "negation")


def _bears_on(fact: Memory, text: str) -> bool:
    """A shared name alone is not enough."""
    own = set(terms(fact.text))
    return len(own.intersection(terms(text))) >= min(2, len(own))


def _similarity(embedder: Embedder, first: str, second: str) -> float:
    return float(np.dot(*embedder.embed_passages([first, second])))
