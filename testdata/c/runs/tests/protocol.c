/* A row that is too long is refused, and not cut short. */
#include "runs.h"

int main(void) {
    const unsigned char over[] = {60, 'a', 5, 'b'};
    return expand_runs(over, 4) != -1;
}
