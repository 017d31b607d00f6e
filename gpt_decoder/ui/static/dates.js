// The dates tab: one date, and the settings that it shares with a table (dates_table.js) and a text (dates_finder.js).

import { connectFinder } from "./dates_finder.js";
import { connectTable } from "./dates_table.js";
import { onActions, onEnter } from "./dom.js";
import { Fields } from "./fields.js";
import { Panel } from "./panel.js";

/** A control with data-mirrors="name" is a second way to see and to set that field. */
function connectMirrors(root, fields) {
  for (const mirror of root.querySelectorAll("[data-mirrors]")) {
    const [name, property] = [mirror.dataset.mirrors, mirror.type === "checkbox" ? "checked" : "value"];
    const follow = () => (mirror[property] = fields.get(name));
    mirror.addEventListener("input", () => fields.set({ [name]: mirror[property] }));
    fields.onChange(follow);
    follow();
  }
}

export function start(root) {
  const fields = new Fields(root);
  const verdict = new Panel(root.querySelector("#verdict"), fields, {
    job: "on_date",
    inputs: () => fields.values("text", "order", "max_year", "partial"),
  });
  fields.onChange((names) => ["order", "partial"].some((name) => names.includes(name)) && verdict.stale && verdict.run());
  onEnter(fields.control("text"), () => verdict.run());
  onEnter(fields.control("max_year"), () => verdict.run());
  onActions(root, {
    start: () => verdict.run(),
    example(pressed) {
      fields.lend("text", pressed.textContent);
      verdict.run();
    },
  });
  connectMirrors(root, fields);
  connectTable(root, fields);
  connectFinder(root, fields);
}
