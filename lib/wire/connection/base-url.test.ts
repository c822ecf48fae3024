import { expect, test } from "vitest";
import { parseBaseUrl } from "./base-url.ts";

test.for([
  ["staging.example", "https://staging.example"],
  ["localhost:4010", "http://localhost:4010"],
  [' "HTTPS://Staging.Example/" ', "https://staging.example"],
  ["https://staging.example/api/chat/v3/", "https://staging.example"],
  ["https://staging.example/vera/api", "https://staging.example/vera"],
  ["[::1]:80/api/chat", "http://[::1]"],
])("%j is %s", ([typed, url]) => expect(parseBaseUrl(typed)).toBe(url));

test.for([
  ["  ", /empty/],
  ["http//staging.example", /not an HTTP URL/],
  ["file:///tmp", /not an HTTP URL/],
  ["https://me:secret@staging.example", /holds a login/],
  ["https://staging.example?key=secret", /has a query/],
])("%j is refused", ([typed, message]) => expect(() => parseBaseUrl(typed)).toThrow(message));
