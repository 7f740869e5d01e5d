## format oprofile_session: what an operf session sampled

add_format oprofile_session

oprofile_session_matches() {
	[ -d "$1/samples/current" ]
}

# Prints ",1,2,3,". In every layout of a sample file, one of these words is the mtime of its binary.
possible_mtimes() (
	local offset
	open_bytes "$1" "$(open_elf /proc/$$/exe && echo "$big_endian")"
	for offset in 36 40 44; do
		read_hex $offset 4 "$big_endian"
		printf ,%u "0x$hex"
	done
	echo ,
)

# A sample file's path holds that of its binary: .../{dep}/{root}/PATH/EVENT.
oprofile_session_list() {
	local file binary
	echo add_kernel
	if [ ! -e "$run/run" ] && have operf; then
		fact tool_version "$(operf --version 2>&1)" >"$run/run"
	fi
	files_below "$1"/samples/current/* | while IFS= read -r file; do
		case $file in
		*'{cg}'*) ;;
		*'{dep}/{root}/'*/*)
			binary=${file##*'{root}'}
			printf '%s\n' "add_binary - $(possible_mtimes "$file") ${binary%/*}"
			;;
		esac
	done
}
