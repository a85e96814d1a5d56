# Copy to .github/workflows/. Replace OWNER/REPO@REF with your copy of Ratchet.
name: Gate the agent

on: pull_request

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
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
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
