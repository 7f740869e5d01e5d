# shellcheck shell=bash
# Completion for bash. It reads the program's own help, so it is never out of date.
_fieldprof() {
	local program=${1/#\~/$HOME} word=$2 option=$3 command=${COMP_WORDS[1]} help choices='' before=''
	# Bash makes three words of --option=value.
	[[ $word != = ]] || word=
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $command == help ]]; then
		choices=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
		((COMP_CWORD > 1)) || choices+=' help --help --version'
	else
		help=$("$program" help "$command" 2>/dev/null)
		if [[ $option == --format || $option == -f ]]; then
			choices=$(sed -n '/^Formats:/,/^$/s/^  \([a-z]*\).*/\1/p' <<<"$help")
		elif [[ $option == --by ]]; then
			choices=$(sed -n 's/^Keys: \(.*\)\.$/\1/p' <<<"$help")
			before=${word%"${word##*,}"}
		elif [[ $word == -* ]]; then
			choices=$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")
		elif [[ $option =~ ^--[a-z-]+$ ]]; then
			# In the help, a value in lower case stands for itself.
			choices=$(sed -n "s/^  \(-., \|    \)$option \([^ ]*\).*/\2/p" <<<"$help" | tr '|' '\n' | grep -x '[a-z]*')
		elif [[ $COMP_CWORD == 2 && $command == store ]]; then
			choices='add list export'
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$choices" -- "${word#"$before"}")
}
complete -o default -F _fieldprof fieldprof
