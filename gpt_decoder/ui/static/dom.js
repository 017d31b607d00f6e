// Building and updating elements, and the few things that buttons do on every tab.

import { isWords, language, say, translate, word } from "./words.js";

/** As `tag` in markup.py: a string stays text. An attribute or a child that is false is left out. */
export function tag(name, attributes, ...children) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (isWords(value)) word(element, value, key);
    else if (value !== false) element.setAttribute(key, value);
  }
  if (children.length === 1 && isWords(children[0])) word(element, children[0]);
  else element.append(...children.filter(Boolean).map((child) => (isWords(child) ? tag("span", {}, child) : child)));
  return element;
}

export function button(key, action, attributes = {}) {
  return tag("button", { type: "button", "data-action": action, ...attributes }, say(key));
}

/** Only for HTML that our server has just sent. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  if (language !== "en") translate(template.content);
  return template.content;
}

const THE_VISITORS = ["open", "data-selected", "data-copied", "data-cue"]; // attributes that an update leaves alone

function patchNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
  if (old.hasAttribute("data-copied") && old.dataset.action === fresh.dataset.action) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (THE_VISITORS.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patch(old, fresh.childNodes);
}

/** Give `parent` these children, changing only what differs: the focus, scrolling and open folds outlive an update. */
export function patch(parent, children) {
  const [olds, news] = [[...parent.childNodes], [...children]];
  news.forEach((fresh, index) => (olds[index] ? patchNode(olds[index], fresh) : parent.append(fresh)));
  olds.slice(news.length).forEach((old) => old.remove());
}

/** Calls actions[name](button) for a button with data-action="name". Without data-repeats, a double click counts once. */
export function onActions(root, actions) {
  root.addEventListener("click", (event) => {
    const pressed = event.target.closest("[data-action]");
    if (pressed && (event.detail < 2 || pressed.matches("[data-repeats]"))) actions[pressed.dataset.action]?.(pressed);
  });
}

export function isEnter(event) {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing;
}

export function onEnter(box, submit) {
  box.addEventListener("keydown", (event) => {
    if (!isEnter(event)) return;
    event.preventDefault();
    submit();
  });
}

/** A line that says how things stand, with at most one button. With no words, it is emptied. */
export function showStatus(line, words, { kind = "", key, act } = {}) {
  line.dataset.kind = words ? kind : "";
  line.onclick = (event) => event.target.closest("button") && event.detail < 2 && act();
  patch(line, words ? [tag("span", {}, words), ...(key ? [tag("button", { type: "button" }, say(key))] : [])] : []);
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  tag("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function copy(text, pressed) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP, or framed by another, may have only the older way.
    const supply = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    removeEventListener("copy", supply);
    if (!copied) return;
  }
  pressed.toggleAttribute("data-copied", true);
  word(pressed, say("chat.copied"));
  setTimeout(() => {
    pressed.removeAttribute("data-copied");
    if (pressed.dataset.action?.startsWith("copy")) word(pressed, say("chat.copy"));
  }, 1500);
}
