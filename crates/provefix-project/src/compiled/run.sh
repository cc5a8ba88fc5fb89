#!/bin/sh
# Runs one test: LABEL SECONDS SECONDS_AFTER_A_HANG STOP NOTES PROGRAM ARGUMENT...
printf '%s\n' "$1"
seconds=$2 stop=$4 notes=$5 state=$PROVEFIX_ROOT/report
[ -e "$state/stopped" ] && exit 125
[ -e "$state/hung" ] && seconds=$3
shift 5
# Tests that the tap gives the same folders find them empty.
[ -e "$state/ran" ] && [ -e "$TMPDIR/test" ] && rm -rf "$TMPDIR/test"
: >"$state/ran"
# shellcheck disable=SC3045
(ulimit -t "$seconds" && exec timeout -s KILL $((seconds * 6 + 10)) "$@" 9>>"$notes")
status=$?
[ $status = 137 ] && : >"$state/hung"
case $stop:$status in AtHang:137 | AtFailure:[1-9]*) : >"$state/stopped" ;; esac
exit $status
