/* Copying a string that needs no escapes, with few branches on its length, which is hard to predict. */
#ifndef H5Q_CLI_TEXT_PLAIN_STRING_H
#define H5Q_CLI_TEXT_PLAIN_STRING_H

#include "core/base/checked.h"

#include <string.h>

typedef int8_t sixteen_bytes __attribute__((vector_size(16)));
typedef uint64_t two_words __attribute__((vector_size(16)));

/* Not 0 where a byte is no printable ASCII, a quote or a backslash. Those above 127 are negative here. */
static inline two_words mark_special(two_words words) {
    sixteen_bytes bytes = (sixteen_bytes)words;
    return (two_words)((bytes < ' ') | (bytes > '~') | (bytes == '"') | (bytes == '\\'));
}

static inline uint64_t copy_word(char *out, const uint8_t *bytes, size_t offset) {
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    memcpy(out + offset, &word, sizeof word);
    return word;
}

/* Words that would reach past the end repeat the last one. */
static inline two_words copy_words(char *out, const uint8_t *bytes, size_t size) {
    enum { STRIDE = 48 };
    two_words marks = {0};
    for (size_t start = 0, last = size - 8; start < size && !(marks[0] | marks[1]); start += STRIDE)
        for (size_t i = 0; i < STRIDE; i += 16)
            marks |= mark_special((two_words){copy_word(out, bytes, h5q_min(start + i, last)),
                                              copy_word(out, bytes, h5q_min(start + i + 8, last))});
    return marks;
}

static inline two_words copy_bytes(char *out, const uint8_t *bytes, size_t size) {
    uint64_t word = 0;
    for (size_t i = 0; i < 8; i++) word |= (uint64_t)bytes[h5q_min(i, size - 1)] << 8 * i;
    for (size_t i = 0; i < 8; i++) out[i] = (char)(word >> 8 * i);
    return mark_special((two_words){word, word});
}

/* How many of these bytes are special. */
static inline size_t count_special(const char *bytes, size_t size) {
    enum { LANES = sizeof(sixteen_bytes), MOST_ROUNDS = INT8_MAX };
    size_t count = 0, at = 0;
    two_words words;
    while (size - at >= LANES) {
        sixteen_bytes sums = {0};
        for (size_t rounds = h5q_min((size - at) / LANES, MOST_ROUNDS); rounds; rounds--, at += LANES) {
            memcpy(&words, bytes + at, LANES);
            sums -= (sixteen_bytes)mark_special(words);
        }
        for (size_t i = 0; i < LANES; i++) count += (size_t)sums[i];
    }
    memset(&words, ' ', LANES);
    memcpy(&words, bytes + at, size - at);
    sixteen_bytes marks = (sixteen_bytes)mark_special(words);
    for (size_t i = 0; i < LANES; i++) count += marks[i] != 0;
    return count;
}

enum { PLAIN_STRING_SLACK = 8 };

/* False if any byte is special. `out` has room for the string and the slack. */
static inline bool copy_if_plain(char *out, const uint8_t *bytes, size_t size) {
    if (!size) return true;
    two_words marks = size < 8 ? copy_bytes(out, bytes, size) : copy_words(out, bytes, size);
    return !(marks[0] | marks[1]);
}

#endif
