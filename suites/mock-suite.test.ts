import { describeConformance } from "./vitest.ts";

describeConformance({ mock: true, profile: "full", require: ["*.limits"] });
