// Gradio's own footer speaks the browser's language, whatever the switch says, so ours stands in for it.

import { translate } from "./words.js";

export function start(root) {
  translate(root);
  root.inert = false;
}
