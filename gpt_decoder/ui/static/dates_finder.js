// Finding the dates in a pasted text, or in a document.

import { ChosenFile, aimDownload, announceChange, limitOf, onFile } from "./dates_files.js";
import { onActions } from "./dom.js";
import { Refusal } from "./jobs.js";
import { Panel } from "./panel.js";
import { say } from "./words.js";

export function connectFinder(root, fields) {
  const [zone, element, box] = [root.querySelector("#document-upload"), root.querySelector("#found"), fields.control("prose")];
  let chosen = null; // While there is a file, it is searched instead of the text.

  /** A pasted text travels as a file too, so it may be longer than a request. */
  async function send(job, [{ prose, ...request }], ...rest) {
    if (!chosen && !prose.trim()) throw new Refusal(say("find.nothing"));
    const file = chosen ?? new ChosenFile(new File([prose], "pasted.txt"), limitOf(zone));
    await file.send(job, [{ ...request, pasted: !chosen }], ...rest);
  }

  const found = new Panel(element, fields, {
    job: "on_find",
    inputs: () => ({ ...(chosen ? { file: chosen.number } : fields.values("prose")), ...fields.values("order", "max_year") }),
    send,
    onUpdate: aimDownload(element),
  });

  function choose(file) {
    chosen = file;
    zone.querySelector(".file-name").textContent = file?.file.name ?? "";
    root.querySelector("#forget-document").hidden = !file;
    box.classList.toggle("set-aside", Boolean(file));
    found.clear();
    announceChange(root);
  }

  onFile(zone, (file) => {
    choose(file);
    found.run();
  });
  box.addEventListener("input", () => chosen && choose(null));
  onActions(root, { find: () => found.run(), "forget-document": () => choose(null) });
}
