/* The values of enums. A name has no quotes there and may hold any punctuation, so the text is matched with
 * what the printer makes of each member's name. */
#include "cli/ddl/parse/parser.h"
#include "cli/text/escape.h"
#include "core/base/checked.h"

#include <stdlib.h>

typedef struct enum_spelling {
    const char *bytes;
    size_t length;
    const h5q_member *member; /* NULL if several members are spelled so */
} enum_spelling;

static int by_bytes(const void *a, const void *b) {
    const enum_spelling *x = a, *y = b;
    int order = memcmp(x->bytes, y->bytes, h5q_min(x->length, y->length));
    return order ? order : h5q_compare(x->length, y->length);
}

/* The ways to write a name: as h5dump does, as `dump --utf8` does, and in quotes as the grammar of DDL has
 * it. */
enum { AS_H5DUMP, AS_UTF8, IN_QUOTES, WAYS };

/* Spaces around a name cannot be told from those between values. */
static enum_spelling spell(h5q_arena *arena, const h5q_member *member, size_t way) {
    h5q_textbuf printed = {0};
    if (way == IN_QUOTES)
        h5q_text_printf(&printed, "\"%s\"", member->name);
    else
        append_enum_name(&printed, member->name, way == AS_UTF8 ? KEEP_UTF8 : ESCAPE_FEW);
    while (printed.size && printed.data[printed.size - 1] == ' ') printed.size--;
    size_t start = gap_length(h5q_text_string(&printed), false), length = printed.size - start;
    enum_spelling spelling = {arena_bytes(arena, printed.data + start, length), length, member};
    h5q_text_free(&printed);
    return spelling;
}

void list_enum_spellings(parser *p, h5q_arena *arena, parsed_type *t) {
    size_t count = WAYS * t->type.member_count;
    enum_spelling *all = arena_items(arena, count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i] = spell(arena, &t->members[i / WAYS], i % WAYS);
        p->has_hash_names |= all[i].bytes[0] == '#';
    }
    qsort(all, count, sizeof *all, by_bytes);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        t->longest_spelling = h5q_max(t->longest_spelling, all[i].length);
        if (kept == 0 || by_bytes(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
        else if (all[kept - 1].member != all[i].member)
            all[kept - 1].member = NULL;
    }
    t->spellings = all;
    t->spelling_count = kept;
}

/* A comment needs a space before it, since one member may be named "C" and another "C#". */
static bool can_follow_value(const scanner *s, const char *after) {
    char next = after[gap_length(after, !s->keeps_hashes && *after != '#')];
    return next == ',' || next == ']' || next == ')' || next == '}';
}

void parse_enum_value(scanner *s, const parsed_type *t, uint8_t *out) {
    text_position at = scan_position(s);
    size_t longest = h5q_min(t->longest_spelling, LONGEST_LOOKAHEAD - LOOKAHEAD);
    scan_look_ahead(s, longest + LOOKAHEAD);
    if (s->failed) return;

    const enum_spelling *found = NULL;
    for (size_t length = 1; length <= longest && length <= (size_t)(s->end - s->at); length++) {
        if (!can_follow_value(s, s->at + length)) continue;
        enum_spelling key = {s->at, length, NULL};
        const enum_spelling *match = bsearch(&key, t->spellings, t->spelling_count, sizeof key, by_bytes);
        if (match && (found || !match->member)) {
            scan_fail(s, at, "expected the name of one member of the enum, but this text fits several");
            return;
        }
        if (match) found = match;
    }
    if (found) {
        memcpy(out, found->member->value, t->type.size);
        scan_advance(s, found->length);
        return;
    }
    /* A value that has no name is printed as its bytes. */
    uint8_t byte;
    if (strncmp(s->at, "0x", 2) == 0 || (hex_byte_at(s->at, &byte) && s->at[2] == ':'))
        parse_hex_element(s, &t->type, out);
    else
        scan_expected(s, "the name of a member of the enum");
}
