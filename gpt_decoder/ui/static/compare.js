// The comparison tab: which control runs which panel.

import { download, onActions, onEnter, parse, patch, showStatus } from "./dom.js";
import { Fields, shortened } from "./fields.js";
import { connectInside } from "./inside.js";
import { Panel } from "./panel.js";
import { connectRivals } from "./rivals.js";
import { language, say, word } from "./words.js";

const SHAPE = ["layers", "heads", "key_value_heads", "head_dim", "tokens"];
const TREE_EVERY = 8; // updates: the tree costs more to draw than the five columns

/** The five columns, and all that belongs to them: the rivals, a branch, the beam tree and the files. */
function connectComparison(root, fields) {
  const parts = ["#about-the-run", "#rivals", "#tree", "#take-home"];
  const [more, rivals, tree, home] = parts.map((id) => root.querySelector(id));
  const settings = [...root.querySelectorAll("#strategies [name]")].map(({ name }) => name);
  let choice, files, newestTree, updates;
  function drawTree() {
    if (newestTree) patch(tree, parse(newestTree).childNodes);
    newestTree = null;
  }
  const branch = new Panel(root.querySelector("#branch"), fields, {
    job: "on_branch",
    inputs: () => ({ ...columns.request, ...choice }),
  });
  const columns = new Panel(root.querySelector("#columns"), fields, {
    job: "on_compare",
    inputs: () => fields.values("prompt", "model", ...settings),
    onUpdate(update) {
      newestTree = update.tree ?? newestTree;
      if (update.tree && updates++ % TREE_EVERY === 0) drawTree();
      if (update.home) home.replaceChildren(parse(update.home));
      files = update.files;
      more.hidden = columns.stale || !tree.hasChildNodes();
    },
    onEnd: drawTree,
    onClear() {
      [newestTree, updates] = [null, 0];
      branch.clear();
      for (const part of [rivals, tree, home]) part.replaceChildren();
    },
    onStale: (stale) => (more.hidden = stale || !tree.hasChildNodes()),
  });
  connectRivals(root, rivals, {
    onInspect: (token) => branch.element.contains(token) || branch.clear(),
    onBranch(chosen) {
      choice = chosen;
      branch.run();
    },
  });
  onActions(home, { save: ({ dataset }) => download(dataset.file, files[dataset.file]) });
  return columns;
}

/** Until the visitor writes a prompt or chooses a model, the model is one that writes the page's language. */
function connectOpeningModel(root, fields) {
  const opening = JSON.parse(root.querySelector("[data-opening-models]").dataset.openingModels);
  const follow = () => fields.isKept("model") || fields.get("prompt") || fields.show("model", opening[language]);
  document.addEventListener("language", () => (follow(), fields.set({})));
  fields.onChange((names) => names.includes("prompt") && fields.keep("model", fields.get("model")));
  follow();
}

function connectConstraint(root, fields) {
  const line = root.querySelector("#constraint-in-force");
  function show() {
    const kind = fields.get("constraint");
    fields.enable("constraint_text", kind !== "none");
    const example = say(kind === "none" ? "constraint.none" : `constraint.${kind}_example`);
    word(fields.control("constraint_text"), example, "placeholder");
    const text = shortened(fields.get("constraint_text").trim().replaceAll("\n", kind === "choices" ? ", " : " "), 80);
    const inForce = kind !== "none" && say("constraint.in_force", { kind: say(`constraint.${kind}`), text });
    showStatus(line, inForce, { key: "constraint.lift", act: () => fields.set({ constraint: "none" }) });
  }
  fields.onChange(show);
  show();
}

function connectCalculator(root, fields) {
  fields.onChange((names) => {
    const edited = names.some((name) => SHAPE.includes(name));
    if (edited && fields.get("preset") !== "custom") fields.set({ preset: "custom" });
  });
  const sources = { this_model: ["model"], custom: SHAPE };
  const calculator = new Panel(root.querySelector("#calculator"), fields, {
    job: "on_calculate",
    inputs: () => fields.values("preset", "precision", "sequences", ...(sources[fields.get("preset")] ?? [])),
    follows: true,
    onUpdate: ({ preset = {} }) => Object.entries(preset).forEach(([name, value]) => fields.keep(name, value)),
  });
  // Folded, it asks for nothing: the shape of a model that is not loaded comes from the Hub.
  const fold = calculator.element.closest("details");
  fold.addEventListener("toggle", () => (fold.open ? calculator.run() : calculator.clear()));
}

export function start(root) {
  const fields = new Fields(root);
  connectOpeningModel(root, fields);
  connectConstraint(root, fields);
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
