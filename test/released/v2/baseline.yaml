version: 2
known:
  - check: v3.stream.done-last
    case: patientHandout, streamed
    reason: Not triaged yet; first seen 2026-12-26.
