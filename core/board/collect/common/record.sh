## common record: running a tool until it ends or is stopped
#
# Beside the tool ($job) run a ticker, which keeps the time, and a guard, which cleans up if this script is killed.
# Descriptors:
#   5  free for a tool's plan; lingering processes close it
#   7  the caller's standard input, which sh would withhold from a background job
#   8  a FIFO that nobody writes to: reading it ends when this script does, however it ends
#   9  the only writing end of that FIFO

unset program first_output job status
is_timed_out=''

# What a tool's plan may change; docs/collector.md has their meanings.
start_run=start_call await_run=await_job signal_run=signal_job
orphan_signal=TERM grace_seconds=300 kb_per_second=0

unit_property() {
	systemctl show -p "$1" -- "$unit" | sed 's/^[^=]*=//'
}

# For tools that attach: sets $pids to the main process of the service.
attach_to_service() {
	pids=$(unit_property MainPID)
	[ "$pids" != 0 ] || die "$unit is not running"
}

# check_target COMMAND...
check_target() {
	local pid
	[ "${pids:+1}$all${unit:+1}${command:+1}" = 1 ] || die "give one of --pid, --all, --service and -- COMMAND"
	for pid in $pids; do
		quiet kill -0 "$pid" || die "no process $pid, or another user's: run as root"
	done
	case $1 in
	'') ;;
	*/*) [ -x "$1" ] ;;
	*) have "$1" ;;
	esac || die "$1: no such program"
	if [ "$unit" ]; then
		[ "$(unit_property LoadState)" = loaded ] || die "$unit: no such service"
		unit=$(unit_property Id)
	fi
}

# Making the folder reserves the bundle's number against other collectors.
make_raw_folder() {
	local folder="$out.raw"
	[ "$out" != - ] || folder=$tmp.raw
	until quiet mkdir "$folder"; do
		[ -e "$folder" ] || die "cannot create $folder$(advise_on_space "${folder%/*}/")"
		next_name || die "$folder exists: pack it, choose another name, or put @@@ in it"
		folder=$out.raw
	done
	raw=$folder data=$folder/data
	mkdir "$data" || die "cannot create $data"
}

check_space() {
	local free need=$((4096 + 2 * kb_per_second * ${duration:-10}))
	free=$(free_kilobytes "$raw")
	[ "${free:-$need}" -ge 1024 ] || die "only $free KB free for $raw: free some space, or change -o"
	[ "${free:-$need}" -ge $need ] || say "warning: $free KB free, $need KB may be needed"
}

# reading KEY FILE... prints the files' lines as one fact.
reading() {
	local key="$1" file line values=''
	shift
	for file; do
		read_line "$file" && values="$values $line"
	done
	[ -z "$values" ] || echo "$key=${values# }"
}

# board_state before|after
board_state() {
	local key cpus=/sys/devices/system/cpu
	for key in scaling_cur_freq scaling_max_freq cpuinfo_max_freq scaling_governor; do
		reading "$1.$key" $cpus/cpu*/cpufreq/$key
	done
	reading "$1.throttle_count" $cpus/cpu*/thermal_throttle/*_count
	reading "$1.temp" /sys/class/thermal/*/temp
	reading "$1.load" /proc/loadavg
	quiet sed -nE "s/^(Mem[A-Za-z]*|oom_kill|pswpout):? +/$1.\1=/p" /proc/meminfo /proc/vmstat
}

describe_run() {
	fact tool "$tool"
	[ -z "$program" ] || fact tool_version "$("$program" --version 2>&1 | sed 1q)"
	fact command "${call# }$command"
	date -u '+time=%Y-%m-%dT%H:%M:%SZ%nstarted=%s'
	fact cpus "$(grep -c '^cpu[0-9]' /proc/stat)"
	cat "$tmp/facts"
	board_state before
}

# A hang-up reaches every process of a terminal, and would kill the tool before it has finished its output.
exec_call() {
	umask "$user_umask"
	trap '' HUP
	[ "$command" ] || trap '' PIPE
	[ "$out" != - ] || exec >&2
	eval "exec$call$command <&7 5>&- 7<&- 8<&- 9>&-"
}

start_call() {
	exec_call &
	job=$!
}

# A trapped signal ends `wait` early. If the job ended meanwhile, some shells no longer know it, and answer 127.
await_job() {
	local result
	was_interrupted=1
	while [ "$was_interrupted" ]; do
		was_interrupted=''
		quiet wait "$job"
		result=$?
		[ $result = 127 ] && [ "$status" ] || status=$result
	done
}

signal_job() {
	quiet kill -s "$1" "$job"
}

stop_run() {
	was_interrupted=1
	[ ! -e "$tmp/stopping" ] || return
	true >"$tmp/stopping"
	hold_mapped_files
	$signal_run "$1"
}

# Sends USR1 after a second and ALRM after --duration, and kills a run that will not stop.
# It counts from the tool's first output, since a slow board takes seconds to start it.
tick() {
	local seconds=0
	exec >/dev/null 2>&1 5>&- 9>&-
	trap '' INT HUP
	trap 'kill $!; exit' TERM
	# A TERM that came before this trap may be lost.
	[ ! -e "$tmp/ended" ] || exit
	until [ -s "${first_output:-$data}" ] || [ -e "$tmp/stopping" ]; do
		sleep 0.1 || sleep 1
	done
	while seconds=$((seconds + 1)); do
		sleep 1 &
		wait $!
		[ $seconds != 1 ] || kill -USR1 $$
		[ $seconds != "$duration" ] || kill -ALRM $$
		if [ -e "$tmp/stopping" ] && [ $((grace_seconds -= 1)) = 0 ]; then
			$signal_run KILL
		fi
	done
}

# After a SIGKILL, this lets the tool finish and puts the board back. In a session of its own, it outlives ours.
start_guard() {
	set -- sh -c "read -r _; kill $ticker; ${job:+kill -$orphan_signal $job;} ${undo:-:}; rm -r$(quote "$tmp")"
	[ "$undo" ] && have setsid && set -- setsid "$@"
	linger "$@" <&8 >/dev/null 2>&1 &
	guard=$!
}

record() {
	describe_run >"$raw/run"
	mkfifo "$tmp/alive" || die "mkfifo failed in $tmp"
	exec 7<&0 9<>"$tmp/alive"
	exec 8<"$tmp/alive"
	hold_mapped_files
	trap 'stop_run INT' INT
	trap 'stop_run TERM' TERM HUP
	trap 'is_timed_out=1; stop_run TERM' ALRM
	trap 'was_interrupted=1; hold_mapped_files' USR1
	trap 'was_interrupted=1' PIPE
	$start_run
	tick &
	ticker=$!
	start_guard
	say "recording${duration:+ for $duration s}; Ctrl-C stops it and packs"
	$await_run
	trap '' INT TERM HUP ALRM USR1
	true >"$tmp/ended"
	quiet kill "$ticker"
	quiet wait "$ticker"
	hold_mapped_files
	{
		[ -z "$command" ] || fact exit_status "$status"
		board_state after
	} >>"$raw/run"
	quiet eval "$undo"
	undo=''
	quiet kill -KILL "$guard"
	quiet wait "$guard"
}

has_content() {
	files_below "$data" | {
		while IFS= read -r file; do
			[ -s "$file" ] && exit
		done
		false
	}
}

# Prints why a tool may have failed.
failure_cause() {
	local pid
	for pid in $pids; do
		quiet kill -0 "$pid" || printf %s "; process $pid had ended"
	done
	advise_on_space "$raw"
}

# A command's status is passed on, unless --duration ended it. A tool that attaches is meant to end by a signal.
judge_status() {
	if [ "$command" ]; then
		case $is_timed_out,$status in
		1,15 | 1,137 | 1,143) status=0 ;;
		esac
	elif [ "$status" -gt 128 ] && [ "$status" != 255 ] && [ -e "$tmp/stopping" ]; then
		status=0
	elif [ "$status" != 0 ]; then
		warn "$tool ended early, with status $status$(failure_cause)"
		status=2
	fi
}

record_and_pack() {
	check_target "$@"
	choose_output
	require head id mkfifo readlink sh sleep
	check_packing
	make_raw_folder
	"${tool}_plan"
	check_space
	say "will run:$call$command"
	[ -z "$dry_run" ] || return 0
	record
	if ! has_content; then
		say "$tool wrote nothing$(failure_cause)"
		rm -r "$raw"
		exit 2
	fi
	judge_status
	pack "$raw"
	rm -r "$raw"
	return "$status"
}
