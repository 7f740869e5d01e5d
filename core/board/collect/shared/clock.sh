## shared clock: what turns a time on the monotonic clock into the time of day

# BusyBox's date has only whole seconds, but the kernel lists the exact distance of the wall clock from the monotonic one.
describe_clock() {
	date +time_zone=%z
	quiet sed -n '/^ clock 1:/,/offset/s/^ *\.offset: *\([0-9]*\) .*/wall_clock_offset=\1/p' /proc/timer_list | sed 1q
}
