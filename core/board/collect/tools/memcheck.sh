## tool memcheck needs valgrind: memory errors and leaks

add_tool memcheck 'memory errors and leaks'
unset memcheck_log log_reader start_under_log await_under_log

memcheck_help() {
	valgrind_help '--trace-children=yes  follow the programs that it runs' '-o leak.tar.gz -- /usr/bin/app --its-option'
}

memcheck_plan() {
	valgrind_plan memcheck
	memcheck_log=valgrind.log start_under_log=$start_run await_under_log=$await_run
	start_run=memcheck_start await_run=memcheck_await
	# Each traced exec would truncate a plain log.
	case $passed in
	*--trace-children=yes*) memcheck_log=.pipe ;;
	esac
	add_to_call --leak-check=full --show-leak-kinds=all --track-origins=yes --num-callers=30 --xml=yes
	add_to_call "--xml-file=$valgrind_folder/memcheck.%p.xml" "--log-file=$valgrind_folder/$memcheck_log"
	call=$call$passed
}

# Descriptor 5 keeps the FIFO open between one process and the next.
memcheck_start() {
	if [ "$memcheck_log" = .pipe ]; then
		mkfifo "$data/.pipe" || die "--trace-children needs a file system with FIFOs"
		linger cat <"$data/.pipe" >"$data/valgrind.log" &
		log_reader=$!
		exec 5>"$data/.pipe"
	fi
	$start_under_log
}

memcheck_await() {
	$await_under_log
	exec 5>&-
	[ -z "$log_reader" ] || quiet wait "$log_reader"
	if has_content && ! grep -qs FINISHED "$data"/*.xml; then
		warn "Memcheck did not finish: it needs libc6-dbg, and --trace-children=yes for an exec"
	fi
}
