version: 3
known:
  - check: v3.stream.done-last
    mistake: missing
    impact: major
    reason: Not triaged yet; first seen 2027-01-05.
