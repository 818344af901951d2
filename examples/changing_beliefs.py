"""An agent's beliefs over a month of input. It needs no language model, and keeps nothing.

Run it with `python examples/changing_beliefs.py`.
"""

from tempfile import TemporaryDirectory

from afterwit import Afterwit

BANK = "team"
QUESTION = "Where does Mira work?"


def hear(memory: Afterwit, day: int, text: str) -> str:
    """Retain a note from that day of March, let the bank learn from it, and give the id of its memory."""
    print(f"  March {day}: {text}")
    document_id = f"note-{day}"
    memory.retain(BANK, text, document_id=document_id, timestamp=f"2025-03-{day:02}")
    memory.operations.settle(BANK)
    return memory.memories.list(BANK, document_id=document_id, kind="passage").items[0].id


def show_beliefs(memory: Afterwit) -> None:
    for belief in sorted(memory.observations.list(BANK).items, key=lambda each: each.text):
        state = "superseded" if belief.superseded_at else "current"
        print(f"  belief ({state}, proofs: {belief.proof_count}): {belief.text}")


def ask(memory: Afterwit, as_of: str | None = None) -> None:
    best = memory.recall(BANK, QUESTION, as_of=as_of).results[0]
    print(f"  {QUESTION} ({f'as of {as_of}' if as_of else 'today'}) {best.text}")


def show_model(memory: Afterwit) -> None:
    earlier = [each.previous_content for each in reversed(memory.mental_models.history(BANK, "work"))]
    for number, text in enumerate([*earlier, memory.mental_models.get(BANK, "work").content], 1):
        print(f"  Edition {number}:", *filter(None, text.splitlines()), sep="\n    ")


def main(memory: Afterwit) -> None:
    print("1. A restatement strengthens a belief")
    old_job = [hear(memory, 3, "Mira works at Halden Labs.")]
    hear(memory, 5, "Orlo is allergic to peanuts.")
    old_job.append(hear(memory, 10, "Mira still works at Halden Labs."))
    show_beliefs(memory)
    memory.mental_models.create(BANK, "Work", QUESTION, id="work", trigger={"refresh_after_consolidation": True})
    memory.operations.settle(BANK)

    print("\n2. A new job ranks first, but nothing is retired on a guess")
    new_job = hear(memory, 24, "Mira works at Brightwater.")
    show_beliefs(memory)
    ask(memory)
    ask(memory, as_of="2025-03-15")

    print("\n3. The agent states that the new job replaced the old one")
    for memory_id in old_job:
        memory.memories.supersede(BANK, memory_id, by=new_job)
    hear(memory, 31, "Mira leads the sensor team at Brightwater.")
    show_beliefs(memory)

    print("\n4. The mental model has followed, and keeps its history")
    show_model(memory)

    print("\n5. Forgetting reaches the beliefs, the mental model and its history")
    receipt = memory.forget(BANK, entities=["Halden Labs"])
    print(f"  Forgot documents: {receipt.documents}, memories: {receipt.memories}, beliefs: {receipt.observations}")
    memory.operations.settle(BANK)
    show_beliefs(memory)
    show_model(memory)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Afterwit(folder) as client:
        main(client)
