name: Ratchet gate
description: Say whether a change to an LLM agent is safe to merge.

inputs:
  keys:
    description: The variables that the agent needs, or `none`. If one is empty, nothing is judged.
    default: ""
  config:
    description: The promptfoo config.
    default: promptfooconfig.yaml
  base-ref:
    description: The git ref to compare with. By default, the branch that the change would join.
    default: ""
  python:
    description: The Python that has the agent's packages, 3.11 or newer. Nothing is installed in it.
    default: python
  install-only:
    description: If `true`, puts `ratchet` and `promptfoo` on the PATH, and judges nothing.
    default: "false"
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
    - name: Install Ratchet in an environment of its own
      id: install
      shell: bash
      run: |
        "$GATE_PYTHON" -I -m venv --clear "$RUNNER_TEMP/ratchet"
        "$RUNNER_TEMP/ratchet/bin/python" -I -m pip install --quiet \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
        "$RUNNER_TEMP/ratchet/bin/python" -I -m ratchet._ci link
      env:
        GATE_PYTHON: ${{ inputs.python }}

    # It is saved at once: a blocked job would save nothing, and the agent has not yet run.
    - name: Restore promptfoo
      id: cache
      if: ${{ !inputs.results }}
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.install.outputs.promptfoo }}
        key: ratchet-${{ steps.install.outputs.key }}-${{ runner.os }}-${{ runner.arch }}

    - name: Install promptfoo
      if: ${{ !inputs.results && steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      run: '"$RUNNER_TEMP/ratchet/bin/promptfoo" --version'

    - name: Save promptfoo
      if: ${{ !inputs.results && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.install.outputs.promptfoo }}
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Put the commands on the PATH
      if: ${{ inputs.install-only == 'true' }}
      shell: bash
      run: echo "$GATE_COMMANDS" >> "$GITHUB_PATH"
      env:
        GATE_COMMANDS: ${{ steps.install.outputs.commands }}

    - name: Gate
      id: gate
      if: ${{ inputs.install-only != 'true' }}
      shell: bash
      run: '"$RUNNER_TEMP/ratchet/bin/python" -I -m ratchet._ci gate'
      env:
        GATE_KEYS: ${{ inputs.keys }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_BASE_REF: ${{ inputs.base-ref }}
        GATE_BRANCH: ${{ github.base_ref || github.event.merge_group.base_ref }}
        GATE_MODEL: ${{ inputs.model }}
        GATE_RESULTS: ${{ inputs.results }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}

    - name: Upload the report
      id: report
      if: ${{ !cancelled() && steps.gate.outputs.folder }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.gate.outputs.folder }}
        overwrite: true

    - name: Comment
      if: ${{ !cancelled() && steps.gate.outputs.folder && github.event.pull_request.number }}
      shell: bash
      run: '"$RUNNER_TEMP/ratchet/bin/python" -I -m ratchet._ci comment'
      env:
        GATE_NAME: ${{ inputs.name }}
        GATE_PULL_REQUEST: ${{ github.event.pull_request.number }}
        GATE_FOLDER: ${{ steps.gate.outputs.folder }}
        GATE_REPORT_URL: ${{ steps.report.outputs.artifact-url }}
        GATE_TOKEN: ${{ inputs.token }}
