## common options: the command line

unset out split_kb duration pids all unit call_graph events dmesg dry_run passed command
frequency=499 omit=$FIELDPROF_OMIT

usage() {
	cat <<END
usage: fieldprof-collect TOOL [OPTIONS] ...
Records on this board, and writes one bundle for fieldprof.
$tool_summaries

TOOL --help gives a tool's options and an example.
END
}

bundle_help() {
	cat <<'END'
  -o FILE          NAME.tar, .tar.gz or .tar.zst; @@@ counts up; - is standard output
  --note TEXT      shown in reports, as is each --tag KEY=VALUE
  --ids-only       pack build IDs in place of binaries
  --omit PATTERN   the same for some paths, such as '*/lib/*'
  --split SIZE     write FILE.001, FILE.002, ... of 500K or 20M each
  --dmesg          add the kernel's log
  --dry-run        only check
END
}

recording_help() {
	cat <<'END'
  --duration S     stop after S seconds; Ctrl-C stops at any time
  --OTHER[=VALUE]  goes to the tool
END
	bundle_help
}

# An option that takes a value calls one of the take_ functions, and then finds it in $value.
take_value() {
	[ "$value" ] || die "$option needs a value"
	used_next=$is_value_next
}

take_number() {
	take_value
	case $value in
	0* | *[!0-9]*) die "$option $value: expected a positive number" ;;
	esac
}

take_kilobytes() {
	local size="$value"
	value=${value%[KM]}
	take_number
	case $size in
	*K) ;;
	*M) value=$((value * 1024)) ;;
	*) die "$option $size: add K or M" ;;
	esac
}

take_pids() {
	case $value in
	'' | -*) die "no PID follows --pid: is the program running?" ;;
	esac
	for value in $(replace "$value" , ' '); do
		take_number
		pids="$pids $value"
	done
}

# Fails if $option is not one that all tools take.
common_option() {
	case $option in
	-o) take_value && out=$value ;;
	--duration) take_number && duration=$value ;;
	--pid) take_pids ;;
	--all) all=1 ;;
	--service) take_value && unit=$value ;;
	--call-graph) take_value && call_graph=$value ;;
	--event) take_value && events=$events$(quote -e "$value") ;;
	--freq) take_number && frequency=$value ;;
	--split) take_kilobytes && split_kb=$value ;;
	--note) take_value && fact note "$value" >>"$tmp/facts" ;;
	--tag) take_value && fact "tag.${value%%=*}" "${value#*=}" >>"$tmp/facts" ;;
	--ids-only) omit='*' ;;
	--omit) take_value && omit=$value ;;
	--dmesg) dmesg=1 ;;
	--dry-run) dry_run=1 ;;
	*) return 1 ;;
	esac
}

# Leaves unknown options in $passed, and the words that are no options in $command.
# A command to record ends the options; a tool with a main function of its own takes them anywhere.
parse_options() {
	while [ $# != 0 ]; do
		option=${1%%=*} value=${1#*=} is_value_next=0 used_next=0
		[ "$option" != "$1" ] || value=$2 is_value_next=1
		case $1 in
		-h | --help)
			"${tool}_help"
			exit 0
			;;
		--)
			shift
			break
			;;
		-*) have "${tool}_option" && "${tool}_option" || common_option || passed=$passed$(quote "$1") ;;
		*)
			have "${tool}_main" || break
			command=$command$(quote "$1")
			;;
		esac
		shift $((1 + used_next))
		# $(pidof app) may be several words.
		while [ "$option" = --pid ] && [ "${1##*[!0-9]*}" ]; do
			value=$1
			take_pids
			shift
		done
	done
	command=$command$(quote "$@")
}
