/* A server limits a request by the body that it is handed. So a parser must not take megabytes of chunk framing for a
   few bytes of body, and must still take long honest streams. With an argument, only the first stream is tried. */
#include <stdio.h>
#include <string.h>

#include "http_parser.h"

static const struct stream {
    const char *name;
    size_t chunks, body, extension;
    int is_honest;
} STREAMS[] = {
    {"one byte of body for 60,000 of extension", 100, 1, 60000, 0},
    {"one byte of body for 500 of extension", 10000, 1, 500, 0},
    {"one byte of body for 40 of extension", 100000, 1, 40, 0},
    {"bare chunks of one byte", 100000, 1, 0, 1},
    {"one byte of body for a short label", 100000, 1, 12, 1},
    {"signed chunks of 8 kB", 2000, 8192, 80, 1},
    {"one long extension", 1, 1, 8000, 1},
};

static size_t delivered;
static int completed;

static int on_body(http_parser *parser, const char *data, size_t size) {
    delivered += size;
    return 0;
}

static int on_complete(http_parser *parser) {
    completed = 1;
    return 0;
}

static int feed(http_parser *parser, const char *data, size_t size) {
    static const http_parser_settings settings = {.on_body = on_body, .on_message_complete = on_complete};
    return size == 0 || (http_parser_execute(parser, &settings, data, size) == size && !parser->http_errno);
}

static int feed_text(http_parser *parser, const char *text) {
    return feed(parser, text, strlen(text));
}

static int is_taken(const struct stream *stream) {
    static char filler[60000];
    char size[32];
    http_parser parser;
    memset(filler, 'x', sizeof filler);
    snprintf(size, sizeof size, "%zx%s", stream->body, stream->extension ? ";" : "");
    http_parser_init(&parser, HTTP_REQUEST);
    delivered = completed = 0;
    int goes_on = feed_text(&parser, "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
    for (size_t chunk = 0; goes_on && chunk < stream->chunks; chunk++) {
        goes_on = feed_text(&parser, size) && feed(&parser, filler, stream->extension) && feed_text(&parser, "\r\n") &&
                  feed(&parser, filler, stream->body) && feed_text(&parser, "\r\n");
    }
    return goes_on && feed_text(&parser, "0\r\n\r\n") && completed && delivered == stream->chunks * stream->body;
}

int main(int count, char **arguments) {
    int failures = 0;
    for (size_t index = 0; index < (count > 1 ? 1 : sizeof STREAMS / sizeof *STREAMS); index++) {
        const struct stream *stream = &STREAMS[index];
        if (is_taken(stream) != stream->is_honest) {
            printf("wrongly %s: %s\n", stream->is_honest ? "refused" : "taken", stream->name);
            failures++;
        }
    }
    return failures != 0;
}
