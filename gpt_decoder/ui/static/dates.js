// The dates tab: which control runs which panel.

import { onActions, onEnter, tag } from "./dom.js";
import { Fields } from "./fields.js";
import { Refusal, addressOf, runJob, upload } from "./jobs.js";
import { Panel } from "./panel.js";
import { say } from "./words.js";

function connectFile(root, fields) {
  const [zone, column] = [root.querySelector("#upload"), root.querySelector("#column")];
  const chooser = zone.querySelector("input");
  let chosen = null; // the file, and the server's copy once it has one

  async function sendWithFile(job, data, onUpdate, signal) {
    const mine = chosen;
    if (!mine) throw new Refusal(say("dates.no_file"));
    const limit = Number(chooser.dataset.limit);
    if (mine.file.size > limit) throw new Refusal(say("table.too_big", { limit: limit / 1e6 }));
    if (!mine.copy) onUpdate({ status: say("dates.uploading") });
    try {
      mine.copy ??= await upload(mine.file, signal);
      await runJob(job, [...data, mine.copy], onUpdate, signal);
    } catch (error) {
      if (!signal.aborted) mine.copy = null; // the server may have restarted or cleaned up, so it is sent again
      throw error;
    }
  }

  const header = new Panel(root.querySelector("#header"), fields, {
    job: "on_file",
    inputs: () => ({}),
    send: sendWithFile,
    onUpdate({ columns, likely }) {
      if (!columns) return;
      column.replaceChildren(...columns.map((name) => tag("option", { value: name }, name)));
      [column.value, column.disabled] = [likely, false];
    },
    onClear() {
      column.replaceChildren();
      column.disabled = true;
    },
  });
  const preview = new Panel(root.querySelector("#preview"), fields, {
    job: "on_convert",
    inputs: () => ({ column: column.value || null, ...fields.values("order", "max_year") }),
    send: sendWithFile,
    onUpdate(_, file) {
      if (file) Object.assign(root.querySelector("#download"), { href: addressOf(file), download: file.orig_name });
    },
  });

  function choose(file) {
    if (!file) return;
    chosen = { file };
    root.querySelector("#file-name").textContent = file.name;
    preview.clear();
    header.clear();
    header.run();
  }

  chooser.addEventListener("change", () => {
    choose(chooser.files[0]);
    chooser.value = ""; // so that the same file, once corrected, can be chosen again
  });
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    choose(event.dataTransfer.files[0]);
  });
  onActions(root, { convert: () => preview.run() });
}

export function start(root) {
  const fields = new Fields(root);
  const verdict = new Panel(root.querySelector("#verdict"), fields, {
    job: "on_date",
    inputs: () => fields.values("text", "order", "max_year"),
  });
  fields.onChange((names) => names.includes("order") && verdict.stale && verdict.run());
  onEnter(fields.control("text"), () => verdict.run());
  onEnter(fields.control("max_year"), () => verdict.run());
  onActions(root, {
    start: () => verdict.run(),
    example(pressed) {
      fields.lend("text", pressed.textContent);
      verdict.run();
    },
  });
  connectFile(root, fields);
}
