# For a suite that is too large for one job. It compares two texts of the prompt, on the new code.
# Copy to .github/workflows/. Replace OWNER/REPO@REF with your copy of Ratchet, and set the
# repository variable RATCHET_SOURCE to the same copy in a form that pip installs.
name: Gate the prompt, in parts

on:
  pull_request:
    paths: [shop/support.md]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  run:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        cases: ["0:500", "500:1000", "1000:"] # The last is open, so that new cases are run.
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the agent and Ratchet
        run: pip install -r requirements.txt "$RATCHET_SOURCE"
        env:
          RATCHET_SOURCE: ${{ vars.RATCHET_SOURCE }}
      - name: Run both versions on these cases
        working-directory: evals
        run: |
          git show "origin/$GITHUB_BASE_REF:shop/support.md" > base.md
          cp ../shop/support.md candidate.md
          promptfoo eval --no-table --prompts base.md candidate.md \
            --filter-range "$CASES" --repeat 3 -o part.json
        env:
          CASES: ${{ matrix.cases }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          PROMPTFOO_FAILED_TEST_EXIT_CODE: 0 # Failed cases are for the gate to judge.
      - uses: actions/upload-artifact@v4
        with:
          name: part-${{ strategy.job-index }}
          path: evals/part.json

  gate:
    needs: run
    if: ${{ !cancelled() }} # A skipped job would count as green.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
          path: parts
      - uses: OWNER/REPO@REF
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          keys: OPENAI_API_KEY
          results: parts/**/part.json
          arguments: --base base --candidate candidate
