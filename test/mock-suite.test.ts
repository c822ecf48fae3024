import { describeConformance } from "../commands/vitest.ts";

describeConformance({ mock: true, profile: "full", require: ["*.limits"] });
