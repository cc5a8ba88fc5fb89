#include <stddef.h>

namespace channel {
// Follows commands: `O` opens the channel, `W` writes to it and `C` closes it. Returns the writes made, or -1.
int follow(const char *commands, size_t size);
}
