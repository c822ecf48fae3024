// One mock as a test double: a test gives it stubs, and reads back the requests that it got.

import type { Json } from "../../lib/basics/json.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { explain, reasonLine } from "../../lib/contract/explain/explain.ts";
import type { Call } from "../../lib/mock/call.ts";
import type { Edit, History } from "../../lib/mock/edits/edit.ts";
import { replyWith } from "../../lib/mock/edits/requests.ts";
import { choosing, when } from "../../lib/mock/edits/when.ts";
import { editPieces } from "../../lib/mock/edits/wire.ts";
import { Endpoint } from "../../lib/mock/endpoint.ts";
import { mockError } from "../../lib/mock/render/errors.ts";
import { type Fields, readFields } from "../../lib/mock/route/fields.ts";
import type { Settings } from "../../lib/mock/route/settings.ts";
import { combine } from "../../lib/mock/scenarios/combine.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Clock } from "../../lib/system/clock.ts";
import { answering, errorsOf, failing, toolsLacking } from "./replies.ts";
import { type VettedStub, vetStub, whyNotCombined } from "./stub.ts";

const MOST = { stubs: 10_000, mib: 64 };

/** What a mock starts with, and comes back to on a reset. */
export interface DoubleSetup {
  /** Called only when it is needed, since loading it takes longer than starting the mock. */
  contract(): Contract;
  settings: Settings;
  clock: Clock;
  /** What makes the mock follow a user's spec. */
  following: Edit[];
  scenarios: string[];
  stubs: VettedStub[];
  /** Answers each question that no stub does, in place of the canned model. */
  replay?(call: Call, history: History): Edit[];
  /** Applied after all else. */
  last: Edit[];
}

export interface ReceivedRequest {
  method: string;
  path: string;
  /** Null if the mock hung, and sent none. */
  status: number | null;
  /** Parsed if it is JSON, and null if there is none. */
  body: Json;
  /** What is wrong with the body, as `explain` says it, and any tool that it lacks for its stub. */
  mistakes: string[];
}

/** For each call: the mistakes that its body does not show, and the scenarios that only it was given. */
const notes = new WeakMap<Call, string[]>();
const ownScenarios = new WeakMap<Call, string[]>();

export function mistakesOf(call: Call, contract: () => Contract): string[] {
  const { api, route, rawBody } = call;
  const reasons = api && route === "chat" ? explain(rawBody, api, contract()) : [];
  return [...reasons.map((reason) => reasonLine(rawBody, reason)), ...(notes.get(call) ?? [])];
}

/** The values of one preference in a Prefer header (RFC 7240). */
function preferred({ headers }: Call, name: string): string[] {
  const found =
    headers.prefer?.matchAll(new RegExp(`(?:^|[,;\\s])${name}\\s*=\\s*"?([^",;\\s]*)`, "gi")) ?? [];
  return [...found].map(([, value = ""]) => value);
}

/** A question that was pasted from a page, or folded over lines in YAML, has other spaces than the one that is sent. */
const evenlySpaced = (text: string): string => text.replace(/\s+/g, " ").trim();

function isMatch({ apis, when: wanted = {} }: VettedStub, api: Api, { question, tools }: Fields): boolean {
  return (
    apis.includes(api) &&
    (wanted.tools ?? []).every((id) => tools.includes(id)) &&
    (!wanted.question || evenlySpaced(question).includes(evenlySpaced(wanted.question))) &&
    new RegExp(wanted.matches ?? "").test(question)
  );
}

/** Holds back a response's first byte. */
function delayed(ms = 0): Edit {
  return editPieces((pieces) =>
    pieces.map((it, at) => (at === 0 ? { ...it, delayMs: it.delayMs + ms } : it)),
  );
}

export class Double {
  readonly endpoint: Endpoint;
  readonly #setup: DoubleSetup;
  /** Newest first. Each `times` counts down. One that was added has its size in `bytes`. */
  #stubs: (VettedStub & { bytes?: number })[] = [];
  /** About the memory that the added stubs take. */
  stubBytes = 0;

  constructor(setup: DoubleSetup, closing?: AbortController) {
    this.#setup = setup;
    const edits = [choosing((call, history) => this.#editsFor(call, history)), ...setup.last];
    this.endpoint = new Endpoint(setup.settings, edits, setup.clock, closing);
    this.reset();
  }

  get hasOwnStubs(): boolean {
    return this.#stubs.some(({ bytes, times }) => bytes && times !== 0);
  }

  /** Adds a stub, unless it has mistakes, which are returned. */
  stub(value: Json | undefined, bytes: number): string[] {
    this.#stubs = this.#stubs.filter(({ times }) => times !== 0);
    this.stubBytes = this.#stubs.reduce((sum, it) => sum + (it.bytes ?? 0), 0);
    if (this.#stubs.length >= MOST.stubs || this.stubBytes + bytes > MOST.mib * 2 ** 20)
      return [
        `the mock is full: it holds ${MOST.stubs} stubs or ${MOST.mib} MiB of them. Reset it between tests`,
      ];
    const vetted = vetStub(value, this.#setup.contract(), this.#setup.scenarios);
    if (Array.isArray(vetted)) return vetted.map(({ message }) => message);
    this.#stubs.unshift({ ...vetted, bytes });
    this.stubBytes += bytes;
    return [];
  }

  requests(): ReceivedRequest[] {
    return this.endpoint.calls.map((call) => {
      const { method, path, wire, body, rawBody } = call;
      const status = wire && (wire.pieces.length > 0 || wire.ending === "end") ? wire.status : null;
      const mistakes = mistakesOf(call, this.#setup.contract);
      return { method, path, status, body: body === undefined ? rawBody || null : body, mistakes };
    });
  }

  reset(): void {
    this.#stubs = this.#setup.stubs.map((stub) => ({ ...stub })).reverse();
    this.stubBytes = 0;
    this.endpoint.reset();
  }

  #editsFor(call: Call, history: History): Edit[] {
    const { api, route, resumeId } = call;
    const [code] = preferred(call, "code").filter((it) => it !== "200");
    const own = preferred(call, "scenario");
    // A reconnect goes on with the scenarios of the question that it resumes.
    const asked =
      resumeId &&
      history.calls.findLast(
        (it) => it.route === "chat" && [it.answer?.threadId, it.answer?.runId].includes(resumeId),
      );
    if (asked) own.push(...(ownScenarios.get(asked) ?? []));
    const why = own.length > 0 && whyNotCombined([...this.#setup.scenarios, ...own]);
    if (why) return [replyWith(mockError(400, `Prefer: ${why}`))];

    const content =
      !api || route !== "chat"
        ? []
        : code === undefined
          ? this.#stubbed(call, history, api, own)
          : [this.#failure(code, api)];
    ownScenarios.set(call, own);
    const scenarios = combine([...this.#setup.scenarios, ...own]).map(({ edit }) => edit);
    return [...this.#setup.following, ...content, ...scenarios];
  }

  /** The error that a code or a status names. */
  #failure(named: string, api: Api): Edit {
    const errors = [...errorsOf(this.#setup.contract(), api)];
    const found = errors.find((error) => error.map(String).includes(named));
    if (found) return failing(...found, api);
    const statuses = [...new Set(errors.map(([, status]) => status))].sort().join(", ");
    return replyWith(mockError(400, `Prefer: ${api} documents no code=${named}. It has ${statuses}.`));
  }

  /** The edits of the newest stub that matches. A scenario has no content, so it joins `scenarios`, and the search goes on. */
  #stubbed(call: Call, history: History, api: Api, scenarios: string[]): Edit[] {
    const { contract, replay } = this.#setup;
    const fields = readFields(api, call.body);
    const delays: Edit[] = [];
    const passedOver: string[] = [];
    notes.set(call, passedOver);
    for (const stub of this.#stubs) {
      const { reply, times, delayMs } = stub;
      if (times === 0 || !isMatch(stub, api, fields)) continue;
      const spend = (): void => {
        if (times !== undefined) stub.times = times - 1;
      };
      if (reply.scenario !== undefined) {
        if (scenarios.length > 0) continue;
        scenarios.push(reply.scenario);
        delays.push(delayed(delayMs));
        spend();
        continue;
      }
      if (reply.error !== undefined && scenarios.length > 0) continue;
      const lacking = toolsLacking(reply, contract(), call);
      if (lacking.length > 0) {
        passedOver.push(`/tools lacks ${lacking.join(" and ")}, so a stub that matches could not answer`);
        continue;
      }
      // A request that a gate turns away does not use up a stub, nor wait for it.
      let isAdmitted = false;
      const spending: Edit = {
        admitted(reply) {
          spend();
          isAdmitted = true;
          return reply;
        },
      };
      return [
        spending,
        ...delays,
        when(() => isAdmitted, delayed(delayMs)),
        reply.error === undefined ? answering(reply, contract(), true) : this.#failure(reply.error, api),
      ];
    }
    return [...delays, ...(replay?.(call, history) ?? [])];
  }
}
