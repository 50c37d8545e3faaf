# The JavaScript runners that tests/node drives, and a browser for Playwright. The tests find them by their folder.
(
  set -e
  folder="${REDFIRST_TEST_NODE:-$HOME/.cache/redfirst-test-node}"
  pins="vitest@5.1.2 jest@30.5.2 @playwright/test@1.66.1 typescript@7.1.2 pnpm@12.31.0"
  command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq -y chromium; } >/dev/null
  if [ "$(cat "$folder/ready" 2>/dev/null)" != "$pins" ]; then
    mkdir -p "$folder"
    npm install --silent --no-audit --no-fund --prefix "$folder" $pins
    echo "$pins" >"$folder/ready"
  fi
)
