#include "channel.hpp"

namespace channel {
struct Channel {
    int writes = 0;
};

int follow(const char *commands, size_t size) {
    Channel *open = nullptr;
    int writes = 0;
    for (size_t index = 0; index < size && writes >= 0; index++) {
        if (commands[index] == 'O' && !open) {
            open = new Channel;
        } else if (commands[index] == 'W' && open) {
            open->writes++;
        } else if (commands[index] == 'C' && open) {
            writes += open->writes;
            delete open;
        } else {
            writes = -1;
        }
    }
    if (open && (size == 0 || commands[size - 1] != 'C' || writes < 0)) {
        delete open;
        return -1;
    }
    return writes;
}
}
