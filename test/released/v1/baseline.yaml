version: 1
known:
  - check: v3.stream.done-last
    lane: streamed
    reason: Not triaged yet; first seen 2026-12-25.
