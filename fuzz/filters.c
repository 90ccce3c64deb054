/* Fuzz the filter decoders. An input is the filter's id (2 bytes), the size of the chunk (2), a count of
 * parameters (1), the parameters (4 each), and the stored bytes. */
#include "core/base/checksum.h"
#include "core/filter/pipeline.h"

#include <stdlib.h>

/* Any other id would start a search for plugins. */
static bool is_builtin(unsigned wanted) {
    unsigned id;
    for (size_t i = 0; h5q_builtin_filter(i, &id); i++)
        if (id == wanted) return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    h5q_error err;
    h5q_cursor c = {.bytes = bytes, .size = size, .what = "input", .err = h5q_clear(&err)};
    uint32_t values[UINT8_MAX];
    h5q_filter filter = {.id = h5q_u16(&c), .name = "", .values = values};
    h5q_encoded encoded = {.size = h5q_u16(&c)};
    filter.value_count = h5q_u8(&c);
    for (size_t i = 0; i < filter.value_count; i++) values[i] = h5q_u32(&c);
    if (!h5q_ok(&err) || !is_builtin(filter.id)) return 0;
    encoded.bytes = (h5q_span){bytes + c.position, h5q_left(&c)};

    h5q_decoder decoder = {0};
    h5q_span plain = h5q_decode(&decoder, &(h5q_pipeline){.filters = &filter, .count = 1}, &encoded, &err);
    if (h5q_ok(&err)) {
        if (plain.size > h5q_max(encoded.size, encoded.bytes.size)) abort();
        h5q_lookup3(plain.data, plain.size); /* touches every byte */
    }
    h5q_free_decoder(&decoder);
    return 0;
}
