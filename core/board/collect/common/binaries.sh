## common binaries: choosing the files that ran, and judging whether they still are those

# `fieldprof collector --omit-known` lists the first 16 digits of the build IDs that the host has.
known_build_ids=''

# Sets $file_inode and $file_size. Stock images lack stat.
examine_file() {
	must ls -Lnid "$1" >"$tmp/listing"
	read -r file_inode _ _ _ _ file_size _ <"$tmp/listing"
}

# Prints when the file's inode last changed, in seconds since 1970, or nothing if ls cannot tell.
# A package manager keeps a new file's mtime old, but cannot set this time.
change_time() {
	local day time
	TZ=UTC0 ls -Lndc --full-time "$1" >"$tmp/listing" 2>/dev/null &&
		read -r _ _ _ _ _ day time _ <"$tmp/listing" &&
		quiet date -u -d "$day ${time%.*}" +%s
}

# Warnings of one kind are given once, with a count: note_file KIND PATH, and later warn_of_files KIND TEXT.
note_file() {
	printf '%s\n' "$2" >>"$tmp/noted.$1"
}

warn_of_files() {
	local path count=0 paths=''
	[ -e "$tmp/noted.$1" ] || return 0
	must sort -u "$tmp/noted.$1" >"$tmp/listing"
	while IFS= read -r path; do
		[ $((count += 1)) -gt 3 ] || paths="${paths:+$paths, }$path"
	done <"$tmp/listing"
	[ $count -le 3 ] || paths="$paths and $((count - 3)) more"
	warn "$2: $paths"
}

# locate_file INODE PROOF PATH prints the name by which to read the file that ran.
# Where the tool noted no inode, its build ID picks among the files of that name that were seen mapped.
locate_file() {
	local held
	for held in "$tmp/held/"*".${3##*/}"; do
		[ -e "$held" ] || continue
		case $1,$2 in
		-,[0-9a-f]*) has_build_id "$(describe_elf "$held")" "$2" ;;
		-,*) grep -qsF " - $3" "$raw/mapped" && [ ! -e "$3" ] ;;
		*) [ "${held##*/}" = "$1.${3##*/}" ] ;;
		esac || continue
		printf %s "$held"
		return
	done
	printf %s "$3"
}

# has_build_id DESCRIPTION ID. perf pads a short build ID with zeros.
has_build_id() {
	[ "${1% *}" ] && [ "${2#"${1% *}"}" != "$2" ]
}

# judge_file INODE PROOF PATH FILE DESCRIPTION prints unchanged, changed or unknown.
judge_file() {
	local changed
	case $2 in
	- | '?') ;;
	*)
		has_build_id "$5" "$2" || contains "$2" ",$(date -r "$4" +%s)," && echo unchanged || echo changed
		return
		;;
	esac
	changed=$(change_time "$4")
	# Overlay file systems put their layer in an inode's high bits.
	if [ "$1" != - ] && [ "$1" != "$file_inode" ] && [ $((($1 ^ file_inode) & 0xffffffff)) != 0 ]; then
		echo changed
	elif [ "$4" != "$3" ]; then
		echo unchanged
	elif [ -z "$changed" ] || [ -z "$started" ]; then
		echo unknown
	elif [ "$changed" -gt "$(date +%s)" ]; then
		# On a board with no clock, changes from before the boot are dated in the future.
		[ "$tool" = pack ] && echo unknown || echo unchanged
	elif [ "$changed" -gt "$started" ]; then
		echo changed
	else
		echo unchanged
	fi
}

# is_omitted PATH BUILD_ID
is_omitted() {
	# shellcheck disable=SC2254
	case $1 in
	$omit) return 0 ;;
	esac
	[ "$known_build_ids" ] && contains "$known_build_ids" " $(printf %.16s "$2")"
}

# link_file FILE LINK puts the file that was last examined into the bundle. One that is there already is copied, since
# tar would store it as a hard link, with no content to read back.
link_file() {
	if grep -qsx "$file_inode $file_size" "$tmp/linked"; then
		must cp -p "$1" "$2"
	else
		must ln -s "$1" "$2"
	fi
	echo "$file_inode $file_size" >>"$tmp/linked"
}

# link_binary FILE PATH. Another build that ran under the same path goes to root.2, and so on.
link_binary() {
	local link="$top/root$2" number=1
	while [ -e "$link" ]; do
		[ "$link" -ef "$1" ] || cmp -s "$link" "$1" && return
		link=$top/root.$((number += 1))$2
	done
	must mkdir -p "${link%/*}"
	link_file "$1" "$link"
}

# add_binary INODE PROOF PATH. INODE is "-" if the tool noted none.
# PROOF is the recorded build ID, possible mtimes as ",1,2,", "-" for none, or "?" if the path is only a guess.
add_binary() {
	local inode="$1" path="$3" file elf state presence=included
	contains "$path" /../ && return
	file=$(locate_file "$@")
	if [ ! -f "$file" ] || [ ! -r "$file" ]; then
		[ "$2" = '?' ] || note_file missing "$path"
		return
	fi
	elf=$(describe_elf "$file")
	[ "$elf" ] || return
	if [ -e "$tmp/deleted/${file##*/}" ] && ! contains "$path" /memfd:; then
		fact replaced "$path" >>"$run/run"
	fi
	[ ! "$file" -ef "$path" ] || file=$path
	examine_file "$file"
	state=$(judge_file "$@" "$file" "$elf")
	[ "$state" != changed ] || note_file changed "$path"
	[ "$inode" != - ] || inode=$file_inode
	if is_omitted "$path" "${elf% *}"; then
		presence=omitted
	else
		link_binary "$file" "$path"
	fi
	printf '%s\n' "${elf% *} $file_size $inode ${elf#* } $presence $state $path" >>"$tmp/modules"
}

kernel_is_named() {
	quiet head -n 500 /proc/kallsyms | grep -q '^0*[1-9a-f]'
}

check_kernel_names() {
	kernel_is_named || warn "the kernel will have no names: run as root, with sysctl kernel.kptr_restrict=0"
}

# Only symbols of code are kept, without the padding before each function. Modules move at each boot, so an older
# recording gets none of theirs.
add_kernel() {
	local unwanted=' __pfx_'
	kernel_is_named || return
	[ "${started:-0}" -ge "$(sed -n 's/^btime //p' /proc/stat)" ] || unwanted=']'
	must grep -iF -e ' t ' -e ' w ' -e ' _text' /proc/kallsyms | must grep -vF -e ' __pfx_' -e "$unwanted" >"$top/system/kallsyms"
	quiet cat /proc/modules >"$top/system/modules"
	echo "$(kernel_build_id) - - - omitted unchanged [kernel.kallsyms]" >>"$tmp/modules"
}

# The vDSO is copied from this shell's memory, if the board has dd. The range is taken without its last three digits,
# and so in units of 4096 bytes.
add_vdso() {
	local range elf
	range=$(sed -n 's/000-\([^ ]*\)000 .*\[vdso\]$/-\1/p' /proc/$$/maps)
	[ "$range" ] && have dd || return
	{
		dd bs=4096 skip=$((0x${range%-*})) count=$((0x${range#*-} - 0x${range%-*})) >"$top/system/vdso"
	} 2>/dev/null </proc/$$/mem
	elf=$(describe_elf "$top/system/vdso")
	[ -z "$elf" ] || echo "${elf% *} - - ${elf#* } included unchanged [vdso]" >>"$tmp/modules"
}
