/* Every float32 through our %g and the C library's. It takes minutes, so it is not among the tests. */
#include "base/parallel.h"
#include "text/general.h"

#include <stdio.h>
#include <string.h>

enum { BATCH = 1 << 16 };

static bool check_batch(void *context, uint64_t batch, unsigned slot) {
    (void)context, (void)slot;
    for (uint32_t i = 0; i < BATCH; i++) {
        union {
            uint32_t bits;
            float value;
        } x = {(uint32_t)batch * BATCH + i};
        char ours[GENERAL_ROOM], theirs[GENERAL_ROOM];
        *put_general(ours, x.value) = '\0';
        snprintf(theirs, sizeof theirs, "%g", x.value);
        if (strcmp(ours, theirs) == 0) continue;
        printf("%a gives %s, not %s\n", x.value, ours, theirs);
        return false;
    }
    return true;
}

int main(void) {
    if (!h5q_run_tasks(h5q_usable_cores(), (UINT64_C(1) << 32) / BATCH, check_batch, NULL)) return 1;
    puts("all 4294967296 floats match");
    return 0;
}
