#include <string.h>

#include "setting.h"

int name_length(const char *text, size_t size) {
    const char *sign = memchr(text, '=', size);
    return sign ? (int)(sign - text) : -1;
}

int value_length(const char *text, size_t size) {
    const char *end = text + size;
    const char *equals = memchr(text, '=', size);
    if (*equals == '=' && end - equals > 2 && equals[1] == '"' && end[-1] == '"') return (int)(end - equals) - 3;
    return (int)(end - equals) - 1;
}
