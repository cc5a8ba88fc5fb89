#include "setting.h"

int main(void) {
    return name_length("ab=c", 4) != 2 || value_length("ab=c", 4) != 1 || value_length("a=\"bc\"", 6) != 2;
}
