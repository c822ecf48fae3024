import { describeDetection } from "../helpers/whole-runs.ts";

describeDetection("v3");
