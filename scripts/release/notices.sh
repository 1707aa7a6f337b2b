#!/usr/bin/env bash
# Prints the licences of all that some programs link, for $GOOS and $GOARCH. It takes the arguments of `go list`.
set -euo pipefail
export LC_ALL=C

# Prints the notices in a folder, under their names in the module whose root is given.
notices_in() {
  local folder=$1 root=$2 file
  find "$folder" -maxdepth 2 -type f ! -name '*.go' -regextype posix-extended \
    -iregex '.*/((un)?licen[cs]e|copying|copyright|notice|patents)[^/]*(/[^/]*)?' |
    sort | while IFS= read -r file; do
    if [[ ${file%/*} == "$folder" || ${file%/*} == "$folder/LICENSES" ]]; then
      printf '\n--- %s\n\n' "${file#"$root"/}"
      cat "$file"
    fi
  done
}

# Prints each module with each folder from its root down to a linked package, since a part may have a licence of its own.
linked_folders() {
  # shellcheck disable=SC2016 # The template has a variable of its own.
  go list -deps -f '{{$dir := .Dir}}{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}	{{.Dir}}	{{$dir}}{{end}}{{end}}' "$@" |
    awk -F '\t' -v OFS='\t' '{ do print; while ($3 != $2 && sub("/[^/]*$", "", $3)) }' | sort -u
}

cat <<'TEXT'
Reef's programs link the software below. The source of each module, which Reef doesn't change, is what
`go mod download MODULE@VERSION` fetches. `go version -m PROGRAM` lists the modules in one program.
TEXT

printf '\n======== %s\n' "$(go env GOVERSION)"
notices_in "$(go env GOROOT)" "$(go env GOROOT)"

linked_folders "$@" | while IFS=$'\t' read -r module root folder; do
  text=$(notices_in "$folder" "$root")
  if [ "$folder" = "$root" ]; then
    printf '\n======== %s\n' "$module"
    [ -n "$text" ] || { echo "error: $module has no licence file" >&2 && exit 1; }
  fi
  [ -z "$text" ] || printf '%s\n' "$text"
done
