# One test keeps files in real Git LFS.
command -v git-lfs >/dev/null || { apt-get update -qq && apt-get install -y -qq git-lfs; } >/dev/null
