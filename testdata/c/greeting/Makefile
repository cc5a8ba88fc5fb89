CFLAGS = -Isrc

libgreeting.a: src/greeting.o src/digest.o
	$(AR) rcs $@ $^

check: tests/test_greeting
	tests/test_greeting

tests/test_greeting: tests/test_greeting.o libgreeting.a
