#compdef h5quill
# Commands and options come from the program's help; anything else is a file name.
local -a choices
if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
    choices=(${(f)"$($words[1] --help | sed -nE 's/^  ([a-z]+)  +(.*)/\1:\2/p')"})
    choices+=($($words[1] --help | sed -n '/^    h5dump/p'))
    if (( CURRENT > 2 )); then
        choices+=('drivers:the options for file drivers and S3')
        _describe topic choices
        return
    fi
    choices+=('help:give the examples and options of a command')
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$({ $words[1] $words[2] --help && $words[1] help drivers } 2>/dev/null |
        sed -nE 's/^  (-., |    )(--[[:alnum:]_-]+).*/\2/p')"})
    compadd -a choices
    return
fi
_files
