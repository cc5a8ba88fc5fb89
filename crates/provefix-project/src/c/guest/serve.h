/* Comes after a tapped harness. When the harness is first called, it is fed every input of the file PROVEFIX_INPUTS,
   in a child that is replaced when it dies. Lines that start with @ go to PROVEFIX_REPORT, among what the child prints. */
#pragma GCC system_header

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PROVEFIX_MOST_NOTES = 100, PROVEFIX_MOST_HANGS = 3, PROVEFIX_MOST_SECONDS = 30, PROVEFIX_LONGEST_TEXT = 1 << 20 };

static int provefix_report = -1;
static int provefix_notes;

#ifdef __cplusplus
extern "C"
#endif
int __asan_address_is_poisoned(const volatile void *) __attribute__((weak));

static void provefix_write(const char *line) {
    if (write(provefix_report, line, strlen(line)) < 0) _exit(1);
}

/* A `char *` need not point to a text. Without a way to tell where its memory ends, it is not read. */
static void provefix_describe(const char *text, char *shown) {
    unsigned long hash = 5381, length = 0;
    strcpy(shown, "a pointer");
    if (!__asan_address_is_poisoned) return;
    for (;; length++) {
        if (length == PROVEFIX_LONGEST_TEXT || __asan_address_is_poisoned(text + length)) return;
        if (!text[length]) break;
        if ((text[length] < ' ' && text[length] != '\n' && text[length] != '\t') || text[length] > '~') return;
        hash = (hash * 33 + (unsigned long)text[length]) & 0xffffffff;
    }
    sprintf(shown, "\"%.40s\" (%lu bytes, hash %lx)", text, length, hash);
    for (; *shown; shown++) if (*shown < ' ') *shown = ' ';
}

static void provefix_note(const char *name, int kind, const void *value, unsigned size) {
    char shown[128], line[256];
    long long number = 0;
    int refuses = 0;
    if (provefix_report < 0 || kind == PROVEFIX_OTHER || size > 8 || provefix_notes++ >= PROVEFIX_MOST_NOTES) return;
    memcpy(&number, value, size);
    if (kind == PROVEFIX_SIGNED && size < 8 && number >> (size * 8 - 1)) number -= 1LL << size * 8;
    if (kind == PROVEFIX_REAL) {
        sprintf(shown, "%.12g", size == sizeof(float) ? *(const float *)value : *(const double *)value);
    } else if (kind == PROVEFIX_SIGNED || kind == PROVEFIX_UNSIGNED) {
        refuses = number < 0;
        sprintf(shown, "%lld", number);
    } else if (kind == PROVEFIX_TEXT && number) {
        provefix_describe(*(const char *const *)value, shown);
    } else {
        refuses = !number;
        strcpy(shown, kind == PROVEFIX_TRUTH ? (number ? "true" : "false") : number ? "a pointer" : "null");
    }
    sprintf(line, "\n@%s %.80s %s\n", refuses ? "refuses" : "returns", name, shown);
    provefix_write(line);
}

/* The child shares the file's position with its parent, so the next child goes on where this one died. */
static void provefix_feed(int (*entry)(const unsigned char *, size_t), int inputs, time_t deadline) {
    unsigned size;
    struct itimerval limit = {{0, 0}, {1, 0}};
    dup2(provefix_report, 1);
    dup2(provefix_report, 2);
    while (time(NULL) < deadline && read(inputs, &size, sizeof size) == sizeof size) {
        unsigned char *data = (unsigned char *)malloc(size);
        if (read(inputs, data, size) != (long)size) break;
        provefix_write("\n@input\n");
        provefix_notes = 0;
        setitimer(ITIMER_PROF, &limit, NULL);
        entry(data, size);
        fflush(stdout);
        provefix_write("\n@done\n");
        free(data);
    }
    lseek(inputs, 0, SEEK_END);
    _exit(0);
}

static int provefix_serve(int (*entry)(const unsigned char *, size_t)) {
    int inputs, status, faults, hangs = 0;
    off_t size;
    time_t deadline = time(NULL) + PROVEFIX_MOST_SECONDS;
    if (provefix_report >= 0 || !getenv("PROVEFIX_INPUTS")) return 0;
    provefix_report = open(getenv("PROVEFIX_REPORT"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    inputs = open(getenv("PROVEFIX_INPUTS"), O_RDONLY);
    size = lseek(inputs, 0, SEEK_END);
    lseek(inputs, 0, SEEK_SET);
    for (faults = atoi(getenv("PROVEFIX_FAULTS")); faults > 0 && hangs < PROVEFIX_MOST_HANGS; faults--) {
        pid_t child = fork();
        if (child == 0) provefix_feed(entry, inputs, deadline);
        if (child < 0 || waitpid(child, &status, 0) < 0) break;
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF) {
            provefix_write("\n@hung\n");
            hangs++;
        } else if (WIFEXITED(status)) {
            provefix_write("\n@quit\n");
        }
        if (lseek(inputs, 0, SEEK_CUR) == size) break;
    }
    _exit(0);
}
