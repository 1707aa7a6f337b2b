#!/usr/bin/env bash
# Runs each fuzz target of some packages in turn, and names those that failed.
# usage: fuzz.sh TIME 'FLAGS OF GO TEST' PACKAGE...
set -euo pipefail

time=$1 failed=()
read -ra flags <<<"$2"
shift 2
export CGO_ENABLED=0

dirs=$(go list "${flags[0]}" -f '{{.Dir}}' "$@")
while read -r dir; do
  while read -r target; do
    echo "== $target in ${dir#"$PWD/"}"
    # By default each new input is shrunk for up to a minute, which would leave a short run no time.
    go test "${flags[@]}" -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 200x "$dir" </dev/null || failed+=("$target in ${dir#"$PWD/"}")
  done < <(grep -sho '^func Fuzz[[:alnum:]_]*' "$dir"/*_test.go | cut -d' ' -f2)
done <<<"$dirs"

if [ ${#failed[@]} -gt 0 ]; then
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
