#!/bin/sh
# What provefix asks of go. Only `download`, `release` and `upgrade` have a network, and they build nothing.
# shellcheck disable=SC2086
root=$PROVEFIX_ROOT command=$1
shift

# An address in go's messages may hold a login.
online() {
    GOCACHE=$TMPDIR/cache go "$@" 2>"$TMPDIR/log"
    status=$?
    sed 's#://[^/@ ]*@#://#g' "$TMPDIR/log" >&2
    [ $status = 0 ] || exit 1
}

case $command in
versions) go version ;;
# Every test needs these, and they take longer than most projects.
support) cd "$TMPDIR" && go build $PROVEFIX_ARGUMENTS testing testing/internal/testdeps ;;
download)
    cd "$TMPDIR/manifests" || exit
    online mod download
    cp go.mod "$root/setup/lock"
    ;;
release)
    cd "$TMPDIR" && export GOMODCACHE="$TMPDIR/modules" || exit
    online mod download -x "$1@v$2"
    online list -m -f '{{.Dir}}' "$1@v$2" >folder
    tar -cf "$root/setup/release.tar" -C "$(cat folder)" .
    ;;
upgrade)
    cd "$TMPDIR/manifests" && find . -name '*.go' -delete || exit
    while [ $# -gt 0 ]; do
        online get "$1@v$3"
        shift 3
    done
    ;;
build) go build $PROVEFIX_ARGUMENTS -o /dev/null ./... ;;
tests)
    [ $# = 0 ] && set -- ./...
    go list -e $PROVEFIX_ARGUMENTS -f '{{if or .TestGoFiles .XTestGoFiles .Error}}{{.Dir}}{{end}}' "$@" | while read -r folder; do
        program=$root/programs${folder#"$root/project"}/package.test
        # With `-fuzz`, a program counts the branches that it takes.
        go test -c -vet=off -gcflags=-e $PROVEFIX_ARGUMENTS $PROVEFIX_FUZZ -o "$program" "$folder" >"$TMPDIR/log" 2>&1
        status=$?
        # A compiler that was killed says nothing about the code, so nothing may be kept.
        if [ $status -gt 128 ] || grep 'signal: killed' "$TMPDIR/log"; then exit 1; fi
        if [ $status = 0 ]; then echo "[built] $program"; else sed 's/^/[failed] /' "$TMPDIR/log"; fi
    done
    ;;
esac
