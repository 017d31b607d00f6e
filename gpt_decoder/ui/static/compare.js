// The comparison tab: which control runs which panel.

import { download, onActions, onEnter, parse, patch } from "./dom.js";
import { Fields } from "./fields.js";
import { connectInside } from "./inside.js";
import { Panel } from "./panel.js";
import { connectRivals } from "./rivals.js";
import { language, say, word } from "./words.js";

const SHAPE = ["layers", "heads", "key_value_heads", "head_dim", "tokens"];

/** The five columns, and all that belongs to them: the rivals, a branch, the beam tree and the files. */
function connectComparison(root, fields) {
  const parts = ["#about-the-run", "#rivals", "#tree", "#take-home"];
  const [more, rivals, tree, home] = parts.map((id) => root.querySelector(id));
  const settings = [...root.querySelectorAll("#strategies [name]")].map(({ name }) => name);
  let choice, files;
  const branch = new Panel(root.querySelector("#branch"), fields, {
    job: "on_branch",
    inputs: () => ({ ...columns.request, ...choice }),
  });
  const columns = new Panel(root.querySelector("#columns"), fields, {
    job: "on_compare",
    inputs: () => fields.values("prompt", "model", ...settings),
    onUpdate(update) {
      if (update.tree) patch(tree, parse(update.tree).childNodes);
      if (update.home) home.replaceChildren(parse(update.home));
      files = update.files;
      more.hidden = columns.stale || !tree.hasChildNodes();
    },
    onClear() {
      branch.clear();
      for (const part of [rivals, tree, home]) part.replaceChildren();
    },
    onStale: (stale) => (more.hidden = stale || !tree.hasChildNodes()),
  });
  connectRivals(root, rivals, (chosen) => {
    choice = chosen;
    branch.run();
  });
  onActions(home, { save: ({ dataset }) => download(dataset.file, files[dataset.file]) });
  return columns;
}

function connectConstraint(fields) {
  function show() {
    const kind = fields.get("constraint");
    fields.enable("constraint_text", kind !== "none");
    const example = say(kind === "none" ? "constraint.none" : `constraint.${kind}_example`);
    word(fields.control("constraint_text"), example, "placeholder");
  }
  fields.onChange(show);
  show();
}

function connectCalculator(root, fields) {
  fields.onChange((names) => {
    const edited = names.some((name) => SHAPE.includes(name));
    if (edited && fields.get("preset") !== "custom") fields.set({ ...fields.values(...SHAPE), preset: "custom" });
  });
  const sources = { this_model: ["model"], custom: SHAPE };
  const calculator = new Panel(root.querySelector("#calculator"), fields, {
    job: "on_calculate",
    inputs: () => fields.values("preset", "precision", "sequences", ...(sources[fields.get("preset")] ?? [])),
    follows: true,
    onUpdate: ({ preset = {} }) => Object.entries(preset).forEach(([name, value]) => fields.show(name, value)),
  });
  // Folded, it asks for nothing: the shape of a model that is not loaded comes from the Hub.
  const fold = calculator.element.closest("details");
  fold.addEventListener("toggle", () => (fold.open ? calculator.run() : calculator.clear()));
}

export function start(root) {
  const fields = new Fields(root);
  connectConstraint(fields);
  connectCalculator(root, fields);
  connectInside(root, fields);
  const columns = connectComparison(root, fields);
  const study = (name, ...own) =>
    new Panel(root.querySelector(`#${name}`), fields, {
      job: "on_study",
      inputs: () => ({ study: name, ...fields.values("prompt", "model", ...own) }),
    });
  const [mask, cache, drafts] = [study("mask", "layer", "head"), study("cache"), study("drafts")];
  const forget = new Panel(root.querySelector("#forget"), fields, { job: "on_forget", inputs: () => ({}) });
  const compare = () => columns.run();

  onActions(root, {
    start: compare,
    example({ dataset }) {
      const only = JSON.parse(fields.control("model").dataset.onlyLanguages)[fields.get("model")];
      fields.lend("prompt", say(`compare.prompt_${dataset.number}`)[only || language]);
      fields.set({ temperature: dataset.temperature });
      compare();
    },
    mask: () => mask.run(),
    forget: () => forget.run(),
    cache: () => cache.run(),
    drafts: () => drafts.run(),
    "drafts-example"() {
      fields.lend("prompt", say("drafts.prompt")[language]);
      fields.set({ model: fields.control("model").options[0].value }); // the chat model, which follows instructions
      drafts.run();
    },
  });
  onEnter(fields.control("prompt"), compare);
  for (const name of ["layer", "head"]) onEnter(fields.control(name), () => mask.run());
}
