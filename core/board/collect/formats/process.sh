## format process: copies from /proc/PID, for a snapshot or beside a core
#
# Nothing here stops the process or writes to it. $task is its folder in /proc, and $copy receives the copies.

add_format process

process_matches() {
	[ -f "$1/threads" ] && [ -f "$1/binaries" ]
}

process_list() {
	sed 's/^/add_binary /' "$1/binaries"
}

# copy_process PID FOLDER. Once a main thread has exited, only the others have maps.
copy_process() {
	copy=$2
	mkdir -p "$copy/memory"
	for task in /proc/"$1"/task/*; do
		read_line "$task/maps" && break
	done
	quiet cat "$task/maps" >"$copy/maps"
	quiet dd if="$task/exe" bs=64 count=1 >"$copy/elf-header"
	(
		cd "$task/.." || exit
		echo "fieldprof-threads $1"
		grep -s '' /dev/null [0-9]*/comm [0-9]*/wchan [0-9]*/stack
		grep -sE '^(State|NSpid):' /dev/null [0-9]*/status
	) >"$copy/threads"
}

# list_binaries PID [COMMAND] prints "INODE BUILD_ID PATH" for each file with code. COMMAND describes a file.
list_binaries() {
	local inode range path file elf
	code_mappings "$1" | distinct_files | while read -r inode _ range path; do
		file=/proc/$1/map_files/$(printf %x-%x "0x${range%-*}" "0x${range#*-}")
		elf=$(${2:-:} "$file")
		elf=${elf% *}
		printf '%s\n' "${inode##*:} ${elf:--} ${path% (deleted)}"
	done
}

# find_pages ADDRESS SLACK sets $first and $pages to the rest of the private, writable mapping that holds the address,
# or that starts at most SLACK pages above it. Addresses are counted in pages of 4096 bytes, which any shell can do.
find_pages() {
	local start end
	[ ${#1} -gt 5 ] || return
	first=$((${1%???}))
	while read -r start end; do
		[ $((end - first)) -gt 0 ] || continue
		[ $((start - first)) -le "$2" ] || return
		first=$((start > first ? start : first)) pages=$((end - first))
		return
	done <"$tmp/writable"
	return 1
}

# copy_memory NAME BLOCK_SIZE FIRST_BLOCK BLOCKS
copy_memory() {
	quiet dd if="$task/mem" bs="$2" skip="$3" count="$4" >"$copy/memory/$1"
}

# copy_thread NUMBER ARGUMENT... SP PC copies the stack, and the words that a futex call waits on.
copy_thread() {
	local sp
	[ $# -ge 3 ] || return
	case $1 in
	98 | 202 | 221 | 238 | 240 | 422 | 4238 | 4422 | 5194)
		find_pages "$2" 0 && copy_memory "${2#0x}" 4 $((first * 1024 + 0x${2#"${2%???}"} / 4)) 3
		;;
	esac
	eval "sp=\${$(($# - 1))}"
	# After an overflow, the stack pointer is below the stack.
	find_pages "$sp" 256 || return 0
	pages=$((pages > stack_pages ? stack_pages : pages)) stack=$(printf %x000 "$first")
	[ $((pages_left -= pages)) -lt 0 ] || copy_memory "$stack" 4096 "$first" "$pages"
}

# copy_stacks KILOBYTES_EACH KILOBYTES_IN_ALL [TID] starts with that thread. A copy counts only if the thread stood at
# the same place before and after it.
copy_stacks() {
	local thread before first pages stack stack_pages=$(($1 / 4)) pages_left=$(($2 / 4))
	sed -n 's/^\([0-9a-f]*\)000-\([0-9a-f]*\)000 rw.p .*/0x\1 0x\2/p' "$copy/maps" >"$tmp/writable"
	for thread in ${3:+"${task%/*}/$3"} "${task%/*}"/*; do
		for _ in 1 2 3 4 5; do
			read_line "$thread/syscall" || continue 2
			before=$line stack=''
			# shellcheck disable=SC2086
			copy_thread $before && read_line "$thread/syscall" && [ "$line" = "$before" ] && break
			[ -z "$stack" ] || rm -f "$copy/memory/$stack"
			line=moved
		done
		[ "$line" != moved ] || echo "${thread##*/}/moved:"
		echo "${thread##*/}/syscall:$before"
	done >>"$copy/threads"
}
