#include "bitmap.h"

int main(int count, char **arguments) {
    const unsigned char header[] = {0, 20, 0, 3};
    if (count < 2) return 2;
    return arguments[1][0] == 'a' ? count_pixels(header, 4) != 60 : count_pixels(header, 3) != -1;
}
