# Copy to .github/workflows/, in a repository with vera-conformance as a dependency and a vera-conform.yaml.
name: Vera conformance
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
  actions: read
  issues: write
# Two runs at once would share the keys' quotas.
concurrency: vera-conformance

jobs:
  nightly:
    runs-on: ubuntu-latest
    # Longer than the deadline in vera-conform.yaml, so that a slow run still reports.
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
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
          # A night that could not run has no report.json, so an earlier one is tried.
          for run in $runs; do
            if gh run download "$run" --name vera-reports --dir previous; then break; fi
          done
      - id: suite
        # Naming the shell turns on pipefail, so that tee does not hide the exit status.
        shell: bash
        run: npx --no -- vera-conform | tee terminal.txt
        env:
          VERA_API_KEY: ${{ secrets.VERA_API_KEY }}
          VERA_API_KEY_OTHER_PARTNER: ${{ secrets.VERA_API_KEY_OTHER_PARTNER }}
          VERA_API_KEY_NO_ACCESS: ${{ secrets.VERA_API_KEY_NO_ACCESS }}
          VERA_API_KEY_NO_TOOLS: ${{ secrets.VERA_API_KEY_NO_TOOLS }}
          VERA_API_KEY_RATE_LIMITED: ${{ secrets.VERA_API_KEY_RATE_LIMITED }}
          VERA_REFUSED_QUESTION: ${{ vars.VERA_REFUSED_QUESTION }}
      - run: cat reports/report.md >> "$GITHUB_STEP_SUMMARY"
        if: always() && hashFiles('reports/report.md') != ''
      - uses: actions/upload-artifact@v7
        if: always() && hashFiles('reports/report.json') != ''
        with:
          name: vera-reports
          path: |
            reports/report.*
            reports/junit.xml
      # The recording holds whatever the server leaked, and anyone who can read the repository can download it.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: vera-recording
          path: reports/runs/*/exchanges.har
          if-no-files-found: ignore
          retention-days: 3

      # The summary can quote the server. So it travels only in files, and never in a script or an expression.
      - name: Write the summary
        if: always()
        run: |
          grep -sv '^::' terminal.txt > summary.txt || cp reports/report.md summary.txt ||
            echo "The job ended before the suite could report. See its log." > summary.txt
      # Anyone who can read the repository can read this issue. Remove the step if that is too many people.
      - name: Open, update or close the issue
        if: always() && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          OUTCOME: ${{ steps.suite.outcome }}
        run: |
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          issue=$(gh issue list --label vera-conformance --state open --json number --jq '.[0].number // empty')
          if [ "$OUTCOME" = success ]; then
            if [ -n "$issue" ]; then gh issue close "$issue" --comment "This run passed: $run"; fi
            exit
          fi
          # GitHub finds no mention, link or markup in an indented block.
          jq -Rrs --arg run "$run" '"Latest run: \($run)\n\n    " + (.[:12000] | gsub("[\r\n]"; "\n    "))' \
            summary.txt > issue.md
          if [ -n "$issue" ]; then
            gh issue edit "$issue" --body-file issue.md
          else
            gh label create vera-conformance --force
            gh issue create --label vera-conformance --title "The nightly Vera conformance run is failing" --body-file issue.md
          fi
      # The secret is the URL of an incoming webhook in Slack's format. Without it, nothing is posted.
      - name: Post the summary to chat
        if: always()
        env:
          WEBHOOK: ${{ secrets.VERA_CHAT_WEBHOOK }}
          OUTCOME: ${{ steps.suite.outcome }}
        run: |
          if [ -z "$WEBHOOK" ]; then exit; fi
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          # Escaping < stops <!channel> and disguised links. A zero-width space after @ stops @here.
          jq -Rs --arg head "Vera conformance: $OUTCOME. $run" '{
            text: ($head + "\n" + (.[:3500] | gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;") | gsub("@"; "@\u200b"))),
            mrkdwn: false, unfurl_links: false, unfurl_media: false
          }' summary.txt > chat.json
          curl --fail --silent --show-error --max-time 30 -H 'Content-Type: application/json' --data-binary @chat.json "$WEBHOOK"
