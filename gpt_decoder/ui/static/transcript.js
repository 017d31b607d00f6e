// Drawing a conversation. A question is always text; a reply is the server's HTML once that has come.

import { button, parse, patch, tag } from "./dom.js";
import { runJob } from "./jobs.js";
import { say } from "./words.js";

const QUIET = { class: "quiet" };
const RENDERED_AT_ONCE = 20; // so that a request stays small

function question(text, { editing, busy }) {
  if (editing) {
    const buttons = [button("chat.cancel", "cancel-edit"), button("chat.send", "send-edit", { class: "primary" })];
    const box = tag("textarea", { "aria-label": say("chat.editing"), id: "editor" }, text);
    return tag("form", { class: "editor" }, box, tag("div", { class: "row" }, ...buttons));
  }
  const edit = button("chat.edit", "edit", { ...QUIET, disabled: busy && "" });
  return tag("div", { class: "asked" }, edit, tag("p", { class: "question" }, text));
}

function answer(reply, html, { last, busy }) {
  const writing = last && busy;
  const unfinished = !writing && !["eos", "stop"].includes(reply.ending);
  const summary = tag("summary", {}, say("chat.thinking"));
  const thought = tag("details", { class: "thought" }, summary, tag("p", {}, reply.thought));
  const body = html ? tag("div", { class: "reply markdown" }, parse(html)) : tag("p", { class: "reply" }, reply.text);
  const buttons = [
    button("chat.copy", "copy", QUIET),
    last && unfinished && button("chat.continue", "continue", { class: "quiet strong" }),
    last && !busy && button("chat.retry", "retry", QUIET),
    last && !busy && button("chat.undo", "undo", QUIET),
  ];
  const notes = [
    unfinished && tag("span", { class: "ending" }, say(`chat.ended_${reply.ending || "cut"}`)),
    reply.figures && tag("span", { class: "figures" }, reply.figures),
    reply.dropped > 0 && tag("span", {}, say("chat.dropped", { count: reply.dropped })),
  ];
  const footer = tag("div", { class: "under" }, tag("div", {}, ...buttons), tag("p", { class: "notes" }, ...notes));
  return tag("div", { class: "answer" }, tag("div", {}, reply.thought && thought), body, footer);
}

export class Transcript {
  htmls = new WeakMap(); // by reply
  #shown = { exchanges: [] };

  constructor(root) {
    this.scroller = root.querySelector("#conversation");
    [this.welcome, this.list] = this.scroller.children;
  }

  /** The last exchange has no reply while it waits for one. `editing` is the index of the question being edited. */
  draw(shown = this.#shown) {
    this.#shown = shown;
    this.welcome.hidden = shown.exchanges.length > 0;
    this.#following(() => patch(this.list, shown.exchanges.map((_, index) => this.#exchange(index))));
  }

  /** While a reply streams, nothing else changes. */
  drawLast(exchange) {
    const index = this.#shown.exchanges.length - 1;
    this.#shown.exchanges[index] = exchange;
    this.#following(() => patch(this.list.lastChild, this.#exchange(index).childNodes));
  }

  toEnd() {
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  /** Replies that came from storage are plain text until this has run, and stay so if the server is away. */
  async format() {
    const replies = this.#shown.exchanges.map(({ reply }) => reply);
    const waiting = replies.filter((reply) => reply && !reply.plain && !this.htmls.has(reply));
    while (waiting.length) {
      const some = waiting.splice(-RENDERED_AT_ONCE);
      const keep = ({ htmls }) => htmls?.forEach((html, index) => this.htmls.set(some[index], html));
      await runJob("on_render", [{ texts: some.map(({ text }) => text) }], keep).catch(() => {});
      this.draw();
    }
  }

  #exchange(index) {
    const { exchanges, busy, editing } = this.#shown;
    const { question: text, reply } = exchanges[index];
    const state = { busy, editing: editing === index, last: index === exchanges.length - 1 };
    const parts = [question(text, state), reply && answer(reply, this.htmls.get(reply), state)];
    return tag("article", { class: "exchange", "data-index": index }, ...parts);
  }

  /** A visitor who has scrolled up to read is left there. */
  #following(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    change();
    if (scrollHeight - scrollTop - clientHeight < 40) this.toEnd();
  }
}
