import { basename } from "node:path";
import { dig, type JsonObject } from "../basics/json.ts";
import { messageOf, SetupError } from "../basics/setup-error.ts";
import { API } from "../model/api/apis.ts";
import { APIS } from "../model/api/terms.ts";
import { specFile } from "../system/package.ts";
import { type Contract, readContract, schemasOf } from "./contract.ts";
import { type Document, merged, readDocument, sha256Of } from "./documents.ts";
import { applyOverlay } from "./overlay.ts";
import { dereference } from "./references.ts";
import { compile } from "./validate.ts";

const OURS = { spec: specFile("openapi.yaml"), overlay: specFile("overlay.yaml") };

export interface SpecOptions {
  /** A newer copy of Vera's OpenAPI document: JSON, YAML or Markdown pages. Several files are merged, in order. */
  spec?: string | string[];
  /** Overlays to apply after ours, in order. */
  overlays?: string[];
}

let builtIn: Contract | undefined;

/**
 * The built-in contract is loaded once in a process, and shared with its compiled validators. A test validates its
 * files.
 */
export function builtInContract(): Contract {
  if (builtIn) return builtIn;
  const { document, source } = assemble([], []);
  dereference(document);
  builtIn = readContract(document, source);
  return builtIn;
}

/** The user's documents, after ours if they describe only one of the two APIs, as one of Vera's pages does. */
function readSpecs(files: string[]): Document[] {
  const given = files.map((file) => readDocument(file, "the spec"));
  const other = given.find(({ content }) => !/^3\.[01]\./.test(String(content.openapi)));
  if (other)
    throw new SetupError(`${other.file} is not an OpenAPI 3.0 or 3.1 document: check its "openapi" field.`);
  const described = APIS.filter((api) =>
    given.some(({ content }) => dig(content, "paths", API[api].path, "post")),
  );
  return files.length === 0 || described.length === 1
    ? [readDocument(OURS.spec, "the spec"), ...given]
    : given;
}

function assemble(
  files: string[],
  overlays: string[],
): { specs: Document[]; document: JsonObject; source: Contract["source"] } {
  const specs = readSpecs(files);
  const document = specs.map(({ content }) => content).reduce((all, next) => merged(all, next));
  const layers = [OURS.overlay, ...overlays].map((overlay) => readDocument(overlay, "the overlay"));
  const source = {
    file: [...(specs.length > files.length ? ["built-in"] : []), ...files.map((file) => basename(file))].join(
      ", ",
    ),
    version: String(dig(document, "info", "version") ?? ""),
    overlays: ["built-in", ...overlays.map((overlay) => basename(overlay))],
    unusedActions: layers.flatMap(({ content, file }) => applyOverlay(document, content, file)),
    sha256: sha256Of(specs),
    overlaySha256: layers.map((layer) => sha256Of([layer])),
  };
  return { specs, document, source };
}

/** A user's files are validated in full here, before anything is paid for. */
export async function loadContract({ spec = [], overlays = [] }: SpecOptions = {}): Promise<Contract> {
  const files = [spec].flat();
  if (files.length + overlays.length === 0) return builtInContract();
  const { specs, document, source } = assemble(files, overlays);
  try {
    dereference(document);
    const { default: SwaggerParser } = await import("@apidevtools/swagger-parser");
    await SwaggerParser.validate(document as never, { resolve: { file: false, http: false } });
    const contract = readContract(document, source, builtInContract());
    schemasOf(contract).forEach(compile);
    return contract;
  } catch (error) {
    const cause = messageOf(error).replace(/\s+/g, " ").trim().slice(0, 300);
    const named = specs.map(({ file }) => file).join(", ");
    throw new SetupError(`The spec ${named}, with its overlays, cannot be used: ${cause}`);
  }
}
