// French and English. A phrase is an object by language, and an element lists its own in data-words.

import { STRINGS } from "./config.js";
import * as store from "./store.js";

const LANGUAGES = ["en", "fr"];
const preferred = navigator.language.toLowerCase().startsWith("fr") ? "fr" : "en";
export let language = LANGUAGES.find((each) => each === store.read("masthead.language")) ?? preferred;

export function inEach(write) {
  return Object.fromEntries(LANGUAGES.map((each) => [each, write(each)]));
}

export function isWords(value) {
  return LANGUAGES.every((each) => typeof value?.[each] === "string");
}

/** As `say` in language.py. */
export function say(key, values = {}) {
  const [section, name] = key.split(".");
  const written = (value, each) => (isWords(value) ? value[each] : value.toLocaleString(each));
  const fill = (each) => (found, field) => (field ? written(values[field], each) : found[0]);
  return inEach((each) => STRINGS[section][name][each].replace(/\{\{|\}\}|\{(\w+)\}/g, fill(each)));
}

function apply(element) {
  for (const [place, words] of Object.entries(JSON.parse(element.dataset.words))) {
    if (place === "text") element.textContent = words[language];
    else element.setAttribute(place, words[language]);
  }
}

/** `place` is "text", or the name of an attribute. */
export function word(element, words, place = "text") {
  element.dataset.words = JSON.stringify({ ...JSON.parse(element.dataset.words ?? "{}"), [place]: words });
  apply(element);
}

export function translate(root) {
  root.querySelectorAll("[data-words]").forEach(apply);
}

export function setLanguage(chosen) {
  language = document.documentElement.lang = chosen;
  translate(document);
  document.dispatchEvent(new Event("language"));
}
