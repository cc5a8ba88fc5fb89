/* Any bitmap whose pixels an int can count is valid, and a larger one is refused. */
#include "bitmap.h"

int main(void) {
    const unsigned char strip[] = {255, 255, 0, 1}, huge[] = {255, 255, 255, 255};
    return count_pixels(strip, 4) != 65535 || count_pixels(huge, 4) != -1;
}
