cmake_minimum_required(VERSION 3.13)
project(bitmap C)
enable_testing()

add_library(bitmap src/bitmap.c)
target_include_directories(bitmap PUBLIC src)

add_executable(bitmap_fuzzer fuzz/bitmap_fuzzer.c)
target_link_libraries(bitmap_fuzzer bitmap -fsanitize=fuzzer)

add_executable(test_bitmap tests/test_bitmap.c)
target_link_libraries(test_bitmap bitmap)
add_test(NAME area COMMAND test_bitmap area)
add_test(NAME truncated COMMAND test_bitmap truncated)
