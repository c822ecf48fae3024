// One mock as a test double: a test gives it stubs, and reads back the requests that it got.

import type { Json } from "../../lib/basics/json.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { explain, reasonLine } from "../../lib/contract/explain/explain.ts";
import type { Call } from "../../lib/mock/call.ts";
import type { Edit, History } from "../../lib/mock/edits/edit.ts";
import { replyWith } from "../../lib/mock/edits/requests.ts";
import { choosing } from "../../lib/mock/edits/when.ts";
import { Endpoint } from "../../lib/mock/endpoint.ts";
import { mockError } from "../../lib/mock/render/errors.ts";
import { readFields } from "../../lib/mock/route/fields.ts";
import type { Settings } from "../../lib/mock/route/settings.ts";
import { combine } from "../../lib/mock/scenarios/combine.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Clock } from "../../lib/system/clock.ts";
import { answering, errorsOf, failing, toolsLacking } from "./replies.ts";
import { type VettedStub, vetStub, whyNotCombined } from "./stub.ts";

const MOST_STUBS = 10_000;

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
  replay?(call: Call): Edit[];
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

export class Double {
  readonly endpoint: Endpoint;
  readonly #setup: DoubleSetup;
  /** Newest first. Each `times` counts down. */
  #stubs: VettedStub[] = [];

  constructor(setup: DoubleSetup, closing?: AbortController) {
    this.#setup = setup;
    const edits = [choosing((call, history) => this.#editsFor(call, history)), ...setup.last];
    this.endpoint = new Endpoint(setup.settings, edits, setup.clock, closing);
    this.reset();
  }

  /** Adds a stub, unless it has mistakes, which are returned. */
  stub(value: Json | undefined): string[] {
    this.#stubs = this.#stubs.filter(({ times }) => times !== 0);
    if (this.#stubs.length >= MOST_STUBS)
      return [`the mock already has ${MOST_STUBS} stubs. Reset it between tests`];
    const vetted = vetStub(value, this.#setup.contract(), this.#setup.scenarios);
    if (Array.isArray(vetted)) return vetted.map(({ message }) => message);
    this.#stubs.unshift(vetted);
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
    this.endpoint.reset();
  }

  #editsFor(call: Call, { calls }: History): Edit[] {
    const { api, route, resumeId } = call;
    const [code] = preferred(call, "code").filter((it) => it !== "200");
    const own = preferred(call, "scenario");
    // A reconnect goes on with the scenarios of the question that it resumes.
    const asked =
      resumeId &&
      calls.findLast(
        (it) => it.route === "chat" && [it.answer?.threadId, it.answer?.runId].includes(resumeId),
      );
    if (asked) own.push(...(ownScenarios.get(asked) ?? []));
    const why = own.length > 0 && whyNotCombined([...this.#setup.scenarios, ...own]);
    if (why) return [replyWith(mockError(400, `Prefer: ${why}`))];

    const content =
      !api || route !== "chat"
        ? []
        : code === undefined
          ? this.#stubbed(call, api, own)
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
  #stubbed(call: Call, api: Api, scenarios: string[]): Edit[] {
    const { contract, replay } = this.#setup;
    const question = evenlySpaced(readFields(api, call.body).question);
    const passedOver: string[] = [];
    notes.set(call, passedOver);
    for (const stub of this.#stubs) {
      const { apis, when, reply, times } = stub;
      if (times === 0 || !apis.includes(api) || !question.includes(evenlySpaced(when?.question ?? "")))
        continue;
      const spend = (): void => {
        if (times !== undefined) stub.times = times - 1;
      };
      if (reply.scenario !== undefined) {
        if (scenarios.length > 0) continue;
        scenarios.push(reply.scenario);
        spend();
        continue;
      }
      if (reply.error !== undefined && scenarios.length > 0) continue;
      const lacking = toolsLacking(reply, contract(), call);
      if (lacking.length > 0) {
        passedOver.push(`/tools lacks ${lacking.join(" and ")}, so a stub that matches could not answer`);
        continue;
      }
      // A request that a gate turns away does not use up a stub.
      const spending: Edit = {
        admitted(reply) {
          spend();
          return reply;
        },
      };
      return [
        spending,
        reply.error === undefined ? answering(reply, contract(), true) : this.#failure(reply.error, api),
      ];
    }
    return replay?.(call) ?? [];
  }
}
