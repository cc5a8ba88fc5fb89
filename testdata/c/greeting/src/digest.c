#include "greeting.h"

unsigned digest(const unsigned char *text, size_t length) {
    unsigned sum = 0;
    while (length--) sum += text[length];
    return sum;
}
