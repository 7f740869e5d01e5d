## tool watch: what grows, over minutes or weeks
#
# Each sample is appended to watch.log and synced, so a power cut costs at most that sample. docs/heap.md describes
# the log. Pauses are in tenths of a second.

add_tool watch 'memory, descriptors and threads over days, with no restart'
unset watched_name sleeper is_stopping
pause=600 most_kb=2048

watch_help() {
	cat <<'END'
usage: fieldprof-collect watch [OPTIONS] --pid PID | --name NAME | --service UNIT | --all | -- COMMAND...
  --interval S     between samples, on average (default: 60)
  --max-size SIZE  of the log (default: 2M); when it is full, the interval doubles
  --duration S     stop after S seconds; Ctrl-C stops at any time
END
	bundle_help
	echo 'example: fieldprof-collect watch --name planner --duration 86400 -o /data/watch.tar.gz'
}

watch_option() {
	case $option,$value in
	--interval,0.[1-9]) take_value && pause=${value#0.} ;;
	--interval,*) take_number && pause=${value}0 ;;
	--max-size,*) take_kilobytes && most_kb=$value ;;
	--name,*) take_value && watched_name=$value ;;
	*) return 1 ;;
	esac
}

# Prints the processes whose command line is the one in this file.
processes_like() {
	local pid
	for pid in /proc/[0-9]*; do
		cmp -s - "$1" 2>/dev/null <"$pid/cmdline" && echo "${pid##*/}"
	done
}

# A process that was given by its ID is succeeded by any with the same command line.
watched_processes() {
	local pid group
	if [ "$all" ]; then
		cd /proc && printf '%s\n' [0-9]*
	elif [ "$unit" ]; then
		group=$(unit_property ControlGroup)
		quiet cat "/sys/fs/cgroup${group:-/none}/cgroup.procs"
		unit_property MainPID
	elif [ "$watched_name" ]; then
		grep -lsxF "$(printf %.15s "$watched_name")" /proc/[0-9]*/comm | sed 's/[^0-9]//g'
	elif [ "$job" ]; then
		with_descendants "$job"
	fi
	for pid in $pids; do
		if grep -qs VmSize "/proc/$pid/status"; then
			echo "$pid"
		elif [ -s "$tmp/command.$pid" ]; then
			processes_like "$tmp/command.$pid"
		fi
	done
}

# watch_sample PID... Memory counts what is resident or swapped out. What cannot be read is left out, not given as 0.
watch_sample() {
	local pid folders=''
	for pid; do
		folders="$folders /proc/$pid/fd"
	done
	# shellcheck disable=SC2086
	quiet ls -ln /dev/null $folders | awk -v pids="$*" -v self=$$ -v now="$now" '
	function next_line(file) { return (getline <file) > 0 || (close(file) && 0) }
	function put(key, value) { if (value != "") printf " %s=%.0f", key, value }
	function put_all(values, key) { for (key in values) put(key, values[key]) }
	function read_cgroup(folder, path, file) {
		do {
			while (next_line(folder path file)) if ($1 + 0 && (!v["cgroup"] || $1 + 0 < v["cgroup"])) v["cgroup"] = $1 + 0
		} while (sub("/[^/]*$", "", path))
	}
	function read_mappings(file, kind) {
		while (next_line(file)) {
			if ($1 ~ /^[0-9a-f]+-/) {
				kind = $6 == "[heap]" ? "heap" : $6 ~ /^.stack/ ? "stack" : $6 !~ /^\// ? "anon" : "file"
				if ($2 ~ /s/ && $6 ~ /^\/(dev|SYSV|memfd|run|tmp)/) kind = "shared"
				if (kind == "stack") top = substr($1, index($1, "-") + 1)
				if (!v["mappings"]++) v["heap"] = v["anon"] = v["stack"] = v["file"] = v["shared"] = 0
			}
			if ($1 == "Rss:") v[kind] += $2
			if ($1 == "Swap:") v[kind == "file" ? "anon" : kind] += $2
			if ($1 == "Anonymous:" && kind == "file") { v["anon"] += $2; v["file"] -= $2 }
		}
	}
	function put_process(pid, folder, status, name, parts, i) {
		split("", v); top = ""
		while (next_line(folder "status")) { status[$1] = $2; if ($1 == "Name:") name = substr($0, 7) }
		if (!status["VmSize:"] || pid == self) return
		while (next_line(folder "stat")) { sub(/.*\) /, ""); v["start"] = $20 }
		read_mappings(folder "smaps")
		if (!v["mappings"]) {
			delete v["mappings"]
			if (status["RssAnon:"] != "") v["anon"] = status["RssAnon:"] + status["VmSwap:"]
		}
		v["virtual"] = status["VmSize:"]; v["threads"] = status["Threads:"]
		while (next_line(folder "limits")) if ($4 + 0 && $2 ~ /open|address/) v["max_" $2] = $4
		while (next_line(folder "cgroup")) {
			split($0, parts, ":")
			if (parts[2] == "") read_cgroup("/sys/fs/cgroup", parts[3], "/memory.max")
			if (parts[2] ~ /memory/) read_cgroup("/sys/fs/cgroup/memory", parts[3], "/memory.limit_in_bytes")
		}
		if (pid in is_listed) for (i = split("sockets pipes events devices files", parts); i; i--) v[parts[i]] = open[pid, parts[i]] + 0
		printf "process pid=%s", pid; put_all(v); print (top ? " top=" top : "") " name=" name
	}
	/^\/proc.*:$/ { split($0, path, "/"); pid = path[3] }
	/ -> / {
		is_listed[pid] = 1
		open[pid, / -> socket:/ ? "sockets" : / -> pipe:/ ? "pipes" : / -> anon_inode/ ? "events" : / -> \/dev\// ? "devices" : "files"]++
	}
	END {
		printf "at %s\nsystem", now
		while (next_line("/proc/meminfo")) if (sub(":", "", $1) && $1 ~ /^(Mem|SwapT|SwapF|SUnr|SRec|Shmem$|Cached)/) put($1, $2)
		while (next_line("/proc/self/smaps")) if ($1 == "KernelPageSize:") page = $2
		printf "\nslab"
		while (next_line("/proc/slabinfo")) if ($6 * $15 * page >= 256 && $1 !~ /dentry|inode|buffer_head|radix/) put($1, $6 * $15 * page)
		print ""
		count = split(pids, list)
		for (n = 1; n <= count; n++) put_process(list[n], "/proc/" list[n] "/")
		print "end"
	}'
}

# Keeps every other sample. The new log is on disk before it replaces the old.
thin_log() {
	awk '$1 == "at" { count++ } count % 2 || !count' "$1" >"$raw/thinned" && quiet sync "$raw/thinned" && mv "$raw/thinned" "$1"
	pause=$((pause * 2))
}

# The pauses vary, since even ones can make a fast sawtooth look like a slow rise.
watch_loop() {
	local log="$data/watch.log" random=1 absent=0 now found left end=''
	echo 'fieldprof-watch 1' >"$log"
	sync
	until [ "$is_stopping" ]; do
		found=$(watched_processes | sort -u)
		read -r now _ </proc/uptime
		# shellcheck disable=SC2086
		watch_sample $found >>"$log"
		quiet sync "$log"
		[ "$(wc -c <"$log")" -lt $((most_kb * 1024)) ] || thin_log "$log"
		[ "$found" ] && absent=0 || absent=$((absent + 1))
		[ -z "$pids" ] || [ $absent -le 5 ] || return
		[ -z "$job" ] || quiet kill -0 "$job" || return
		random=$(((random * 75 + 74) % 65537))
		set -- $((pause - pause / 4 + random % (2 * (pause / 4) + 1)))
		if [ "$duration" ]; then
			now=$(replace "${now%?}" . '')
			end=${end:-$((now + duration * 10))}
			left=$((end - now))
			[ $left -gt 0 ] || return
			[ $left -gt "$1" ] || set -- $left
		fi
		[ -z "$is_stopping" ] || return
		sleep $(($1 / 10)).$(($1 % 10)) 2>/dev/null &
		sleeper=$!
		quiet wait $sleeper || [ "$is_stopping" ] || sleep $((($1 + 9) / 10))
	done
}

watch_main() {
	local pid
	[ -z "$passed" ] || die "watch has no option$passed"
	[ -z "$watched_name" ] || all=1$all
	check_target "$@"
	[ -z "$watched_name" ] || all=''
	choose_output
	require awk sleep
	check_packing
	make_raw_folder
	[ -z "$dry_run" ] || return 0
	for pid in $pids; do
		cat "/proc/$pid/cmdline" >"$tmp/command.$pid"
	done
	[ "$command$(watched_processes)" ] || say "warning: there is no such process yet"
	grep -q "^[^ ]* $(quiet df -P "$raw" | sed -n '$s/.* //p') tmpfs" /proc/mounts && say "warning: $raw is in RAM, and a power cut would lose it"
	describe_run >"$raw/run"
	trap 'is_stopping=1; quiet kill $sleeper' INT TERM HUP
	exec 7<&0
	[ -z "$command" ] || start_call
	say "watching${duration:+ for $duration s}; Ctrl-C stops it and packs. After a power cut: fieldprof-collect pack $raw"
	watch_loop
	trap '' INT TERM HUP
	status=0
	[ -z "$job" ] || signal_job TERM || await_job
	board_state after >>"$raw/run"
	# This spares the warning that no program is packed.
	tool=pack
	pack "$raw"
	rm -r "$raw"
	return "$status"
}
