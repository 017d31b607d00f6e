// The source under a reply: its quote, its place and the passage around it. A document's text is always drawn as text.

import { button, tag } from "./dom.js";
import { isWords, say } from "./words.js";

const TEXTS = ["document", "heading", "before", "quote", "after"];

/** For what comes back from storage. With no quote, the documents did not answer, and this is the nearest passage. */
export function checkedSource(source) {
  if (!TEXTS.every((name) => typeof source?.[name] === "string")) return null;
  const texts = Object.fromEntries(TEXTS.map((name) => [name, source[name]]));
  return { ...texts, page: Number.isInteger(source.page) ? source.page : null, note: isWords(source.note) && source.note };
}

/** "page" is the same word in both languages. */
export function place({ document, page, heading }) {
  return [page ? `${document}, page ${page}` : document, heading].filter(Boolean).join(" · ");
}

export function drawSource({ source, alone }, { last, busy }) {
  if (alone) return tag("p", { class: "alone" }, say("source.alone"));
  if (!source) return false;
  const { before, quote, after, note } = source;
  const title = say(quote ? "source.place" : "source.nearest", { place: place(source) });
  const passage = tag("p", { class: "passage" }, before, quote && tag("mark", {}, quote), after);
  return tag(
    "div",
    { class: quote ? "source" : "source declined" },
    tag("details", {}, tag("summary", {}, quote && tag("q", {}, quote), tag("span", { class: "place" }, title)), passage),
    note && tag("p", { class: "given" }, note),
    !quote && last && !busy && button("source.ask_alone", "ask-alone"),
  );
}
