## tool snapshot needs process: every thread's stack, for a hang

add_tool snapshot 'where each thread of a process waits, for a hang'

stack_kb=256

snapshot_help() {
	cat <<'END'
usage: fieldprof-collect snapshot [OPTIONS] (--pid PID | --service UNIT)
The process is not stopped. The bundle holds its stacks, which may hold secrets.
  --stack SIZE     copy this much of each stack (default: 256K)
END
	bundle_help
	echo 'example: fieldprof-collect snapshot --pid 812 -o hang.tar.gz'
}

snapshot_option() {
	[ "$option" = --stack ] && take_kilobytes && stack_kb=$value
}

snapshot_plan() {
	local pid
	[ -z "$unit" ] || attach_to_service
	{ [ "$pids" ] && [ -z "$passed" ]; } || die "snapshot takes --pid or --service; see snapshot --help"
	require dd
	for pid in $pids; do
		quiet dd if="/proc/$pid/mem" count=0 || die "may not read the memory of process $pid: run as root"
	done
	call=" snapshot of$pids" start_run=snapshot_start
}

snapshot_start() {
	for pid in $pids; do
		copy_process "$pid" "$data/$pid"
		list_binaries "$pid" >"$copy/binaries"
		copy_stacks "$stack_kb" 1000000
	done &
	job=$!
}
