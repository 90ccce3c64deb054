#!/bin/bash
# Install the wheel and the source with pip, and use each outside the checkout: install.sh BUILD
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
build=$1
peers=$H5REF_PYTHON/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# use_wheel NAME PYTHON: install the wheel in a fresh environment, beside the packages that the Python has.
use_wheel() {
    local environment=$work/$1
    echo "the wheel, in $("$2" --version)"
    "$2" -m venv --without-pip --system-site-packages "$environment"
    "$peers" -m pip --python "$environment/bin/python" install --quiet --no-index "$build"/dist/*.whl
    cp "$here/use_installed.py" "$root/tests/fixtures/filters.h5" "$environment"
    (cd "$environment" && env -i bin/python use_installed.py filters.h5 --carries-codecs)
}

# test_wheel NAME PYTHON: the same, and then the package's whole tests, whose files h5py writes.
test_wheel() {
    use_wheel "$@"
    (cd "$root/tests/python" && H5QUILL=$work/$1/bin/h5quill PYTHONPATH=$root/tests/support \
        "$work/$1/bin/python" -B -m unittest --quiet)
}

# None of these is the Python whose headers build the wheel. Debian 12's is 3.11, the oldest that it serves.
newest=${H5REF_NEWEST:-$HOME/h5ref-newest}
"$root/tools/wheel" "$build"
ls "$build"/dist/*manylinux_2_28*.whl
test_wheel oldest /usr/bin/python3
test_wheel with-h5py "$newest/with-h5py/bin/python"
use_wheel newest "$newest/alone/bin/python"

echo "the source distribution, in free-threaded Python"
free=$newest/free-threaded/bin/python
CC=${CC:-cc} "$free" -m pip install --quiet --no-build-isolation --no-deps --no-index --target "$work/source" \
    -C cmake.define.CMAKE_C_FLAGS_RELEASE=-O0 "$build"/dist/*.tar.gz
(cd "$work" && PYTHONPATH=$work/source "$free" "$here/use_installed.py" \
    "$root/tests/fixtures/filters.h5" --command "$work/source/bin/h5quill")
