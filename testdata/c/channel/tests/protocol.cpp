// A closed channel takes no writes, and may be opened again.
#include "channel.hpp"

int main() {
    return channel::follow("OCW", 3) != -1 || channel::follow("OWCOWC", 6) != 2;
}
