// Conversations as the browser keeps them: {id, updated, model, system, exchanges: [{question, reply}]}.
// Each has a key of its own, so that two windows do not write over each other's.

import { LIMITS } from "./config.js";
import { shortened } from "./fields.js";
import { randomName } from "./jobs.js";
import * as store from "./store.js";
import { isWords, language, say } from "./words.js";

const KEY = "conversation.";
const text = (value) => (typeof value === "string" ? value : "");

export function blank() {
  return { id: randomName(), updated: 0, model: "", system: "", exchanges: [] };
}

function checkedReply(reply) {
  return {
    text: text(reply?.text),
    thought: text(reply?.thought),
    written: text(reply?.written),
    plain: reply?.plain === true,
    ending: ["eos", "stop", "length", "stopped"].includes(reply?.ending) ? reply.ending : "",
    figures: isWords(reply?.figures) && reply.figures,
    dropped: Number.isInteger(reply?.dropped) ? reply.dropped : 0,
  };
}

export function load(id) {
  const stored = store.read(KEY + id);
  if (!Array.isArray(stored?.exchanges)) return null;
  const exchanges = stored.exchanges
    .filter((exchange) => text(exchange?.question))
    .map(({ question, reply }) => ({ question, reply: checkedReply(reply) }));
  const [model, system] = [text(stored.model), text(stored.system)];
  return exchanges.length ? { id, updated: Number(stored.updated) || 0, model, system, exchanges } : null;
}

/** The newest first. */
export function all() {
  const loaded = store.keys(KEY).map((key) => load(key.slice(KEY.length)));
  return loaded.filter(Boolean).sort((one, other) => other.updated - one.updated);
}

export function remove({ id }) {
  store.write(KEY + id, null);
}

export function save(conversation) {
  store.write(KEY + conversation.id, conversation.exchanges.length ? conversation : null);
  if (store.keys(KEY).length > LIMITS.conversations) all().slice(LIMITS.conversations).forEach(remove);
}

export function watch(changed) {
  store.watch(KEY, (key) => changed(key.slice(KEY.length)));
}

export function title({ exchanges }) {
  return shortened(exchanges[0].question);
}

/** Thinking is left out: a model does not see its own in later turns. */
export function messages(exchanges) {
  return exchanges.flatMap(({ question, reply }) => [
    { role: "user", content: question },
    { role: "assistant", content: reply.text },
  ]);
}

/** The newest messages that one request can hold. The model's context is far shorter than either limit. */
export function newest(all) {
  let kept = all;
  const tooLarge = () => new Blob([JSON.stringify(kept)]).size > LIMITS.requestBytes / 2;
  while (kept.length > LIMITS.messages || (kept.length > 2 && tooLarge())) kept = kept.slice(2);
  return kept;
}

/** One line of what `gpt-decoder train` reads. */
export function asJsonLines({ system, exchanges }) {
  const opening = system ? [{ role: "system", content: system }] : [];
  return `${JSON.stringify({ messages: [...opening, ...messages(exchanges)] })}\n`;
}

export function asMarkdown({ system, exchanges }) {
  const section = (key, body) => `## ${say(key)[language]}\n\n${body}\n`;
  // A reply that was cut inside a block of code would swallow all that follows.
  const closed = (body) => (body.match(/^ *```/gm)?.length % 2 ? `${body}\n\`\`\`` : body);
  const turns = exchanges.flatMap(({ question, reply }) => [
    section("chat.you", closed(question)),
    section("app.model", closed(reply.text)),
  ]);
  return [...(system ? [section("chat.system", system)] : []), ...turns].join("\n");
}
