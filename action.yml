name: Ratchet gate
description: Say whether a change to an LLM agent is safe to merge.

inputs:
  keys:
    description: The variables that the agent needs, or `none`. If one is empty, nothing is judged.
    required: true
  config:
    description: The promptfoo config.
    default: promptfooconfig.yaml
  base-ref:
    description: The git ref to compare with.
    default: origin/${{ github.base_ref }}
  model:
    description: The model, for an agent that takes it from Ratchet.
    default: ""
  results:
    description: A pattern for saved results. They are judged, and nothing is run.
    default: ""
  arguments:
    description: More arguments for `ratchet gate`, such as a budget.
    default: ""
  name:
    description: Names the artifact, and tells this gate's comment from another's.
    default: ratchet-report
  token:
    description: For the comment. The step that runs the agent is not given it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, blocked or inconclusive.
    value: ${{ steps.gate.outputs.verdict }}

# Inputs reach the commands as variables, so no shell ever reads them as code.
runs:
  using: composite
  steps:
    - name: Install Ratchet beside the agent
      shell: bash
      run: pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Gate
      id: gate
      shell: bash
      run: python -P -m ratchet._ci gate
      env:
        GATE_KEYS: ${{ inputs.keys }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_BASE_REF: ${{ inputs.base-ref }}
        GATE_MODEL: ${{ inputs.model }}
        GATE_RESULTS: ${{ inputs.results }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}

    - name: Upload the report
      id: report
      if: ${{ !cancelled() && steps.gate.outputs.folder }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.gate.outputs.folder }}
        overwrite: true

    - name: Comment
      if: ${{ !cancelled() && steps.gate.outputs.folder && github.event.pull_request.number }}
      shell: bash
      run: python -P -m ratchet._ci comment
      env:
        GATE_NAME: ${{ inputs.name }}
        GATE_PULL_REQUEST: ${{ github.event.pull_request.number }}
        GATE_FOLDER: ${{ steps.gate.outputs.folder }}
        GATE_REPORT_URL: ${{ steps.report.outputs.artifact-url }}
        GATE_TOKEN: ${{ inputs.token }}
