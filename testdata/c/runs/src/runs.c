#include <string.h>

#include "runs.h"

unsigned char row[ROW] = {0};

int expand_runs(const unsigned char *data, size_t size) {
    size_t filled = 0;
    if (size % 2) return -1;
    for (size_t index = 0; index < size; index += 2) {
        size_t count = data[index];
        memset(row + filled, data[index + 1], count);
        filled += count;
    }
    return (int)filled;
}
