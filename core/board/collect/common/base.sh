## common base: messages, quoting and the lists of tools and formats
#
# State that the parts share. Each part sets its other variables at its own top.
#   tool      the first word of the command line
#   tmp       a private folder, removed at the end; $tmp/facts collects lines for the manifest
#   raw       the folder of the recording, which outlives any failure; the tool writes into $data, below it
#   call      the tool's command line; this and every other list of words is quoted for eval, by `quote`
#   undo      a command that puts the board back as it was; it runs however the script ends

# Each part clears its variables, which the environment may have set.
unset raw data call undo
tool_summaries='' formats='' fallback_format=''
newline='
'

# add_tool NAME SUMMARY
add_tool() {
	tool_summaries="$tool_summaries$newline  $1: $2"
}

add_format() {
	formats="$formats $1"
}

# The subshell takes the SIGPIPE if standard error is a closed pipe.
say() {
	(printf 'fieldprof-collect: %s\n' "$*" >&2)
	return 0
}

die() {
	say "$@"
	exit 2
}

# fact KEY VALUE prints KEY=LINE for each line of the value.
fact() {
	printf '%s\n' "$2" | while IFS= read -r line; do
		printf '%s\n' "$1=$line"
	done
}

# A warning also travels in the bundle, and shows in reports.
warn() {
	say "warning: $*"
	fact warning "$*" >>"$tmp/facts"
}

quiet() {
	"$@" 2>/dev/null
}

# Some builds of BusyBox lack `command -v`.
have() {
	type "$1" >/dev/null 2>&1
}

require() {
	local name missing=''
	for name; do
		have "$name" || missing="${missing:+$missing is not installed, and }$name"
	done
	[ -z "$missing" ] || die "$missing is not installed: add it to the board's image"
}

# sh forgets a failure inside a pipeline or subshell, so failures are noted in a file.
note_failure() {
	echo "$1 failed" >>"$tmp/failed"
	return 1
}

must() {
	"$@" || note_failure "$1"
}

# Sets $line to a file's first line.
read_line() {
	read -r line 2>/dev/null <"$1"
}

is_root() {
	[ "$(id -u)" = 0 ]
}

absolute() {
	case $1 in
	/*) printf %s "$1" ;;
	*) printf %s "$PWD/$1" ;;
	esac
}

contains() {
	case $1 in
	*"$2"*) ;;
	*) return 1 ;;
	esac
}

# replace TEXT OLD NEW prints the text with NEW for every OLD.
replace() {
	local rest="$1"
	while contains "$rest" "$2"; do
		printf %s "${rest%%"$2"*}$3"
		rest=${rest#*"$2"}
	done
	printf %s "$rest"
}

# Prints each word after a blank, in quotes where the shell needs them.
quote() {
	local word
	for word; do
		case $word in
		'' | *[!A-Za-z0-9_/.,:=%@-]*)
			printf " '"
			replace "$word" "'" "'\\''"
			printf "'"
			;;
		*) printf ' %s' "$word" ;;
		esac
	done
}

add_to_call() {
	call=$call$(quote "$@")
}

# Prints nothing if df cannot tell.
free_kilobytes() {
	quiet df -Pk "$1" | sed -n '$s/.* \([0-9][0-9]*\)  *[0-9]*% .*/\1/p'
}

# Prints advice if one of the folders is on a full file system, so that space is blamed only when it is short.
advise_on_space() {
	local folder free
	for folder; do
		free=$(free_kilobytes "$folder")
		if [ "${free:-256}" -lt 256 ]; then
			printf %s "; $folder is full: free some space, or change -o or TMPDIR"
			return
		fi
	done
}
