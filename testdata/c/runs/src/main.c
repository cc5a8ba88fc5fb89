#include <stdio.h>

#include "runs.h"

int main(int count, char **arguments) {
    unsigned char data[256];
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 2;
    int filled = expand_runs(data, fread(data, 1, sizeof data, file));
    fclose(file);
    printf("%d\n", filled);
    return filled < 0;
}
