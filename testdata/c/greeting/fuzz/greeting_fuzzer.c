#include "greeting.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    read_greeting(data, size);
    return 0;
}
