# bash completion for h5quill. Commands and options come from its help; anything else is a file name.
_h5quill_commands() {
    "$1" --help | sed -nE -e 's/^  ([a-z]+)  .*/\1/p' -e '/^    h5dump/p'
}

_h5quill() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=
    if [[ $COMP_CWORD -eq 1 ]]; then
        choices="help --help --version $(_h5quill_commands "$1")"
    elif [[ $command == help ]]; then
        choices="drivers $(_h5quill_commands "$1")"
    elif [[ $word == -* ]]; then
        choices=$({ "$1" "$command" --help && "$1" help drivers; } 2>/dev/null |
            sed -nE 's/^  (-., |    )(--[[:alnum:]_-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _h5quill h5quill
