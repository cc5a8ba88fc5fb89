AM_CPPFLAGS = -I$(srcdir)/src

bin_PROGRAMS = expand
expand_SOURCES = src/main.c src/runs.c

check_PROGRAMS = test_runs
test_runs_SOURCES = tests/test_runs.c src/runs.c
TESTS = test_runs
