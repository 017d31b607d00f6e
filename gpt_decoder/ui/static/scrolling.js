// A phone shows no scroll bar, so whatever is wider than its box says that it scrolls.

import { language, say } from "./words.js";

const SCROLLERS = ".ours :is(.scrolling, pre, .formula)";
const PAUSE = 200; // milliseconds; measuring makes the browser lay the page out, so it is not done at every change

function mark() {
  const cue = say("app.scroll")[language];
  const boxes = [...document.querySelectorAll(SCROLLERS)];
  const overflows = boxes.map((box) => box.scrollWidth > box.clientWidth + 1);
  boxes.forEach((box, index) => (overflows[index] ? (box.dataset.cue = cue) : delete box.dataset.cue));
}

export function cueScrolling() {
  let timer = null;
  const soon = () => (timer ??= setTimeout(() => ((timer = null), mark()), PAUSE));
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["open", "hidden", "style"] };
  new MutationObserver(soon).observe(document.body, changes);
  new ResizeObserver(soon).observe(document.body);
}
