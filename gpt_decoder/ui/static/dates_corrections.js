// The list of values to correct, and the dates that the visitor types for them. The browser keeps these dates.

import { announceChange, onFile } from "./dates_files.js";
import { download, onActions, showStatus, tag } from "./dom.js";
import { shortened } from "./fields.js";
import { explain, runJob } from "./jobs.js";
import * as store from "./store.js";
import { say, word } from "./words.js";

// Each correction has a key of its own, so that two windows never overwrite each other's.
const STORED = "dates.correction.";
const ROWS_AT_A_TIME = 500;
const PAUSE = 600; // milliseconds after the last key, before a date is checked

/** One value of the list, with its box. */
class Row {
  constructor(text) {
    const box = { type: "text", autocomplete: "off", spellcheck: "false", placeholder: say("review.placeholder") };
    this.box = tag("input", { ...box, "aria-label": say("review.box", { text: shortened(text) }) });
    [this.about, this.verdict] = [tag("p", { class: "hint" }), tag("p", { class: "checked", "aria-live": "polite" })];
    const value = tag("div", {}, tag("q", {}, shortened(text, 200)), this.about);
    this.element = tag("li", {}, value, tag("div", {}, this.box, this.verdict));
  }

  /** `found` is what the last run said of the value, if it had this value. */
  describe(found) {
    const { count, iso, reason } = found ?? {};
    const parts = found ? [say("review.cells", { count }), iso, reason] : [say("review.kept")];
    const spans = parts.filter((part) => part && part.en !== "").map((part) => tag("span", {}, part));
    this.about.replaceChildren(...spans);
  }

  showVerdict([accepted, words] = []) {
    this.box.setAttribute("aria-invalid", accepted === false);
    this.verdict.replaceChildren(words ? tag("span", {}, words) : "");
  }
}

export class Corrections {
  #typed = new Map(); // by text, the date as the visitor typed it
  #verdicts = new Map(); // by typed date, what the server said of it
  #found = new Map(); // by text, what the last run said of it
  #foundFor = null; // the inputs of that run
  #rows = new Map(); // by text, the rows that are drawn
  #removed = new Map(); // what "Remove all" removed, which can be brought back
  #shown = ROWS_AT_A_TIME;
  #pause;

  /** tableInputs() gives the inputs that the list of values depends on. */
  constructor(root, fields, tableInputs) {
    Object.assign(this, { root, tableInputs, section: root.querySelector("#review") });
    this.status = this.#part("#review-status");
    store.keys(STORED).forEach((key) => this.#restore(key));
    store.watch(STORED, (key) => {
      this.#restore(key);
      this.#changed();
    });
    fields.onChange(() => this.#showState());
    onFile(this.#part("#corrections-upload"), (file) => this.#reporting(() => this.#load(file)));
    onActions(this.section, {
      "download-corrections": () => this.#reporting(() => this.#download()),
      "remove-corrections": () => this.#removeAll(),
      "more-values": () => {
        this.#shown += ROWS_AT_A_TIME;
        this.#draw();
      },
    });
    this.#draw();
  }

  /** Each text with its typed date, in an order that does not depend on when they were typed. */
  pairs() {
    return [...this.#typed].sort(([one], [other]) => (one < other ? -1 : 1));
  }

  /** Show the values that a run with these inputs refused or flagged. */
  list(values, inputs) {
    this.#found = new Map(values.map(([text, count, iso, reason]) => [text, { count, iso, reason }]));
    this.#foundFor = inputs && JSON.stringify(inputs);
    if (!inputs) this.#shown = ROWS_AT_A_TIME;
    this.#draw();
  }

  #part(selector) {
    return this.section.querySelector(selector);
  }

  #restore(key) {
    const [text, date] = [key.slice(STORED.length), store.read(key)];
    if (typeof date === "string" && date.trim()) this.#typed.set(text, date);
    else this.#typed.delete(text);
  }

  #set(text, date) {
    if (date.trim()) this.#typed.set(text, date);
    else this.#typed.delete(text);
    store.write(STORED + text, date.trim() ? date : null);
  }

  #setAll(pairs) {
    for (const [text, date] of pairs) this.#set(text, date);
    this.#changed();
  }

  #changed() {
    this.#draw();
    announceChange(this.root);
  }

  #newRow(text) {
    const row = new Row(text);
    row.box.addEventListener("input", () => {
      this.#set(text, row.box.value);
      row.showVerdict(this.#verdicts.get(row.box.value));
      this.#checkSoon();
    });
    row.box.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") (row.element.nextElementSibling?.querySelector("input") ?? this.#part(".primary")).focus();
    });
    return row;
  }

  #draw() {
    const texts = [...new Set([...this.#found.keys(), ...this.#typed.keys()])];
    const [focused, list] = [document.activeElement, this.#part("#review-list")];
    this.#rows = new Map(texts.slice(0, this.#shown).map((text) => [text, this.#rows.get(text) ?? this.#newRow(text)]));
    for (const [text, row] of this.#rows) {
      const date = this.#typed.get(text) ?? "";
      if (row.box.value !== date) row.box.value = date;
      row.describe(this.#found.get(text));
      row.showVerdict(this.#verdicts.get(date));
    }
    const scrolled = list.scrollTop;
    list.replaceChildren(...[...this.#rows.values()].map((row) => row.element));
    list.scrollTop = scrolled;
    if (list.contains(focused)) focused.focus({ preventScroll: true });
    list.hidden = !texts.length;
    this.#part("#more-values").hidden = texts.length <= this.#shown;
    word(this.#part("#more-values"), say("review.more", { shown: this.#rows.size, count: texts.length }));
    this.#showState();
    this.#checkSoon();
  }

  #showState() {
    const outdated = this.#foundFor !== null && this.#foundFor !== JSON.stringify(this.tableInputs());
    const count = this.#found.size;
    const state = outdated ? "outdated" : count ? "count" : this.#foundFor ? "nothing" : "hint";
    this.#part("#review-list").classList.toggle("outdated", outdated);
    word(this.#part("#review-hint"), say(`review.${state}`, { count }));
    for (const button of this.section.querySelectorAll(".row button")) button.disabled = !this.#typed.size;
  }

  #checkSoon() {
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#reporting(() => this.#checkShown()), PAUSE);
  }

  async #checkShown() {
    const dates = new Set([...this.#rows.values()].map((row) => row.box.value));
    const unchecked = [...dates].filter((date) => date.trim() && !this.#verdicts.has(date));
    if (unchecked.length) await this.#check(unchecked.map((date, index) => [String(index), date]));
  }

  /** Gives the server's answer, which also holds the accepted corrections as a CSV file. */
  async #check(corrections) {
    let answer;
    await runJob("on_check_corrections", [{ corrections }], (news) => news.verdicts && (answer = news));
    for (const [date, ...verdict] of answer.verdicts) this.#verdicts.set(date, verdict);
    for (const row of this.#rows.values()) row.showVerdict(this.#verdicts.get(row.box.value));
    return answer;
  }

  async #download() {
    const { csv, unusable } = await this.#check(this.pairs());
    download("corrections.csv", csv);
    if (unusable) showStatus(this.status, say("review.not_saved", { count: unusable }), { kind: "stale" });
  }

  /** A date that was typed here is replaced by the file's only on request. */
  async #load(file) {
    let loaded;
    await file.send("on_load_corrections", [{}], (news) => (loaded ??= news.corrections));
    const differing = loaded.filter(([text, date]) => (this.#typed.get(text)?.trim() ?? date) !== date);
    this.#setAll(loaded.filter(([text]) => !this.#typed.has(text)));
    const done = () => showStatus(this.status, say("review.loaded", { count: loaded.length }));
    const act = () => (this.#setAll(differing), done());
    if (!differing.length) return done();
    const question = say("review.differing", { count: differing.length });
    showStatus(this.status, question, { kind: "stale", key: "review.use_file", act });
  }

  #removeAll() {
    this.#removed = new Map([...this.#removed, ...this.#typed]);
    this.#setAll(this.pairs().map(([text]) => [text, ""]));
    const act = () => {
      this.#setAll([...this.#removed].filter(([text]) => !this.#typed.has(text)));
      this.#removed.clear();
      showStatus(this.#part("#review-undo"), null);
    };
    showStatus(this.#part("#review-undo"), say("review.removed", { count: this.#removed.size }), { key: "review.undo", act });
    showStatus(this.status, null);
  }

  async #reporting(work) {
    try {
      await work();
    } catch (error) {
      const act = () => (showStatus(this.status, null), this.#reporting(work));
      showStatus(this.status, explain(error), { kind: "failed", key: "app.try_again", act });
    }
  }
}
