// One run as the page knows it: its events, its state, and the way to command it.

import { follow, get, post, repeat, sleep } from "./api.js";
import { Draft } from "./drafts.js";
import { released } from "./taps.js";

// The run's own events come as a stream. What other runs and the settings do to it is polled.
const POLL_MS = 2000;

export class Feed {
  events = [];
  calls = [];
  state = null;
  pulse = {};
  #details = new Map();
  #latest = new Map();
  #hasNews = false;
  #isStale = false;
  #isFetching = false;

  constructor(id, signal, onChange) {
    Object.assign(this, { id, signal, onChange });
    this.ended = follow(id, signal, (batch, pulse) => this.#hear(batch, pulse));
    repeat(signal, POLL_MS, () => this.state && this.refresh());
  }

  #hear(batch, pulse) {
    for (const event of batch) {
      const parent = this.events[event.parent - 1];
      event.inStep = event.type === "step_started" ? event.step : (parent?.inStep ?? 0);
      if (event.type === "model_called") event.call = this.calls.push(event);
      this.events.push(event);
      this.#latest.set(event.type, event.seq);
    }
    const isOnlyText = !batch.length && this.state && pulse.answer && pulse.at_work === this.pulse.at_work;
    this.pulse = pulse;
    if (isOnlyText) return released().then(() => this.signal.aborted || this.onChange());
    this.#hasNews = true;
    return this.refresh();
  }

  async refresh() {
    this.#isStale = true;
    if (this.#isFetching) return;
    this.#isFetching = true;
    try {
      while (this.#isStale && !this.signal.aborted) {
        this.#isStale = false;
        const state = await get(`runs/${this.id}`).catch(() => null);
        if (!state) {
          this.#isStale = true;
          await sleep(1000);
        } else if (!state.at_work && state.head > this.events.length) {
          // Its last events are on their way, and would close a dialog that was opened now. They bring a refresh.
        } else if (!this.signal.aborted && (this.#hasNews || JSON.stringify(state) !== JSON.stringify(this.state))) {
          [this.state, this.#hasNews] = [state, false];
          this.onChange();
        }
      }
    } finally {
      this.#isFetching = false;
    }
  }

  /** The newest event of these kinds, or retry. What depends on no others is as it was until this changes. */
  version(...types) {
    return Math.max(...[...types, "retried"].map((type) => this.#latest.get(type) ?? 0));
  }

  view(part) {
    return get(`runs/${this.id}/view/${part}`);
  }

  detail({ seq }) {
    if (!this.#details.has(seq)) {
      this.#details.set(seq, this.view(seq));
      this.#details.get(seq).catch(() => this.#details.delete(seq));
    }
    return this.#details.get(seq);
  }

  openerOf(gate) {
    return this.events.findLast((event) => event.type === "gate_opened" && event.gate === gate);
  }

  /** Whether nothing is at work on the files, so that this run can go on or go back. */
  get isIdle() {
    return !this.state.at_work && !this.state.other_at_work;
  }

  draft(subject, owner = this.id) {
    return new Draft(`${owner} ${subject}`);
  }

  async send(type, fields = {}) {
    const reply = await post({ type, run: this.id, ...fields });
    this.refresh();
    return reply;
  }

  /** The events of the newest branch, oldest first. */
  branch() {
    const found = [];
    for (let event = this.events.at(-1); event; event = this.events[event.parent - 1]) found.push(event);
    return found.reverse();
  }
}

export const WRITES = ["change_applied", "command_ended", "checks_wrote", "undone"];
