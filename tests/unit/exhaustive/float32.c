/* Every float32 through both of our %g kernels and the C library's. It takes minutes, so it is not among
 * the tests. */
#include "cli/text/number/number_cells.h"
#include "core/base/parallel.h"

#include <stdio.h>
#include <string.h>

enum { BATCH = 1 << 12, ROOM = BATCH * LONGEST_NUMBER_CELL + NUMBER_CELLS_SLACK };

static bool matches(number_cells_fn *cells, const uint32_t *bits, const char *expected) {
    char actual[ROOM];
    uint32_t starts[BATCH];
    actual[cells((const uint8_t *)bits, sizeof *bits, BATCH, actual, 0, starts)] = '\0';
    if (strcmp(actual, expected) == 0) return true;
    printf("a difference in the %d floats from the bits %08x\n", BATCH, (unsigned)bits[0]);
    return false;
}

static bool check_batch(void *context, uint64_t batch, unsigned slot) {
    (void)context, (void)slot;
    uint32_t bits[BATCH];
    char expected[ROOM], *end = expected;
    for (uint32_t i = 0; i < BATCH; i++) {
        union {
            uint32_t bits;
            float value;
        } x = {bits[i] = (uint32_t)batch * BATCH + i};
        end += snprintf(end, LONGEST_NUMBER_CELL, " %g,", x.value);
    }
    return matches(portable_number_cells(H5Q_FLOAT32), bits, expected) &&
           matches(number_cells_for(H5Q_FLOAT32), bits, expected);
}

int main(void) {
    if (!h5q_run_tasks(h5q_usable_cores(), (UINT64_C(1) << 32) / BATCH, check_batch, NULL)) return 1;
    puts("all 4294967296 floats match");
    return 0;
}
