#!/bin/sh
# Runs after the deb or the rpm is installed or removed. The link isn't a file of the package,
# so that the package of the DNS tool with that name can be installed over it.
set -eu

link=${DPKG_ROOT:-}/usr/bin/host
if [ "$(readlink "$link")" = reef ]; then
	[ -e "$link" ] || rm "$link"
elif [ -e "${link%/*}/reef" ] && [ ! -e "$link" ] && [ ! -L "$link" ]; then
	ln -s reef "$link"
fi
