export type { Check, Evidence, Subject, Subjects } from "../lib/model/checks/check.ts";
export { type Breach, breachAt, type Outcome, unseen } from "../lib/model/checks/outcome.ts";
export type { Report, Result } from "../lib/model/reports/report.ts";
export type { Exchange, Frame } from "../lib/model/runs/exchange.ts";
export { type OwnCheck, ownCheck as check } from "../suites/own/own.ts";
export {
  type Answer,
  answers,
  jsonAnswers,
  type Part,
  realAnswers,
  type Streamed,
  streams,
} from "../suites/shared/subjects/answer.ts";
export { errors, type Reply, replies, successes } from "../suites/shared/subjects/reply.ts";
export { references } from "../suites/shared/subjects/v3-answer.ts";
export type { ReceivedRequest } from "./double/double.ts";
export type { Stub } from "./double/stub.ts";
export type { RunOptions } from "./job/options.ts";
export { type RunningMock, type StartMockOptions, startMock } from "./mock.ts";
export { runConformance } from "./run.ts";
