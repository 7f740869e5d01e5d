#!/bin/sh
# The board's half of `fieldprof remote`: sh -c THIS sh FOLDER SCRIPT_SIZE SUFFIX TOOL ARGS...
# Standard input brings the collector, then a line to stop recording, then "remove" once the bundle is safe.
# Standard output takes a line "fieldprof-bundle STATUS SIZE PATH" and then the bundle.
dir=$(mktemp -d "${1:-${TMPDIR:-/tmp}}/fieldprof-remote.XXXXXX") || exit 2
dd bs=1 count="$2" of="$dir/collect" 2>/dev/null
bundle=$dir/bundle$3 tool=$4
shift 4
exec 3<&0
trap : HUP PIPE
sh "$dir/collect" "$tool" -o "$bundle" "$@" </dev/null >&2 3<&- &
collector=$!
{
	read -r _
	[ -e "$dir/collect" ] && kill "$collector"
	read -r verdict
	[ "$verdict" = remove ] && rm -r "$dir"
} <&3 >/dev/null 2>&1 &
wait "$collector"
status=$? size=0
rm "$dir/collect"
[ -f "$bundle" ] && size=$(wc -c <"$bundle")
rmdir "$dir" 2>/dev/null
printf '\nfieldprof-bundle %d %d %s\n' "$status" "$size" "$bundle"
[ "$size" = 0 ] || cat "$bundle"
wait
