# Set REDFIRST_SOURCE, in the project's CI variables, to git+https://HOST/OWNER/redfirst@COMMIT.
redfirst:
  image: python:3.14
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - python -I -m venv /tmp/redfirst && /tmp/redfirst/bin/pip install "${REDFIRST_SOURCE:?}"
    # Install here whatever the tests need.
    - python -m venv .venv && .venv/bin/pip install pytest --editable .
  script:
    - /tmp/redfirst/bin/redfirst check --ci --report redfirst.html --report redfirst.json
  artifacts:
    when: always
    expose_as: redfirst
    paths: [redfirst.html, redfirst.json]
