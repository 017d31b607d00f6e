// A result, and the inputs that made it. Every result of the page is in a panel, so none can pass for newer than it is.

import { parse, patch, showStatus } from "./dom.js";
import { explain, runJob } from "./jobs.js";
import { say } from "./words.js";

export class Panel {
  request = null; // the inputs of what is shown
  #running = null;

  /**
   * job: the name of the server's handler. inputs(): its request, from the controls as they are now.
   * follows: it is quick, so it runs again by itself when they change. Otherwise it is marked as out of date.
   * send: stands in for runJob. The others are told of each update, of the end, of emptying, and of staleness.
   */
  constructor(element, fields, { job, inputs, follows = false, send = runJob, onUpdate, onEnd, onClear, onStale }) {
    Object.assign(this, { element, job, inputs, follows, send, onUpdate, onEnd, onClear, onStale });
    [this.progress, this.staleness, this.result] = element.children;
    fields.onChange(() => (this.follows && this.stale ? this.run() : this.#mark()));
  }

  get stale() {
    return this.request !== null && JSON.stringify(this.request) !== JSON.stringify(this.inputs());
  }

  async run() {
    if (this.#running && !this.stale) return;
    this.clear({ keepResult: this.follows }); // which is about to be replaced, and would flicker
    const mine = (this.#running = new AbortController());
    this.request = this.inputs();
    this.#working(this.follows ? null : say("app.working"));
    const outOfSight = this.element.getBoundingClientRect().top > 0.75 * innerHeight;
    if (outOfSight && !this.follows) this.element.scrollIntoView({ block: "center" });
    const update = (news, file) => {
      if (news.status) return this.#working(news.status);
      if (news.html) {
        patch(this.result, parse(news.html).childNodes);
        this.element.classList.remove("replacing");
        this.#working(this.follows ? null : say("app.working"));
      }
      this.onUpdate?.(news, file);
    };
    try {
      await this.send(this.job, [this.request], update, mine.signal);
      if (this.#running === mine) this.#end("done");
    } catch (error) {
      if (this.#running !== mine) return;
      this.#empty();
      this.#end("failed", explain(error), "app.try_again");
    }
  }

  stop() {
    if (this.#running) this.#end("stopped", say("app.stopped_early"), "app.run_again");
  }

  clear({ keepResult = false } = {}) {
    this.request = null;
    if (keepResult) this.element.classList.add("replacing");
    else this.#empty();
    this.#end("empty");
  }

  #empty() {
    this.result.replaceChildren();
    this.element.classList.remove("replacing");
    this.onClear?.();
  }

  #working(words) {
    this.element.dataset.state = "running";
    showStatus(this.progress, words, { kind: "busy", key: "app.stop", act: () => this.stop() });
  }

  #end(state, words, key) {
    this.#running?.abort();
    this.#running = null;
    this.element.dataset.state = state;
    showStatus(this.progress, words, { kind: state, key, act: () => this.run() });
    this.onEnd?.();
    this.#mark();
  }

  #mark() {
    const stale = this.stale;
    if (stale && !this.#running && !this.result.hasChildNodes()) return this.clear(); // a refusal is a result too
    this.element.classList.toggle("stale", stale);
    const offer = { kind: "stale", key: "app.run_again", act: () => this.run() };
    showStatus(this.staleness, stale && say("app.stale"), offer);
    this.onStale?.(stale);
  }
}
