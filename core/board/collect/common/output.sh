## common output: naming, writing and checking the bundle's file
#
# The bundle is written as a draft, read back, and only then given its name.

unset out_number draft

choose_compression() {
	local suffix=''
	have gzip && suffix=.gz
	have zstd && suffix=.zst
	out_pattern=${out:-fieldprof-$tool-@@@.tar$suffix}
	case $out_pattern in
	*gz | *.zst | *.tar) suffix=$out_pattern ;;
	esac
	case $suffix in
	*gz) compress=gzip decompress=gunzip ;;
	*.zst) compress=zstd decompress='zstd -d' ;;
	*) compress='cat' decompress='cat' ;;
	esac
	have $compress || die "$compress is not installed: name the bundle NAME.tar"
}

is_name_free() {
	[ ! -e "$out" ] && [ ! -e "$out.001" ]
}

# Sets $out to the next name that no bundle has. Fails if it is taken and has no @@@ to count up.
next_name() {
	while out_number=$((${out_number:-0} + 1)); do
		[ $out_number = 1 ] || contains "$out_pattern" @@@ || return
		out=$out_base$(replace "$out_pattern" @@@ "$(printf %03d $out_number)")
		is_name_free && return
	done
}

choose_output() {
	choose_compression
	# Packing changes the working folder.
	out_base=$PWD/
	[ "${out_pattern##/*}" ] || out_base=''
	if [ "$out" != - ]; then
		next_name || die "$out exists: choose another name, or put @@@ in it"
		[ -w "${out%/*}/" ] || die "cannot write to ${out%/*}: choose another place with -o"
	elif [ -t 1 ] || [ "$split_kb" ]; then
		die "-o - needs a pipe, and no --split"
	fi
}

# Prints the SHA-256 of standard input.
digest() {
	local sum
	sum=$(sha256sum)
	sum=${sum%% *}
	[ ${#sum} = 64 ] || note_failure sha256sum
	echo "$sum"
}

# Passes standard input on, and gives a copy of it to the command, which writes to the file.
# also FILE COMMAND...
also() {
	local file="$1"
	shift
	{ must tee /proc/self/fd/4 4>&1 >&3 | "$@" >"$file"; } 3>&1
}

# Prints the digest of the members of the bundle on standard input, joined.
digest_members() {
	eval "must $decompress" | {
		must tar -xf - "$to_output"
		cat >/dev/null
	} | digest
}

# Runs a command with the names in the file `members` as further arguments. Some builds of BusyBox lack tar's -T.
with_members() (
	set -f
	IFS=$newline
	# shellcheck disable=SC2046
	must "$@" $(must cat members)
)

# GNU tar would take a backslash in a name for an escape.
write_archive() {
	TAR_OPTIONS=--no-unquote with_members tar -chf - | must "$compress"
}

# Tries the commands that write and check a bundle, so that none turns out to be wanting after the recording.
check_packing() {
	require cat cmp cp date grep ln ls mkdir mv rm sed sha256sum sort sync tail tar tee uname wc "${decompress% *}" ${split_kb:+dd}
	printf '\177ELF' >"$tmp/sample"
	must ln -s sample "$tmp/link"
	printf '%s\n' link zeros >"$tmp/members"
	check_byte_reader
	# With -O, toybox 0.8.9 writes only the first member.
	for to_output in -O --to-command=cat; do
		(cd "$tmp" && [ "$(write_archive | digest_members)" = "$(with_members cat | digest)" ]) && break
		[ $to_output = -O ] || note_failure tar
	done
	stop_if_failed
}

# Moves the draft's content into parts, from its end, so that the disk never holds more than one part twice.
split_draft() {
	local part start
	part=$((($(must wc -c <"$draft") + 1023) / 1024))
	part=$(((part + split_kb - 1) / split_kb))
	while [ $part -gt 0 ]; do
		start=$(((part - 1) * split_kb))
		quiet must dd if="$draft" of="$draft.$(printf %03d $part)" bs=1024 skip=$start || return
		quiet must dd if=/dev/null of="$draft" bs=1024 seek=$start || return
		part=$((part - 1))
	done
}

read_draft() {
	local part
	# Parts from the thousandth on have longer names.
	for part in "$draft" "$draft".??? "$draft".????; do
		[ ! -e "$part" ] || must cat "$part"
	done
}

# Writes the members that $tmp/members lists, and leaves what it read back in $tmp/read-back, $tmp/sum and $tmp/size.
write_bundle() {
	if [ "$out" = - ]; then
		write_archive | also read-back digest_members | also sum digest | also size wc -c
		return
	fi
	draft=$out.${tmp##*.}.part
	write_archive >"$draft" || note_failure "writing $draft"
	stop_if_failed
	[ -z "$split_kb" ] || split_draft
	quiet must sync "$draft"*
	read_draft | digest_members >read-back
	read_draft | digest >sum
	read_draft | wc -c >size
}

# Creating the name first keeps a second collector from taking it too.
claim_name() (
	set -C
	is_name_free && true >"$out${split_kb:+.001}"
)

publish_draft() {
	local part name
	until quiet claim_name; do
		is_name_free && fail "cannot create $out"
		next_name || fail "$out has appeared meanwhile"
	done
	for part in "$draft${split_kb:+.}"*; do
		name=$out${part#"$draft"}
		if ! mv -f "$part" "$name" || [ ! -s "$name" ]; then
			rm -f "$out" "$out".[0-9][0-9][0-9]
			fail "mv failed"
		fi
	done
	quiet sync "${out%/*}/"
}
