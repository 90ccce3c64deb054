#include "toolkit/recover/guess.h"

#include "core/base/muting.h"
#include "core/format/extension.h"
#include "core/format/fragments.h"
#include "core/format/message/dataspace.h"
#include "core/format/message/layout.h"
#include "core/format/superblock.h"
#include "core/format/symbol_node.h"

enum { SAMPLED_MARKS = 64, SAMPLED_LINKS = 16, LARGEST_SAMPLED_HEADER = 16 << 20 };

/* How well a guess fits. An address is a hit if it leads to the kind of structure that it should. */
typedef struct {
    int64_t hits, misses;
    int64_t headers, shapes; /* that could be read */
} score;

typedef struct {
    const h5q_address_space *space;
    const h5q_vector *marks;
    score score;
    h5q_error *err;
} trial;

static bool has_mark(const trial *t, uint64_t offset, h5q_mark_kind kind) {
    size_t index = h5q_first_mark_from(t->marks, offset);
    return index < t->marks->count && h5q_mark_at(t->marks, index)->offset == offset &&
           h5q_mark_at(t->marks, index)->kind == kind;
}

static void try_address(trial *t, uint64_t address, h5q_mark_kind kind) {
    if (has_mark(t, h5q_offset_of(t->space, address), kind))
        t->score.hits++;
    else if (h5q_bytes_from(t->space, address))
        t->score.misses++;
}

/* Values mostly end where the file does or another structure starts, and never cover a header. */
static void try_values(trial *t, uint64_t address, uint64_t size) {
    uint64_t start = h5q_offset_of(t->space, address), end = h5q_add(start, size);
    size_t next = h5q_first_mark_from(t->marks, start);
    uint64_t limit = next < t->marks->count ? h5q_mark_at(t->marks, next)->offset : t->space->info.size;
    if (size && end == limit) t->score.hits++;
    if (end > limit && has_mark(t, limit, H5Q_MARK_HEADER)) t->score.misses++;
}

static void try_layout(trial *t, const h5q_header *header) {
    h5q_error ignored;
    h5q_cursor c;
    h5q_layout_message layout;
    if (!h5q_find_message(header, H5Q_MESSAGE_LAYOUT, &c, h5q_clear(&ignored)) ||
        !h5q_decode_layout(&c, header->arena, &layout) || layout.address == H5Q_NO_ADDRESS)
        return;
    if (layout.kind == H5Q_CONTIGUOUS && layout.has_size) try_values(t, layout.address, layout.size);
    if (layout.kind != H5Q_CHUNKED) return;
    if (layout.index == H5Q_INDEX_BTREE1) try_address(t, layout.address, H5Q_MARK_CHUNK_TREE);
}

/* Under a wrong size of lengths, a dataspace overruns its message or leaves much of it over. */
static void try_dataspace(trial *t, const h5q_header *header) {
    h5q_error ignored;
    h5q_cursor c;
    h5q_shape shape;
    if (!h5q_find_message(header, H5Q_MESSAGE_DATASPACE, &c, h5q_clear(&ignored)) ||
        !h5q_decode_dataspace(t->space, &c, header->arena, &shape))
        return;
    t->score.shapes += h5q_left(&c) < (header->version == 1 ? H5Q_HEADER_1_ALIGNMENT : 1);
}

static void try_links(trial *t, const h5q_header *header) {
    h5q_error ignored;
    h5q_entries links = {.arena = {.budget = LARGEST_SAMPLED_HEADER}};
    h5q_collect_links(header, &links, h5q_clear(&ignored));
    for (size_t i = 0; i < links.items.count && i < SAMPLED_LINKS; i++) {
        const h5q_entry *link = &((const h5q_item *)links.items.items)[i].entry;
        if (link->link == H5Q_HARD_LINK) try_address(t, link->address, H5Q_MARK_HEADER);
    }
    h5q_free_entries(&links);
}

static void try_header(trial *t, uint64_t address) {
    h5q_arena arena = {.budget = LARGEST_SAMPLED_HEADER};
    h5q_header header;
    h5q_error ignored;
    if (h5q_read_header(t->space, address, &arena, &header, h5q_clear(&ignored))) {
        t->score.headers++;
        if (header.first[H5Q_MESSAGE_CONTINUATION] && !header.loss && header.version == 2) t->score.hits++;
        if (h5q_header_is_group(&header)) try_links(t, &header);
        try_dataspace(t, &header);
        try_layout(t, &header);
    }
    h5q_arena_free(&arena);
}

static void try_symbol_node(trial *t, uint64_t address) {
    h5q_vector symbols = {0};
    h5q_read_symbol_node(t->space, address, &symbols, t->err);
    for (size_t i = 0; i < symbols.count && i < SAMPLED_LINKS; i++)
        try_address(t, ((const h5q_symbol *)symbols.items)[i].address, H5Q_MARK_HEADER);
    h5q_vector_free(&symbols);
}

static score try_guess(const h5q_address_space *space, const h5q_vector *marks, h5q_error *err) {
    trial t = {.space = space, .marks = marks, .err = err};
    for (size_t i = 0, sampled = 0; i < marks->count && sampled < SAMPLED_MARKS; i++) {
        const h5q_mark *m = h5q_mark_at(marks, i);
        if (m->offset < space->info.user_block) continue;
        if (m->kind == H5Q_MARK_HEADER) try_header(&t, m->offset - space->info.user_block);
        if (m->kind == H5Q_MARK_SYMBOL_NODE) try_symbol_node(&t, m->offset - space->info.user_block);
        sampled += m->kind == H5Q_MARK_HEADER || m->kind == H5Q_MARK_SYMBOL_NODE;
    }
    return t.score;
}

static uint64_t first_header_offset(const h5q_vector *marks) {
    for (size_t i = 0; i < marks->count; i++)
        if (h5q_mark_at(marks, i)->kind == H5Q_MARK_HEADER) return h5q_mark_at(marks, i)->offset;
    return 0;
}

typedef enum { OTHER_HEADER, GROUP_HEADER, EXTENSION_HEADER } header_role;

static header_role role_of(const h5q_address_space *space, uint64_t address) {
    static const h5q_message_type of_extension[] = {H5Q_MESSAGE_SHARED_TABLE, H5Q_MESSAGE_BTREE_K,
                                                    H5Q_MESSAGE_FILE_SPACE, H5Q_MESSAGE_CACHE_IMAGE};
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    h5q_error ignored;
    header_role role = OTHER_HEADER;
    if (h5q_read_header(space, address, &arena, &header, h5q_clear(&ignored))) {
        if (h5q_header_is_group(&header)) role = GROUP_HEADER;
        for (size_t i = 0; i < sizeof of_extension / sizeof *of_extension; i++)
            if (header.first[of_extension[i]]) role = EXTENSION_HEADER;
    }
    h5q_arena_free(&arena);
    return role;
}

static bool guess_superblock(h5q_address_space *space, const h5q_vector *marks, h5q_error *err) {
    static const unsigned widths[] = {8, 4, 2};
    enum { WIDTH_COUNT = sizeof widths / sizeof *widths };
    uint64_t first_header = first_header_offset(marks);
    h5q_address_space tried = *space;
    score best = {.hits = -1};
    for (uint64_t base = 0; base < first_header; base = h5q_max(2 * base, H5Q_SMALLEST_USER_BLOCK)) {
        for (unsigned i = 0; i < WIDTH_COUNT * WIDTH_COUNT; i++) {
            tried.info.user_block = base;
            tried.info.offset_size = widths[i / WIDTH_COUNT];
            tried.info.length_size = widths[i % WIDTH_COUNT];
            score result = try_guess(&tried, marks, err);
            /* A miss may only lead into the damage, but a hit is hardly chance. */
            if (result.hits + result.shapes <= best.hits + best.shapes) continue;
            best = result;
            *space = tried;
        }
    }
    /* Where bytes were inserted or removed, as by a transfer as text, every address misses. */
    if (!best.headers || (best.misses && !best.hits)) return false;

    uint64_t first = first_header - space->info.user_block;
    h5q_error ignored;
    if (role_of(space, first) == EXTENSION_HEADER && h5q_read_extension(space, first, h5q_clear(&ignored)))
        space->extension = first;
    return true;
}

/* Before version 1.8, libhdf5 made the root's heap and B-tree first, and its header after them. */
static bool owns_first_structure(const h5q_address_space *space, uint64_t address, uint64_t first_address) {
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    h5q_link_storage table;
    h5q_error ignored;
    bool owns = h5q_read_header(space, address, &arena, &header, h5q_clear(&ignored)) &&
                h5q_find_symbol_table(&header, &table) &&
                (table.tree == first_address || table.heap == first_address);
    h5q_arena_free(&arena);
    return owns;
}

/* libhdf5 puts the root, or else the extension, right after the superblock. If no root is found, an unknown
 * address becomes that usual one, by which the search can recognise the root's surviving structures. */
static void guess_root(h5q_address_space *space, const h5q_vector *marks) {
    enum { VERSION_1_EXTRA = 4, LARGEST_USUAL_EXTENSION = 128 };
    h5q_file_info *info = &space->info;
    uint64_t old_size = h5q_superblock_size(info, 0), new_size = h5q_superblock_size(info, 2);
    uint64_t first = H5Q_NO_ADDRESS; /* header, other than the extension */
    bool has_old_groups = false;
    for (size_t i = 0; i < marks->count; i++) {
        const h5q_mark *m = h5q_mark_at(marks, i);
        uint64_t address = m->offset - info->user_block;
        if (m->kind == H5Q_MARK_HEADER && address != space->extension) first = h5q_min(first, address);
        has_old_groups |= m->kind == H5Q_MARK_SYMBOL_NODE;
    }
    bool follows_superblock = first <= h5q_round_up(old_size + VERSION_1_EXTRA, H5Q_HEADER_1_ALIGNMENT) ||
                              (space->extension == new_size && first <= new_size + LARGEST_USUAL_EXTENSION) ||
                              owns_first_structure(space, first, old_size);
    uint64_t guesses[] = {follows_superblock ? first : H5Q_NO_ADDRESS, h5q_stated_root(space, 0),
                          h5q_stated_root(space, 2)};
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        if (role_of(space, guesses[i]) != GROUP_HEADER) continue;
        info->root_address = guesses[i];
        return;
    }
    if (info->root_address == H5Q_NO_ADDRESS) info->root_address = has_old_groups ? old_size : new_size;
}

bool h5q_guess_lost_parts(h5q_address_space *space, bool has_superblock, h5q_vector *marks,
                          h5q_progress *progress, h5q_error *err) {
    if (!h5q_find_marks(&(h5q_sweep){.store = space->store, .progress = progress, .err = err}, marks))
        return false;
    bool has_warned; /* of wrong guesses */
    bool *earlier = h5q_mute_warnings(&has_warned);
    bool is_hdf5 = has_superblock || guess_superblock(space, marks, err);
    if (is_hdf5) guess_root(space, marks);
    h5q_mute_warnings(earlier);
    return is_hdf5 && h5q_ok(err);
}
