// Asking the server for work, through Gradio's HTTP API. A request holds all that it needs, so a restart loses nothing.

import { LIMITS } from "./config.js";
import { say } from "./words.js";

const API = new URL("../../gradio_api/", import.meta.url);
const SILENCE = 50_000; // milliseconds; Gradio sends a heartbeat every 15 seconds
// Gradio sends all of a session's events down one stream, so each running job has a session to itself.
// They are used again, since every new one pushes an API client's conversation towards being forgotten.
const idleSessions = [];

/** A failure that we can explain to the visitor. */
export class Refusal extends Error {
  constructor(words) {
    super(words.en);
    this.words = words;
  }
}

export function explain(error) {
  return error instanceof Refusal ? error.words : say("error.connection");
}

export function randomName() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

function checked(response) {
  if (response.ok) return response;
  const known = {
    413: say("error.request_too_large", { limit: LIMITS.requestBytes / 1e6 }),
    503: say("error.busy"),
    507: say("error.disk_full"),
  };
  throw new Refusal(known[response.status] ?? say("error.connection"));
}

/** Inside a ZeroGPU Space, the page around ours says whose quota to use. Gradio's own client asks it the same. */
function quotaHeaders() {
  if (!window.supports_zerogpu_headers || window.parent === window) return {};
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    window.parent.postMessage("zerogpu-headers", "https://huggingface.co", [port2]);
    setTimeout(resolve, 2000, {});
  });
}

/** Each server-sent event, as its name and its data. */
async function* events(response, hangUp) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  while (true) {
    const silence = setTimeout(hangUp, SILENCE);
    const { value, done } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    const pieces = (unread + value).split("\n\n");
    unread = pieces.pop();
    yield* pieces.map((piece) => piece.match(/^event: (\w+)\ndata: (.*)$/s).slice(1));
  }
}

/** Calls onUpdate(update, file) for each update of the job. Aborting `signal` hangs up, which ends the work. */
export async function runJob(name, data, onUpdate, signal) {
  const session = idleSessions.pop() ?? randomName();
  const line = new AbortController();
  const hangUp = () => line.abort();
  const headers = { ...(await quotaHeaders()), "Content-Type": "application/json" };
  const body = JSON.stringify({ data, session_hash: session });
  const joined = await fetch(new URL(`call/${name}`, API), { method: "POST", headers, body });
  const { event_id } = await checked(joined).json();
  const stream = checked(await fetch(new URL(`call/${name}/${event_id}`, API), { signal: line.signal }));
  // Only from here on: the server would not notice a visitor who left before they began to listen.
  signal?.addEventListener("abort", hangUp);
  let refusal, complete;
  try {
    signal?.throwIfAborted();
    for await (const [event, text] of events(stream, hangUp)) {
      signal?.throwIfAborted();
      if (event === "error") throw new Refusal(say("error.unexpected"));
      complete ||= event === "complete";
      if (event !== "generating") continue;
      const [update, file] = JSON.parse(text);
      if (update.error) refusal = new Refusal(update.error);
      else onUpdate(update, file);
    }
  } finally {
    hangUp();
  }
  if (complete) idleSessions.push(session);
  if (refusal || !complete) throw refusal ?? new Refusal(say("error.connection"));
}

/** Gives what a job takes as its file. */
export async function upload(file, signal) {
  const body = new FormData();
  body.append("files", file);
  const [path] = await checked(await fetch(new URL("upload", API), { method: "POST", body, signal })).json();
  return { path, orig_name: file.name, meta: { _type: "gradio.FileData" } };
}

export function addressOf(file) {
  return new URL(`file=${encodeURIComponent(file.path)}`, API).href;
}

export async function isStillThere(file, signal) {
  return (await fetch(addressOf(file), { method: "HEAD", cache: "no-store", signal })).ok;
}
