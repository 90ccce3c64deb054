#include "read/scratch.h"

void h5q_reset_scratch(h5q_scratch *scratch, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        h5q_close_index(scratch[i].index);
        scratch[i].index = NULL;
        scratch[i].chunk.data = NULL;
    }
}

void h5q_free_scratch(h5q_scratch *scratch, unsigned count) {
    h5q_reset_scratch(scratch, count);
    for (unsigned i = 0; i < count; i++) {
        h5q_buffer_free(&scratch[i].stored);
        h5q_free_decoder(&scratch[i].decoder);
    }
}
