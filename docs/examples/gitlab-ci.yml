# Add to .gitlab-ci.yml. Set the keys as masked CI/CD variables, and add a pipeline schedule.
.vera:
  image: node:24
  before_script: [npm ci]
  # Two runs at once would share the keys' quotas.
  resource_group: vera-conformance
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/junit.xml

vera-smoke:
  extends: .vera
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script: [npx --no -- vera-conform --profile smoke]

vera-nightly:
  extends: .vera
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script: [npx --no -- vera-conform]
  after_script: [mkdir -p previous, cp reports/report.json previous/]
  cache:
    key: vera-previous
    paths: [previous/]
    when: always
