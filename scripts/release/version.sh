#!/bin/sh
# Prints the checkout's version, such that later commits sort higher in dpkg and rpm too:
# 1.2.0 at the tag v1.2.0, 1.2.0+3.g1a2b3c4d5e three commits on, and 0.1.0-dev.500+g1a2b3c4d5e before any tag.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."

first=0.1.0
if [ ! -e .git ] || ! commit=$(git rev-parse -q --verify --short=10 HEAD 2>/dev/null); then
	echo "$first"
	exit
fi
git --no-optional-locks diff --quiet HEAD || commit=$commit.dirty

if ! tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null); then
	echo "$first-dev.$(git rev-list --count HEAD)+g$commit"
elif since=$(git rev-list --count "$tag..HEAD") && [ "$since" = 0 ] && [ "$commit" = "${commit%.dirty}" ]; then
	echo "${tag#v}"
else
	echo "${tag#v}+$since.g$commit"
fi
