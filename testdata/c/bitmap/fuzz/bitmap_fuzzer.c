#include "bitmap.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    count_pixels(data, size);
    return 0;
}
