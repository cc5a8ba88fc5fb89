#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile int sink;
char banner[4];
void *volatile kept;

void heap_write(int n) { char *p = malloc(4); memset(p, 0, n + 4); kept = p; }
void stack_read(int n) { char word[4] = "abc"; char *p = word; sink = p[n + 3]; }
void global_write(int n) { char *p = banner; p[n + 3] = 1; }
void stale(int n) { int *p = malloc(4); free(p); sink = *p; }
void twice(int n) { kept = malloc(4); free(kept); free(kept); }
void null(int n) { int *volatile p = 0; sink = p[n]; }
void leak(int n) { void **p = malloc(8); *p = malloc(9); p = malloc(7); p = 0; }
void sum(int n) { sink = INT32_MAX + n; sink = 1 << (n + 40); }
void unset(int n) { int *p = malloc(4); if (*p) sink = 1; }
void *bump(void *unused) { sink++; return 0; }
void race(int n) { pthread_t t; pthread_create(&t, 0, bump, 0); sink++; pthread_join(t, 0); }
void spin(int n) { while (n) sink++; }
void hoard(int n) { kept = malloc((size_t)n << 32); }
void claim(int n) { assert(n == 0); }
void recurse(int n) { volatile char pad[1 << 16]; pad[n] = 1; recurse(n); sink++; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#define FLAW(name) if (size == strlen(#name) && !memcmp(data, #name, size)) name(1);
    FLAW(heap_write) FLAW(stack_read) FLAW(global_write) FLAW(stale) FLAW(twice) FLAW(null) FLAW(leak) FLAW(sum)
    FLAW(unset) FLAW(race) FLAW(spin) FLAW(hoard) FLAW(claim) FLAW(recurse)
    return 0;
}

#ifndef FUZZER
int main(int count, char **words) { return LLVMFuzzerTestOneInput((uint8_t *)words[1], strlen(words[1])); }
#endif
