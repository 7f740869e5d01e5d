## tool callgrind needs valgrind: exact counts of instructions and calls

add_tool callgrind 'exact counts of instructions and calls, with no counters'

callgrind_help() {
	valgrind_help '--cache-sim=yes  count cache misses too' '-o counts.tar.gz -- /usr/bin/app --benchmark'
}

# The instructions' addresses let the host name a stripped program's functions and lines.
callgrind_plan() {
	valgrind_plan callgrind
	add_to_call --dump-instr=yes "--log-file=$valgrind_folder/valgrind.%p.log"
	add_to_call "--callgrind-out-file=$valgrind_folder/callgrind.%p.out"
	call=$call$passed
}
