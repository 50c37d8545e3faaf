name: redfirst
description: Prove or refuse a change by experiment. Install the project's own dependencies first.
branding:
  icon: check-circle
  color: red

inputs:
  base:
    description: The branch or commit to compare with. By default, the pull request's base branch.
    default: ""
  accept:
    description: Pass `needs-human` to let the open questions through, as on a maintainer's label.
    default: ""
  shard:
    description: "`I/N` makes one share of the runs and gives no verdict. `merge` gives the verdict from all shares."
    default: ""
  python:
    description: A Python, 3.14 or later, for redfirst itself. By default it gets its own, and the job's is untouched.
    default: ""

outputs:
  verdict:
    description: proven, refused, needs-human or error
    value: ${{ steps.check.outputs.verdict }}
  reports:
    description: The folder with report.html, report.json and report.sarif
    value: ${{ runner.temp }}/redfirst/reports

runs:
  using: composite
  steps:
    - if: inputs.python == ''
      id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.14"
        update-environment: false

    # Isolated (-I), or a `venv.py` or `pip.py` in the change would run in place of the real one.
    - name: Install redfirst from the Action's own checkout
      shell: bash
      env:
        PYTHON: ${{ inputs.python || steps.python.outputs.python-path }}
      run: |
        own="$RUNNER_TEMP/redfirst/venv"
        if [ ! -x "$own/bin/redfirst" ]; then
          "$PYTHON" -I -m venv "$own"
          "$own/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile "$GITHUB_ACTION_PATH"
        fi

    - if: inputs.shard == 'merge'
      uses: actions/download-artifact@v7
      with:
        pattern: redfirst-shard-*
        path: ${{ runner.temp }}/redfirst/shards

    - name: Check the change
      id: check
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        ACCEPT: ${{ inputs.accept }}
        SHARD: ${{ inputs.shard }}
      run: |
        work="$RUNNER_TEMP/redfirst"
        options=(--ci ${BASE:+"--base=$BASE"} ${ACCEPT:+"--accept=$ACCEPT"} --shard-dir "$work/shards")
        case "$SHARD" in
          "") ;;
          merge) options+=(--merge) ;;
          *) options+=(--shard "$SHARD") ;;
        esac
        unset BASE ACCEPT SHARD  # the project's tests would inherit them
        code=0
        "$work/venv/bin/redfirst" check "${options[@]}" --format github "--report=$work/reports/report."{md,html,json,sarif} || code=$?
        if [ -f "$work/reports/report.md" ]; then
          cat "$work/reports/report.md" >>"$GITHUB_STEP_SUMMARY"
          verdicts=(proven refused error needs-human)
          echo "verdict=${verdicts[code]:-error}" >>"$GITHUB_OUTPUT"
        fi
        exit "$code"

    - if: contains(inputs.shard, '/')
      uses: actions/upload-artifact@v6
      with:
        name: redfirst-shard-${{ strategy.job-index }}
        path: ${{ runner.temp }}/redfirst/shards
        overwrite: true

    - if: always() && steps.check.outputs.verdict
      uses: actions/upload-artifact@v6
      with:
        name: redfirst-report-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/redfirst/reports
        overwrite: true
