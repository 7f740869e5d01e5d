# shellcheck shell=bash
# Completion for bash, and for zsh after `bashcompinit`. It reads the program's own help, so it is never out of date.
_fieldprof() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
	if ((COMP_CWORD == 1)); then
		choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
	elif [[ $previous == --format || $previous == -f ]]; then
		choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | sed -n '/^Formats:/,/^$/s/^  \([a-z]*\).*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
	fi
	# shellcheck disable=SC2207 # these words hold no spaces, and zsh has no mapfile
	COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _fieldprof fieldprof
