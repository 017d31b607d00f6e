// The panels that look at the visitor's text as it is: its tokens, its surprise, and each layer's prediction.

import { onActions, onEnter } from "./dom.js";
import { Panel } from "./panel.js";
import { say } from "./words.js";

export function connectInside(root, fields) {
  const look = (name, ...own) =>
    new Panel(root.querySelector(`#${name}`), fields, {
      job: "on_look",
      inputs: () => ({ look: name, ...fields.values("prompt", "model", ...own) }),
    });
  const [tokens, surprise, layers] = [look("tokens", "beside"), look("surprise"), look("layers")];

  onActions(root, {
    tokens: () => tokens.run(),
    "tokens-example"() {
      fields.lend("prompt", say("tokens.sentence").fr);
      fields.lend("beside", say("tokens.sentence").en);
      tokens.run();
    },
    surprise: () => surprise.run(),
    layers: () => layers.run(),
  });
  onEnter(fields.control("beside"), () => tokens.run());
}
