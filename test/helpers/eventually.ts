import { vi } from "vitest";

/** Tries until `attempt` does not throw. The limit only ends a test that hangs, so that no busy machine meets it. */
export const eventually = (attempt, interval = 50) => vi.waitFor(attempt, { timeout: 240_000, interval });
