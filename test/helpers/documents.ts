import { existsSync } from "node:fs";

/** Vera's documents and recorded streams are not ours to publish. Tests of them run where they lie beside the project. */
export const SHARED = "../shared";
export const hasShared = existsSync(`${SHARED}/vera-docs`);
export const PUBLISHED_SPEC = `${SHARED}/vera-docs/openapi.published.yaml`;
