// The TypeScript client, loaded from the environment that the first argument names.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

const { HindsightClient } = createRequire(join(process.argv[2], "package.json"))("@vectorize-io/hindsight-client");

const baseUrl = new URL(process.env.AFTERWIT_URL).origin;
const client = new HindsightClient({ baseUrl });
const FACT = "Mira keeps her bees on a rooftop in Porto.";
const QUESTION = "Where does Mira keep her bees?";

/** What the server really holds, read without the client under test. */
const stored = async (path) => (await fetch(`${baseUrl}/v1/default/banks${path}`)).json();

async function eventually(condition) {
  const deadline = Date.now() + 30_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, "the condition never held");
    await setTimeout(50);
  }
}

test("what is retained is recalled and reflected on", async () => {
  const bank = randomUUID();
  const timestamp = new Date("2025-03-01T10:00:00Z");
  await client.retain(bank, FACT, { documentId: "mira", tags: ["hive"], metadata: { by: "node" }, timestamp });
  await client.retain(bank, "Mira keeps her spare bees in Braga.", { tags: ["other"] });
  assert.equal((await stored(`/${bank}/documents/mira`)).original_text, FACT);

  const { results } = await client.recall(bank, QUESTION, { tags: ["hive"], types: ["world", "experience"] });
  assert.deepEqual(
    results.map((result) => [result.text, result.metadata, new Date(result.mentioned_at)]),
    [[FACT, { by: "node" }, timestamp]],
  );

  const answer = await client.reflect(bank, QUESTION, { tags: ["hive"], includeFacts: true });
  assert.ok(answer.text.includes(FACT));
  assert.ok(answer.based_on.memories.some((memory) => memory.text === FACT));
});

test("a batch is retained in the background, and a document is deleted", async () => {
  const bank = randomUUID();
  const items = [
    { content: FACT, document_id: "mira" },
    { content: "Jonas repairs violins.", document_id: "jonas" },
  ];
  const { operation_id } = await client.retainBatch(bank, items, { async: true });
  await eventually(async () => (await stored(`/${bank}/operations/${operation_id}`)).status === "completed");
  assert.equal((await client.getDocument(bank, "mira")).original_text, FACT);

  await client.deleteDocument(bank, "mira");
  const memories = await client.listMemories(bank);
  assert.deepEqual(new Set(memories.items.map((memory) => memory.text)), new Set(["Jonas repairs violins."]));
});

test("a bank is created, configured and deleted", async () => {
  const bank = randomUUID();
  await client.createBank(bank, { reflectMission: "Track the hives" });
  await client.updateBankConfig(bank, { dispositionSkepticism: 5 });
  await client.createDirective(bank, "Units", "Use metric units.");
  const profile = await client.getBankProfile(bank);
  assert.deepEqual([profile.mission, profile.disposition.skepticism], ["Track the hives", 5]);
  assert.equal((await stored(`/${bank}/directives`)).items[0].content, "Use metric units.");

  await client.deleteBank(bank);
  assert.ok((await stored("")).banks.every((each) => each.bank_id !== bank));
});

test("a mental model is written from memory", async () => {
  const bank = randomUUID();
  await client.retain(bank, FACT);
  await client.createMentalModel(bank, "Hives", QUESTION, { id: "hives" });
  await eventually(async () => (await client.getMentalModel(bank, "hives")).content?.includes(FACT));
});

test("bad input is an error that names the cause", async () => {
  await assert.rejects(client.recall(randomUUID(), QUESTION, { budget: "enormous" }), /budget/);
});
