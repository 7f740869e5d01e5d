## tool heaptrack needs service: every allocation, with heaptrack's library alone
#
# The library writes to a FIFO, from which the text is compressed as it comes.

add_tool heaptrack 'every allocation, to find the site that keeps growing'
add_format heaptrack
unset heaptrack_folder heaptrack_pipe compressor start_traced await_traced

heaptrack_help() {
	echo 'usage: fieldprof-collect heaptrack [OPTIONS] --service UNIT | --pid PID | -- COMMAND...'
	echo '  --library DIR    holds libheaptrack_preload.so; --pid needs libheaptrack_inject.so and GDB'
	echo '  --duration S     stop after S seconds; Ctrl-C stops at any time'
	bundle_help
	echo 'example: fieldprof-collect heaptrack --duration 3600 --service planner -o heap.tar.gz'
}

heaptrack_option() {
	[ "$option" = --library ] && take_value && heaptrack_folder=$(absolute "$value")
}

heaptrack_text() {
	case $1 in
	*.gz) gunzip ;;
	*.zst) zstd -d ;;
	*) cat ;;
	esac 2>/dev/null <"$1"
}

heaptrack_matches() {
	[ -f "$1" ] && heaptrack_text "$1" | quiet head -n 1 | grep -q '^v 1[0-9a-f]* [0-9]$'
}

# The raw form names the program and its modules. In the interpreted one, they are among the strings.
heaptrack_list() {
	heaptrack_text "$1" | must sed -nE '/^[xms] /!d; s/^s /? /; s/^[xm] /- /; s/( [0-9a-f]+)+$//; s/^(.) ([0-9a-f]+ )?\//add_binary - \1 \//p'
}

# Prints the command that has GDB run each argument in the process.
in_process() {
	local line
	quote gdb --batch-silent -n -iex 'set auto-solib-add off' -p "${pids# }"
	for line; do
		quote -ex "$line"
	done
}

heaptrack_plan() {
	local folder script library=libheaptrack_preload.so
	script=$(absolute "$0")
	[ -z "$passed" ] || die "heaptrack has no option$passed"
	contains "$all${pids# }" ' ' || [ "$all" ] && die "heaptrack follows one process: give one --pid, --service UNIT or -- COMMAND"
	[ -z "$pids" ] || library=libheaptrack_inject.so
	for folder in "$heaptrack_folder" "${script%/*}" /usr/lib*/heaptrack /usr/lib/*/heaptrack /usr/local/lib*/heaptrack; do
		[ -f "$folder/$library" ] && library=$folder/$library && break
	done
	[ -z "${library##/*}" ] || die "$library is not installed: copy it beside this script, or give --library DIR"
	[ -z "$unit" ] || plan_service
	start_traced=$start_run await_traced=$await_run start_run=heaptrack_start await_run=heaptrack_await
	[ "$unit" ] || signal_run=heaptrack_signal
	heaptrack_pipe=$data/.pipe grace_seconds=30
	if [ "$pids" ]; then
		have gdb || die "attaching needs gdb; without it, give --service UNIT or -- COMMAND"
		# The process may have a /tmp of its own. glibc has had dlopen itself only since 2.34.
		heaptrack_pipe=/proc/${pids# }/root/tmp/${tmp##*/}.pipe start_traced=heaptrack_attach
		call=$(in_process 'sharedlibrary libc[.-]' "call (void) dlopen(\"$library\", 2)" \
			"call (void) __libc_dlopen_mode(\"$library\", 0x80000002)" 'sharedlibrary libheaptrack_inject' \
			"call (void) heaptrack_inject(\"/tmp/${tmp##*/}.pipe\")" detach)
	else
		add_to_call "$(find_in_path env)" "LD_PRELOAD=$library" "DUMP_HEAPTRACK_OUTPUT=$heaptrack_pipe"
	fi
}

# A background job ignores SIGINT.
heaptrack_signal() {
	signal_job "$(replace "$1" INT TERM)"
}

heaptrack_attach() {
	chown "$(sed -n 's/^Uid:.\([0-9]*\).*/\1/p' "/proc/${pids# }/status")" "$heaptrack_pipe"
	undo="$(in_process 'sharedlibrary libheaptrack_inject' 'call (void) heaptrack_stop()' detach); rm$(quote "$heaptrack_pipe")"
	eval "$call" >"$tmp/gdb" 2>&1 5>&- 9>&-
	if ! grep -qs libheaptrack_inject "/proc/${pids# }/maps"; then
		rm -r "$raw"
		die "GDB could not load heaptrack into the process: $(cat "$tmp/gdb")"
	fi
	while quiet kill -0 "${pids# }"; do
		sleep 1
	done >/dev/null 2>&1 5>&- 9>&- &
	job=$!
}

# Descriptor 5 keeps the FIFO open until the program has. On a full disk the rest is dropped, since a closed FIFO would
# kill the program.
heaptrack_start() {
	local suffix=''
	mkfifo "$heaptrack_pipe" || die "cannot create the FIFO $heaptrack_pipe"
	set -- cat
	have gzip && suffix=.gz && set -- gzip
	have zstd && suffix=.zst && set -- zstd -q
	# shellcheck disable=SC2016
	linger sh -c 'echo $$ >"$0"; exec cat' "$tmp/reader" <"$heaptrack_pipe" |
		linger sh -c '"$@" || cat >/dev/null' sh "$@" >"$data/heaptrack.raw$suffix" &
	compressor=$!
	exec 5>"$heaptrack_pipe"
	$start_traced
}

# A child that the program forked holds the FIFO open, but writes nothing.
heaptrack_await() {
	local _
	$await_traced
	trap '' INT TERM HUP ALRM USR1
	[ -z "$pids" ] || { quiet eval "$undo" && undo=''; }
	exec 5>&-
	read_line "$tmp/reader"
	for _ in 1 2 3 4 5; do
		[ -e "/proc/$line/fd/0" ] && sleep 1
	done
	[ -e "/proc/$line/fd/0" ] && kill -KILL "$line" && warn "the program left a child running, which heaptrack does not follow: keep it in the foreground"
	quiet wait "$compressor"
	heaptrack_matches "$data"/heaptrack.* && return
	say "heaptrack cannot follow a program that is static or setuid, or that lacks its libraries"
	rm "$data"/heaptrack.*
}
