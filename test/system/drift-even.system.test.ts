import { testEveryFault } from "../helpers/drift.ts";

testEveryFault(0);
