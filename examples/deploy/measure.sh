#!/usr/bin/env bash
# Prints the memory of one agent in its container, in MiB: idle, during turns, and after them. It needs Podman and Go.
set -euo pipefail

image=${1:?usage: measure.sh IMAGE [SECONDS TO WAIT AT THE END]} rest=${2:-660}
name=reef-measure-$$ work=$(mktemp -d)
trap 'podman rm --force --volumes --time 0 "$name" >/dev/null; rm -rf "$work"' EXIT
config='{"acp": {"trusted_peers": ["127.0.0.1"]}, "autonomy": {"max_actions_per_hour": 100000}, "gateway": {"webhook_rate_limit_per_minute": 0}}'
CGO_ENABLED=0 go build -C "$(dirname "$0")" -o "$work/rehearse" ./rehearse

podman run --detach --name "$name" --network none --http-proxy=false --read-only --cap-drop all --security-opt no-new-privileges \
  --volume /home/dev --volume /workspace -e REEF_PROVIDER=custom:http://127.0.0.1:11500/v1 -e REEF_MODEL=scripted \
  -e REEF_CONFIG_JSON="$config" "$image" >/dev/null
namespace=$(readlink "/proc/$(podman inspect --format '{{.State.Pid}}' "$name")/ns/mnt")

# Anonymous pages are what each agent adds. The rest of the proportional size is programs, which a node holds once.
sample() {
  find /proc -maxdepth 3 -path '/proc/[0-9]*/ns/mnt' -lname "${namespace//[][]/?}" 2>/dev/null | sed 's,ns/mnt$,smaps_rollup,' |
    xargs cat 2>/dev/null | awk '/^Pss_Anon:/ { own += $2 } /^Pss:/ { all += $2; n++ } END { printf "%.0f %.0f %d\n", own / 1024, all / 1024, n }' || true
}

row() {
  local own all processes
  read -r own all processes
  printf '%-40s %9s %9s %9s\n' "$1" "$own" "$all" "$processes"
}

# The model and the client are in a container of their own, and so aren't counted.
turns() {
  podman run --rm --network "container:$name" --http-proxy=false --volume "$work/rehearse:/rehearse:ro" --entrypoint /rehearse "$image" \
    -conversations "$1" -rounds "$2" 'echo hello' 'cat /workspace/page' >"$work/replies" &
  while kill -0 $! 2>/dev/null; do sample; done >"$work/samples"
  wait $!
  [ "$(grep -c '^hello' "$work/replies")" = $(($1 * $2)) ] || { tail "$work/replies" >&2 && exit 1; }
  sort -n "$work/samples" | tail -1 | row "peak: $1 at once, $(($2 * 2)) turns each"
}

echo 'anonymous PSS processes' | row ''
sleep 10
sample | row 'idle, 10 s after the start'
podman exec "$name" sh -c 'seq 1000 >/workspace/page'
turns 1 50
turns 16 10
sleep 10
sample | row '10 s later'
sleep "$rest"
sample | row "$rest s later still"
