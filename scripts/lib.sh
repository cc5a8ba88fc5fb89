# shellcheck shell=bash
# Sourced by the scripts. It moves to the repository's root, and installs what a Debian or Ubuntu machine lacks.

set -euo pipefail
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

fail() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

missing_packages() {
    has cc || echo gcc
    cc -E -include stdio.h - </dev/null &>/dev/null || echo libc6-dev
    has git || echo git
    has node || echo nodejs
    has npm || echo npm
    has openssl || echo openssl
    python3 -c 'import ensurepip, venv' &>/dev/null || echo python3 python3-venv
    [[ -s /etc/ssl/certs/ca-certificates.crt ]] || ! has apt-get || echo ca-certificates
}

# What the tests of C and C++ projects build with.
missing_c_packages() {
    local tool
    for tool in g++ make cmake meson automake cppcheck clang; do
        has "$tool" || echo "$tool"
    done
    has ninja || echo ninja-build
    has llvm-symbolizer || echo llvm
    compgen -G "$(clang -print-resource-dir 2>/dev/null)/lib/*/libclang_rt.fuzzer*" >/dev/null || echo libclang-rt-dev
}

# The servers that the tests start inside their trials.
missing_servers() {
    compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || has postgres || echo postgresql
    has redis-server || echo redis-server
}

# The arguments are further packages.
install_prerequisites() {
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    has cargo || fail "cargo is missing; install Rust first"
    local packages as_root=()
    read -ra packages <<<"$(missing_packages | xargs) $*"
    ((${#packages[@]})) || return 0
    has apt-get || fail "install what Debian calls: ${packages[*]}"
    if ((EUID != 0)); then
        has sudo || fail "as root, run: apt-get install ${packages[*]}"
        as_root=(sudo)
    fi
    echo "installing ${packages[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}"
}

# Sets $provefix. Arguments take the place of the usual build command. A machine that cannot make a sandbox stops here, with the reason and what to do.
build_provefix() {
    (($#)) || set -- cargo build --locked --package provefix
    "$@"
    provefix=$target/debug/provefix
    local diagnosis
    diagnosis=$(PROVEFIX_HOME=$target/tmp/doctor "$provefix" doctor 2>&1) ||
        fail "this machine cannot run trials"$'\n'"$diagnosis"
}

# Makes a virtual environment with pip in the folder $1, unless it is there.
virtual_environment() {
    "$1/bin/python" -m pip --version &>/dev/null || python3 -m venv --clear "$1"
}
