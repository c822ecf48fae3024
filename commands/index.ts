export type { Report, Result } from "../lib/model/report.ts";
export { type RunningMock, type StartMockOptions, startMock } from "./mock.ts";
export type { RunOptions } from "./options.ts";
export { runConformance } from "./run.ts";
