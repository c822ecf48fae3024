// The privacy rule: a name or a value reaches a report only if it is known to be safe, which is when the safe copy of
// its exchange has it. The contract alone decides that, whichever checks ran and whoever wrote them.

import { isObject, type Json, pathOf } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import type { Contract } from "../contract/contract.ts";
import { isCallersOwn } from "../contract/explain/names.ts";
import { caseReferencesIn } from "../model/api/case-references.ts";
import type { Observation } from "../model/checks/check.ts";
import type { FaultMark } from "../model/checks/mark.ts";
import type { Breach } from "../model/checks/outcome.ts";
import { type Quote, spelt, worded } from "../model/checks/quote.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { answerText, responseText, streamOf } from "../wire/read.ts";
import { type Allowed, ID, inOwnRun, inTraffic, wordsOf } from "./allowed.ts";
import { placeholder, type Rules, SafeCopy } from "./safe-copy.ts";

/** Who sent the requests, and who answered. In a client test, someone else's requests get our mock's answers. */
export type Origin = "run" | "client" | "traffic";

/** A name that a program would choose, as opposed to data such as a DOI. */
const PLAIN_NAME = /^[A-Za-z_$@][\w$-]{0,59}$/;
const LONGEST_PATH = 200;

export class Privacy {
  /** `--keep-text` has lifted the rule. */
  readonly isLifted: boolean;
  readonly #rules: Rules;
  readonly #traffic: Allowed;
  readonly #copy = memoize((exchange: Exchange) => new SafeCopy(exchange, this.#rules));
  readonly #copies = new WeakSet<Exchange>();

  constructor(contract: Contract, origin: Origin, isLifted = false) {
    this.isLifted = isLifted;
    this.#traffic = inTraffic(contract);
    const request = origin === "run" ? undefined : this.#traffic;
    const response = origin === "traffic" ? this.#traffic : inOwnRun(contract);
    this.#rules = { contract, request, response, isWord: wordsOf(contract), ours: new Set() };
  }

  /** Makes a text safe wherever it is documented, because the suite wrote it. */
  allow(text: string): void {
    this.#rules.ours.add(text);
  }

  /** The exchange as a report may show it. */
  copyOf(exchange: Exchange): Exchange {
    if (this.isLifted || this.#copies.has(exchange)) return exchange;
    const copy = this.#copy(exchange).exchange;
    this.#copies.add(copy);
    return copy;
  }

  /** An observation with only safe words. Its subject still points to the real exchange. */
  observation({ subject, breaches, ...rest }: Observation): Observation {
    const { exchange, lane, frame, tool, variant } = subject;
    return {
      ...rest,
      subject: { exchange, lane, frame, tool: this.#tool(tool), variant: variant && this.path(variant) },
      breaches: breaches.map((breach) => this.#breach(breach, exchange, breach.frame ?? frame)),
    };
  }

  /**
   * A path as a finding's id has it. List positions become `*`, and so do names that may be data. That holds under
   * `--keep-text` too, so that the flag changes no id.
   */
  path(path: string): string {
    const [lead = "", ...steps] = worded(path, (quote) => this.#step(spelt(quote), [])).split("/");
    return [lead, ...steps.map((step, at) => this.#step(step, steps.slice(0, at)))]
      .join("/")
      .slice(0, LONGEST_PATH);
  }

  /** Whether a name from a server may be stored apart from its exchange. */
  readonly mayName = (name: string, of: "field" | "header" | "frame"): boolean => {
    const { response, isWord } = this.#rules;
    if (this.isLifted) return true;
    if (of === "header") return response.headerName(name);
    return of === "field" ? response.name(name, []) : isWord(name) || response.value(name, ["type"]);
  };

  #step(name: string, parents: string[]): string {
    const isStrict = this.#rules.request !== undefined || isCallersOwn(parents);
    const isSafe = isStrict
      ? this.#traffic.name(name, parents) || this.#traffic.headerName(name)
      : PLAIN_NAME.test(name);
    return isSafe || name === "" ? name : "*";
  }

  /** A check may look inside a value that is withheld. The names that it finds there are withheld with it. */
  #withoutInnerNames(path: string, exchange: Exchange): string {
    const isInner = (name: string): boolean =>
      !this.#rules.isWord(name) &&
      !this.#copy(exchange).shown.has(name) &&
      responseText(exchange).includes(`"${name}"`);
    return path.replace(/(?<=\/)[^/*]+/g, (name) => (isInner(name) ? "*" : name));
  }

  #tool(tool: string | undefined): string | undefined {
    return tool && (this.#rules.isWord(tool) || (!this.#rules.request && PLAIN_NAME.test(tool)) ? tool : "*");
  }

  #breach(breach: Breach, exchange: Exchange, frame: number | undefined): Breach {
    const { message, expected, got, path, tool, mark } = breach;
    const said = (sentence: string): string => worded(sentence, (quote) => this.#quote(quote, exchange));
    return {
      ...breach,
      message: said(message),
      expected: expected && said(expected),
      got: got && said(got),
      path: path && this.#withoutInnerNames(this.path(path), exchange),
      tool: this.#tool(tool),
      mark: mark && this.#mark(mark, exchange, frame),
    };
  }

  #quote(quote: Quote, exchange: Exchange): string {
    if (this.isLifted) return spelt(quote);
    if ("name" in quote) return this.#name(quote.name, exchange);
    const { value } = quote;
    if (this.#isShown(value, exchange)) return spelt(quote);
    const length = typeof value === "string" ? value.length : JSON.stringify(value).length;
    return placeholder(Array.isArray(value) ? "array" : typeof value, length);
  }

  #name(name: string, exchange: Exchange): string {
    if (this.#isShown(name, exchange)) return name;
    const { withheld } = this.#copy(exchange);
    const isSafe = (step: string): boolean => {
      const [spelling = ""] = pathOf(`/${step}`);
      // A field that is missing is in no copy, and neither is a position in a list.
      const isOurs =
        /^(\d{0,3}|\*)$/.test(step) || this.#rules.isWord(step) || this.#traffic.headerName(step);
      return this.#isShown(spelling, exchange) || (isOurs && !withheld.has(spelling));
    };
    const steps = name.startsWith("/") ? name.split("/") : [name];
    return steps.map((step) => (isSafe(step) ? step : "*")).join("/");
  }

  #isShown(value: Json | undefined, exchange: Exchange): boolean {
    if (value === null || value === undefined || value === "") return true;
    if (typeof value === "object") {
      const parts = isObject(value) ? Object.entries(value).flat() : value;
      return parts.every((part) => this.#isShown(part, exchange));
    }
    const { shown, withheld } = this.#copy(exchange);
    if (withheld.has(value)) return false;
    if (shown.has(value)) return true;
    if (this.#rules.response === this.#traffic) return false;
    // A check may quote a piece of a value, or an id or a case reference from another exchange.
    const text = String(value);
    const isOurs = ID.test(text) || caseReferencesIn(text)[0] === text;
    return isOurs || this.#textsOf(exchange).some((it) => it.includes(text));
  }

  readonly #textsOf = memoize((exchange: Exchange): string[] => {
    const { exchange: copy, shown } = this.#copy(exchange);
    return [answerText(copy), copy.request.body ?? "", ...[...shown].map(String)];
  });

  /** A mark is kept if all that it names is safe. One on raw text highlights nothing once that text has changed. */
  #mark(mark: FaultMark, exchange: Exchange, frame: number | undefined): FaultMark | undefined {
    if (this.isLifted) return mark;
    const name = "pointer" in mark ? mark.pointer : "name" in mark ? mark.name : "";
    if (this.#name(name, exchange) !== name) return undefined;
    if (mark.in === "case-references") return this.#rules.request ? undefined : mark;
    if (mark.in === "answer") return this.#isShown(mark.quote, exchange) ? mark : undefined;
    if (mark.in !== "text" && mark.in !== "stray") return mark;
    const textIn = (it: Exchange): string | undefined => {
      const stream = streamOf(it);
      if (!stream) return responseText(it);
      return mark.in === "text"
        ? stream.frames[(frame ?? 0) - 1]?.data
        : (stream.stray ?? stream.unfinished)?.text;
    };
    return textIn(exchange) === textIn(this.copyOf(exchange)) ? mark : { in: mark.in, unsure: true };
  }
}
