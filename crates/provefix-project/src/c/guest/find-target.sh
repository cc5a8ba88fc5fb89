#!/usr/bin/env bash
# find-target LINK NAME HARNESS FLAGS...
# Points LINK at the program that takes an input: the one called NAME, or the only fuzzer, or the source file HARNESS
# linked with what the build made, or the only program that is no test. NAME and HARNESS may be empty.

set -eu
link=$1 name=$2 harness=$3
shift 3

# Imported files are dated 2000.
made() {
    find "${PWD%/*}" -type f -newermt 2000-01-03 "$@" ! -path "${link%/*}/*" \
        ! -path '*/CMakeFiles/[0-9]*' ! -path '*/meson-private/*' | sort
}

named=() fuzzers=() others=()
while IFS= read -r file; do
    [[ $(head -c 4 "$file" | tr -d '\0') == $'\x7fELF' && $file != *.so* ]] || continue
    if [[ ${file##*/} == "$name" ]]; then
        named+=("$file")
    elif [[ -n $name ]]; then
        continue
    elif nm --defined-only "$file" 2>/dev/null | grep -q ' T LLVMFuzzerTestOneInput$'; then
        fuzzers+=("$file")
    elif [[ ${file#"${PWD%/*}"} != *test* && ${file##*/} != check* ]]; then
        others+=("$file")
    fi
done < <(made -perm -u+x)

rm -f "$link"
if ((${#named[@]})); then
    ln -s "${named[0]}" "$link"
elif ((${#fuzzers[@]} == 1)); then
    ln -s "${fuzzers[0]}" "$link"
elif [[ -n $harness ]]; then
    compiler=${CXX:-clang++}
    [[ $harness != *.c ]] || compiler=${CC:-clang}
    mapfile -t generated < <(made -name '*.h' | sed 's,^,-I,; s,/[^/]*$,,' | sort -u)
    mapfile -t objects < <(made -name '*.o')
    # From an archive the linker takes only what the harness needs, and so no second main.
    rm -f "$link.a"
    ar qcs "$link.a" "${objects[@]}"
    "$compiler" -g "$@" "${generated[@]}" -c "$harness" -o "$link.o"
    "${CXX:-clang++}" -fsanitize=fuzzer "$link.o" "$link.a" -lm -o "$link"
elif ((${#others[@]} == 1)); then
    ln -s "${others[0]}" "$link"
else
    echo "no one program takes the reproducer${name:+: the build made none called $name}. Found: ${others[*]:-none}" >&2
    echo "set c.fuzz_target or gates.reproducer in target.toml" >&2
    exit 1
fi
