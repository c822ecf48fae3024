import fc from "fast-check";
import { expect, test } from "vitest";
import { migrateHar, migrateHarEntry, migrateReport } from "./migrate.ts";

const migrated = (facts) => {
  const har = { log: { _vera: { version: 1, ...facts } } };
  migrateHar(har);
  return har.log._vera;
};

test("a HAR of version 1 gives its reasons as values, whether or not it stored them", () => {
  const skipped = { "v3.auth.access": "Needs a key." };
  const unseen = { "v3.auth.access": { unseen: "needs", need: "noAccess" } };
  expect(migrated({ skipped, unseen })).toEqual({ version: 2, skipped: unseen });
  expect(migrated({ skipped, targetArguments: ["--mock"] })).toMatchObject({
    version: 2,
    skipped: { "v3.auth.access": { unseen: "not-applicable", what: "Needs a key" } },
    mock: true,
  });
});

test("each mock of an early client test stands for one caller", () => {
  const entry = { request: { url: "http://127.0.0.1:81/api" }, _vera: { intent: { purpose: "client" } } };
  migrateHarEntry(entry);
  expect(entry._vera.intent.caller).toBe("127.0.0.1:81");
});

test("a damaged file is left for the schema to describe", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (junk) => {
      expect(() => {
        migrateReport({ schemaVersion: 1, results: junk });
        migrateReport({ schemaVersion: 1, results: [junk] });
        migrated({ skipped: junk, targetArguments: junk });
        migrateHarEntry({ request: { url: junk }, _vera: { intent: junk } });
      }).not.toThrow();
    }),
    { seed: 1 },
  );
});
