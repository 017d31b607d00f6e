// The language switch.

import { Fields } from "./fields.js";
import { cueScrolling } from "./scrolling.js";
import { language, say, setLanguage } from "./words.js";

/** The tabs are Gradio's, so their titles go through one of its events. */
export function tabTitles(names) {
  return names.map((name) => ({ __type__: "update", label: say(`${name}.title`)[language] }));
}

export function start(root, announce) {
  const fields = new Fields(root);
  fields.show("language", language);
  setLanguage(language);
  cueScrolling();
  fields.onChange(() => {
    setLanguage(fields.get("language"));
    announce();
  });
}
