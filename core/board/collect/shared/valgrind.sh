## shared valgrind needs valgrind_text service: running any of Valgrind's tools

# $data as Valgrind's options for file names take it.
unset valgrind_folder

# valgrind_help OPTIONS EXAMPLE
valgrind_help() {
	echo "usage: fieldprof-collect $tool [OPTIONS] --service UNIT | -- COMMAND..."
	echo "  $1"
	recording_help
	echo "example: fieldprof-collect $tool $2"
}

# A daemon outlives its parent. Each process has files named NAME.PID.SUFFIX.
valgrind_processes() {
	local file pid
	for file in "$data"/*.*.*; do
		pid=${file%.*}
		pid=${pid##*.}
		grep -qs vgpreload "/proc/$pid/maps" && echo "$pid"
	done
}

# A background job ignores SIGINT.
valgrind_signal() {
	local pid signal="$1"
	[ "$signal" != INT ] || signal=TERM
	for pid in $({ echo "$job" && valgrind_processes; } | sort -u); do
		quiet kill -s "$signal" "$pid"
	done
}

valgrind_await() {
	await_job
	while [ "$(valgrind_processes)" ]; do
		sleep 1
	done
}

# Begins the call. The tool's plan adds its own options, and $passed.
valgrind_plan() {
	require valgrind
	[ -z "$pids$all" ] || die "Valgrind cannot attach: give -- COMMAND or --service UNIT"
	program=valgrind signal_run=valgrind_signal await_run=valgrind_await
	[ -z "$unit" ] || plan_service
	valgrind_folder=$(replace "$data" % %%)
	# -v -v logs the load addresses.
	add_to_call "$(find_in_path valgrind)" "--tool=$1" --command-line-only=yes -v -v --vgdb=no --time-stamp=yes
	add_to_call --keep-debuginfo=yes
}
