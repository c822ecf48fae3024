import { test } from "vitest";
import { noisy, SLIPS } from "../../lib/mock/scenarios/mishaps.ts";
import { resultOf, runAgainst } from "../helpers/run.ts";

const habits = Object.entries(SLIPS).flatMap(([name, { edit, checks }]) =>
  checks.map((check) => ({ name, edit, check })),
);

test.concurrent.for(habits)(
  "among other slips, $name as a habit fails $check",
  async ({ edit, check }, { expect }) => {
    const report = await runAgainst([noisy, edit], { apis: [check.slice(0, 2)] });
    expect(resultOf(report, check)).toMatchObject({
      status: "fail",
      message: expect.stringContaining("this is consistent"),
    });
  },
);
