// npm run test:live: each check as a test, against VERA_BASE_URL with the VERA_API_KEY variables.
import { describeConformance } from "../commands/vitest.ts";

describeConformance({ out: "reports" });
