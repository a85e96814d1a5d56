# Paths start at this file's folder.

# The file that production reads. A * lets in the drafts that `ratchet revise` writes beside it.
prompts:
  - "file://desk.*md"

providers:
  - id: file://ratchet_glue.py
    label: agent
    config:
      agent: "desk:answer"
      root: "." # The agent is imported from here, and runs here.
      instructions: "desk.md"
      timeout: 900000 # Milliseconds for one case.

tests:
  path: file://ratchet_glue.py:tests
  config:
    cases: "cases.yaml"

env:
  # Instructions and cases are text. As templates they could run code and read the environment.
  PROMPTFOO_DISABLE_TEMPLATING: "true"
  # Otherwise a `---` line cuts a .txt file into two prompts.
  PROMPTFOO_PROMPT_SEPARATOR: "<!-- next prompt -->"

commandLineOptions:
  cache: false # A verdict needs fresh runs.
  maxConcurrency: 4

outputPath: results/latest.json
