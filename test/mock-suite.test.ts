import { knownOfMock } from "../commands/mock.ts";
import { describeConformance } from "../commands/vitest.ts";
import { simulation } from "./helpers/run.ts";

describeConformance({ ...simulation().target, ...knownOfMock({}), profile: "full", require: ["*.limits"] });
