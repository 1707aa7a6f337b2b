# shellcheck shell=bash
# The Rust, Python and JavaScript parts of .ci/run. Source it at the top of the checkout, with $tools set to a cache folder.

# The end-to-end tests build the examples offline, from what lies here.
export REEF_TEST_CACHE="${tools:?set it to a cache folder}/languages"

readonly rust_crates=(sdk/rust examples/rust-logwatch)

install_languages() {
  install_rust
  install_python_example
}

install_rust() {
  rustup target add wasm32-wasip1
  rustup component add clippy rustfmt
  local crate
  for crate in "${rust_crates[@]}"; do
    cargo fetch --quiet --locked --manifest-path "$crate/Cargo.toml"
  done
  # This compiles the libraries, which would be most of the tests' time.
  CARGO_TERM_QUIET=true make -s -C examples/rust-logwatch CARGO_TARGET_DIR="$REEF_TEST_CACHE/cargo" DIST="$REEF_TEST_CACHE/logwatch"
}

install_python_example() {
  python_example tools
  local pip=("$REEF_TEST_CACHE/venv/bin/pip" --python /usr/bin/python3 --quiet)
  local download=(download --dest "$REEF_TEST_CACHE/wheels" -r examples/python-workdays/requirements.txt)
  "${pip[@]}" "${download[@]}" --no-index --find-links "$REEF_TEST_CACHE/wheels" 2>/dev/null || "${pip[@]}" "${download[@]}"
}

# Runs the linters and the type checker, and the Rust SDK's own tests.
check_languages() {
  local -x CARGO_TARGET_DIR="$REEF_TEST_CACHE/cargo"
  local crate
  for crate in "${rust_crates[@]}"; do
    cargo fmt --check --manifest-path "$crate/Cargo.toml"
    cargo clippy --quiet --locked --all-targets --manifest-path "$crate/Cargo.toml" -- -D warnings
  done
  cargo clippy --quiet --locked --target wasm32-wasip1 --manifest-path sdk/rust/Cargo.toml -- -D warnings
  RUSTDOCFLAGS='-D warnings' cargo doc --quiet --locked --no-deps --manifest-path sdk/rust/Cargo.toml
  cargo test --quiet --locked --manifest-path sdk/rust/Cargo.toml
  python_example lint
}

# Checks the types and the style of the console's scripts.
check_web() {
  npm ci --silent --ignore-scripts --prefix .ci/web
  .ci/web/node_modules/.bin/tsc --project plugins/service
  .ci/web/node_modules/.bin/eslint --config .ci/web/eslint.config.js --max-warnings 0 plugins/service/internal/webkit/web plugins/service/webconsole/web
}

python_example() {
  make -s -C examples/python-workdays VENV="$REEF_TEST_CACHE/venv" STUBS="$REEF_TEST_CACHE/stubs" "$@"
}
