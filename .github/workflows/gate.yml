# The stand-in is not an LLM. This shows that the machinery works, and catches a lost lesson.
name: Gate the instructions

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
      - uses: ./
        with:
          keys: none
          model: standin
