// Conversations as the browser keeps them: {id, updated, model, system, documents, exchanges}.
// A document is {key, name, pages}, and files.js keeps its file.
// An exchange is {question, reply, before, after}. The last two list its other versions, each a {question, reply}.
// Each conversation has a key of its own, so that two windows do not write over each other's.

import { LIMITS } from "./config.js";
import { shortened } from "./fields.js";
import { randomName } from "./jobs.js";
import { checkedSource } from "./sources.js";
import * as store from "./store.js";
import { isWords } from "./words.js";

const KEY = "conversation.";
const DELETED = "chat.deleted"; // a list of deletions, each a list of conversations
export const DRAFT_DOCUMENTS = "chat.draft_documents"; // attached to a conversation that has no question yet
const text = (value) => (typeof value === "string" ? value : "");
const list = (value) => (Array.isArray(value) ? value : []);

export function blank() {
  return { id: randomName(), updated: 0, model: "", system: "", documents: [], exchanges: [] };
}

export function checkedDocuments(documents) {
  const named = list(documents).filter((each) => text(each?.key) && text(each.name));
  return named.map(({ key, name, pages }) => ({ key, name, pages: Number(pages) || 0 }));
}

/** Those of every conversation that is stored, that can be restored, or that is about to begin. */
export function everyDocument() {
  const stored = [...all(), ...deletions().flat()].flatMap(({ documents }) => documents);
  return [...stored, ...store.readAll(DRAFT_DOCUMENTS).flatMap(checkedDocuments)];
}

/** `system` is the conversation's. It stands in for that of a reply from before each reply kept its own. */
function checkedReply(reply, system) {
  return {
    text: text(reply?.text),
    thought: text(reply?.thought),
    written: text(reply?.written),
    plain: reply?.plain === true,
    system: text(reply?.system ?? (reply?.plain ? "" : system)),
    ending: ["eos", "stop", "length", "stopped"].includes(reply?.ending) ? reply.ending : "",
    figures: isWords(reply?.figures) && reply.figures,
    dropped: Number.isInteger(reply?.dropped) ? reply.dropped : 0,
    source: checkedSource(reply?.source),
    alone: reply?.alone === true, // the visitor asked for it without the documents
  };
}

function checked(id, stored) {
  const [model, system] = [text(stored?.model), text(stored?.system)];
  const asked = (all) => list(all).filter((each) => text(each?.question));
  const version = ({ question, reply }) => ({ question, reply: checkedReply(reply, system) });
  const exchanges = asked(stored?.exchanges).map((each) => ({
    ...version(each),
    before: asked(each.before).map(version),
    after: asked(each.after).map(version),
  }));
  const documents = checkedDocuments(stored?.documents);
  return exchanges.length ? { id, updated: Number(stored.updated) || 0, model, system, documents, exchanges } : null;
}

export function load(id) {
  return checked(id, store.read(KEY + id));
}

/** The newest first. */
export function all() {
  const loaded = store.keys(KEY).map((key) => load(key.slice(KEY.length)));
  return loaded.filter(Boolean).sort((one, other) => other.updated - one.updated);
}

export function save(conversation) {
  store.write(KEY + conversation.id, conversation.exchanges.length ? conversation : null);
}

/** What can still be restored, the latest deletion last. It is kept until this window is closed. */
export function deletions() {
  const each = (deleted) => list(deleted).map((stored) => checked(text(stored?.id), stored)).filter(Boolean);
  return list(store.read(DELETED)).map(each).filter((deleted) => deleted.length);
}

export function remove(deleted) {
  store.writeHere(DELETED, [...deletions(), deleted]);
  for (const { id } of deleted) store.write(KEY + id, null);
}

/** Undo the latest deletion, and return its conversations. */
export function restore() {
  const left = deletions();
  const restored = left.pop().map((each) => (load(each.id) ? { ...each, id: randomName() } : each));
  restored.forEach(save);
  store.writeHere(DELETED, left);
  return restored;
}

export function forgetDeleted() {
  store.writeHere(DELETED, null);
}

export function watch(changed) {
  store.watch(KEY, (key) => changed(key.slice(KEY.length)));
}

export function title({ exchanges }) {
  return shortened(exchanges[0].question);
}

/** Every version of an exchange, the oldest first. */
export function versions({ question, reply, before, after }) {
  return [...before, { question, reply }, ...after];
}

export function isWhole(reply) {
  return ["eos", "stop"].includes(reply.ending);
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
