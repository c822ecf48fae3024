# Copy to .github/workflows/. To test the pull request's own deploy, add its URL as VERA_BASE_URL.
name: Vera smoke
on: pull_request
permissions:
  contents: read

jobs:
  smoke:
    # A pull request from a fork or from Dependabot gets no secrets.
    if: ${{ !github.event.pull_request.head.repo.fork && github.actor != 'dependabot[bot]' }}
    runs-on: ubuntu-latest
    # Longer than the deadline in vera-conform.yaml, so that a slow run still reports.
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: npm ci
      - run: npx --no -- vera-conform --profile smoke
        env:
          VERA_API_KEY: ${{ secrets.VERA_API_KEY }}
