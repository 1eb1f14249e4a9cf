# Usage: sh warden.sh CGROUP_ENTRANCE... -- COMMAND...
#
# Runs a jail and clears up after it. Standard input is a pipe from the runner: a first line starts the jail, and a
# second line or the pipe's end, which the runner's death brings too, ends it. Descriptor 2 is the jail's input.
trap : HUP INT TERM
exec 3<&2 2>&1

if read -r _; then
    (
        { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null # if the host runs short, a jail goes first
        while [ "$1" != -- ]; do
            echo 0 >"$1" || exit
            shift
        done
        shift
        exec "$@"
    ) <&3 3<&- &
    exec >/dev/null 2>&1 3<&-
    read -r _
    kill -s KILL -- "$!" "-$!"
    wait
fi

for entrance; do
    [ "$entrance" = -- ] && break
    cgroup=${entrance%/*} tries=0
    while [ -d "$cgroup" ] && ! rmdir "$cgroup" && [ $((tries += 1)) -lt 6000 ]; do
        while read -r pid; do kill -s KILL "$pid"; done <"$cgroup/cgroup.procs"
        sleep 0.01
    done
done
