description: Ratchet

# Every file that a glob finds is a column. Its label names the agent.
prompts:
  - {id: "file://agents/tictactoe/instructions/*.md", label: tictactoe}
  - {id: "file://agents/connect4/instructions/*.md", label: connect4}
  - {id: "file://agents/refund/instructions/*.md", label: refund}
  - {id: "file://agents/retail/instructions/*.md", label: retail}

# RATCHET_MODEL picks the model. Each model call has its own time limit, so promptfoo's limit
# on the whole run, which would throw away paid steps, is set out of reach.
providers:
  - {id: "file://providers/tictactoe_agent.py", config: {agent: tictactoe, timeout: 86400000}}
  - {id: "file://providers/connect4_agent.py", config: {agent: connect4, timeout: 86400000}}
  - {id: "file://providers/refund_agent.py", config: {agent: refund, timeout: 86400000}}
  - {id: "file://providers/retail_agent.py", config: {agent: retail, timeout: 86400000}}

tests: file://scenarios/suite.py:tests

extensions:
  - file://providers/columns.cjs:beforeAll

env:
  # Otherwise a version is a template, which can run JavaScript and read the environment.
  PROMPTFOO_DISABLE_TEMPLATING: "true"

sharing: false # Otherwise a login to promptfoo's cloud uploads every transcript.

commandLineOptions:
  cache: false

outputPath: results/latest.json
