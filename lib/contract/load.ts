import { basename } from "node:path";
import { dig, items, type Json, type JsonObject } from "../basics/json.ts";
import { messageOf, SetupError } from "../basics/setup-error.ts";
import { API } from "../model/api/apis.ts";
import { APIS } from "../model/api/terms.ts";
import { specFile } from "../system/package.ts";
import { withinTimeLimit } from "../system/time-limit.ts";
import { type Contract, readContract, schemasOf } from "./contract.ts";
import { type Document, merged, readDocument, sha256Of, withoutAliases, wordsIn } from "./documents.ts";
import { arranged } from "./form/arrange.ts";
import { inOneForm } from "./form/document.ts";
import { actionsOf } from "./overlay.ts";
import { compile } from "./validate.ts";

export interface SpecOptions {
  /** A newer copy of Vera's OpenAPI document: JSON, YAML or Markdown pages. Several files are merged, in order. */
  spec?: string | string[];
  /** Overlays to apply after ours, in order. */
  overlays?: string[];
}

let ours: { spec: Document; form: JsonObject; overlay: Document; contract?: Contract } | undefined;

function ourFiles(): NonNullable<typeof ours> {
  if (ours) return ours;
  const spec = readDocument(specFile("openapi.yaml"), "the spec");
  const overlay = readDocument(specFile("overlay.yaml"), "the overlay");
  ours = { spec, form: inOneForm(spec.content), overlay };
  return ours;
}

/**
 * The built-in contract is loaded once in a process, and shared with its compiled validators. A test validates its
 * files.
 */
export function builtInContract(): Contract {
  const files = ourFiles();
  files.contract ??= assemble([files.spec], []);
  return files.contract;
}

/** The user's documents, after ours if they describe only one of the two APIs, as one of Vera's pages does. */
function readSpecs(files: string[]): Document[] {
  const given = files.map((file) => readDocument(file, "the spec"));
  const other = given.find(({ content }) => !/^3\.[012]\./.test(String(content.openapi)));
  if (other)
    throw new SetupError(
      `${other.file} is not an OpenAPI 3.0, 3.1 or 3.2 document: check its "openapi" field.`,
    );
  const described = APIS.filter((api) =>
    given.some(({ content }) => dig(content, "paths", API[api].path, "post")),
  );
  return files.length === 0 || described.length === 1 ? [ourFiles().spec, ...given] : given;
}

/**
 * Our overlay needs the one form, since it cannot know how a spec is written. A user's overlay knows that, and may be what
 * makes the spec usable, so its actions go first. Only those that build on ours, or change the same node, wait for ours.
 */
function withOverlays(spec: JsonObject, overlays: Document[]): { document: JsonObject; unused: string[] } {
  const { form, overlay } = ourFiles();
  const own = actionsOf(overlay.content, overlay.file);
  const written = overlays.length > 0 ? withoutAliases(spec) : spec;
  const taken = new Set(overlays.length > 0 ? own.flatMap((action) => action.placesIn(written)) : []);
  const waiting = overlays
    .flatMap(({ content, file }) => actionsOf(withoutAliases(content), file))
    .filter((action) => {
      const places = action.placesIn(written);
      return places.length === 0 || places.some((place) => taken.has(place)) || !action.apply(written);
    });
  const document = arranged(inOneForm(written), form);
  const unused = [
    ...own.filter((it) => !it.apply(document, true)),
    ...waiting.filter((it) => !it.apply(document)),
  ];
  // What the overlays added is brought to the one form too.
  return { document: inOneForm(document), unused: unused.map(({ target }) => target) };
}

function assemble(specs: Document[], overlays: Document[], builtIn?: Contract): Contract {
  const { spec: ourSpec, overlay: ourOverlay } = ourFiles();
  const spec = specs.map(({ content }) => content).reduce((all, next) => merged(all, next));
  const { document, unused } = withOverlays(spec, overlays);
  const layers = [ourOverlay, ...overlays];
  const nameOf = (it: Document): string =>
    it === ourSpec || it === ourOverlay ? "built-in" : basename(it.file);
  const updates = layers.flatMap(({ content }) =>
    items(content.actions).map((it): Json => dig(it, "update") ?? null),
  );
  return readContract(document, {
    builtIn,
    source: {
      file: specs.map(nameOf).join(", "),
      version: String(dig(spec, "info", "version") ?? ""),
      overlays: layers.map(nameOf),
      unusedActions: unused,
      sha256: sha256Of(specs),
      overlaySha256: layers.map((layer) => sha256Of([layer])),
    },
    // A server that an overlay adds is the team's own.
    servers: items(spec.servers).map((server) => String(dig(server, "url"))),
    words: wordsIn([spec, ...updates]),
  });
}

/** A user's files are validated in full here, before anything is paid for. */
export async function loadContract({ spec = [], overlays = [] }: SpecOptions = {}): Promise<Contract> {
  const files = [spec].flat();
  const builtIn = builtInContract();
  if (files.length + overlays.length === 0) return builtIn;
  const specs = readSpecs(files);
  const layers = overlays.map((file) => readDocument(file, "the overlay"));
  const named = `The ${files.length > 0 ? `spec ${files.join(", ")}` : "built-in spec"}${overlays.length > 0 ? `, with ${overlays.join(", ")},` : ""}`;
  try {
    return withinTimeLimit(`${named} is too complex: loading it`, () => {
      const contract = assemble(specs, layers, builtIn);
      schemasOf(contract).forEach(compile);
      return contract;
    });
  } catch (error) {
    if (error instanceof SetupError) throw error;
    const cause = messageOf(error).replace(/\s+/g, " ").trim().slice(0, 500);
    throw new SetupError(`${named} cannot be used: ${cause}.`);
  }
}
