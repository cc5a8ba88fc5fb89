/* Names of up to 16 bytes are valid, and longer ones are refused. */
#include "greeting.h"

int main(void) {
    unsigned char greeting[20] = {'H'};
    for (greeting[1] = 0; greeting[1] <= 18; greeting[1]++) {
        if (read_greeting(greeting, sizeof greeting) != (greeting[1] <= 16 ? 0 : -1)) return 1;
    }
    return 0;
}
