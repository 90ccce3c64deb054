#include "testing.h"

#include <stdio.h>

h5q_file *open_fixture(const char *name, const h5q_options *options) {
    char path[4096];
    snprintf(path, sizeof path, "%s%s", FIXTURES, name);
    h5q_error error;
    h5q_file *file = h5q_open(path, options, &error);
    if (!file) fail_msg("%s: %s", name, error.what);
    return file;
}

h5q_object *open_object(h5q_file *file, const char *path) {
    h5q_error error;
    h5q_object *object = h5q_open_object(file, path, &error);
    if (!object) fail_msg("%s: %s", path, error.what);
    return object;
}

/* SplitMix64. */
uint64_t next_random(uint64_t *seed) {
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}
