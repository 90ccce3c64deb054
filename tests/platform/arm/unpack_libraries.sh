#!/bin/bash
# Unpack Debian's libraries for 64-bit ARM, unless they are there: unpack_libraries.sh FOLDER
# They are not installed, so the system gains no second architecture.
set -euo pipefail
[ ! -d "$1" ] || exit 0

downloads=$(mktemp -d)
trap 'rm -r "$downloads"' EXIT
mkdir -p "$downloads/lists/partial" "$(dirname "$1")"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$downloads/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$downloads")
"${apt[@]}" update
(cd "$downloads" && "${apt[@]}" download libdeflate{0,-dev} libcmocka{0,-dev} libaec{0,-dev} liblzf{1,-dev} \
    liblz4-{1,dev} libzstd{1,-dev})
for package in "$downloads"/*.deb; do dpkg-deb -x "$package" "$downloads/root"; done
mv "$downloads/root" "$1"
