import { createHash } from "node:crypto";
import { basename } from "node:path";
import SwaggerParser from "@apidevtools/swagger-parser";
import { parse } from "yaml";
import { dig, isObject, type Json, type JsonObject } from "../model/json.ts";
import { messageOf, SetupError } from "../model/setup-error.ts";
import { readUserText, withLineFeeds } from "../system/files.ts";
import { specFile } from "../system/package.ts";
import { type Contract, readContract, schemasOf } from "./contract.ts";
import { applyOverlay } from "./overlay.ts";
import { compile } from "./validate.ts";

const LIMIT_MIB = 5;

export interface SpecOptions {
  /** A newer copy of Vera's OpenAPI document, as JSON or YAML. */
  spec?: string;
  /** Overlays to apply after ours, in order. */
  overlays?: string[];
}

let builtIn: Promise<Contract> | undefined;

export function loadContract({ spec, overlays = [] }: SpecOptions = {}): Promise<Contract> {
  if (spec !== undefined || overlays.length > 0) return load(spec, overlays);
  // Our own files do not change, so runs in one process share them, and their compiled validators.
  builtIn ??= load(undefined, []);
  return builtIn;
}

async function load(spec: string | undefined, overlays: string[]): Promise<Contract> {
  const file = spec ?? specFile("openapi.yaml");
  const { document, sha256 } = readDocument(file, "the spec");
  if (!/^3\.[01]\./.test(String(document.openapi))) {
    throw new SetupError(`${file} is not an OpenAPI 3.0 or 3.1 document: check its "openapi" field.`);
  }
  const layers = [specFile("overlay.yaml"), ...overlays].map((overlay) =>
    readDocument(overlay, "the overlay"),
  );
  const unusedActions = layers.flatMap((layer) => applyOverlay(document, layer.document, layer.file));
  refuseOutsideRefs(document, file);
  const source = {
    file: spec === undefined ? "built-in" : basename(spec),
    version: String(dig(document, "info", "version") ?? ""),
    overlays: ["built-in", ...overlays.map((overlay) => basename(overlay))],
    unusedActions,
    sha256,
    overlaySha256: layers.map((layer) => layer.sha256),
  };

  // A test vets our own files. A user's are vetted in full here, before anything is paid for.
  const vet = spec !== undefined || overlays.length > 0;
  try {
    const parser = new SwaggerParser();
    // Both calls dereference in place.
    await parser[vet ? "validate" : "dereference"](document as never, {
      resolve: { file: false, http: false },
      dereference: { circular: "ignore" },
    });
    const contract = readContract(document, source);
    if (vet) schemasOf(contract).forEach(compile);
    return contract;
  } catch (error) {
    const cause = messageOf(error).replace(/\s+/g, " ").trim().slice(0, 300);
    throw new SetupError(`The spec ${file}, with its overlays, cannot be used: ${cause}`);
  }
}

function readDocument(file: string, what: string): { file: string; document: JsonObject; sha256: string } {
  const text = readUserText(file, what, LIMIT_MIB);
  let document: Json;
  try {
    // The round trip unshares what YAML aliases share, so that an overlay changes only its target.
    document = JSON.parse(JSON.stringify(parse(withLineFeeds(text), { merge: true, logLevel: "error" })));
  } catch (error) {
    throw new SetupError(`${file} is neither JSON nor YAML: ${messageOf(error).split("\n")[0]}`);
  }
  if (!isObject(document)) throw new SetupError(`${file} cannot be ${what}: it does not hold an object.`);
  return { file, document, sha256: createHash("sha256").update(text).digest("hex") };
}

function refuseOutsideRefs(node: Json | undefined, file: string): void {
  if (typeof node !== "object" || node === null) return;
  const ref = dig(node, "$ref");
  if (typeof ref === "string" && !ref.startsWith("#")) {
    throw new SetupError(
      `${file}, with its overlays, has a $ref to another file or a URL (${ref}). Bundle it into one file.`,
    );
  }
  for (const child of Object.values(node)) refuseOutsideRefs(child, file);
}
