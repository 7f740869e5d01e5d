## format perf_data: what a perf recording mapped

add_format perf_data

perf_data_matches() (
	[ -f "$1" ] || set -- "$1/data"
	[ -f "$1" ] && open_bytes "$1" 0 && read_hex 0 8 1 || return
	# PERFILE2 in either byte order.
	[ "$hex" = 50455246494c4532 ] || [ "$hex" = 32454c4946524550 ]
)

# Prints an empty line for each sample, and a need for each mapping. A mapping has a build ID or an inode, or, from
# an old kernel, neither. The files that `perf inject --jit` writes carry the inode of another.
perf_data_events() {
	quiet perf script -f -i "$1" --show-mmap-events -G -F pid | must sed -nE '
		s/^ *-?[0-9]+ *$//p
		s/.*_MMAP.*\[kernel.*/add_kernel/p
		/_MMAP2? [0-9].*\]: (..x.|x) \//!d
		h
		s/^[^[]*_MMAP2? ([0-9]+).*/add_process \1/p
		g
		/\]: [^ ]* \/\//d
		s/ \(deleted\)$//
		s/^[^]]*<([0-9a-f]+)>\]: [^ ]* /add_binary - \1 /p
		/\/jitted-[0-9]+-[0-9]+\.so$/s/^[^]]*\]: [^ ]* /add_binary - - /p
		s/^[^]]* [0-9a-f]+:[0-9a-f]+ ([1-9][0-9]*) [0-9]+\]: [^ ]* /add_perf_binary \1 - /p
		/^add_/!s/^[^]]*\]: [^ ]* /add_perf_binary - - /p'
}

perf_data_list() {
	quiet perf buildid-list -f -i "$1" >>"$tmp/build-ids"
	perf_data_events "$1" >"$tmp/events"
	if grep -q ^add_process "$tmp/events" || { [ -f "$run/proc-maps" ] && [ -s "$tmp/events" ]; }; then
		must sed '/^$/d' "$tmp/events"
		echo "report_samples $(grep -c '^$' "$tmp/events")"
		return
	fi
	warn "perf cannot list what ${1##*/} mapped: binaries may be missing"
	echo add_kernel
	quiet sed -n 's/^[0-9]* - /add_binary &/p' "${1%/*}/../mapped"
	# Text that looks like a path is a guess.
	[ -d "$1" ] && set -- "$1"/*
	cat "$@" | tr -s '\0-\37' '\n' | sed -n 's|^.\{0,1\}\(/[^/].*/\)|add_binary - ? \1|p'
}

# The build ID, if perf noted one, is in the recording's header.
add_perf_binary() {
	local id path
	grep -F " $3" "$tmp/build-ids" >"$tmp/listing"
	while read -r id path; do
		[ "$path" != "$3" ] || set -- "$1" "$id" "$3"
	done <"$tmp/listing"
	add_binary "$@"
}

report_samples() {
	say "recorded $1 samples"
	[ "$1" != 0 ] || warn "the recording is EMPTY: try --event cpu-clock, or snapshot for a hang"
}

# JIT maps and ITT records may still grow, so these are copies. Anyone can make a link in /tmp.
copy_if_there() {
	[ -f "$1" ] && [ ! -L "$1" ] || return
	mkdir -p "${2%/*}"
	cp -p "$1" "$2" || note_file missing "$1"
}

# A process in a container has its own /tmp, and another PID there.
add_process() {
	local inner folder="/proc/$1/root/tmp"
	inner=$(quiet sed -n 's/^NSpid:.*[^0-9]//p' "/proc/$1/status")
	if [ -z "$inner" ] || [ ! -d "$folder" ]; then
		inner=$1 folder=/tmp
	fi
	copy_if_there "$folder/perf-$inner.map" "$top/root/tmp/perf-$1.map"
	copy_if_there "$folder/fieldprof-itt.$inner" "$run/fieldprof-itt.$1"
}
