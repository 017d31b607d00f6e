// The rivals of a token, from the step record that it carries. Choosing one asks for a branch.

import { STRINGS } from "./config.js";
import { tag } from "./dom.js";
import { inEach, say } from "./words.js";

const HEADINGS = ["rival", "before", "after", "verdict"];
const CONSTRAINTS = ["choices", "regex", "json_schema"]; // no text that obeys one can go on from what it removed

function shareCell(share) {
  if (share === null) return tag("td", {}, "–");
  const format = { style: "percent", maximumFractionDigits: share < 0.001 ? 3 : 1 };
  const written = inEach((each) => share.toLocaleString(each, format));
  return tag("td", { class: "share", style: `--share:${100 * share}%` }, written);
}

function rivalsTable(token, onBranch) {
  const column = token.closest(".run");
  const { strategy, forced, tokens } = JSON.parse(column.dataset.run);
  const position = Number(token.dataset.position);
  const rows = JSON.parse(token.dataset.rivals).map(([id, name, before, after, outcome]) => {
    const label = inEach((each) => `${say("inspect.continue_from")[each]} ${name}`);
    const choose = tag("button", { type: "button", "aria-label": label }, name);
    choose.disabled = CONSTRAINTS.includes(outcome);
    // The chosen token needs no forcing, and forcing it would change what a beam search finds.
    const start = outcome === "chosen" ? forced : [...tokens.slice(0, position), id];
    choose.onclick = () => onBranch({ strategy, position, forced: start });
    const verdict = tag("td", {}, outcome in STRINGS.inspect ? say(`inspect.${outcome}`) : outcome);
    const style = ["chosen", "kept"].includes(outcome) ? outcome : "removed";
    return tag("tr", { class: style }, tag("td", {}, choose), shareCell(before), shareCell(after), verdict);
  });
  const headings = HEADINGS.map((key) => tag("th", { scope: "col" }, say(`inspect.${key}`)));
  const caption = say("inspect.caption", { strategy: say(`strategy.${strategy}`), position: position + 1 });
  const parts = [tag("caption", {}, caption), tag("thead", {}, tag("tr", {}, ...headings)), tag("tbody", {}, ...rows)];
  return tag("div", { class: "scrolling" }, tag("table", { class: "plain" }, ...parts));
}

/** Tokens anywhere under `root` show their rivals in `place`. */
export function connectRivals(root, place, onBranch) {
  const tokenOf = (event) => !event.target.closest(".stale") && event.target.closest("[data-rivals]");

  function inspect(token) {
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
