// The rivals of a token, from the step record that it carries. Choosing one asks for a branch.

import { STRINGS } from "./config.js";
import { tag } from "./dom.js";
import { inEach, say } from "./words.js";

const HEADINGS = ["rival", "before", "after", "verdict"];
const SMALLEST_SHARE = 0.00001;
const CONSTRAINTS = ["choices", "regex", "json_schema"]; // no text that obeys one can go on from what it removed

function shareCell(share) {
  if (share === null) return tag("td", {}, "–");
  const format = { style: "percent", maximumFractionDigits: share < 0.001 ? 3 : 1 };
  const tiny = share > 0 && share < SMALLEST_SHARE;
  const written = inEach((each) => (tiny ? "< " : "") + (tiny ? SMALLEST_SHARE : share).toLocaleString(each, format));
  return tag("td", { class: "share", style: `--share:${100 * share}%` }, written);
}

function rivalsTable(token, onBranch) {
  const column = token.closest(".run");
  const { strategy, forced, tokens, constrained } = JSON.parse(column.dataset.run);
  const position = Number(token.dataset.position);
  // A repeat is removed before the constraint is asked, so the constraint may forbid it too.
  const forbidden = ([, , , , outcome]) => constrained && [...CONSTRAINTS, "no_repeat_ngram_size"].includes(outcome);
  const allowedFirst = JSON.parse(token.dataset.rivals).sort((one, other) => forbidden(one) - forbidden(other));
  const rows = allowedFirst.map((rival) => {
    const [id, name, before, after, outcome] = rival;
    const label = inEach((each) => `${say("inspect.continue_from")[each]} ${name}`);
    const choose = tag("button", { type: "button", "aria-label": label }, name);
    choose.disabled = forbidden(rival);
    // The chosen token needs no forcing, and forcing it would change what a beam search finds.
    const start = outcome === "chosen" ? forced : [...tokens.slice(0, position), id];
    choose.onclick = () => onBranch({ strategy, position, forced: start });
    const verdict = tag("td", {}, outcome in STRINGS.inspect ? say(`inspect.${outcome}`) : outcome);
    const style = ["chosen", "kept"].includes(outcome) ? outcome : "removed";
    return tag("tr", { class: style }, tag("td", {}, choose), shareCell(before), shareCell(after), verdict);
  });
  const headings = HEADINGS.map((key) => tag("th", { scope: "col" }, say(`inspect.${key}`)));
  const name = say(`strategy.${strategy}`);
  const owner = column.closest("#branch") ? say("strategy.branch", { strategy: name }) : name;
  const caption = say("inspect.caption", { strategy: owner, position: position + 1 });
  const parts = [tag("caption", {}, caption), tag("thead", {}, tag("tr", {}, ...headings)), tag("tbody", {}, ...rows)];
  return tag("div", { class: "scrolling" }, tag("table", { class: "plain" }, ...parts));
}

/** Tokens anywhere under `root` show their rivals in `place`. */
export function connectRivals(root, place, { onInspect, onBranch }) {
  const tokenOf = (event) => !event.target.closest(".stale") && event.target.closest("[data-rivals]");

  function inspect(token) {
    if (!token.hasAttribute("data-selected")) onInspect(token);
    root.querySelector("[data-selected]")?.removeAttribute("data-selected");
    token.toggleAttribute("data-selected", true);
    place.replaceChildren(rivalsTable(token, onBranch));
  }

  root.addEventListener("click", (event) => {
    const token = tokenOf(event);
    if (!token) return;
    inspect(token);
    place.scrollIntoView({ block: "nearest" });
  });

  root.addEventListener("keydown", (event) => {
    const token = tokenOf(event);
    if (!token) return;
    const next = { ArrowRight: token.nextElementSibling, ArrowLeft: token.previousElementSibling }[event.key];
    if (next?.dataset.rivals) {
      [token.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
      inspect(next);
    } else if (event.key === "Enter" || event.key === " ") {
      inspect(token);
      place.querySelector("button:enabled").focus();
    } else {
      return;
    }
    event.preventDefault();
  });
}
