# shellcheck shell=sh
# Usage: start|await|stop NAME SECONDS [COMMAND...]

action=$1 name=$2 deadline=$(($(date +%s) + $3))
shift 3
files=$TMPDIR/provefix-service-$name

is_running() {
    read -r process <"$files.pid" && kill -0 "$process" 2>/dev/null
}

give_up() {
    tail -n 20 "$files".*log
    echo "the service $name $1"
    exit 1
}

pause_or() {
    [ "$(date +%s)" -le "$deadline" ] || give_up "$1"
    sleep 0.02
}

case $action in
start)
    "$@" >"$files.log" 2>&1 &
    echo $! >"$files.pid"
    ;;
await)
    until timeout 10 "$@" >"$files.ready.log" 2>&1; do
        is_running || give_up "ended before it was ready"
        pause_or "was not ready in time"
    done
    ;;
stop)
    is_running || give_up "is gone, or did not stay in the foreground"
    kill "$process"
    while is_running; do pause_or "did not stop in time"; done
    ;;
esac
