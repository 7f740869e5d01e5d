## tool trace needs clock: a scheduling trace, with tracefs alone
#
# It records in a tracefs instance of its own, $instance, and changes nothing outside that. The instance's ring overwrites
# itself, and is read once, at the end.

add_tool trace 'why a thread was late: a scheduling trace'
add_format tracefs
unset trace_kb until_text

trace_help() {
	cat <<'END'
usage: fieldprof-collect trace [OPTIONS] --all | --pid PID... | --service UNIT | -- COMMAND...
Traces all threads, and keeps the latest seconds. It stops when the target ends. Needs root.
  --until TEXT     stop when a program writes TEXT to /sys/kernel/tracing/instances/fieldprof/trace_marker
  --ring SIZE      memory per CPU (default: 4M, about 100,000 events)
  --event SYS:NAME one more kernel event
  --call-graph none  no kernel stacks of blocked threads, and so no kallsyms
  --duration S     stop after S seconds; Ctrl-C stops at any time
END
	bundle_help
	echo "example: fieldprof-collect trace --all --until 'deadline missed' -o late.tar.gz"
}

trace_option() {
	case $option in
	--ring) take_kilobytes && trace_kb=$value ;;
	--until) take_value && until_text=$value ;;
	*) return 1 ;;
	esac
}

tracefs_matches() {
	[ -f "$1/events/header_page" ]
}

tracefs_list() {
	[ ! -d "$1/events/ftrace/kernel_stack" ] || echo add_kernel
}

# trace_set FILE VALUE
trace_set() {
	printf '%s\n' "$2" 2>/dev/null >>"$instance/$1"
}

trace_find() {
	for tracefs in /sys/kernel/tracing /sys/kernel/debug/tracing; do
		[ ! -d "$tracefs/instances" ] || return 0
	done
	tracefs=/sys/kernel/tracing
	quiet mount -t tracefs tracefs "$tracefs" || die "cannot use tracefs: run as root, on a kernel with CONFIG_FTRACE"
	undo="umount $tracefs"
}

# An instance cannot be removed while a program has its trace_marker open. It is then left off and empty, and used again.
trace_make_instance() {
	local line
	instance=$tracefs/instances/fieldprof
	if read_line "$instance/set_event"; then
		die "another trace is running; if not, rmdir $instance"
	fi
	quiet mkdir "$instance" || [ -d "$instance" ] || die "cannot create $instance: run as root"
	undo="cd $instance && { echo 0 >tracing_on; for f in events/*/print/trigger events/sched/sched_switch/trigger set_event trace
do true >\$f; done; cd /; rmdir $instance || echo 4 >$instance/buffer_size_kb; }"
	undo="($undo); ${1:-:}"
	trace_set tracing_on 0
	true >"$instance/trace"
}

trace_enable_events() {
	local event
	trace_set set_event sched:sched_switch || die "this kernel has no scheduler events"
	for event in sched_waking sched_wakeup sched_wakeup_new sched_migrate_task task_newtask task_rename 'irq:*' \
		hrtimer_expire_entry hrtimer_expire_exit block_rq_issue block_rq_complete; do
		trace_set set_event "$event"
	done
	eval "set --$events"
	for event; do
		[ "$event" = -e ] || trace_set set_event "$event" || die "--event $event: this kernel has no such event"
	done
	# State 2 is a thread that is blocked in the kernel.
	[ "$call_graph" = none ] || trace_set events/sched/sched_switch/trigger 'stacktrace if prev_state & 2' || call_graph=none
	[ "$call_graph" = none ] || check_kernel_names
	if [ "$until_text" ]; then
		trace_set events/ftrace/print/trigger "traceoff if buf ~ \"*$until_text*\"" ||
			die "--until needs Linux 4.18, and a text without quotes"
	fi
}

trace_plan() {
	require dd rmdir
	[ -z "$passed" ] || die "trace has no option$passed"
	[ -z "$unit" ] || attach_to_service
	# The trace has no addresses of programs, so none of their files are needed.
	traced_pids=$pids pids='' all='' needs_no_program=1
	start_run=trace_start await_run=trace_await signal_run=trace_signal first_output=$raw/run grace_seconds=10
	trace_find
	trace_make_instance "$undo"
	trace_set trace_clock mono && is_monotonic=1 || is_monotonic=''
	trace_set options/record-tgid 1
	trace_set options/copy_trace_marker 1
	trace_enable_events
	# Before Linux 6.7, setting this first would keep the kernel's main ring from ever growing to its proper size.
	trace_set buffer_size_kb "${trace_kb:=4096}" || die "no memory for a ring of ${trace_kb}K per CPU: lower --ring"
}

trace_target_lives() {
	local pid
	for pid in $traced_pids; do
		[ ! -d "/proc/$pid" ] || return 0
	done
	[ -z "$traced_pids" ]
}

# Ends the run when the marker has switched tracing off, or the target is gone.
trace_watch() {
	local line
	exec >/dev/null 2>&1 5>&- 7<&- 9>&-
	trap 'kill $!; exit 0' TERM
	while read_line "$instance/tracing_on" && [ "$line" = 1 ] && trace_target_lives; do
		sleep 1 &
		wait $!
	done
	[ -z "$command" ] || [ -e "$tmp/stopping" ] || kill -ALRM $$
}

trace_start() {
	trace_set tracing_on 1
	trace_watch &
	watcher=$! job=$!
	[ -z "$command" ] || start_call
}

trace_signal() {
	trace_set tracing_on 0
	[ "$command" ] || set -- TERM
	signal_job "$1"
}

# Reading an empty ring sleeps, and no applet opens a file without blocking. So dd is ended once it sleeps on an empty ring.
trace_save_pages() {
	local line reader
	dd bs="$3" if="$1/trace_pipe_raw" of="$2/trace_pipe_raw" 2>/dev/null 9>&- &
	reader=$!
	while quiet sleep 0.1 || sleep 1; do
		if ! read_line /proc/$reader/stat || contains "$line" ') Z '; then
			grep -q '^entries: 0$' "$1/stats" || fact warning "part of the trace could not be saved" >>"$raw/run"
			break
		fi
		grep -q '^entries: 0$' "$1/stats" && read_line /proc/$reader/stat && contains "$line" ') S ' && break
	done
	quiet kill -KILL $reader
	quiet wait $reader
}

trace_save() {
	local name page
	for name in $(sed 's|:|/|' "$instance/set_event") ftrace/print ftrace/kernel_stack; do
		[ "$name,$call_graph" != ftrace/kernel_stack,none ] || continue
		mkdir -p "$data/tracefs/events/$name"
		cat "$tracefs/events/$name/format" >"$data/tracefs/events/$name/format"
	done
	for name in events/header_page events/header_event saved_cmdlines saved_tgids; do
		quiet cat "$tracefs/$name" >"$data/tracefs/$name"
	done
	cat "$instance/trace_clock" >"$data/tracefs/trace_clock"
	page=$(($(sed -n 's/.* data;.*offset:\([0-9]*\);.*size:\([0-9]*\);.*/\1 + \2/p' "$tracefs/events/header_page")))
	for name in "$instance"/per_cpu/*; do
		mkdir -p "$data/tracefs/per_cpu/${name##*/}"
		cat "$name/stats" >"$data/tracefs/per_cpu/${name##*/}/stats"
		trace_save_pages "$name" "$data/tracefs/per_cpu/${name##*/}" $page
	done
}

trace_await() {
	await_job
	trap '' INT TERM HUP ALRM USR1
	trace_set tracing_on 0
	quiet kill "$ticker" ${command:+"$watcher"}
	[ -z "$is_monotonic" ] || describe_clock >>"$raw/run"
	trace_save
}
