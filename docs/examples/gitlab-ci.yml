# Add to .gitlab-ci.yml. Set the keys as masked CI/CD variables, and add a pipeline schedule.
.vera:
  image: node:24
  before_script: [npm ci]

# A branch with a merge request gets one pipeline, which your jobs without rules join too. Otherwise vera-smoke would run in
# a second pipeline by itself, whose success would let a failing branch be merged. If you have workflow rules, keep yours.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

vera-smoke:
  extends: .vera
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script: [npx --no -- vera-conform --profile smoke]
  artifacts:
    when: always
    paths: [reports/report.*]
    reports:
      junit: reports/junit.xml

vera-nightly:
  extends: .vera
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # Two nightly runs at once would share the keys' quotas.
  resource_group: vera-nightly
  script: [npx --no -- vera-conform]
  after_script:
    - if [ -f reports/report.json ]; then mkdir -p previous && cp reports/report.json previous/; fi
  cache:
    key: vera-previous
    paths: [previous/]
    when: always
  # The recording holds whatever the server leaked, so this artifact is for few people and a short time. GitLab keeps
  # the latest successful job's artifacts past their expiry, unless that is turned off in the project's CI/CD settings.
  artifacts:
    name: vera-recording
    when: always
    access: developer
    expire_in: 3 days
    paths: [reports/exchanges.har, reports/report.*]
    reports:
      junit: reports/junit.xml

# A job has one archive, so the reports that are kept for longer need a job of their own.
vera-reports:
  image: node:24
  needs: [vera-nightly]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script: [ls reports]
  artifacts:
    name: vera-reports
    paths: [reports/report.*]
