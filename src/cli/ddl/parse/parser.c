#include "cli/ddl/parse/parser.h"

#include "cli/text/memory.h"

void *arena_items(h5q_arena *arena, size_t count, size_t size) {
    h5q_error error;
    void *items = h5q_arena_array(arena, count, size, h5q_clear(&error));
    if (!items) out_of_memory();
    return items;
}

void *arena_bytes(h5q_arena *arena, const void *bytes, size_t size) {
    h5q_error error;
    void *copy = h5q_arena_copy(arena, bytes, size, h5q_clear(&error));
    if (!copy) out_of_memory();
    return copy;
}

uint8_t *append_zeros(h5q_textbuf *t, size_t size) {
    uint8_t *zeros = memset(must_reserve(t, size), 0, size);
    t->size += size;
    return zeros;
}

const char *parse_name(parser *p, h5q_arena *arena) {
    const char *name = scan_name(p->scanner, &p->word);
    return arena_bytes(arena, name, p->word.size);
}

bool is_beyond_ascii(const char *name) {
    for (; *name; name++)
        if ((unsigned char)*name > 0x7f) return true;
    return false;
}

void parse_id_and_comment(parser *p, node *object) {
    scanner *s = p->scanner;
    if (scan_accept_word(s, "OBJECTID")) skip_block(s);
    if (object && scan_accept_word(s, "COMMENT")) {
        object->comment = parse_name(p, &p->arena);
        scan_accept(s, ';');
    }
}

bool check_written(parser *p, text_position at, h5q_status status) {
    return status == H5Q_OK || scan_fail_to_write(p->scanner, at, &p->error);
}

bool is_first_warning(bool *flag) {
    bool is_first = !*flag;
    *flag = true;
    return is_first;
}
