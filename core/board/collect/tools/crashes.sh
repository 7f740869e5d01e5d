## tool crashes needs core process: catching cores, and packing them
#
# $store holds a copy of this script, the handler that calls it, the kernel's earlier settings, a count of the crashes
# that were dropped, and a folder crash.N for each one that was kept. Such a folder is laid out as a FILE.raw.

add_tool crashes 'catch cores from now on, and bundle those caught'

unset store clear
keep=10 core_kb=20480 sysctl=/proc/sys/kernel

crashes_help() {
	cat <<'END'
usage: fieldprof-collect crashes install|status|pack|remove [OPTIONS]
A core holds the process's memory, with its secrets. Installing lasts until the next boot.
  --dir DIR        where cores are kept (default: /var/lib/fieldprof-crashes)
  --keep N         install: keep the first N crashes (default: 10), and count the rest
  --max-size SIZE  install: the most for one, compressed (default: 20M)
  --clear          pack, remove: then delete the cores
END
	bundle_help
	echo 'example: fieldprof-collect crashes install --tag release=1.4'
}

crashes_option() {
	case $option in
	--dir) take_value && store=$(absolute "${value%/}") ;;
	--keep) take_number && keep=$value ;;
	--max-size) take_kilobytes && core_kb=$value ;;
	--clear) clear=1 ;;
	*) return 1 ;;
	esac
}

set_pattern() {
	printf '%s\n' "$1" >$sysctl/core_pattern || die "cannot set core_pattern: run as root"
	echo "$2" >$sysctl/core_pipe_limit
}

# With core_pipe_limit above 0, /proc/PID stays until the handler ends.
crashes_install() {
	local wanted="|/bin/sh $store/handler %P %I %t"
	[ -z "$by_systemd" ] || die "systemd-coredump catches cores here already; \`crashes pack\` takes them from it"
	{ [ ${#wanted} -lt 128 ] && [ "${store##*[ %]*}" ]; } || die "--dir must be short, and without blanks or %"
	quiet grep -q '^## tool crashes' "$0" || die "save this script as a file, and run that"
	require dd gzip
	[ -z "$dry_run" ] || return 0
	mkdir -p "$store"
	# Root runs what lies there.
	{ [ -O "$store" ] && chmod 700 "$store"; } || die "cannot write to $store, or it is another user's"
	[ "$0" -ef "$store/collect" ] || cp "$0" "$store/collect" || die "cannot write to $store"
	if [ "$active" ]; then
		[ "$active" = "$store" ] || cp "$active/earlier" "$store"
	else
		cat $sysctl/core_pattern $sysctl/core_pipe_limit >"$store/earlier"
	fi
	cp "$tmp/facts" "$store/tags"
	echo "export PATH=$(quote "$PATH" | sed 's/^ //')
exec sh$(quote "$store/collect" crashes save --dir "$store" --keep "$keep" --max-size "${core_kb}K") \"\$@\"" >"$store/handler"
	set_pattern "$wanted" 4
	say "cores now go to $store: at most $keep of $core_kb KB. Run this at each boot to make it last"
}

# crashes_save PID TID TIME is the handler. Making the folder claims its number against other crashes.
crashes_save() {
	local number=0 free compress=gzip core=core.gz
	free=$(($(free_kilobytes "$store") + 0))
	[ "$free" = 0 ] || [ $core_kb -le $((free / 2)) ] || core_kb=$((free / 2))
	until [ $((number += 1)) -le "$keep" ] && [ $core_kb -ge 64 ] && quiet mkdir "$store/crash.$number"; do
		[ $number -gt "$keep" ] || continue
		echo $((dropped + 1)) >"$store/dropped"
		return
	done
	folder=$store/crash.$number
	{ describe_board | grep -E '^(board|kernel|os|time)=' && cat "$store/tags" && echo "started=$3"; } >"$folder/run"
	copy_process "$1" "$folder/data"
	list_binaries "$1" describe_elf >"$copy/binaries"
	have zstd && compress=zstd core=core.zst
	$compress | {
		quiet dd bs=4096 count=$((core_kb * 7 / 32)) >"$copy/$core"
		quiet dd bs=1 count=1 | wc -c >"$tmp/more"
	}
	# A core ends with the stacks, so one that is cut short gets copies of them.
	if grep -q 1 "$tmp/more"; then
		echo core_is_capped=1 >>"$folder/run"
		copy_stacks 64 $((core_kb / 8)) "$2"
	fi
	sync
}

crashes_status() {
	local crash
	echo "core_pattern: $pattern"
	[ "$active$by_systemd" ] || echo "The handler is not installed."
	for crash; do
		echo "$crash $(quiet sed -n s/^time=//p "$crash/run") $(quiet sed -n '2s/^[^:]*://p' "$crash/data/threads")"
	done
	echo "$# kept in $store, $dropped dropped"
}

# With no crash, the bundle says so, and a gate can pass on it.
crashes_pack() {
	[ $# != 0 ] || [ "$active$by_systemd" ] || die "$store holds no crash, and the handler is not installed"
	[ "$dropped" = 0 ] || fact dropped_crashes "$dropped" >>"$tmp/facts"
	echo fieldprof-no-crashes >"$tmp/no-crashes"
	[ $# != 0 ] || set -- "$tmp/no-crashes"
	tool=pack
	pack_main "$@"
	[ -z "$clear" ] || [ "$dry_run" ] || rm -rf "$@" "$store/dropped"
}

crashes_remove() {
	[ -z "$dry_run" ] || return 0
	if [ "$active" ]; then
		set_pattern "$(sed 1q "$active/earlier")" "$(sed 1d "$active/earlier")"
		rm -f "$active/handler" "$active/collect" "$active/earlier" "$active/tags"
	fi
	[ -z "$clear" ] || rm -rf "$@" "$store/dropped"
	quiet rmdir "$active"
	say "core_pattern is $(cat $sysctl/core_pattern)"
}

crashes_main() {
	local action="$1" pattern active='' by_systemd='' dropped
	read_line $sysctl/core_pattern
	pattern=$line
	case $pattern in
	'|/bin/sh '*'/handler %P %I %t') active=${pattern#* } active=${active%/handler *} ;;
	*systemd-coredump*) by_systemd=/var/lib/systemd/coredump ;;
	esac
	store=${store:-${active:-${by_systemd:-/var/lib/fieldprof-crashes}}}
	case $action,$#$passed in
	save,4) shift ;;
	install,1 | status,1 | pack,1 | remove,1)
		set --
		for crash in "$store"/crash.[0-9]* "$store"/core.*; do
			[ ! -e "$crash" ] || set -- "$@" "$crash"
		done
		;;
	*) die "expected install, status, pack or remove; see crashes --help" ;;
	esac
	dropped=$(quiet cat "$store/dropped" || echo 0)
	"crashes_$action" "$@"
}
