## format core: the files that a core has mapped

add_format core

# A board with systemd-coredump may lack the tool for its compression.
unpack_core() {
	case $1 in
	*.gz) gunzip ;;
	*.zst | *.xz | *.lz4) "$(replace "${1##*.}" zst zstd)" -d || coredumpctl dump "COREDUMP_FILENAME=$1" ;;
	*) cat ;;
	esac <"$1" 2>/dev/null
}

open_core() {
	unpack_core "$1" | quiet dd bs=256 count=1 >"$tmp/core"
	open_elf "$tmp/core" && read_word 16 2 && [ "$word" = 4 ]
}

core_matches() (
	[ -f "$1" ] && open_core "$1"
)

# The first program header is that of the notes, in which each path follows a NUL. The host checks each file against
# the build ID in the core.
core_list() (
	open_core "$1"
	read_byte 4
	width=$((byte * 4))
	read_word $((24 + width)) $width
	header=$word
	read_word $((header + width)) $width
	start=$word
	read_word $((header + 4 * width)) $width
	unpack_core "$1" | quiet tail -c +$((start + 1)) | quiet dd bs=512 count=$((word / 512 + 1)) | tr '\0' '\n' |
		sed -n 's/ (deleted)$//; s|^/|add_binary - ? /|p'
)
