#include "cli/catalog.h"

#include "text/reference_text.h"

#include <stdlib.h>

struct catalog {
    h5q_order order;
    bool descending;
};

catalog *new_catalog(h5q_order order, bool descending) {
    catalog *c = must_allocate(1, sizeof *c);
    *c = (catalog){order, descending};
    return c;
}

void free_catalog(catalog *c) {
    free(c);
}

bool append_path(catalog *c, h5q_file *file, uint64_t address, text *out) {
    return append_indexed_path(out, paths_in_order(file, c->order, c->descending), address);
}

bool has_aliases(catalog *c, h5q_file *file) {
    return h5q_has_aliases(paths_in_order(file, c->order, c->descending));
}

bool may_be_lost(catalog *c, h5q_file *file, h5q_error *cause) {
    return may_hide_target(paths_in_order(file, c->order, c->descending), cause);
}

uint64_t unnamed_type(catalog *c, h5q_file *file, size_t index) {
    return h5q_unnamed_type(paths_in_order(file, c->order, c->descending), index);
}
