#compdef h5quill
# Commands and options come from --help; anything else is a file name.
local -a choices
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -nE 's/^  ([a-z]+)  +(.*)/\1:\2/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[[:alnum:]_-]+).*/\2/p')"})
    compadd -a choices
    return
fi
_files
