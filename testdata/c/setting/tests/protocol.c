/* A missing value is an error, and an empty one is not. */
#include "setting.h"

int main(void) {
    return value_length("name", 4) != -1 || value_length("name=", 5) != 0;
}
