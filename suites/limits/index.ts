import type { Topic } from "../shared/topic.ts";
import { rateLimit, v2RetryAfter, v3RetryAfter } from "./rate-limit.ts";
import { useUpQuota } from "./use-up-quota.ts";
import { v2Lengths } from "./v2-lengths.ts";
import { v3Lengths } from "./v3-lengths.ts";

export const limits: Topic = {
  v3: [v3Lengths, v3RetryAfter],
  v2: [v2Lengths, v2RetryAfter],
  both: [useUpQuota, rateLimit],
};
