import { expect, test } from "vitest";
import { framesOf, jsonOf, METADATA, outcomeOf, start, textOf } from "../../test/helpers/mock-client.ts";
import { MOCK_REFUSED_QUESTION } from "./content/compose.ts";
import { MOCK_KEYS } from "./route/accounts.ts";

test.each([
  { question: "" },
  { metadata: "text" },
  { metadata: { ...METADATA, user_id: 7 } },
  { metadata: { ...METADATA, type: "other" } },
  { context: [{ role: "system", content: "c" }] },
  { stream: "false" },
])("rejects %j, echoing its metadata", async (body) => {
  const { v2 } = await start();
  const response = await v2(body);
  expect(response.status).toBe(400);
  expect(await response.json()).toMatchObject({
    error: { code: "invalid_request_body" },
    metadata: body.metadata ?? METADATA,
  });
});

test.each(["{", "[]", { metadata: undefined }])("echoes null for %j", async (body) => {
  const { v2 } = await start();
  expect(await jsonOf(v2(body))).toMatchObject({ error: { code: "invalid_request_body" }, metadata: null });
});

test.each(["Why?", "", MOCK_REFUSED_QUESTION])(
  "echoes metadata as it was spelt, for %j",
  async (question) => {
    const { v2 } = await start();
    const metadata = `${JSON.stringify(METADATA).slice(0, -1)}, "big":9007199254740993,"7":1.0,"é🩺":"\\u00e9"}`;
    const response = await v2(
      `{"metadata":1,"question":"${question}","stream":false,"metadata":${metadata}}`,
    );
    expect(await response.text()).toContain(`"metadata":${metadata}`);
  },
);

test("both lanes give the same content, and the stream's headers agree with its events", async () => {
  const { v2 } = await start();
  const { answer, vendor_metadata: vendor } = await jsonOf(v2({ stream: false, context: "Earlier." }));
  const response = await v2({ context: [{ role: "user", content: "Earlier." }] });
  const frames = await framesOf(response);
  const data = (type) => frames.find((frame) => frame.type === type).data;
  const headers = Object.fromEntries(response.headers);

  expect(headers["content-type"]).toBe("text/event-stream; charset=utf-8");
  expect(frames.slice(0, 2)).toEqual([
    { type: "thread-info", threadId: headers["x-thread-id"], messageId: headers["x-message-id"] },
    { type: "workflow-run-id", workflowRunId: headers["x-workflow-run-id"] },
  ]);
  expect(frames.at(-1)).toMatchObject({ type: "finish", status: "complete" });
  expect(textOf(frames)).toBe(answer);
  expect(data("data-references")).toEqual(vendor.references);
  expect(data("data-evidence-levels")).toEqual(vendor.evidence_levels);
  expect(data("data-doi-reference-map")).toEqual(vendor.doi_reference_map);
  expect(vendor.references.map((reference) => Object.keys(reference).length)).toEqual([15, 15]);
});

test.each([
  ["question_too_long", 413, "é".repeat(200_001)],
  ["content_policy_stop", 422, MOCK_REFUSED_QUESTION],
])("%s is a %i or a data-stop", async (code, status, question) => {
  const { v2 } = await start();
  expect(await outcomeOf(v2({ question, stream: false }))).toBe(`${status} ${code}`);
  expect((await framesOf(v2({ question }))).slice(2)).toMatchObject([
    { type: "data-stop", data: { code } },
    { type: "finish", status: "complete" },
  ]);
});

test("a question may have 200,000 characters", async () => {
  const { v2 } = await start();
  expect(await outcomeOf(v2({ question: "é".repeat(200_000), stream: false }))).toBe("200");
});

test("a finished run of either lane is replayed to its partner alone", async () => {
  const { v2, resumeV2 } = await start();
  const { answer, vendor_metadata: vendor } = await jsonOf(v2({ stream: false }));
  const id = vendor.workflow_run_id;
  expect(textOf(await framesOf(resumeV2(id)))).toBe(answer);
  expect(await outcomeOf(resumeV2(id, null))).toBe("401");
  expect(await outcomeOf(resumeV2(id, MOCK_KEYS.otherPartner))).toBe("404 not_found");
  expect(await outcomeOf(resumeV2("unknown"))).toBe("404 not_found");
});
