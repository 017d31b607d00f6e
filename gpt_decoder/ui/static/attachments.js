// The documents of the open conversation: attaching them, removing them, and sending them again to a server that forgot.

import { LIMITS } from "./config.js";
import * as conversations from "./conversations.js";
import { onActions, patch, showStatus, tag } from "./dom.js";
import * as files from "./files.js";
import { explain, randomName, Refusal, runJob, upload } from "./jobs.js";
import { inEach, language, say } from "./words.js";

const LONG_TEXT = 3000; // characters; a message of about twice this many no longer fits the chat's context

function chip({ key, name, pages }) {
  const label = say("attachment.remove", { name });
  const remove = tag("button", { type: "button", class: "quiet", "data-action": "detach", "data-key": key, "aria-label": label }, "✕");
  return tag("li", {}, tag("span", { class: "name" }, name), pages > 0 && say("attachment.pages", { count: pages }), remove);
}

function refuseAtOnce({ name, size }, attached) {
  if (!LIMITS.documentTypes.some((type) => name.toLowerCase().endsWith(type))) {
    throw new Refusal(say("document_error.wrong_type", { name }));
  }
  if (size > LIMITS.documentBytes) throw new Refusal(say("document_error.too_big", { name, limit: LIMITS.documentBytes / 1e6 }));
  if (attached.length >= LIMITS.attachments) throw new Refusal(say("document_error.too_many", { limit: LIMITS.attachments }));
}

/** Have the server read and index a file. Gives its number of pages, and of pages with no text. */
async function index({ key, name }, bytes, onStatus, signal) {
  let counts;
  onStatus(say("attachment.reading", { name }));
  const sent = await upload(new File([bytes], "document"), signal);
  await runJob("on_attach", [{ key, name }, sent], (update) => (update.status ? onStatus(update.status) : (counts = update)), signal);
  return counts;
}

export class Attachments {
  #work = Promise.resolve(); // one change at a time, and a question waits for those before it
  #pasted = "";

  constructor(root, fields, talk) {
    Object.assign(this, { root, fields, talk });
    this.status = root.querySelector("#attachment-status");
    const picker = root.querySelector("#attachment-picker");
    picker.addEventListener("change", () => (this.add([...picker.files]), (picker.value = "")));
    onActions(root, {
      attach: () => picker.click(),
      detach: ({ dataset }) => this.#remove(dataset.key),
      "attach-text": () => this.#attachText(),
    });
    this.#acceptDrops();
    fields.control("message").addEventListener("paste", ({ clipboardData }) => {
      const text = clipboardData.getData("text/plain").replace(/\r\n?/g, "\n");
      if (text.length > LONG_TEXT) this.#pasted = text;
    });
    fields.onChange(() => this.draw());
  }

  get #documents() {
    return this.talk.conversation?.documents ?? [];
  }

  draw() {
    patch(this.root.querySelector("#attachments"), this.#documents.map(chip));
    this.root.querySelector("#long-text").hidden = this.fields.get("message").length <= LONG_TEXT;
  }

  /** Gives whether every file was attached. A file that is refused does not stop the others. */
  add(chosen) {
    const { id } = this.talk.conversation;
    return (this.#work = this.#work.then(async () => {
      const [refusals, remarks] = [[], []];
      for (const file of chosen) {
        await this.#addOne(file, id).then((remark) => remark && remarks.push(remark), (error) => refusals.push(explain(error)));
      }
      const said = [...refusals, ...remarks];
      const words = said.length > 0 && inEach((each) => said.map((one) => one[each]).join(" "));
      showStatus(this.status, words, { kind: refusals.length ? "failed" : "stopped" });
      return !refusals.length;
    }));
  }

  async #addOne(file, conversationId) {
    const others = () => this.#documents.filter(({ name }) => name !== file.name); // a new version replaces the old
    refuseAtOnce(file, others());
    const document = { key: randomName(), name: file.name };
    const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Refusal(say("document_error.damaged", document))));
    const { pages, unread } = await index(document, bytes, (words) => showStatus(this.status, words, { kind: "busy" }));
    await files.keep(document.key, bytes);
    if (this.talk.conversation.id !== conversationId) throw new Refusal(say("attachment.left", document));
    this.talk.setDocuments([...others(), { ...document, pages }]);
    return unread > 0 && say("attachment.unread", { name: file.name, count: unread });
  }

  #remove(key) {
    this.talk.setDocuments(this.#documents.filter((document) => document.key !== key));
    showStatus(this.status, null);
    this.root.querySelector("[data-action=attach]").focus();
    this.eraseUnused();
  }

  /** Erase the files that no conversation has any more, here and in the server's memory. */
  eraseUnused() {
    this.#work = this.#work.then(async () => {
      const kept = await files.keys();
      const used = new Set([...this.#documents, ...conversations.everyDocument()].map(({ key }) => key));
      for (const key of kept.filter((each) => !used.has(each))) {
        await files.erase(key);
        runJob("on_detach", [{ key }], () => {}).catch(() => {});
      }
    });
  }

  /** A question that was typed around the pasted text stays in the box. */
  async #attachText() {
    const message = this.fields.get("message");
    const text = this.#pasted && message.includes(this.#pasted) ? this.#pasted : message;
    const named = (number) => say("attachment.pasted", { number })[language];
    let number = 1;
    while (this.#documents.some(({ name }) => name === named(number))) number += 1;
    if (!(await this.add([new File([text], named(number))]))) return;
    this.fields.set({ message: this.fields.get("message").replace(text, "").trim() });
    this.fields.control("message").focus();
  }

  #acceptDrops() {
    const talk = this.root.querySelector("#talk");
    const whenFiles = (act) => (event) => event.dataTransfer.types.includes("Files") && (event.preventDefault(), act(event));
    this.root.addEventListener("dragover", whenFiles(() => talk.classList.add("dropping")));
    this.root.addEventListener("dragleave", () => talk.classList.remove("dropping"));
    this.root.addEventListener("drop", whenFiles(({ dataTransfer }) => {
      talk.classList.remove("dropping");
      this.add([...dataTransfer.files]);
    }));
  }

  /** Run the job that replies. The server lists the documents that it lacks, after a restart or a long pause. */
  async ask(request, onUpdate, signal) {
    await this.#work;
    signal.throwIfAborted();
    const documents = request.alone ? [] : this.#documents;
    const attempt = async () => {
      let lacking = [];
      const update = (news) => (news.missing ? (lacking = news.missing) : onUpdate(news));
      await runJob("on_reply", [{ ...request, documents: documents.map(({ key }) => key) }], update, signal);
      return documents.filter(({ key }) => lacking.includes(key));
    };
    const missing = await attempt();
    for (const document of missing) {
      const bytes = await files.read(document.key);
      if (!bytes) throw new Refusal(say("attachment.lost", document));
      await index(document, bytes, (status) => onUpdate({ status }), signal);
    }
    if (missing.length && (await attempt()).length) throw new Refusal(say("error.busy"));
  }
}
