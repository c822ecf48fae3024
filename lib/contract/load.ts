import { createHash } from "node:crypto";
import { basename } from "node:path";
import SwaggerParser from "@apidevtools/swagger-parser";
import { load as parseTrustedYaml } from "js-yaml";
import { dig, isObject, type Json, type JsonObject, parseJson } from "../model/json.ts";
import { messageOf, SetupError } from "../model/setup-error.ts";
import { readUserText } from "../system/files.ts";
import { specFile } from "../system/package.ts";
import { DEEPEST, parseYaml, TOO_DEEP } from "../system/yaml.ts";
import { type Contract, readContract, schemasOf } from "./contract.ts";
import { applyOverlay } from "./overlay.ts";
import { boundReferences } from "./references.ts";
import { compile } from "./validate.ts";

const LIMIT_MIB = 5;
const OURS = { spec: specFile("openapi.yaml"), overlay: specFile("overlay.yaml") };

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
  const file = spec ?? OURS.spec;
  const { document, sha256 } = readDocument(file, "the spec");
  if (!/^3\.[01]\./.test(String(document.openapi))) {
    throw new SetupError(`${file} is not an OpenAPI 3.0 or 3.1 document: check its "openapi" field.`);
  }
  const layers = [OURS.overlay, ...overlays].map((overlay) => readDocument(overlay, "the overlay"));
  const unusedActions = layers.flatMap((layer) => applyOverlay(document, layer.document, layer.file));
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
    boundReferences(document);
    const parser = new SwaggerParser();
    // Both calls dereference in place.
    await parser[vet ? "validate" : "dereference"](document as never, {
      resolve: { file: false, http: false },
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
    // Our own files need no limits, and the parser that has them would take a tenth of a quick run.
    document = Object.values(OURS).includes(file)
      ? (parseTrustedYaml(text) as Json)
      : (parseJson(text) ?? parseYaml(text).document.toJS());
    if (nestsDeeper(document, DEEPEST)) throw new Error(TOO_DEEP);
    // The round trip unshares what YAML aliases share, so that an overlay changes only its target.
    document = JSON.parse(JSON.stringify(document));
  } catch (error) {
    throw new SetupError(`${file} cannot be ${what}, as JSON or YAML: ${messageOf(error)}.`);
  }
  if (!isObject(document)) throw new SetupError(`${file} cannot be ${what}: it does not hold an object.`);
  return { file, document, sha256: createHash("sha256").update(text).digest("hex") };
}

function nestsDeeper(node: Json | undefined, levels: number): boolean {
  if (typeof node !== "object" || node === null) return false;
  return levels === 0 || Object.values(node).some((child) => nestsDeeper(child, levels - 1));
}
