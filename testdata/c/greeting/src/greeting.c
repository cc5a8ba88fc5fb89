#include <string.h>

#include "greeting.h"

int read_greeting(const unsigned char *data, size_t size) {
    unsigned char name[LONGEST_NAME];
    if (size < 2 || data[0] != 'H') return -1;
    size_t length = data[1];
    if (length > size - 2) return -1;
    memcpy(name, data + 2, length);
    return (int)digest(name, length);
}
