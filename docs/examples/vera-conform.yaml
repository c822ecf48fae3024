# yaml-language-server: $schema=node_modules/vera-conformance/spec/config.schema.json
base-url: https://staging.example
wait: 120
# It comes before the job's own limit, so that a slow night still leaves its reports.
deadline: 1800
# A run that saw no stream is not green.
require: "*.stream.framing"
previous: previous/report.json
checks: vera-checks.mjs
questions:
  none: What is the first-line treatment of acute gout?
  medcalc:
    - Calculate CHA2DS2-VASc for a woman of 76 with hypertension.
    - Calculate CURB-65 for a confused man of 70 with a urea of 9 mmol/L.
