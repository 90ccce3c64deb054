#!/bin/bash
# Install the wheel and the source with pip, and use each outside the checkout: install.sh BUILD
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
build=$1
peers=$H5REF_PYTHON/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# use_in_fresh_environment NAME PACKAGE OPTION...: Debian's Python is not the one that built the package.
use_in_fresh_environment() {
    local environment=$work/$1
    /usr/bin/python3 -m venv --without-pip --system-site-packages "$environment"
    "$peers" -m pip --python "$environment/bin/python" install --quiet --no-index "$2"
    cp "$here/use_installed.py" "$root/tests/fixtures/filters.h5" "$environment"
    (cd "$environment" && env -i bin/python use_installed.py filters.h5 "${@:3}")
}

echo "the wheel, in a fresh environment"
"$root/tools/wheel" "$build"
use_in_fresh_environment wheel "$build"/dist/*.whl --carries-codecs

echo "pip install ."
# The wheel's build folder saves compiling all again.
CC=${CC:-cc} "$peers" -m pip install --quiet --no-build-isolation --no-deps --no-index --target "$work/source" \
    -C build-dir="$build/wheel/build" -C cmake.define.H5QUILL_LINK_CODECS=OFF "$root"
(cd "$work" && PYTHONPATH=$work/source "$peers" "$here/use_installed.py" \
    "$root/tests/fixtures/filters.h5" --command "$work/source/bin/h5quill")
