- id: redfirst-audit
  name: redfirst audit
  description: Read the commit for signs of cheating. Only a refusal stops it; questions wait for the check.
  entry: sh -c 'redfirst audit --base HEAD || [ $? -ne 1 ]'
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

# Python's environment for a hook would pass for the project's, so the check is kept from seeing it.
- id: redfirst-check
  name: redfirst check
  description: Prove the change by experiment before it is pushed.
  entry: >-
    sh -c 'own="$VIRTUAL_ENV/bin"; PATH="${PATH#"$own":}"; unset VIRTUAL_ENV;
    exec "$own/redfirst" check --base "$(git merge-base HEAD "$PRE_COMMIT_FROM_REF" 2>/dev/null)"'
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
