#!/usr/bin/env bash
# Builds a release for `make dist`, which sets the variables in capitals. One commit and one Go give the same bytes.
set -euo pipefail
shopt -s extglob
umask 022
export LC_ALL=C TZ=UTC CGO_ENABLED=0 GOARM=7
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export SOURCE_DATE_EPOCH
read -ra platforms <<<"${PLATFORMS?}"
read -ra flavours <<<"${FLAVOURS?}"

fail() {
  echo "error: $*" >&2
  exit 1
}

check_needs() {
  local platform flavour
  [[ $(tar --version) == *GNU* ]] || fail "make dist needs GNU tar and find, as on Linux"
  for flavour in "${flavours[@]}"; do
    [[ $flavour == full || $flavour == minimal ]] || fail "FLAVOURS takes full and minimal, not $flavour"
  done
  for platform in "${platforms[@]}"; do
    [[ " $ALL_PLATFORMS " == *" $platform "* ]] || fail "PLATFORMS takes $ALL_PLATFORMS, not $platform"
    [[ $platform != windows/* ]] || command -v zip >/dev/null || fail "the archive for Windows needs zip"
    [[ $platform != linux/* || -z $NFPM ]] || command -v "$NFPM" >/dev/null ||
      fail "deb and rpm need nfpm; get it as docs/install.md says, or leave them out with NFPM="
  done
}

# Gives a tree the modes and times that it has on every machine.
normalize() {
  chmod -R u=rwX,go=rX,a-s "$1"
  find "$1" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
}

tarball() { tar -C "$1" --sort=name --format=gnu --owner=0 --group=0 --numeric-owner -cf - "$2" | gzip -n; }

# A program prints its own manifest, so a build for this machine is the pattern of each platform's tree.
build_pattern() {
  local pattern=$1 plugins=$2 sdk=$1/plugins/author/sdk.tar.gz
  "$MAKE" --no-print-directory build BIN="$pattern" PLUGINS="$plugins"
  if [ -f "$sdk" ]; then
    mkdir "$work/sdk"
    tar -xzf "$sdk" -C "$work/sdk"
    normalize "$work/sdk"
    tarball "$work/sdk" . >"$sdk"
  fi
}

# Copies the pattern to a tree, with the programs for $GOOS and $GOARCH in place of this machine's.
build_tree() {
  local pattern=$1 plugins=$2 tree=$3 packages=(./host ./plugins/core ./plugins/wasm) exe plugin program
  for plugin in $plugins; do
    [ "$plugin" = core ] || packages+=("./plugins/$plugin")
  done
  exe=$(go env GOEXE)
  go build "$TAGS" -trimpath -buildvcs=false -ldflags="$HOST_LDFLAGS" -o "$work/programs/" "${packages[@]}"
  cp -R "$pattern" "$tree"
  for plugin in "${packages[@]##*/}"; do
    program=$(find "$tree" -type f \( -path "$tree/$plugin" -o -name "reef-$plugin" \))
    rm "$program"
    mv "$work/programs/$plugin$exe" "$program$exe"
  done
  scripts/release/notices.sh "$TAGS" "${packages[@]}" >"$tree/NOTICES.txt"
  cp -R README.md CHANGELOG.md PLUGINS.md docs "$tree"
  [ "$GOOS" = windows ] || cp scripts/release/install.sh "$tree"
  normalize "$tree"
}

pack() {
  local tree=$1 package=$2 name=${1##*/} format other=reef
  if [ "$GOOS" = windows ]; then
    (cd "$work" && find "$name" | sort | zip -qX "$work/out/$name.zip" -@)
  else
    tarball "$work" "$name" >"$work/out/$name.tar.gz"
  fi
  [[ $GOOS == linux && -n $NFPM ]] || return 0
  [ "$package" != reef ] || other=reef-minimal
  for format in deb rpm; do
    # To dpkg and rpm, it is a tilde that sorts a version before its release.
    TREE=$tree PACKAGE=$package OTHER=$other ARCH=${GOARCH/%arm/arm7} VERSION=${VERSION//-/\~} \
      "$NFPM" package --config scripts/release/nfpm.yaml --packager "$format" --target "$work/out/$name.$format" >/dev/null
  done
}

release() {
  local package=$1 plugins=$2 platform
  build_pattern "$work/$package" "$plugins"
  for platform in "${platforms[@]}"; do
    local -x GOOS=${platform%/*} GOARCH=${platform#*/}
    local tree=$work/$package-$VERSION-$GOOS-${GOARCH/%arm/armv7}
    echo "${tree##*/}"
    build_tree "$work/$package" "$plugins" "$tree"
    pack "$tree" "$package"
    mv "$work"/out/* "$DIST"
    rm -rf "$tree"
  done
}

check_needs
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$DIST" "$work/out"
for flavour in "${flavours[@]}"; do
  if [ "$flavour" = full ]; then release reef "${PLUGINS?}"; else release reef-minimal ''; fi
done
cd "$DIST"
sha256sum -- reef*-"$VERSION"-@(linux|darwin|windows)-* >SHA256SUMS
