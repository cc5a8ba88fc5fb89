#include <stddef.h>

#define LONGEST_NAME 16

unsigned digest(const unsigned char *text, size_t length);

/* A greeting is `H`, the length of a name, and the name. Returns the name's digest, or -1. */
int read_greeting(const unsigned char *data, size_t size);
