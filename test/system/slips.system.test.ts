import { test } from "vitest";
import { apiOf } from "../../lib/model/apis.ts";
import { noisy, SLIPS } from "../../suites/scenarios/mishaps.ts";
import { resultOf, runAgainst } from "../helpers/run.ts";

const habits = Object.entries(SLIPS).flatMap(([name, { edit, checks }]) =>
  checks.map((check) => ({ name, edit, check })),
);

test.concurrent.for(habits)(
  "among other slips, $name as a habit fails $check",
  async ({ edit, check }, { expect }) => {
    const report = await runAgainst([noisy, edit], { apis: [apiOf(check)] });
    expect(resultOf(report, check)).toMatchObject({
      status: "fail",
      message: expect.stringContaining("a habit"),
    });
  },
);
