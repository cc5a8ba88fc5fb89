cd "$SRC/setting"
$CC $CFLAGS -c src/setting.c -o "$WORK/setting.o"
for name in name value; do
    $CC $CFLAGS -Isrc -DREAD="${name}_length" -c "$SRC/setting_fuzzer.c" -o "$WORK/$name.o"
    $CXX $CXXFLAGS $LIB_FUZZING_ENGINE "$WORK/$name.o" "$WORK/setting.o" -o "$OUT/${name}_fuzzer"
done
