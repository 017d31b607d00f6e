// The open conversation: asking, stopping, editing and undoing, without ever dropping what the visitor wrote.

import * as conversations from "./conversations.js";
import { showStatus } from "./dom.js";
import { explain } from "./jobs.js";
import * as store from "./store.js";
import { Transcript } from "./transcript.js";
import { say } from "./words.js";

const OPEN = "chat.open";
const UNSENT = "chat.unsent"; // a text that has left the box, and is in no conversation yet
const UNUSED_SYSTEM = "chat.unused_system"; // a system prompt that an opened conversation's has replaced
const SAVE_EVERY = 2000; // milliseconds, while a reply streams

export class Talk {
  #asking = null;
  #editing = null;
  attachments; // it sends each request, with the conversation's documents

  /** settings(): the rest of a request. changed(): called when the conversation, or whether it is busy, has changed. */
  constructor(root, fields, settings, changed) {
    Object.assign(this, { root, fields, settings, changed });
    this.transcript = new Transcript(root);
    this.status = root.querySelector("#chat-status");
    root.addEventListener("input", ({ target }) => target.id === "editor" && store.writeOwn(UNSENT, target.value));
    addEventListener("pagehide", () => this.#asking?.replied && this.#save());
    fields.onChange((names) => names.some((name) => ["system_prompt", "model"].includes(name)) && this.#remember());
  }

  /** Open what this window had open. A new window starts from the one that was used last. */
  resume() {
    const unsent = store.readOwn(UNSENT);
    const documents = conversations.checkedDocuments(store.readOwn(conversations.DRAFT_DOCUMENTS));
    this.open(conversations.load(store.readOwn(OPEN)) ?? { ...conversations.blank(), documents });
    if (typeof unsent === "string") this.#giveBack(unsent);
  }

  /** These are written together, so that no window opens one conversation with the system prompt of another. */
  #remember() {
    store.writeOwn(OPEN, this.conversation.id);
    store.writeOwn(conversations.DRAFT_DOCUMENTS, this.exchanges.length ? [] : this.conversation.documents);
    for (const name of ["system_prompt", "model"]) store.writeOwn(`chat.${name}`, this.fields.get(name));
  }

  /** Another window has saved or deleted the open conversation. */
  changedElsewhere() {
    if (this.busy) return void (this.#asking.contested = true);
    const [stored, { system }] = [conversations.load(this.conversation.id), this.conversation];
    this.open(stored ?? conversations.blank());
    if (stored && this.fields.get("system_prompt") === system) this.fields.set({ system_prompt: stored.system });
  }

  /** If two windows have added to the conversation at once, this one goes on in a copy. */
  #save() {
    if (this.#asking?.contested) {
      this.#asking.contested = false;
      this.conversation.id = conversations.blank().id;
    }
    conversations.save(this.conversation);
    this.#remember();
  }

  setDocuments(documents) {
    this.conversation.documents = documents;
    this.#save();
    this.changed();
  }

  get busy() {
    return this.#asking !== null;
  }

  get exchanges() {
    return this.conversation.exchanges;
  }

  open(conversation) {
    this.stop();
    this.#closeEditor();
    if (conversation.id !== this.conversation?.id) this.transcript.asWritten.clear();
    this.conversation = conversation;
    this.#remember();
    showStatus(this.status, null);
    this.#draw();
    this.transcript.toEnd();
    this.transcript.format();
  }

  /** A past conversation brings back its model and its system prompt. */
  reopen(conversation) {
    this.#keepUnusedSystem();
    this.open(conversation);
    this.#useItsModel();
    this.fields.set({ system_prompt: conversation.system });
  }

  #keepUnusedSystem() {
    const [typed, unused] = [this.fields.get("system_prompt"), store.read(UNUSED_SYSTEM)];
    if (!typed || (typed === this.conversation.system && this.exchanges.length)) return;
    if (typeof unused === "string" && unused !== typed) this.fields.setAside("system_prompt", unused);
    store.write(UNUSED_SYSTEM, typed);
  }

  startNew() {
    const unused = store.read(UNUSED_SYSTEM);
    if (typeof unused === "string" && this.fields.get("system_prompt") === this.conversation.system) {
      this.fields.set({ system_prompt: unused });
      store.write(UNUSED_SYSTEM, null);
    }
    this.open(conversations.blank());
  }

  #useItsModel() {
    const { model } = this.conversation;
    const offered = [...this.fields.control("model").options].some(({ value }) => value === model);
    if (offered && model !== this.fields.get("model")) this.fields.set({ model });
  }

  /** The box is emptied at once, so that the visitor can type on. */
  send() {
    const question = this.fields.get("message");
    if (this.busy) return;
    if (!question.trim()) return showStatus(this.status, say("error.empty"), { kind: "failed" });
    this.ask({ question, index: this.exchanges.length, typed: true }, { fromBox: true });
  }

  /** With `alone`, the model answers without the documents. */
  retry({ alone } = {}) {
    this.ask({ question: this.exchanges.at(-1).question, index: this.exchanges.length - 1, alone });
  }

  continue() {
    const { question, reply } = this.exchanges.at(-1);
    this.#useItsModel();
    this.ask({ question, index: this.exchanges.length - 1, begun: (reply.written || reply.text) && reply, alone: reply.alone });
  }

  /** Show the version of an exchange that is `steps` later. What followed the present one stays in the list. */
  step(index, steps) {
    this.#closeEditor();
    const [all, place] = [conversations.versions(this.exchanges[index]), this.exchanges[index].before.length + steps];
    const shown = { ...all[place], before: all.slice(0, place), after: all.slice(place + 1) };
    const exchanges = [...this.exchanges.slice(0, index), shown];
    const id = index < this.exchanges.length - 1 ? conversations.blank().id : this.conversation.id;
    this.conversation = { ...this.conversation, id, updated: Date.now(), exchanges };
    this.#save();
    showStatus(this.status, null);
    this.#draw();
    this.transcript.format();
  }

  /** A question goes back to the box. If it was edited, its other wording is shown again. */
  undo() {
    this.#closeEditor();
    const { question, before, after } = this.exchanges.pop();
    const others = [...before, ...after].filter((version) => version.question !== question);
    if (others.length) this.exchanges.push({ ...others.pop(), before: others, after: [] });
    this.#giveBack(question);
    this.#save();
    this.transcript.format();
    showStatus(this.status, null);
    this.#draw();
  }

  edit(index) {
    this.#closeEditor();
    this.#draw(); // so that the box of another edit is not reused, with its text
    this.#editing = index;
    this.#draw();
    const editor = this.root.querySelector("#editor");
    editor.focus();
    editor.selectionStart = editor.value.length;
  }

  cancelEdit() {
    this.#editing = null;
    store.writeOwn(UNSENT, null);
    this.#draw();
  }

  sendEdit() {
    const [question, index] = [this.root.querySelector("#editor").value, this.#editing];
    if (!question.trim()) return showStatus(this.status, say("error.empty"), { kind: "failed" });
    this.#editing = null;
    this.ask({ question, index, typed: true });
  }

  stop() {
    if (this.busy) this.#end({ stopped: true });
  }

  /** Answer `question` after the first `index` exchanges. The conversation changes only once a reply has begun. */
  async ask(turn, { fromBox = false } = {}) {
    if (this.busy) return;
    const { question, index, begun, typed, alone = false } = turn;
    if (fromBox) this.#takeFromBox(question);
    this.#closeEditor();
    if (typed) store.writeOwn(UNSENT, question);
    const asking = (this.#asking = { turn, line: new AbortController(), replied: false, nextSave: 0 });
    const earlier = this.exchanges.slice(0, index);
    const all = [...conversations.messages(earlier), { role: "user", content: question }];
    if (begun) all.push({ role: "assistant", content: begun.written || begun.text });
    const request = { ...this.settings(), messages: conversations.newest(all) };
    request.alone = alone || Boolean(begun && !begun.source); // a reply goes on as it began
    if (begun) request.thinking = Boolean(begun.written);
    const system = request.system_prompt;
    if (begun?.system) request.system_prompt = begun.system;
    const old = this.exchanges[index];
    const [before, after] = begun ? [old.before, old.after] : [old ? conversations.versions(old) : [], []];
    this.#draw([...earlier, { question, reply: begun, before, after }]);
    this.transcript.toEnd();
    showStatus(this.status, say("chat.reading"), { kind: "busy" });

    const update = ({ status, reply, html }) => {
      if (status) showStatus(this.status, status, { kind: "busy" });
      if (!reply) return;
      if (!asking.replied) this.#begin(request.model, system);
      if (!reply.source) reply.dropped += all.length - request.messages.length;
      reply.alone = alone;
      this.transcript.htmls.set(reply, html);
      this.conversation.exchanges = [...earlier, { question, reply, before, after }];
      if (performance.now() > asking.nextSave) {
        asking.nextSave = performance.now() + SAVE_EVERY;
        this.#save();
      }
      this.transcript.drawLast(this.exchanges.at(-1));
    };
    const error = await this.attachments.ask(request, update, asking.line.signal).catch((failure) => failure);
    if (this.#asking === asking) this.#end({ error });
  }

  #begin(model, system) {
    this.#asking.replied = true;
    // Editing an early question would discard those after it, so they stay in the list as another conversation.
    if (this.#asking.turn.index < this.exchanges.length - 1) {
      this.conversation = { ...conversations.blank(), documents: this.conversation.documents };
    }
    Object.assign(this.conversation, { updated: Date.now(), model, system });
    this.#remember();
    store.writeOwn(UNSENT, null);
    showStatus(this.status, null);
  }

  #end({ stopped, error }) {
    const { turn, line, replied, contested } = this.#asking;
    line.abort();
    if (replied) {
      const { reply } = this.exchanges.at(-1);
      if (stopped) reply.ending ||= "stopped";
      this.#save();
      this.root.querySelector("#announcer").textContent = reply.text; // once, and not at every token
    } else if (turn.typed) {
      this.#giveBack(turn.question);
    }
    this.#asking = null;
    if (contested && !replied) this.changedElsewhere();
    const again = replied ? () => this.continue() : () => this.#askAgain(turn);
    showStatus(this.status, error && explain(error), { kind: "failed", key: "app.try_again", act: again });
    this.#draw();
    this.transcript.format();
  }

  /** A question that went back to its box may have been corrected there. */
  #askAgain(turn) {
    const draft = this.fields.get("message");
    const corrected = turn.typed && draft.trim() && !draft.startsWith(`${turn.question}\n\n`);
    const index = Math.min(turn.index, this.exchanges.length);
    this.ask({ ...turn, index, question: corrected ? draft : turn.question }, { fromBox: turn.typed });
  }

  #draw(exchanges = this.exchanges) {
    this.transcript.draw({ exchanges: [...exchanges], busy: this.busy, editing: this.#editing });
    this.changed();
  }

  #closeEditor() {
    const text = this.#editing === null ? null : this.root.querySelector("#editor").value;
    if (text !== null && text !== this.exchanges[this.#editing].question) this.#giveBack(text);
    this.#editing = null;
  }

  /** In front of whatever has been typed since. */
  #giveBack(text) {
    this.fields.set({ message: [text, this.fields.get("message")].filter(Boolean).join("\n\n") });
    store.writeOwn(UNSENT, null);
  }

  #takeFromBox(text) {
    const draft = this.fields.get("message");
    if (draft === text || draft.startsWith(`${text}\n\n`)) this.fields.set({ message: draft.slice(text.length + 2) });
  }
}
