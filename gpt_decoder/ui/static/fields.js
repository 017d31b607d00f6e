// The named controls of one tab. Their values are kept in the browser, and come back after a reload.

import { tag } from "./dom.js";
import * as store from "./store.js";
import { inEach, say, translate, word } from "./words.js";

const IN_VIEW = 3; // of the texts that were set aside; the older ones are folded

export function shortened(text, length = 40) {
  const characters = [...text.trim().slice(0, 4 * length).replace(/\s+/g, " ")];
  return characters.slice(0, length).join("") + (characters.length > length ? "…" : "");
}

/** An English browser drops the comma of "0,2", which would leave 2. */
function acceptDecimalComma(event) {
  if (event.target.step !== "any" || !event.data?.includes(",")) return;
  event.preventDefault();
  document.execCommand("insertText", false, event.data.replaceAll(",", "."));
}

export class Fields {
  #listeners = [];

  constructor(root) {
    this.root = root;
    this.names = [...new Set([...root.querySelectorAll("[name]")].map((control) => control.name))];
    this.names.forEach((name) => this.#restore(name));
    root.addEventListener("input", ({ target }) => {
      if (target.type === "range") this.set({ [target.parentElement.querySelector("[name]").name]: target.value });
      else if (target.name) this.#changed([target.name]);
      else this.#changed([]);
    });
    root.addEventListener("beforeinput", acceptDecimalComma);
    translate(root);
    root.inert = false;
  }

  control(name) {
    return this.root.querySelector(`[name="${name}"]`);
  }

  get(name) {
    const control = this.control(name);
    if (control.type === "radio") return this.root.querySelector(`[name="${name}"]:checked`)?.value;
    if (control.type === "checkbox") return control.checked;
    if (control.type === "number") return control.value === "" ? null : control.valueAsNumber;
    return control.value;
  }

  /** Those that are enabled. */
  values(...names) {
    const enabled = names.filter((name) => !this.control(name).disabled);
    return Object.fromEntries(enabled.map((name) => [name, this.get(name)]));
  }

  set(values) {
    for (const [name, value] of Object.entries(values)) this.show(name, value);
    this.#changed(Object.keys(values));
  }

  /** As `set`, for a value that follows from the others: it is not kept, and nobody is told. */
  show(name, value) {
    const control = this.control(name);
    if (control.type === "radio") {
      for (const each of this.root.querySelectorAll(`[name="${name}"]`)) each.checked = each.value === value;
    } else {
      control[control.type === "checkbox" ? "checked" : "value"] = value;
    }
    this.#mirror(name);
  }

  /** As `set`, but nobody is told. */
  keep(name, value) {
    this.show(name, value);
    store.writeOwn(this.#key(name), this.get(name));
  }

  isKept(name) {
    return store.read(this.#key(name)) !== null;
  }

  enable(name, enabled) {
    const field = this.control(name).closest(".field");
    for (const control of field.querySelectorAll("input, textarea")) control.disabled = !enabled;
  }

  /** `listener` is given the names that changed. */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** Put an example in a box. A text of the visitor's own that was there is set aside. */
  lend(name, example) {
    const text = this.get(name);
    if (text !== example && text !== store.read(this.#key(`${name}.example`))) this.setAside(name, text);
    store.writeOwn(this.#key(`${name}.example`), example);
    this.set({ [name]: example });
  }

  /** The text waits behind a button, in the element with data-aside="name" or else beside the examples. */
  setAside(name, text) {
    if (!text.trim()) return;
    store.write(this.#key(`${name}.aside`), [text, ...this.#aside(name).filter((each) => each !== text)]);
    this.#showAside(name);
  }

  #key(name) {
    return `${this.root.id}.${name}`;
  }

  #aside(name) {
    const texts = store.read(this.#key(`${name}.aside`));
    return Array.isArray(texts) ? texts.filter((text) => typeof text === "string") : [];
  }

  #showAside(name) {
    const place = this.root.querySelector(`[data-aside="${name}"]`) ?? this.root.querySelector(".examples");
    const keep = (texts) => (store.write(this.#key(`${name}.aside`), texts), this.#showAside(name));
    const buttons = this.#aside(name).map((text) => {
      const label = say("app.bring_back", { text: shortened(text, 24) });
      const back = tag("button", { type: "button", class: "bring-back" }, label);
      back.onclick = () => {
        keep(this.#aside(name).filter((each) => each !== text));
        this.lend(name, text);
        store.writeOwn(this.#key(`${name}.example`), null);
        this.control(name).focus();
      };
      return back;
    });
    const older = buttons.splice(IN_VIEW);
    const forget = tag("button", { type: "button", class: "quiet" }, say("app.forget_older"));
    forget.onclick = () => keep(this.#aside(name).slice(0, IN_VIEW));
    const fold = tag("details", { class: "older-texts" }, tag("summary", {}, say("app.older_texts")), ...older, forget);
    place.querySelectorAll(".bring-back, .older-texts").forEach((each) => each.remove());
    place.append(...buttons, ...(older.length ? [fold] : []));
  }

  /** A stored value that the control would not accept today is ignored. */
  #restore(name) {
    const [initial, stored] = [this.get(name), store.readOwn(this.#key(name))];
    this.show(name, typeof stored === typeof initial ? stored : initial);
    if (this.get(name) !== stored || !this.control(name).validity.valid) this.show(name, initial);
    if (this.#aside(name).length) this.#showAside(name);
  }

  /** A slider's range and a picker's text follow the control that has the name. */
  #mirror(name) {
    const control = this.control(name);
    const range = control.closest(".slider")?.querySelector("[type=range]");
    if (range) range.value = control.value;
    const [text, option] = [control.closest(".picker")?.firstChild, control.selectedOptions?.[0]];
    if (text && option) word(text, JSON.parse(option.dataset.words ?? "null")?.text ?? inEach(() => option.text));
  }

  #changed(names) {
    for (const name of names) {
      store.writeOwn(this.#key(name), this.get(name));
      this.#mirror(name);
    }
    this.#listeners.forEach((listener) => listener(names));
  }
}
