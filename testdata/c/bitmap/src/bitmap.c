#include <limits.h>

#include "bitmap.h"

int count_pixels(const unsigned char *header, size_t size) {
    if (size < 4) return -1;
    int width = header[0] << 8 | header[1];
    int height = header[2] << 8 | header[3];
    return width * height;
}
