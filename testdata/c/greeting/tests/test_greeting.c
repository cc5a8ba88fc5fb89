#include <assert.h>

#include "greeting.h"

int main(void) {
    assert(read_greeting((const unsigned char *)"H\2hi", 4) == 'h' + 'i');
    assert(read_greeting((const unsigned char *)"H\3hi", 4) == -1);
    assert(read_greeting((const unsigned char *)"X\2hi", 4) == -1);
    return 0;
}
