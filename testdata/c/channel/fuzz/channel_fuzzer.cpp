#include "channel.hpp"

extern "C" int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    channel::follow(reinterpret_cast<const char *>(data), size);
    return 0;
}
