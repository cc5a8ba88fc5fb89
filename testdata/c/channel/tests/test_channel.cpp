#include "channel.hpp"

int main() {
    return channel::follow("OWWC", 4) != 2 || channel::follow("W", 1) != -1 || channel::follow("OW", 2) != -1;
}
