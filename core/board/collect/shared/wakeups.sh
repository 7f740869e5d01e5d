## option wakeups needs perf clock: the scheduler's events of all CPUs, beside `perf --off-cpu`
#
# A thread is woken, and kept from its CPU, by code that a recording of its own process does not see. So a second perf
# records those events everywhere, without stacks. The host joins the two.

add_format wakeups

wakeups_matches() {
	[ -f "$1/wakeups.data" ]
}

wakeups_list() {
	true
}

wakeups_plan() {
	local word main="$call"
	wakeups_call="perf record -aqBN -e 'sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,irq:irq_handler_*,timer:hrtimer_expire_*'${ring_kb:+ --overwrite -m ${ring_kb}K}"
	for word in --no-bpf-event -z '-k CLOCK_MONOTONIC'; do
		! contains "$call" " $word" || wakeups_call="$wakeups_call $word"
	done
	call=$wakeups_call
	if perf_can_record; then
		start_run=wakeups_start await_run=wakeups_await
	else
		say "wake-ups are not recorded: that needs root and tracefs"
	fi
	call=$main
}

wakeups_start() {
	local file="$data/scheduling/wakeups.data"
	mkdir "${file%/*}"
	(trap '' HUP && eval "exec $wakeups_call -o \"\$file\"") >/dev/null 2>&1 9>&- &
	wakeups_job=$! undo="kill $!"
	while [ ! -s "$file" ] && quiet kill -0 $wakeups_job; do
		quiet sleep 0.1 || sleep 1
	done
	perf_start
}

wakeups_await() {
	await_job
	quiet eval "$undo"
	undo=''
	quiet wait "$wakeups_job"
	! contains "$call" MONOTONIC || describe_clock >>"$raw/run"
}
