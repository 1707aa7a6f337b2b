#!/bin/sh
# Installs, upgrades or removes Reef in $DESTDIR$PREFIX. It never touches Reef's home.
#
#   install.sh [FOLDER]      installs the host and plugins in FOLDER, or else those beside this script
#   install.sh --uninstall
set -eu
umask 022

fail() {
	echo "error: $*" >&2
	exit 1
}

prefix=${PREFIX:-$HOME/.local}
case $prefix in
/*) ;;
\~ | \~/*) prefix=$HOME${prefix#?} ;; # Not every shell expands it in an argument of make.
*) prefix=$PWD/$prefix ;;
esac
prefix=${prefix%/}
program=$prefix/lib/reef/host
lib=${DESTDIR:-}$prefix/lib/reef
bin=${DESTDIR:-}$prefix/bin
# Only the files that this lists are ever removed.
installed=$lib/.installed

is_ours() { [ "$(readlink "$1")" = "$program" ]; }
is_taken() { { [ -e "$1" ] || [ -L "$1" ]; } && ! is_ours "$1"; }

# Removes the files that stdin names, and the folders that are then empty.
remove() {
	while IFS= read -r file; do
		rm -f "$lib/$file"
		(cd "$lib" && rmdir -p "$(dirname "$file")") 2>/dev/null || true
	done
}

# The DNS tool is also named host. Which tools the machine behind a DESTDIR has isn't known.
may_link_host() (
	[ -z "${DESTDIR:-}" ] || return 1
	set -f
	IFS=:
	for folder in "$bin" $PATH; do
		! is_taken "$folder/host" || return 1
	done
)

# Each file is renamed into place, so a running daemon keeps its program and never starts half of one.
# All are copied first, so a full disk changes nothing. One that is the same stays, and with it a plugin's process.
replace() {
	new=$lib/.new
	trap 'rm -rf "$new"' EXIT
	rm -rf "$new"
	mkdir "$new"
	cp -R "$1/host" "$1/plugins" "$new"
	[ ! -f "$1/NOTICES.txt" ] || cp "$1/NOTICES.txt" "$new"
	chmod -R u+w,go-w,a+rX "$new"
	# A manifest comes after the program that it names.
	files=$(cd "$new" && find ./* -type f ! -name plugin.toml && find ./* -type f -name plugin.toml)
	printf '%s\n' "$files" | tee "$new/.list" >>"$installed"
	while IFS= read -r file; do
		if ! cmp -s "$new/$file" "$lib/$file"; then
			mkdir -p "$(dirname "$lib/$file")"
			mv -f "$new/$file" "$lib/$file"
		fi
	done <"$new/.list"
	grep -vxFf "$new/.list" "$installed" | remove
	mv -f "$new/.list" "$installed"
}

install() {
	{ [ -x "$1/host" ] && [ -d "$1/plugins" ]; } || fail "$1 holds no built Reef; in a checkout, run make install"
	! is_taken "$bin/reef" || fail "$bin/reef is another program; remove it, or choose another PREFIX"
	{ mkdir -p "$lib" "$bin" && [ -w "$lib" ] && [ -w "$bin" ]; } || fail "you may not write to ${DESTDIR:-}$prefix; choose another PREFIX"
	[ ! -e "$installed" ] || upgraded=true
	replace "$1"
	ln -sf "$program" "$bin/reef"
	if may_link_host; then
		ln -sf "$program" "$bin/host"
		echo "Installed Reef as $bin/reef, and as host."
	else
		! is_ours "$bin/host" || rm "$bin/host"
		echo "Installed Reef as $bin/reef. Type reef where it says host, which is also the name of a DNS tool."
	fi
	case :$PATH: in
	*":$prefix/bin:"*) ;;
	*) [ -n "${DESTDIR:-}" ] || echo "Add $prefix/bin to your PATH." ;;
	esac
	[ -z "${upgraded:-}" ] || echo "If a daemon is running, finish with: reef service restart"
}

uninstall() {
	[ -f "$installed" ] || fail "Reef isn't installed in ${DESTDIR:-}$prefix; give the PREFIX that it was installed with"
	for link in "$bin/reef" "$bin/host"; do
		! is_ours "$link" || rm "$link"
	done
	remove <"$installed"
	rm "$installed"
	rmdir "$lib" 2>/dev/null || echo "$lib stays, since it holds files that aren't Reef's."
	echo "Removed Reef. Its config and data stay in its home, usually ~/.reef."
}

case ${1:-} in
--uninstall) uninstall ;;
-*) fail "usage: [PREFIX=FOLDER] install.sh [--uninstall]" ;;
*) install "${1:-$(dirname "$0")}" ;;
esac
