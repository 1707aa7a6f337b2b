# Ends the processes under the mark on standard input, and all in their sessions. They get 5 s to end by themselves.
read -r mark
rm -f "/dev/shm/$mark"

# inspect sets state and session. A process's name may hold spaces and brackets.
inspect() {
	read -r stat 2>/dev/null <"$1/stat" || return
	set -- ${stat##*) }
	state=$1 session=$4
}
inspect /proc/$$
own=" $session" sessions=' '

signal() {
	for process in /proc/[0-9]*; do
		inspect "$process" && [ "$session" -gt 1 ] || continue
		case "$own$sessions" in *" $session "*) continue; esac
		# BusyBox's grep may not see past a NUL. The shell drops them.
		case $(cat "$process/cmdline" "$process/environ" 2>/dev/null) in *"$mark"*) sessions="$sessions$session "; esac
	done
	none=true
	for process in /proc/[0-9]*; do
		inspect "$process" && [ "$state" != Z ] || continue
		case $sessions in *" $session "*)
			none=false
			for name; do kill -s "$name" "${process#/proc/}" 2>/dev/null; done
		esac
	done
	! $none
}

signal TERM HUP CONT || exit 0
for pause in 0.02 0.08 0.2 0.7 1 1 1 1; do
	sleep $pause
	signal || exit 0
done
signal KILL && signal KILL
exit 0
