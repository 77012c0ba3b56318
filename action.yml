name: Pilotage review
description: Review a pull request as a patch, and post what is new. The pull request's code is never checked out or run.

inputs:
  model:
    description: A litellm model name. Give its key in the step's env. By default it follows from that key.
    default: ""
  budget:
    description: The most that one review may cost, in dollars.
    default: "1"
  criteria:
    description: Only these criteria, with commas between them.
    default: ""
  fail-on:
    description: Fail the step from this severity up (high, medium, low or never).
    default: never
  github-token:
    description: Fetches the commits and the memory, and posts the review. Pilotage itself never has it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Pilotage
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/pilotage-venv"
        "$RUNNER_TEMP/pilotage-venv/bin/pip" install --quiet -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Fetch the pull request as a patch
      id: fetch
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        "$RUNNER_TEMP/pilotage-venv/bin/python" -I "$GITHUB_ACTION_PATH/scripts/github_action.py" fetch

    - name: Get the memory of its last review
      if: steps.fetch.outputs.memory-run != ''
      uses: actions/download-artifact@v4
      with:
        name: ${{ steps.fetch.outputs.memory-name }}
        run-id: ${{ steps.fetch.outputs.memory-run }}
        github-token: ${{ inputs.github-token }}
        path: ${{ runner.temp }}/pilotage

    - name: Review
      id: review
      shell: bash
      env:
        BASE: ${{ steps.fetch.outputs.base }}
        MODEL: ${{ inputs.model }}
        BUDGET: ${{ inputs.budget }}
        CRITERIA: ${{ inputs.criteria }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        "$RUNNER_TEMP/pilotage-venv/bin/python" -I "$GITHUB_ACTION_PATH/scripts/github_action.py" review

    - name: Post what is new
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        "$RUNNER_TEMP/pilotage-venv/bin/python" -I "$GITHUB_ACTION_PATH/scripts/github_action.py" post

    # Only now: a finding that could not be posted must be new again next time.
    - name: Keep the memory
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.fetch.outputs.memory-name }}
        path: ${{ runner.temp }}/pilotage/memory.json
        overwrite: true

    - name: Fail on a severe finding
      if: steps.review.outputs.failed == 'true'
      shell: bash
      run: |
        echo "::error::A finding is at least as severe as fail-on."
        exit 1
