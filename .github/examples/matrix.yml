# For a suite that is too large for one job. It compares two texts of the prompt, on the new code.
# Copy to .github/workflows/. Replace OWNER/REPO@REF with your copy of Ratchet.
name: Gate the prompt, in parts

# No `paths` filter: it would leave the required check, `gate`, pending.
on: [pull_request, merge_group]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  base:
    runs-on: ubuntu-latest
    outputs:
      commit: ${{ steps.base.outputs.commit }}
      same: ${{ steps.base.outputs.same }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: See whether the prompt has changed
        id: base
        run: |
          commit=$(git merge-base HEAD "origin/${BRANCH#refs/heads/}")
          echo "commit=$commit" >> "$GITHUB_OUTPUT"
          if git diff --quiet "$commit" -- shop/support.md; then echo same=true >> "$GITHUB_OUTPUT"; fi
        env:
          BRANCH: ${{ github.base_ref || github.event.merge_group.base_ref }}

  run:
    needs: base
    if: ${{ !needs.base.outputs.same }}
    runs-on: ubuntu-latest
    strategy:
      matrix:
        cases: ["0:500", "500:1000", "1000:"] # The last is open, so that new cases are run.
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the agent
        run: pip install -r requirements.txt
      - uses: OWNER/REPO@REF
        with:
          install-only: true
      - name: Run both versions on these cases
        working-directory: evals
        run: |
          git show "$BASE:shop/support.md" > base.md
          cp ../shop/support.md candidate.md
          promptfoo eval --no-table --prompts base.md candidate.md \
            --filter-range "$CASES" --repeat 3 -o part.json
        env:
          BASE: ${{ needs.base.outputs.commit }}
          CASES: ${{ matrix.cases }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          PROMPTFOO_FAILED_TEST_EXIT_CODE: 0 # Failed cases are for the gate to judge.
      - uses: actions/upload-artifact@v7
        with:
          name: part-${{ strategy.job-index }}
          path: evals/part.json
          overwrite: true

  gate:
    needs: [base, run]
    # A skipped job counts as green, so only a prompt that is known to be the same may skip it.
    if: ${{ always() && !needs.base.outputs.same }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v8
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
