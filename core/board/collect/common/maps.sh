## common maps: the files that running processes have mapped
#
# A mapped file that its path does not lead to (deleted, replaced, in a container or chroot) is held open by an idle
# process until it is packed. $tmp/held/INODE.NAME is a link to each mapped file, and $tmp/deleted/INODE.NAME marks
# those that are no longer on disk. NAME has no folder, since a chroot's processes see other paths than we do.

children() {
	grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | sed 's/[^0-9]//g'
}

with_descendants() {
	local pid child
	for pid; do
		echo "$pid"
		for child in $(children "$pid"); do
			with_descendants "$child"
		done
	done
}

# Prints "PID TID MAPPING" for the code of the given processes. Once a main thread has exited, only the others have maps.
code_mappings() {
	local pid maps files=''
	for pid; do
		for maps in /proc/"${pid##*/}"/task/*/maps; do
			read_line "$maps" && files="$files $maps" && break
		done
	done
	eval "grep -s '^[^ ]* ..x' /dev/null$files" | sed 's|^/proc/\([0-9]*\)/task/\([0-9]*\)/maps:|\1 \2 |'
}

target_mappings() {
	if [ "$all" ]; then
		code_mappings /proc/[0-9]*
	else
		# shellcheck disable=SC2046,SC2086
		code_mappings $(with_descendants $pids ${command:+$job})
	fi
}

# Prints "DEVICE:INODE TID RANGE PATH" once for each file among the mappings on standard input.
distinct_files() {
	sed -n 's|^[^ ]* \([^ ]* [^ ]*\) [^ ]* [^ ]* \([^ ]*\) \([0-9]*\)  */|\2:\3 \1 /|p' | sort |
		sed '$!N; /^\([^ ]* \).*\n\1/!P; D'
}

# Replaces this process with a command that outlives the signals which stop a recording.
linger() {
	trap '' INT TERM HUP
	exec "$@" 5>&- 9>&-
}

# hold_file INODE TID RANGE PATH
hold_file() {
	local path="${4% (deleted)}" key file
	key=$1.${path##*/}
	printf '%s\n' "$1 - $path" >>"$raw/mapped"
	[ "$path" = "$4" ] || true >"$tmp/deleted/$key"
	# Only root may read map_files.
	file=/proc/$2/map_files/$(printf %x-%x "0x${3%-*}" "0x${3#*-}")
	if [ ! -r "$file" ]; then
		file=/proc/$2/exe
		[ "$(quiet readlink "$file")" = "$4" ] || file=/proc/$2/root$4
	fi
	[ -r "$file" ] && [ ! "$file" -ef "$tmp/held/$key" ] || return
	if [ ! "$file" -ef "$path" ]; then
		{ linger sh -c 'read -r _' <&8 >/dev/null 2>&1 & } 3<"$file" || return
		path=/proc/$!/fd/3
	fi
	ln -sf "$path" "$tmp/held/$key"
}

hold_mapped_files() {
	local identity tid range path
	mkdir -p "$tmp/held" "$tmp/deleted"
	target_mappings | distinct_files >"$tmp/files"
	while read -r identity tid range path; do
		quiet hold_file "${identity##*:}" "$tid" "$range" "$path"
	done <"$tmp/files"
}
