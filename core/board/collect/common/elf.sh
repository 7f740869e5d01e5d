## common elf: build IDs and segments
#
# Stock images lack od, or its options, or awk, or dd. All have `cmp -l`, which lists the bytes of a file that differ
# from a file of zeros. They are loaded a kilobyte at a time into variables named byte_PAGE_N, so read each file
# in a subshell of its own.

byte=0

# open_bytes FILE BIG_ENDIAN
open_bytes() {
	local count=0
	byte_source=$1 big_endian=$2 loaded_pages=''
	[ -s "$tmp/zeros" ] || while [ $((count += 1)) -le 128 ]; do
		printf '\0\0\0\0\0\0\0\0'
	done >"$tmp/zeros"
}

# Sets $byte to the one at the offset. Past the end of the file it is 0.
read_byte() {
	local page=$(($1 / 1024))
	if ! contains "$loaded_pages" "<$page>"; then
		loaded_pages="$loaded_pages<$page>"
		eval "$(quiet tail -c +$((page * 1024 + 1)) "$byte_source" | quiet cmp -l - "$tmp/zeros" |
			sed -n "s/^ *\([0-9]*\)  *\([0-7]*\) .*/byte_${page}_\1=0\2/p")"
	fi
	eval "byte=\$((byte_${page}_$(($1 % 1024 + 1))))"
}

# read_hex OFFSET SIZE IN_ORDER sets $hex to those bytes, in the file's order or the reverse.
read_hex() {
	local index=0
	hex=''
	while [ $index -lt "$2" ]; do
		read_byte $(($1 + ($3 ? index : $2 - 1 - index)))
		hex="$hex $byte" index=$((index + 1))
	done
	hex=$(eval "printf %02x$hex")
}

# read_word OFFSET SIZE sets $word to that number. It is kept to 31 bits, which is all that some shells have.
read_word() {
	local index=0
	word=0
	while [ $index -lt "$2" ]; do
		read_byte $(($1 + (big_endian ? index : $2 - 1 - index)))
		word=$((word % 0x800000 * 256 + byte)) index=$((index + 1))
	done
}

# find_build_id OFFSET SIZE sets $build_id if those notes have one.
find_build_id() {
	local at="$1" name_size size
	while [ "$build_id" = - ] && [ $((at + 16)) -lt $(($1 + $2)) ]; do
		read_word "$at" 4
		name_size=$word
		read_word $((at + 4)) 4
		size=$word
		read_word $((at + 8)) 4
		# Type 3 of the owner "GNU" is the build ID.
		if [ "$word" = 3 ] && [ "$size" -le 64 ] && read_hex $((at + 12)) 4 1 && [ "$hex" = 474e5500 ]; then
			read_hex $((at + 16)) "$size" 1
			build_id=$hex
		fi
		[ $((name_size | size)) -lt 65536 ] && [ "$name_size" != 0 ] || return
		at=$((at + 12 + ((name_size + 3) & ~3) + ((size + 3) & ~3)))
	done
}

# Reads the ELF header of a file; fails if it has none.
open_elf() {
	open_bytes "$1" 0
	read_hex 0 4 1
	read_byte 5
	big_endian=$((byte == 2))
	[ "$hex" = 7f454c46 ]
}

check_byte_reader() {
	(open_elf "$tmp/sample") || note_failure "tail, cmp or sed"
}

# Prints "BUILD_ID SEGMENTS" as the bundle's list of modules has them, or nothing if the file is not ELF.
describe_elf() (
	local width header left type start segments=''
	open_elf "$1" || return
	read_byte 4
	width=$((byte == 2 ? 8 : 4)) build_id=-
	read_word $((24 + width)) $width
	header=$word
	read_word $((32 + 3 * width)) 2
	left=$word
	while [ $((left -= 1)) -ge 0 ]; do
		read_word "$header" 4
		type=$word
		read_word $((header + (width == 8 ? 4 : 24))) 4
		if [ "$type" = 1 ] && [ $((word & 1)) = 1 ]; then
			# An executable PT_LOAD: its offset, address and size in the file.
			for start in 1 2 4; do
				read_hex $((header + start * width)) $width "$big_endian"
				segments=$segments$hex:
			done
			segments=${segments%:},
		elif [ "$type" = 4 ]; then
			# A PT_NOTE.
			read_word $((header + width)) $width
			start=$word
			read_word $((header + 4 * width)) $width
			find_build_id "$start" $((word % 65536))
		fi
		header=$((header + 8 + 6 * width))
	done
	segments=${segments%,}
	echo "$build_id ${segments:--}"
)

# The kernel's notes have no header; their byte order is that of this shell.
kernel_build_id() (
	build_id=-
	open_bytes /sys/kernel/notes "$(open_elf /proc/$$/exe && echo "$big_endian")"
	find_build_id 0 4096
	echo "$build_id"
)
