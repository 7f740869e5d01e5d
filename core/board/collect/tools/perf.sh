## tool perf needs perf_data: where the CPU's time goes

add_tool perf "where the CPU's time goes"
unset ring_kb off_cpu itt_library

perf_help() {
	cat <<'END'
usage: fieldprof-collect perf [OPTIONS] --pid PID... | --all | --service UNIT | -- COMMAND...
  --call-graph M   dwarf (the default), dwarf,BYTES, fp or none
  --event E        what to sample (default: cycles, or else cpu-clock)
  --freq HZ        samples a second (default: 499)
  --off-cpu        also record each wait; needs root
  --ring SIZE      keep only the latest 512K or 4M of samples per CPU
  --itt LIBRARY    record the command's ITT tasks with it
END
	recording_help
	echo "example: fieldprof-collect perf --duration 10 --pid \$(pidof app) -o slow.tar.gz"
}

perf_option() {
	case $option in
	--off-cpu) off_cpu=wakeups ;;
	--ring) take_kilobytes && ring_kb=$value ;;
	--itt)
		take_value
		itt_library=$(absolute "$value")
		(open_elf "$itt_library") || die "$itt_library: no such library"
		;;
	*) return 1 ;;
	esac
}

# Tries the call so far, with further options.
perf_can_record() {
	eval "$call $* -o \"\$tmp/probe\" -- sh -c :" </dev/null >"$tmp/said" 2>&1
}

# Some boards offer a counter that never counts.
perf_choose_event() {
	events=' -e cycles'
	perf stat -x, -e cycles sh -c : 2>&1 | grep -q '^[1-9].*cycles' && perf_can_record "$events" && return
	events=' -e cpu-clock'
	say "no hardware counter: sampling cpu-clock"
}

perf_plan_buffers() {
	kb_per_second=$((frequency / 4))
	case ${call_graph:=dwarf} in
	dwarf*)
		kb_per_second=$((frequency * 8))
		# Copies of the stack overflow perf's default buffer, but only root may lock more.
		[ -z "$ring_kb" ] && is_root && add_to_call -m 2M
		;;
	esac
	[ "$call_graph" = none ] || add_to_call --call-graph "$call_graph"
	if [ "$ring_kb" ]; then
		# Map records need a ring that is never overwritten.
		add_to_call --overwrite -m "${ring_kb}K" -e dummy/no-overwrite/
		kb_per_second=0
	elif contains "$perf_usage" --compression-level; then
		add_to_call -z
		kb_per_second=$((kb_per_second / 10))
	else
		say "this perf has no -z, so it writes far more: lower --freq"
	fi
}

# ITT records are stamped with the monotonic clock, and only that can be turned into the time of day.
perf_plan_clock() {
	local pid is_needed="$itt_library$all$off_cpu"
	for pid in $pids; do
		[ ! -f "/tmp/fieldprof-itt.$pid" ] || is_needed=1
	done
	[ "$is_needed" ] && contains "$perf_usage" --clockid && add_to_call -k CLOCK_MONOTONIC
}

perf_check_permission() {
	local line fix="run as root, or sysctl kernel.perf_event_paranoid=-1"
	if ! perf_can_record; then
		cat "$tmp/said" >&2
		die "perf cannot record. If it lacks permission, $fix"
	fi
	if ! is_root && read_line /proc/sys/kernel/perf_event_paranoid && [ "$line" -gt 1 ]; then
		warn "the kernel is not sampled${off_cpu:+, so waits have no stacks}: $fix"
	else
		check_kernel_names
	fi
}

# A command gets the signal itself, so that perf passes its exit status on.
perf_signal() {
	local child=''
	for child in ${command:+$(children "$job")}; do
		quiet kill -s "$1" "$child"
	done
	[ "$child" ] || signal_job "$1"
}

# perf leaves out some maps of a process that it attaches to, and the host takes those from this copy.
perf_start() {
	[ "$command" ] || target_mappings >"$raw/maps"
	start_call
}

perf_plan() {
	local pid list=''
	require perf
	program=perf perf_usage=$(perf record -h 2>&1) first_output=$data/perf.data
	start_run=perf_start signal_run=perf_signal grace_seconds=10
	if [ "$unit" ]; then
		attach_to_service
		pids=$(quiet cat "/sys/fs/cgroup$(unit_property ControlGroup)/cgroup.procs" || echo "$pids")
	fi
	for pid in $pids; do
		list=$list,$pid
	done
	add_to_call perf record -B -N -F "$frequency" ${all:+-a}
	contains "$perf_usage" --no-bpf-event && add_to_call --no-bpf-event
	[ "$events" ] || perf_choose_event
	perf_plan_buffers
	call=$call$events
	# Unlike sched_switch, this event keeps its period beside -F.
	[ -z "$off_cpu" ] || add_to_call --switch-events -e context-switches/period=1/
	perf_plan_clock
	perf_check_permission
	# A reduced script has this only if it was asked for.
	[ "$off_cpu" ] && have "${off_cpu}_plan" && "${off_cpu}_plan"
	[ -z "$itt_library" ] || export INTEL_LIBITTNOTIFY64="$itt_library" INTEL_LIBITTNOTIFY32="$itt_library"
	[ -z "$list" ] || add_to_call -p "${list#,}"
	# perf speaks before it finishes its file, and a closed pipe would kill it there.
	if [ "$command" ] && { [ -p /proc/$$/fd/2 ] || [ -S /proc/$$/fd/2 ]; }; then
		add_to_call -q
	fi
	add_to_call -o "$first_output"
	call=$call$passed${command:+ --}
}
