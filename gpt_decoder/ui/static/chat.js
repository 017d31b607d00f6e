// The chat tab: which control does what.

import { Attachments } from "./attachments.js";
import * as conversations from "./conversations.js";
import { copy, download, isEnter, onActions, onEnter, patch, showStatus, tag } from "./dom.js";
import { asJsonLines, asMarkdown } from "./downloads.js";
import { Fields } from "./fields.js";
import { Panel } from "./panel.js";
import { Talk } from "./talk.js";
import { language, say, word } from "./words.js";

/** Keeps the settings in step with the model and the strategy. Gives a function for those of a request. */
function connectSettings(root, fields) {
  const { dataset } = root.querySelector("[data-profiles]");
  const [profiles, reads] = [JSON.parse(dataset.profiles), JSON.parse(dataset.reads)];
  const profile = () => profiles[fields.get("model")];

  function showModel() {
    const { thinks, system, examples } = profile();
    const placeholder = say(system ? "chat.system_default" : "chat.system_placeholder");
    const buttons = examples.map((words) => tag("button", { type: "button", "data-action": "example" }, words));
    root.querySelector("#think").hidden = !thinks;
    word(fields.control("system_prompt"), placeholder, "placeholder");
    patch(root.querySelector("#welcome .examples"), buttons);
  }

  function disableIgnored() {
    const strategy = fields.get("strategy");
    const read = strategy === "sampling" && fields.get("temperature") === 0 ? ["temperature"] : reads[strategy];
    for (const name of Object.values(reads).flat()) fields.enable(name, read.includes(name));
  }

  fields.onChange((names) => {
    if (names.includes("model")) {
      fields.set(profile().settings);
      showModel();
    }
    disableIgnored();
  });
  showModel();
  disableIgnored();
  return () => {
    const values = fields.values(...fields.names.filter((name) => name !== "message"));
    // The system prompt is sent even while it is disabled: the answer that enables it again may be on its way.
    values.system_prompt = fields.get("system_prompt");
    return { ...values, language, thinking: values.thinking && profile().thinks };
  };
}

function pastConversation(conversation, open) {
  const title = conversations.title(conversation);
  const aimed = { type: "button", class: "quiet", "data-id": conversation.id };
  return tag(
    "li",
    {},
    tag("button", { ...aimed, "data-action": "open", "aria-current": conversation.id === open.id && "true" }, title),
    tag("button", { ...aimed, "data-action": "delete", "aria-label": say("chat.delete", { title }) }, "✕"),
  );
}

export function start(root) {
  const fields = new Fields(root);
  const box = fields.control("message");
  const action = (name) => root.querySelector(`[data-action="${name}"]`);
  const indexOf = (pressed) => Number(pressed.closest(".exchange").dataset.index);
  const about = new Panel(root.querySelector("#about"), fields, {
    job: "on_model",
    inputs: () => fields.values("model"),
    follows: true,
    onUpdate: ({ chats }) => chats !== undefined && fields.enable("system_prompt", chats),
  });
  const talk = new Talk(root, fields, connectSettings(root, fields), showState);
  const attachments = (talk.attachments = new Attachments(root, fields, talk));

  function showState() {
    const past = conversations.all();
    const answered = !talk.busy && action("send").hidden && talk.status.dataset.kind !== "failed";
    if (answered) about.run(); // the model may have been loaded since
    action("send").hidden = talk.busy;
    action("stop").hidden = !talk.busy;
    action("save-markdown").hidden = action("save-jsonl").hidden = !talk.exchanges.length;
    action("delete-all").hidden = !past.length;
    patch(root.querySelector("#past"), past.map((each) => pastConversation(each, talk.conversation)));
    showDeleted();
    attachments.draw();
  }

  function showDeleted() {
    const deletions = conversations.deletions();
    const latest = deletions.at(-1);
    root.querySelector("#deleted").hidden = !latest;
    if (!latest) return;
    const values = { title: conversations.title(latest[0]), count: latest.length };
    const lines = [say(latest.length > 1 ? "chat.deleted_many" : "chat.deleted", values)];
    if (deletions.length > 1) lines.push(say("chat.earlier_deletions", { count: deletions.length - 1 }));
    patch(root.querySelector("#deleted [role=status]"), lines.map((words) => tag("p", {}, words)));
  }

  function remove(isDeleted) {
    if (isDeleted(talk.conversation)) talk.stop(); // so that the reply so far can be restored too
    const deleted = conversations.all().filter(isDeleted);
    if (isDeleted(talk.conversation)) talk.open(conversations.blank());
    conversations.remove(deleted);
    root.querySelector("#announcer").textContent = "";
    showState();
    action("restore").focus();
  }

  function saveForTraining() {
    download("conversation.jsonl", asJsonLines(talk.conversation));
    if (talk.exchanges.some(({ reply }) => conversations.isWhole(reply))) return;
    showStatus(talk.status, say("chat.nothing_to_learn"), { kind: "stopped" });
  }

  // These buttons go away once pressed, so the keyboard goes back to the box. On a phone that would cover the reply.
  const thenType = (act) => (pressed) => {
    act(pressed);
    if (matchMedia("(pointer: fine)").matches) box.focus();
    else root.querySelector("#talk").scrollIntoView({ block: "nearest" });
  };
  const actions = {
    send: thenType(() => talk.send()),
    stop: thenType(() => talk.stop()),
    retry: thenType(() => talk.retry()),
    "ask-alone": thenType(() => talk.retry({ alone: true })),
    continue: thenType(() => talk.continue()),
    undo: thenType(() => talk.undo()),
    example: thenType((pressed) => talk.ask({ question: pressed.textContent, index: talk.exchanges.length })),
    edit: (pressed) => talk.edit(indexOf(pressed)),
    "cancel-edit": thenType(() => talk.cancelEdit()),
    "send-edit": thenType(() => talk.sendEdit()),
    copy: (pressed) => copy(talk.exchanges[indexOf(pressed)].reply.text, pressed),
    "as-written": (pressed) => talk.transcript.toggleAsWritten(indexOf(pressed)),
    "previous-version": (pressed) => talk.step(indexOf(pressed), -1),
    "next-version": (pressed) => talk.step(indexOf(pressed), 1),
    "copy-code": (pressed) => copy(pressed.closest(".code-block").querySelector("code").textContent, pressed),
    new: thenType(() => talk.startNew()),
    open: thenType(({ dataset }) => (talk.stop(), talk.reopen(conversations.load(dataset.id) ?? conversations.blank()))),
    delete: ({ dataset }) => remove(({ id }) => id === dataset.id),
    "delete-all": () => remove(() => true),
    restore: thenType(() => talk.reopen(conversations.restore()[0])),
    "forget-deleted": thenType(() => (conversations.forgetDeleted(), showState(), attachments.eraseUnused())),
    "save-markdown": () => download("conversation.md", asMarkdown(talk.conversation)),
    "save-jsonl": saveForTraining,
  };
  onActions(root, actions);
  onEnter(box, () => talk.send());
  addEventListener("keydown", (event) => {
    const name = isEnter(event) ? "send-edit" : event.key === "Escape" && "cancel-edit";
    if (event.target.id === "editor" && name) event.preventDefault(), actions[name]();
    else if (event.key === "Escape" && talk.busy && root.offsetParent) actions.stop();
  });

  // What another window of this browser has saved.
  conversations.watch((id) => (id === talk.conversation.id ? talk.changedElsewhere() : showState()));

  talk.resume();
  attachments.eraseUnused();
  about.run();
}
