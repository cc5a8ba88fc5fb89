#!/bin/sh
# What provefix asks of cargo. Only `download`, `release` and `upgrade` have a network, and they build nothing.
# shellcheck disable=SC2086
root=$PROVEFIX_ROOT command=$1
shift

# An address in cargo's messages may hold a login.
online() {
    CARGO_HOME=$TMPDIR/cargo CARGO_NET_OFFLINE=false RUSTC_WORKSPACE_WRAPPER='' cargo "$@" 2>"$TMPDIR/log"
    status=$?
    sed 's#://[^/@ ]*@#://#g' "$TMPDIR/log" >&2
    [ $status = 0 ] || exit 1
}

case $command in
versions) rustc --version && cargo --version ;;
support) rustc --edition 2021 --crate-type rlib --crate-name provefix_tap -O --out-dir "$root/setup" "$root/setup/tap.rs" ;;
download)
    cd "$TMPDIR/manifests" && mkdir -p "$CARGO_HOME" || exit
    online vendor --respect-source-config --versioned-dirs "$root/packages" >"$CARGO_HOME/config.toml"
    cp Cargo.lock "$root/setup/lock"
    ;;
release)
    mkdir -p "$TMPDIR/release/src" && cd "$TMPDIR/release" && : >src/lib.rs || exit
    printf '[package]\nname = "wants-a-release"\n[dependencies]\n"%s" = "=%s"\n' "$1" "$2" >Cargo.toml
    online vendor --respect-source-config --versioned-dirs >/dev/null
    tar -cf "$root/setup/release.tar" --exclude .cargo-checksum.json -C vendor "$1-$2"
    ;;
upgrade)
    cd "$TMPDIR/manifests" || exit
    while [ $# -gt 0 ]; do
        online update --package "$1@$2" --precise "$3"
        shift 3
    done
    ;;
build)
    [ ! -e "$root/setup/lock" ] || cmp -s "$root/setup/lock" Cargo.lock || cp "$root/setup/lock" Cargo.lock
    cargo build --quiet $PROVEFIX_ARGUMENTS
    ;;
tests)
    [ $# = 0 ] && set -- build --tests --profile test --keep-going || set -- test --no-run "$@"
    cargo "$@" --quiet --message-format json $PROVEFIX_ARGUMENTS >"$TMPDIR/messages" 2>"$TMPDIR/log"
    status=$?
    # A compiler that was killed says nothing about the code, so nothing may be kept.
    if [ $status -gt 128 ] || grep 'signal: 9' "$TMPDIR/log"; then exit 1; fi
    [ $status = 0 ] || grep '"level":"error"' "$TMPDIR/messages" || sed 's/^/[failed] /' "$TMPDIR/log"
    grep '"overflow_checks":[a-z]*,"test":true' "$TMPDIR/messages" | while read -r message; do
        printf '%s\n' "$message"
        program=${message##*\"executable\":\"}
        timeout 10 "${program%%\"*}" --list --format terse 2>/dev/null </dev/null | grep ': test$'
    done
    exit 0
    ;;
esac
