# Copy to .github/workflows/. Replace OWNER/REPO@REF with your copy of Ratchet.
name: Gate the agent

# No `paths` filter: it would leave a required check pending.
on: [pull_request, merge_group]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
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
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          config: evals/promptfooconfig.yaml
          keys: OPENAI_API_KEY
          arguments: --max-runs 1000
