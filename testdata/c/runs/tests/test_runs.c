#include "runs.h"

int main(void) {
    const unsigned char full[] = {60, 'a', 4, 'b'};
    return expand_runs(full, 4) != ROW || expand_runs(full, 2) != 60 || expand_runs(full, 3) != -1;
}
