#!/bin/bash
# Install the .deb that `make package` left in a build folder, and use it as a user would: install.sh BUILD
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
build=$1
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
work=$(mktemp -d)
plugin=/usr/local/hdf5/lib/plugin/libh5quill_test_plugin.so
clean_up() {
    rm -rf "$work"
    $as_root rm -f "$plugin"
    $as_root rmdir /usr/local/hdf5{/lib/plugin,/lib,} 2>/dev/null || true
    $as_root dpkg --purge h5quill >/dev/null
}
trap clean_up EXIT
cd "$work"
cp "$root/examples/weather.h5" "$root/examples/read_values.c" .
dataset=$("$build/h5quill" dump -n weather.h5 | awk '$1 == "dataset" && /temperature/ { print $2; exit }')

$as_root apt-get install -y -qq "$build"/h5quill_*.deb >/dev/null

echo "the program, its h5dump link, its manual and its completions"
"$build/h5quill" dump weather.h5 >expected.ddl
h5quill dump weather.h5 | cmp - expected.ddl
PATH=/usr/libexec/h5quill:$PATH h5dump weather.h5 | cmp - expected.ddl
cmp <(h5quill --version) <("$build/package/h5quill" --version)
# Some systems are set to drop manuals when they install, so look in the package itself.
dpkg-deb -x "$build"/h5quill_*.deb unpacked
grep -q 'threads' unpacked/usr/share/man/man1/h5quill.1
test ! -e unpacked/usr/bin/h5dump
test -e unpacked/usr/share/doc/h5quill/examples/run.h5
zsh -n /usr/share/zsh/vendor-completions/_h5quill
# shellcheck disable=SC1091
source /usr/share/bash-completion/completions/h5quill
COMP_WORDS=(h5quill dump --prop) COMP_CWORD=2
_h5quill h5quill
test "${COMPREPLY[*]}" = --properties

echo "a plugin in libhdf5's default folder: h5dump loads it, and h5quill only names the folder"
$as_root install -D "$build/tests/cli/plugins/plugins/libnegating_plugin.so" "$plugin"
/usr/bin/python3 -c 'import h5py
data = h5py.File("filtered.h5", "w").create_dataset("a", (1,), "u1", compression=300, compression_opts=(42,),
                                                    allow_unknown_filter=True)
data.id.write_direct_chunk((0,), bytes([42, 255 - 77]))'
/usr/libexec/h5quill/h5dump filtered.h5 | grep '(0): 77' >/dev/null
(h5quill dump filtered.h5 2>&1 || true) | grep "such as $(dirname "$plugin")" >/dev/null

echo "the libraries' names"
libdir=$(pkg-config --variable=libdir h5quill)
readelf -d "$libdir/libh5quill.so" | grep 'SONAME.*libh5quill\.so\.1' >/dev/null
diff <(nm -D --defined-only "$libdir/libh5quill.so" | awk '{ print $3 }' | sort) \
    <(printf '#include "%s"\n' /usr/include/h5quill*.h | cc -E -P - |
        grep -v '^typedef' | grep -oE '\bh5q_[a-z0-9_]+\(' | tr -d '(' | sort -u)
test -z "$(nm -g --defined-only "$libdir/libh5quill.a" | awk 'NF == 3 && $3 !~ /^h5q_/')"

echo "the example, by pkg-config: shared, static, and the header as C++"
read -ra flags <<<"$(pkg-config --cflags --libs h5quill)"
cc read_values.c "${flags[@]}" -o shared
./shared weather.h5 "$dataset" >expected.txt
test -s expected.txt
read -ra static_flags <<<"$(pkg-config --cflags --libs --static h5quill | sed 's/-lh5quill/-l:libh5quill.a/')"
cc read_values.c "${static_flags[@]}" -o static
./static weather.h5 "$dataset" | cmp - expected.txt
cc -static read_values.c "${static_flags[@]}" -o wholly-static 2>/dev/null # glibc warns of dlopen
./wholly-static weather.h5 "$dataset" | cmp - expected.txt
test -z "$(grep -rl 'libdeflate\.so' "$libdir/cmake/h5quill" "$libdir/pkgconfig/h5quill.pc")"
{ printf '#include "%s"\n' /usr/include/h5quill*.h && echo 'int main() { return !h5q_version(); }'; } |
    c++ -Wall -Wextra -Wpedantic -Werror -x c++ - "${flags[@]}" -o from-c++
./from-c++

build_and_compare() {
    cmake -S "$1" -B "$2" "${@:3}" >/dev/null
    cmake --build "$2" --parallel "$(nproc)" --target read_values >/dev/null
    "$2/read_values" weather.h5 "$dataset" | cmp - expected.txt
}

echo "the example, by find_package"
build_and_compare "$root/examples" found

echo "the example, by FetchContent"
build_and_compare "$root/tests/platform/package/fetch" fetched -DREPOSITORY="file://$root" \
    -DCOMMIT="$(git -C "$root" rev-parse HEAD)"

echo "the source tarball"
tar -xzf "$build"/h5quill-*.tar.gz
cmake -S h5quill-*/ -B from-tarball >/dev/null
