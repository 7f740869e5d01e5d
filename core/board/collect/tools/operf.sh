## tool operf needs oprofile_session: where the CPU's time goes, with oprofile

add_tool operf "where the CPU's time goes, on a board that has oprofile"

operf_help() {
	cat <<'END'
usage: fieldprof-collect operf [OPTIONS] --pid PID | --all | --service UNIT | -- COMMAND...
  --call-graph M   fp (the default) or none
  --event E        what to sample, such as CPU_CYCLES:100000
END
	recording_help
	echo 'example: fieldprof-collect operf --duration 10 --all -o slow.tar.gz'
}

# operf writes its samples only after SIGINT.
operf_signal() {
	signal_job INT
}

operf_plan() {
	require operf
	program=operf first_output=$data/samples signal_run=operf_signal orphan_signal=INT
	[ -z "$unit" ] || attach_to_service
	add_to_call operf
	case $call_graph in
	'' | fp) add_to_call --callgraph ;;
	none) ;;
	*) die "operf takes --call-graph fp or none" ;;
	esac
	check_kernel_names
	call=$call$events
	add_to_call --session-dir "$data" ${all:+--system-wide}
	call=$call${pids:+ --pid ${pids# }}$passed
}
