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
      - name: Fetch the latest report
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=vera-reports" \
            --jq '[.artifacts[] | select(.expired | not)][0].workflow_run.id // empty')
          if [ -n "$run" ]; then gh run download "$run" --name vera-reports --dir previous; fi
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
          path: reports/
