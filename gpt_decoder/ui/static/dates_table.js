// The columns of a file: choosing them, and translating them.

import { Corrections } from "./dates_corrections.js";
import { aimDownload, announceChange, onFile } from "./dates_files.js";
import { onActions, tag } from "./dom.js";
import { Refusal } from "./jobs.js";
import { Panel } from "./panel.js";
import { say } from "./words.js";

/** On a phone, the ticked column may be far to the right. */
function showColumn(box) {
  const [heading, frame] = [box.closest("th"), box.closest(".scrolling")];
  const [inner, outer] = [heading, frame].map((element) => element.getBoundingClientRect());
  if (inner.right > outer.right) frame.scrollLeft += inner.right - outer.right;
}

export function connectTable(root, fields) {
  const [zone, choices, encoding, sheet, headerRow] = ["upload", "file-choices", "encoding", "sheet", "header-row"].map(
    (id) => root.querySelector(`#${id}`),
  );
  const boxes = () => [...root.querySelectorAll("#first-rows input")];
  const ticked = () => boxes().flatMap((box, place) => (box.checked ? [place] : []));
  let chosen = null;
  let own = {}; // what the visitor has chosen; the server guesses the rest
  let ownColumns = null; // what the visitor has ticked, once they have changed a tick
  let values = []; // those to correct, as they arrive

  async function send(...request) {
    if (!chosen) throw new Refusal(say("dates.no_file"));
    await chosen.send(...request);
  }

  const header = new Panel(root.querySelector("#header"), fields, {
    job: "on_file",
    inputs: () => own,
    follows: true,
    send,
    onUpdate(guess) {
      if (!guess.sheets) return;
      sheet.replaceChildren(...guess.sheets.map((name) => tag("option", { value: name }, name)));
      sheet.value = guess.sheet;
      if (document.activeElement !== headerRow) headerRow.value = guess.header_row;
      boxes().forEach((box, place) => (box.checked = ownColumns?.includes(place) ?? box.defaultChecked));
      sheet.closest(".field").hidden = !guess.sheets.length;
      encoding.closest(".field").hidden = guess.sheets.length > 0;
      choices.hidden = false;
      if (ticked().length) showColumn(boxes()[ticked()[0]]);
      announceChange(root);
    },
    onClear: () => queueMicrotask(() => announceChange(root)), // The ticks are gone.
  });

  const tableInputs = () => ({
    ...own,
    file: chosen?.number,
    columns: ticked(),
    ...fields.values("order", "max_year", "partial"),
  });
  const corrections = new Corrections(root, fields, tableInputs);
  const aim = aimDownload(root.querySelector("#preview"));
  const preview = new Panel(root.querySelector("#preview"), fields, {
    job: "on_convert",
    inputs: () => ({ ...tableInputs(), corrections: corrections.pairs() }),
    send,
    onClear: () => (values = []),
    onUpdate(news, file) {
      aim(news, file);
      if (news.values) values.push(...news.values);
      if (!news.html) return;
      const { corrections: _, ...inputs } = preview.request;
      corrections.list(values, inputs);
    },
  });

  onFile(zone, (file) => {
    [chosen, own, ownColumns, encoding.selectedIndex] = [file, {}, null, 0];
    zone.querySelector(".file-name").textContent = file.file.name;
    choices.hidden = true;
    corrections.list([], null);
    preview.clear();
    header.clear();
    header.run();
  });
  encoding.addEventListener("input", () => (own = { ...own, encoding: encoding.value }));
  sheet.addEventListener("input", () => ([own, ownColumns] = [{ sheet: sheet.value }, null]));
  headerRow.addEventListener("input", () => {
    ownColumns ??= ticked().length ? ticked() : null; // The visitor has seen these ticks, and kept them.
    own = { ...own, sheet: sheet.value || null, header_row: headerRow.value ? headerRow.valueAsNumber : null };
  });
  header.element.addEventListener("input", () => (ownColumns = ticked()));
  onActions(root, {
    convert() {
      preview.run();
      if (preview.element.getBoundingClientRect().top < 0) preview.element.scrollIntoView({ block: "start" });
    },
    encoding(pressed) {
      encoding.value = pressed.value;
      encoding.dispatchEvent(new Event("input", { bubbles: true }));
    },
  });
}
