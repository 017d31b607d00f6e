// Drawing a conversation. A question is always text; a reply is the server's HTML once that has come.

import { isWhole } from "./conversations.js";
import { button, parse, patch, tag } from "./dom.js";
import { runJob } from "./jobs.js";
import { drawSource } from "./sources.js";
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

function stepper({ before, after }, busy) {
  const arrow = (sign, name, others) => {
    const attributes = { type: "button", "data-action": `${name}-version`, "aria-label": say(`chat.${name}_version`) };
    return tag("button", { ...QUIET, ...attributes, "data-repeats": "", disabled: (busy || !others.length) && "" }, sign);
  };
  const place = tag("span", {}, `${before.length + 1} / ${before.length + 1 + after.length}`);
  const arrows = [arrow("‹", "previous", before), place, arrow("›", "next", after)];
  return before.length + after.length > 0 && tag("span", { class: "versions" }, ...arrows);
}

function answer(exchange, html, { last, busy, asWritten }) {
  const { reply } = exchange;
  const writing = last && busy;
  const unfinished = !writing && !isWhole(reply);
  const summary = tag("summary", {}, say("chat.thinking"));
  const thought = tag("details", { class: "thought" }, summary, tag("p", {}, reply.thought));
  const text = tag("p", { class: asWritten ? "reply as-written" : "reply" }, reply.text);
  const body = html && !asWritten ? tag("div", { class: "reply markdown" }, parse(html)) : text;
  const buttons = [
    stepper(exchange, busy),
    button("chat.copy", "copy", QUIET),
    !reply.plain && button("chat.as_written", "as-written", { ...QUIET, "aria-pressed": String(asWritten) }),
    last && unfinished && button("chat.continue", "continue", { class: "quiet strong" }),
    last && !busy && button("chat.retry", "retry", QUIET),
    last && !busy && reply.source?.quote && button("source.no_source", "ask-alone", QUIET),
    last && !busy && button("chat.undo", "undo", QUIET),
  ];
  const notes = [
    unfinished && tag("span", { class: "ending" }, say(`chat.ended_${reply.ending || "cut"}`)),
    reply.figures && tag("span", { class: "figures" }, reply.figures),
    reply.dropped > 0 && tag("span", {}, say("chat.dropped", { count: reply.dropped })),
  ];
  const footer = tag("div", { class: "under" }, tag("div", {}, ...buttons), tag("p", { class: "notes" }, ...notes));
  const source = tag("div", {}, drawSource(reply, { last, busy }));
  return tag("div", { class: "answer" }, tag("div", {}, reply.thought && thought), body, source, footer);
}

export class Transcript {
  htmls = new WeakMap(); // by reply
  asWritten = new Set(); // the indexes of the exchanges whose reply is shown with no formatting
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

  toggleAsWritten(index) {
    if (!this.asWritten.delete(index)) this.asWritten.add(index);
    this.draw();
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
    const last = index === exchanges.length - 1;
    const state = { busy, last, editing: editing === index, asWritten: this.asWritten.has(index) };
    const parts = [question(text, state), reply && answer(exchanges[index], this.htmls.get(reply), state)];
    return tag("article", { class: "exchange", "data-index": index }, ...parts);
  }

  /** A visitor who has scrolled up to read is left there. */
  #following(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    change();
    if (scrollHeight - scrollTop - clientHeight < 40) this.toEnd();
  }
}
