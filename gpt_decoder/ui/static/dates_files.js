// Files on their way to the dates tab's jobs, and on their way back.

import { Refusal, addressOf, isStillThere, runJob, upload } from "./jobs.js";
import { say, word } from "./words.js";

let filesChosen = 0;

/** A file that the visitor chose, and the server's copy of it once there is one. */
export class ChosenFile {
  #copy = null;

  constructor(file, limit) {
    Object.assign(this, { file, limit, number: ++filesChosen });
  }

  /** As runJob, with this file after `data`. */
  async send(job, data, onUpdate, signal) {
    const { file, limit } = this;
    if (file.size > limit) throw new Refusal(say("table.too_big", { limit: limit / 1e6 }));
    // The server deletes an upload after a while, or may have restarted. The browser still has the file.
    if (this.#copy && !(await isStillThere(this.#copy, signal))) this.#copy = null;
    if (!this.#copy) {
      await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Refusal(say("dates.choose_again"))));
      onUpdate({ status: say("dates.uploading") });
      this.#copy = await upload(file, signal);
    }
    await runJob(job, [...data, this.#copy], onUpdate, signal);
  }
}

export function limitOf(zone) {
  return Number(zone.querySelector("input").dataset.limit);
}

/** Calls chosen(ChosenFile) for each file that is picked in `zone`, or dropped on it. */
export function onFile(zone, chosen) {
  const chooser = zone.querySelector("input");
  const choose = (file) => file && chosen(new ChosenFile(file, limitOf(zone)));
  chooser.addEventListener("change", () => {
    choose(chooser.files[0]);
    chooser.value = ""; // The same file, once corrected, can then be chosen again.
  });
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    choose(event.dataTransfer.files[0]);
  });
}

/** Gives a panel's onUpdate. A job sends a file in each language, and then the result whose link leads to them. */
export function aimDownload(panel) {
  const addresses = {};
  let name;
  return (news, file) => {
    if (file) [addresses[news.language], name] = [addressOf(file), file.orig_name];
    const link = news.html && panel.querySelector("a.download");
    if (!link) return;
    link.download = name;
    word(link, addresses, "href");
  };
}

/** Tells the tab's panels of a change that came from no control. */
export function announceChange(root) {
  root.dispatchEvent(new Event("input"));
}
