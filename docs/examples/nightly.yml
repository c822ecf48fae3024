# Copy to .github/workflows/, in a repository with vera-conformance as a dependency and a vera-conform.yaml.
name: Vera conformance
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
  actions: read
# Two runs at once would share the keys' quotas.
concurrency: vera-conformance

jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: Fetch the latest report of this workflow and branch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          workflow=$(basename "${GITHUB_WORKFLOW_REF%%@*}")
          runs=$(gh run list --workflow "$workflow" --branch "$GITHUB_REF_NAME" --status completed --limit 30 \
            --json databaseId --jq '.[].databaseId')
          # A night that could not run has no report, so an earlier one is tried.
          for run in $runs; do
            if gh run download "$run" --name vera-reports --dir previous; then break; fi
          done
      - run: npx --no -- vera-conform
        env:
          VERA_API_KEY: ${{ secrets.VERA_API_KEY }}
          VERA_API_KEY_OTHER_PARTNER: ${{ secrets.VERA_API_KEY_OTHER_PARTNER }}
          VERA_API_KEY_NO_ACCESS: ${{ secrets.VERA_API_KEY_NO_ACCESS }}
          VERA_API_KEY_NO_TOOLS: ${{ secrets.VERA_API_KEY_NO_TOOLS }}
          VERA_API_KEY_RATE_LIMITED: ${{ secrets.VERA_API_KEY_RATE_LIMITED }}
          VERA_REFUSED_QUESTION: ${{ vars.VERA_REFUSED_QUESTION }}
      - run: cat reports/report.md >> "$GITHUB_STEP_SUMMARY"
        if: always() && hashFiles('reports/report.md') != ''
      - uses: actions/upload-artifact@v6
        if: always() && hashFiles('reports/report.json') != ''
        with:
          name: vera-reports
          path: |
            reports/report.*
            reports/junit.xml
      # The recording holds whatever the server leaked, and anyone who can read the repository can download it.
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: vera-recording
          path: reports/runs/*/exchanges.har
          if-no-files-found: ignore
          retention-days: 3
