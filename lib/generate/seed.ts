import { createHash } from "node:crypto";
import fc from "fast-check";

/** A seed of its own for each name, so that a probe run alone sends what it sent among the others. */
export function deriveSeed(seed: number, name: string): number {
  return createHash("sha256").update(`${seed}:${name}`).digest().readInt32BE();
}

/** One value, the same for the same seed. */
export function draw<T>(arbitrary: fc.Arbitrary<T>, seed: number): T {
  return fc.sample(fc.noBias(arbitrary), { seed, numRuns: 1 })[0] as T;
}

/** Several values, with fast-check's usual bias to small and extreme ones. */
export function drawMany<T>(arbitrary: fc.Arbitrary<T>, seed: number, count: number): T[] {
  return fc.sample(arbitrary, { seed, numRuns: count });
}
