#include "setting.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    READ((const char *)data, size);
    return 0;
}
