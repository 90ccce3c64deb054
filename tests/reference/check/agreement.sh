#!/bin/sh
# Fail if `h5quill check` finds fault with a file that h5dump reads in full without an error.
# usage: agreement.sh PROGRAM FOLDER
set -eu
program=$(realpath "$1")
h5dump=${H5REF:-$HOME/h5ref}/bin/h5dump
[ -x "$h5dump" ] || { echo "$h5dump is missing" >&2 && exit 2; }

find "$(realpath "$2")" -type f | sort | {
    sound=0 refused=0 disputed=0
    while IFS= read -r path; do
        # External raw data is sought in the current folder.
        cd "${path%/*}"
        if report=$("$program" check "./${path##*/}"); then
            sound=$((sound + 1))
        elif errors=$("$h5dump" "./${path##*/}" 2>&1 >/dev/null) && [ -z "$errors" ]; then
            disputed=$((disputed + 1))
            printf '%s\n%s\n' "$path" "$report"
        else
            refused=$((refused + 1))
        fi
    done
    echo "$sound sound, $refused refused by both, $disputed disputed"
    [ "$disputed" = 0 ] && [ "$sound" != 0 ]
}
