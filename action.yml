name: shirabe
description: Review a pull request, or triage issues, with Claude and under a cost cap.

inputs:
  command:
    description: review or triage.
    required: true
  anthropic-api-key:
    description: A key to the Claude API, from a secret.
    required: true
  github-token:
    description: The token that reads the issues, posts the review and adds labels.
    default: ${{ github.token }}
  max-cost:
    description: The most that one run may spend, in US dollars.
    default: "2"
  model:
    description: The model to use.
  effort:
    description: low, medium, high, xhigh or max.
  lang:
    description: The language to write in, such as ja.
  encoding:
    description: The encoding of files that are not UTF-8, such as shift_jis.
  binary:
    description: A released shirabe to use in place of a build. The path or https URL of its archive, or of the binary itself.
  binary-sha256:
    description: The SHA-256 of the file that binary names. A URL, or a path in the workspace, needs it.
  fail-on:
    description: "review: fail on a finding of this severity or worse (critical, high, medium or low)."
  criteria:
    description: "review: what to look for in place of the default criteria, one a line."
  instructions:
    description: "review: what to look for as well as the criteria."
  one-pass:
    description: "review: true to leave out the second pass, which tries to refute each finding."
  full:
    description: "review: true to review the whole pull request on each push, and not only what is new."
  exclude:
    description: "review: globs of files to skip, one a line."
  issue:
    description: "triage: the number of one issue. Default: the one that started the workflow, if any."
    default: ${{ github.event.issue.number }}
  since:
    description: "triage: only issues updated since a day (2026-04-01) or an age (7d)."
  limit:
    description: "triage: the most issues, newest first."
  apply:
    description: "triage: true to add the labels."
  apply-only:
    description: "triage: the only labels that apply may add, one a line."
  unlabelled:
    description: "triage: true for only the issues that have no label."
  rubric:
    description: "triage: a file with your own rules for priorities and labels."

# No expression may stand in a script: its value would be run as shell code.
runs:
  using: composite
  steps:
    - name: Check the set-up
      id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/internal/action/check.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        HAS_KEY: ${{ inputs.anthropic-api-key != '' }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}

    - name: Install the given binary
      if: inputs.binary != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/internal/action/install.sh"
      env:
        BINARY: ${{ steps.check.outputs.binary }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_BINARY_SHA256: ${{ inputs.binary-sha256 }}

    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.check.outputs.binary }}
        key: ${{ steps.check.outputs.cache-key }}

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v7
      with:
        go-version: stable
        cache: false

    - name: Build shirabe
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -ldflags=-s -o "$BINARY" ./cmd/shirabe
      env:
        BINARY: ${{ steps.check.outputs.binary }}
        CGO_ENABLED: "0"
        GOWORK: "off"

    # Saved now, since the cache's own last step is skipped when a review fails.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.check.outputs.binary }}
        key: ${{ steps.check.outputs.cache-key }}

    - name: Run shirabe
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/internal/action/run.sh"
      env:
        BINARY: ${{ steps.check.outputs.binary }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_LANG: ${{ inputs.lang }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CRITERIA: ${{ inputs.criteria }}
        INPUT_INSTRUCTIONS: ${{ inputs.instructions }}
        INPUT_ONE_PASS: ${{ inputs.one-pass }}
        INPUT_FULL: ${{ inputs.full }}
        INPUT_ENCODING: ${{ inputs.encoding }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_LIMIT: ${{ inputs.limit }}
        INPUT_APPLY: ${{ inputs.apply }}
        INPUT_APPLY_ONLY: ${{ inputs.apply-only }}
        INPUT_UNLABELLED: ${{ inputs.unlabelled }}
        INPUT_RUBRIC: ${{ inputs.rubric }}
