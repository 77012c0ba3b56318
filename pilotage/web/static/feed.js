// One run as the page knows it: its events, its state, and the way to command it.

import { follow, get, post, sleep } from "./api.js";
import { Draft } from "./drafts.js";

export class Feed {
  events = [];
  calls = [];
  state = null;
  pulse = {};
  #details = new Map();
  #latest = new Map();
  #isStale = false;
  #isFetching = false;

  constructor(id, signal, onChange) {
    Object.assign(this, { id, signal, onChange });
    this.ended = follow(id, signal, (batch, pulse) => this.#hear(batch, pulse));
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
    if (isOnlyText) return this.onChange();
    this.#isStale = true;
    if (!this.#isFetching) this.#refresh();
  }

  async #refresh() {
    this.#isFetching = true;
    try {
      while (this.#isStale && !this.signal.aborted) {
        this.#isStale = false;
        const state = await get(`runs/${this.id}`).catch(() => null);
        if (!state) {
          this.#isStale = true;
          await sleep(1000);
        } else if (!this.signal.aborted) {
          this.state = state;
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

  draft(subject) {
    return new Draft(`${this.id} ${subject}`);
  }

  send(type, fields = {}) {
    return post({ type, run: this.id, ...fields });
  }

  /** The events of the newest branch, oldest first. */
  branch() {
    const found = [];
    for (let event = this.events.at(-1); event; event = this.events[event.parent - 1]) found.push(event);
    return found.reverse();
  }
}

export const WRITES = ["change_applied", "command_ended", "checks_wrote", "undone"];
