// Gradio's own footer speaks the browser's language, whatever the switch says, so it is hidden and ours stands in.

import { onActions } from "./dom.js";
import { translate } from "./words.js";

export function start(root) {
  // Gradio has no public way to open its API page. A test in Chromium says when this one has changed.
  onActions(root, { api: () => document.querySelector("footer .show-api").click() });
  translate(root);
  root.inert = false;
}
