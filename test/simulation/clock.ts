import { createHash } from "node:crypto";
import { createClock } from "@sinonjs/fake-timers";

const START = Date.UTC(2027, 0, 5, 2);

/**
 * A clock whose time jumps to the next timer whenever all that could run has run. So nothing that uses it may wait on a
 * real socket, file or thread while a timer is set. Its ids follow from the seed.
 */
export function simulatedClock(seed = 0) {
  const fake = createClock(START);
  let [running, ids] = [false, 0];
  function step() {
    running = fake.countTimers() > 0;
    if (!running) return;
    // An immediate runs only once every promise that the last timer resolved has had its turn.
    setImmediate(step);
    fake.next();
  }
  return {
    now: () => fake.now,
    after(ms, act) {
      const timer = fake.setTimeout(act, Math.ceil(ms));
      if (!running) setImmediate(step);
      running = true;
      return () => fake.clearTimeout(timer);
    },
    newId() {
      const hex = createHash("sha256").update(`${seed} ${ids++}`).digest("hex");
      return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
    },
  };
}
