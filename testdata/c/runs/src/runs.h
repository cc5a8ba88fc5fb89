#include <stddef.h>

#define ROW 64

/* Expands pairs of a count and a byte into one row. Returns the number of bytes filled, or -1. */
int expand_runs(const unsigned char *data, size_t size);
