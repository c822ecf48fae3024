// One answer being generated. It goes on when its readers leave, and a late reader gets it from the start.
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ANSWER_MS } from "./config.ts";

export function startRun(events) {
  const changes = new EventEmitter().setMaxListeners(0);
  const run = { events, changes, released: 0, done: false };
  run.finished = (async () => {
    const start = Date.now();
    for (let index = 0; index < events.length; index++) {
      const wait = start + (ANSWER_MS * index) / (events.length - 1 || 1) - Date.now();
      if (wait > 0) await sleep(wait);
      run.released = index + 1;
      run.done = run.released === events.length;
      changes.emit("change");
    }
  })();
  return run;
}
