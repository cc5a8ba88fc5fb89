#!/bin/sh
# Offers the tap to the workspace's crates. One that does not name it does not link it.
exec "$@" --extern "provefix_tap=$PROVEFIX_ROOT/setup/libprovefix_tap.rlib" -L "dependency=$PROVEFIX_ROOT/setup" \
    ${PROVEFIX_LENIENT:+--cap-lints allow}
