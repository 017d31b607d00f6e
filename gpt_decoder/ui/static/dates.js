// The dates tab: which control runs which panel.

import { onActions, onEnter, tag } from "./dom.js";
import { Fields } from "./fields.js";
import { Refusal, addressOf, isStillThere, runJob, upload } from "./jobs.js";
import { Panel } from "./panel.js";
import { say } from "./words.js";

function connectFile(root, fields) {
  const [zone, encoding, sheet, headerRow] = ["upload", "encoding", "sheet", "header-row"].map((id) =>
    root.querySelector(`#${id}`),
  );
  const chooser = zone.querySelector("input");
  let chosen = null; // the file, and the server's copy once it has one
  let own = {}; // what the visitor has chosen; the server guesses the rest

  async function sendWithFile(job, data, onUpdate, signal) {
    const mine = chosen;
    if (!mine) throw new Refusal(say("dates.no_file"));
    const limit = Number(chooser.dataset.limit);
    if (mine.file.size > limit) throw new Refusal(say("table.too_big", { limit: limit / 1e6 }));
    // The server deletes an upload after a while, or may have restarted. The browser still has the file.
    if (mine.copy && !(await isStillThere(mine.copy, signal))) mine.copy = null;
    if (!mine.copy) {
      await mine.file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Refusal(say("dates.choose_again"))));
      onUpdate({ status: say("dates.uploading") });
      mine.copy = await upload(mine.file, signal);
    }
    await runJob(job, [...data, mine.copy], onUpdate, signal);
  }

  const header = new Panel(root.querySelector("#header"), fields, {
    job: "on_file",
    inputs: () => own,
    follows: true,
    send: sendWithFile,
    onUpdate(guess) {
      if (!guess.sheets) return;
      sheet.replaceChildren(...guess.sheets.map((name) => tag("option", { value: name }, name)));
      [sheet.value, headerRow.value] = [guess.sheet, guess.header_row];
      for (const box of boxes()) box.checked = box.defaultChecked;
      sheet.closest(".field").hidden = !guess.sheets.length;
      encoding.closest(".field").hidden = guess.sheets.length > 0;
      root.querySelector("#file-choices").hidden = false;
    },
  });
  const boxes = () => [...root.querySelectorAll("#first-rows input")];
  const preview = new Panel(root.querySelector("#preview"), fields, {
    job: "on_convert",
    inputs: () => ({
      ...own,
      columns: boxes().flatMap((box, place) => (box.checked ? [place] : [])),
      ...fields.values("order", "max_year", "partial"),
    }),
    send: sendWithFile,
    onUpdate(_, file) {
      if (file) Object.assign(root.querySelector("#download"), { href: addressOf(file), download: file.orig_name });
    },
  });

  function choose(file) {
    if (!file) return;
    [chosen, own, encoding.selectedIndex] = [{ file }, {}, 0];
    root.querySelector("#file-name").textContent = file.name;
    root.querySelector("#file-choices").hidden = true;
    preview.clear();
    header.clear();
    header.run();
  }

  encoding.addEventListener("input", () => (own = { encoding: encoding.value }));
  sheet.addEventListener("input", () => (own = { sheet: sheet.value }));
  headerRow.addEventListener("input", () => {
    if (headerRow.value) own = { ...own, sheet: sheet.value || null, header_row: headerRow.valueAsNumber };
  });
  chooser.addEventListener("change", () => {
    choose(chooser.files[0]);
    chooser.value = ""; // so that the same file, once corrected, can be chosen again
  });
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    choose(event.dataTransfer.files[0]);
  });
  onActions(root, {
    convert: () => preview.run(),
    encoding(pressed) {
      encoding.value = pressed.value;
      encoding.dispatchEvent(new Event("input", { bubbles: true }));
    },
  });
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
  connectFile(root, fields);
}
