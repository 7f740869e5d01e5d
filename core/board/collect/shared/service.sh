## shared service: restarting a systemd service under a tool
#
# A drop-in under /run puts $call before the unit's own ExecStart.

unset drop_in start_flags

# systemd wants a whole path.
find_in_path() (
	local folder IFS=:
	for folder in $PATH; do
		if [ -f "$folder/$1" ] && [ -x "$folder/$1" ]; then
			absolute "$folder/$1"
			return
		fi
	done
)

# Prints the unit's ExecStart, if it has exactly one. An empty one clears those before it.
unit_start_line() {
	systemctl cat "$unit" | sed '/^[[:blank:]]*[#;]/d' | sed -e :join -e '/\\$/{N; s/\\\n/ /; b join' -e '}' |
		sed -n 's/^[[:blank:]]*ExecStart *= *//p' | {
		local setting last='' count=0
		while IFS= read -r setting; do
			last=$setting count=$((count + 1))
			[ "$setting" ] || count=0
		done
		[ $count != 1 ] || printf '%s\n' "$last"
	}
}

# Moves $raw and $data, so a plan calls this before it names them.
plan_service() {
	local start
	start=$(unit_start_line)
	start_flags=${start%%[!-@:+!]*} drop_in=/run/systemd/system/$unit.d/zzz-fieldprof.conf
	case ${start:-@} in
	"${start_flags%%@*}"@*) die "$unit needs a single ExecStart without @: use -- COMMAND" ;;
	esac
	[ -w /run/systemd/system ] || die "$unit: run as root"
	[ ! -e "$drop_in" ] || die "$unit is being recorded already, by $drop_in"
	command=" ${start#"$start_flags"}" start_run=start_service await_run=await_service signal_run=stop_service
	# The service's user and sandbox must reach this folder.
	rmdir "$data" "$raw"
	raw=/run/${tmp##*/}.raw data=/run/${tmp##*/}.raw/data
	mkdir -m 711 "$raw"
	mkdir "$data" || die "cannot create $data$(advise_on_space /run)"
}

start_service() {
	local name user
	name=$(quote "$unit") user=$(unit_property User)
	undo="systemctl stop$name; rm$(quote "$drop_in"); rmdir$(quote "${drop_in%/*}")"
	undo="$undo; systemctl daemon-reload; systemctl reset-failed$name"
	case $(unit_property ActiveState) in
	activ*) undo="$undo; systemctl start$name" ;;
	esac
	quiet chown -R "${user:-0}" "$data" || chmod 1733 "$data"
}

write_drop_in() (
	umask 022
	mkdir -p "${drop_in%/*}"
	printf '%s\n' '[Service]' ExecStart= "ExecStart=$start_flags$(replace "${call# }" % %%)$command" \
		"ReadWritePaths=$data" MemoryDenyWriteExecute=no SystemCallFilter= WatchdogSec=0 Restart=no TimeoutSec=300 \
		>"$drop_in"
)

# The unit is changed only here, once the guard that would put it back is running.
await_service() {
	write_drop_in
	systemctl daemon-reload
	systemctl restart "$unit" || warn "$unit did not start under $tool"
	until [ "$(unit_property MainPID)" = 0 ] && [ "$(unit_property ControlPID)" = 0 ]; do
		sleep 1
	done
	status=$(unit_property ExecMainStatus)
}

stop_service() {
	systemctl stop "$unit"
}
