// One answer being generated. It goes on when its readers leave, and a late reader gets it from the start.
import { EventEmitter } from "node:events";
import { ANSWER_MS } from "./config.ts";

export function startRun(clock, events) {
  const changes = new EventEmitter().setMaxListeners(0);
  const run = { events, changes, released: 0, done: false };
  run.finished = (async () => {
    const start = clock.now();
    for (let index = 0; index < events.length; index++) {
      const wait = start + (ANSWER_MS * index) / (events.length - 1 || 1) - clock.now();
      if (wait > 0) await new Promise((resolve) => clock.after(wait, resolve));
      run.released = index + 1;
      run.done = run.released === events.length;
      changes.emit("change");
    }
  })();
  return run;
}
