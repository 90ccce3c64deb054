# bash completion for h5quill. Commands and options come from --help; anything else is a file name.
_h5quill() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    if [[ $word == -* && $COMP_CWORD -gt 1 ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[[:alnum:]_-]+).*/\2/p')
    elif [[ $COMP_CWORD -eq 1 ]]; then
        choices="--help --version $("$1" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _h5quill h5quill
