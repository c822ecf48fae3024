export type { RunOptions } from "../lib/engine/settings.ts";
export type { Report, Result } from "../lib/report/model.ts";
export { type RunningMock, type StartMockOptions, startMock } from "./mock.ts";
export { runConformance } from "./run.ts";
