#include <stddef.h>

/* A header is a width and a height, in two bytes each. Returns the number of pixels, or -1. */
int count_pixels(const unsigned char *header, size_t size);
