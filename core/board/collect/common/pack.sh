## common pack: laying out the bundle
#
# The bundle is a tar of symbolic links in $top, so nothing large is copied. $run is the folder of the run being added,
# and $started its time.

unset needs_no_program run_count run_source pack_again

add_tool pack 'bundle existing output, or a FILE.raw that was left'

pack_help() {
	echo 'usage: fieldprof-collect pack [OPTIONS] OUTPUT...'
	bundle_help
	echo 'example: fieldprof-collect pack perf.data -o slow.tar.gz'
}

pack_main() {
	local output
	[ -z "$passed" ] || die "pack has no option$passed"
	[ $# != 0 ] || die "name the files to pack; see pack --help"
	for output; do
		[ -r "$output" ] || die "cannot read $output"
	done
	choose_output
	check_packing
	[ "$dry_run" ] || pack "$@"
}

# Until packing begins there is nothing to lose, and nothing to try again.
fail() {
	[ "$pack_again" ] || die "this board could not pack a bundle: $1$(advise_on_space "$tmp")"
	say "no bundle was written: $1$(advise_on_space "$tmp" "${out%/*}/")"
	die "the recording is kept. To try again: fieldprof-collect pack$pack_again"
}

stop_if_failed() {
	[ -e "$tmp/failed" ] || return 0
	read_line "$tmp/failed"
	fail "${line:-cannot write to $tmp}"
}

# Prints the first format that a file or folder has.
format_of() {
	local format
	for format in $formats; do
		"${format}_matches" "$1" && echo "$format" && return
	done
}

# Prints what the host needs beside an output, a line each: a function with three arguments, as for add_binary.
list_needs() {
	local format file
	format=$(format_of "$1")
	if [ "$format" ]; then
		"${format}_list" "$1"
	elif [ -d "$1" ]; then
		for file in "$1"/*; do
			list_needs "$file"
		done
	elif [ -f "$1" ] && [ "$fallback_format" ]; then
		"${fallback_format}_list" "$1"
	fi
}

# link_output SOURCE FOLDER links a file, or all below a folder, into the bundle.
# tar and sha256sum differ over backslashes, control characters and trailing blanks in a name, so these become _.
link_output() {
	local name="${1##*/}" file
	case $name in
	*[[:cntrl:]\\]* | *' ') name=$(replace "$name" "$newline" _ | must sed 's/[[:cntrl:]\\]/_/g; s/ $/_/') ;;
	esac
	while [ -e "$2/$name" ]; do
		name=_$name
	done
	if [ ! -r "$1" ]; then
		[ ! -e "$1" ] || fail "cannot read $1"
	elif [ -d "$1" ]; then
		must mkdir "$2/$name" || stop_if_failed
		link_contents "$1" "$2/$name"
	elif [ -f "$1" ]; then
		examine_file "$1"
		link_file "$1" "$2/$name"
		[ -f "$2/$name" ] || fail "cannot link to $1"
	fi
}

link_contents() {
	local file
	for file in "$1"/* "$1"/.[!.]* "$1"/..?*; do
		link_output "$file" "$2"
	done
}

# Valgrind's XML needs its log, so the plain files of one folder make one run.
choose_run() {
	local source="${1%/*}/."
	[ -f "$1" ] && [ -z "$(format_of "$1")" ] || source=$1
	[ "$source" = "$run_source" ] || run_count=$((${run_count:-0} + 1))
	run_source=$source run=$top/runs/$run_count
	must mkdir -p "$run" || stop_if_failed
}

add_output() {
	local output="$1" action inode proof path
	choose_run "$output"
	if [ -f "$output/run" ] && [ -d "$output/data" ]; then
		must cp "$output/run" "$run"
		[ ! -s "$output/maps" ] || must cp "$output/maps" "$run/proc-maps"
		started=$(sed -n s/^started=//p "$output/run")
		link_contents "$output/data" "$run"
		output=$output/data
	else
		started=$(date -r "$output" +%s)
		link_output "$output" "$run"
	fi
	list_needs "$output" | must sort -u >"$tmp/needs"
	stop_if_failed
	while read -r action inode proof path; do
		"$action" "$inode" "$proof" "$path"
	done <"$tmp/needs"
	[ -f "$run/proc-maps" ] && distinct_files <"$run/proc-maps" | while read -r inode _ _ path; do
		# These were mapped, whatever the tool says.
		path=${path% (deleted)}
		grep -qF " $path" "$tmp/needs" || add_binary "${inode##*:}" '?' "$path"
	done
	[ "$tool" = pack ] || [ "$needs_no_program" ] || grep -q ' /' "$tmp/modules" || warn "the recording names no program, and may be EMPTY"
}

describe_board() {
	echo fieldprof_bundle=1
	fact board "$(uname -n)"
	fact kernel "$(uname -r)"
	fact arch "$(must uname -m)"
	quiet sed -n 's/"//g; s/^PRETTY_NAME=/os=/p' /etc/os-release
	date -u +time=%Y-%m-%dT%H:%M:%SZ
	must cat "$tmp/facts"
}

# Prints the files below the given names, without following links to folders.
files_below() {
	local file
	for file; do
		if [ -L "$file" ] || [ -f "$file" ]; then
			printf '%s\n' "$file" || return
		elif [ -d "$file" ]; then
			files_below "$file"/* "$file"/.[!.]* "$file"/..?* || return
		fi
	done
}

# Lists the bundle's files in `members`, with their checksums in SHA256SUMS. The host streams the last member, so that is
# the largest file of the runs.
list_members() {
	local file largest='' largest_size=-1
	printf '%s\n' bundle/manifest bundle/SHA256SUMS >members
	must files_below bundle/manifest bundle/modules bundle/system bundle/root* bundle/runs >files
	while IFS= read -r file; do
		[ -f "$file" ] || fail "${file#bundle/root} is gone"
		must printf '%s  %s\n' "$(digest <"$file")" "${file#bundle/}" >>bundle/SHA256SUMS
		case $file in
		bundle/manifest) continue ;;
		bundle/runs/*)
			examine_file "$file"
			if [ "${file_size:-0}" -gt "$largest_size" ]; then
				set -- "$largest"
				largest=$file largest_size=${file_size:-0} file=$1
			fi
			;;
		esac
		must printf '%s\n' "$file" >>members
	done <files
	must printf '%s\n' "$largest" >>members
}

# The bundle must give back the bytes of every file that was to go into it.
check_read_back() {
	local expected
	expected=$(with_members cat | digest)
	stop_if_failed
	[ "$(cat read-back)" = "${expected:-none}" ] || fail "it did not read back as it was written"
}

# Returns only if the bundle is whole, under its name, and holds every file of the outputs.
pack() {
	local output
	export LC_ALL=C
	top=$tmp/bundle pack_again=$(quote "$@")
	must mkdir -p "$top/system"
	true >"$tmp/modules"
	for output; do
		[ -z "${output##/*}" ] || output=$PWD/$output
		add_output "${output%/}"
	done
	add_vdso
	check_byte_reader
	warn_of_files missing "not packed, gone or unreadable"
	warn_of_files changed "changed since it ran"
	cd "$tmp" || exit 2
	grep -iv ^serial /proc/cpuinfo >"$top/system/cpuinfo"
	[ -z "$dmesg" ] || dmesg >"$top/system/dmesg" || warn "no dmesg: run as root"
	must sort -u modules >"$top/modules"
	must describe_board >"$top/manifest"
	list_members
	stop_if_failed
	write_bundle
	check_read_back
	[ "$out" = - ] || publish_draft
	say "packed $(grep -c 'included [a-z]* /' bundle/modules) binaries, and $(grep -c 'omitted [a-z]* /' bundle/modules) by build ID only"
	say "wrote $out${split_kb:+.001 and on}: $(cat size) bytes, SHA-256 $(cat sum)"
}
