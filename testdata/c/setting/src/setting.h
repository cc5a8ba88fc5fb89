#include <stddef.h>

/* A setting is `name=value`, and its value may be in quotes. Each returns -1 when there is no `=`. */
int name_length(const char *text, size_t size);
int value_length(const char *text, size_t size);
