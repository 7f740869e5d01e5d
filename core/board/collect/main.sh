## common main: the start

clean_up() {
	quiet eval "$undo"
	rm -rf "$tmp" ${draft:+"$draft"*}
	# This removes only a recording that never began.
	[ -z "$raw" ] || quiet rmdir "$data" "$raw"
}

main() {
	tool=$1 user_umask=$(umask)
	if [ "$tool" = -h ] || [ "$tool" = --help ]; then
		usage
		return
	elif ! contains "$tool_summaries" "$newline  $tool:"; then
		usage >&2
		exit 2
	fi
	shift
	umask 077
	tmp=$(mktemp -d "$(absolute "${TMPDIR:-/tmp}")/fieldprof.XXXXXX")
	[ -d "$tmp" ] || die "mktemp failed in ${TMPDIR:-/tmp}: set TMPDIR to another place"
	trap clean_up EXIT
	trap 'exit 2' INT TERM HUP
	true >"$tmp/facts"
	parse_options "$@"
	eval "set --$command"
	if have "${tool}_main"; then
		"${tool}_main" "$@"
	else
		record_and_pack "$@"
	fi
}

main "$@"
