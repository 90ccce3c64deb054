#include "core/edit/undo.h"

#include "core/edit/allocator.h"

#include <stdlib.h>

enum { PIECE_BYTES = 1 << 20 };

static bool start(h5q_undo *undo, const char *file_name, h5q_error *err) {
    const char *slash = strrchr(file_name, '/'), *temporary = getenv("TMPDIR");
    undo->folder = (h5q_new_file){.descriptor = -1};
    undo->folder.folder = slash ? h5q_format(err, "%.*s/.", (int)(slash - file_name), file_name)
                                : h5q_format(err, "%s", temporary ? temporary : "/tmp");
    if (undo->folder.folder) undo->spool = h5q_new_spool(&undo->folder, true);
    return undo->folder.folder;
}

static bool save_piece(h5q_undo *undo, h5q_pages *pages, h5q_extent piece, h5q_error *err) {
    uint64_t place = undo->spool.size;
    uint8_t *bytes = h5q_buffer_reserve(&undo->buffer, piece.size, err);
    h5q_extent *noted = NULL;
    if (bytes && h5q_read_pages(pages, piece.offset, bytes, piece.size, err) &&
        h5q_spool_append(&undo->spool, bytes, piece.size, &place, err))
        noted = h5q_vector_push(&undo->extents, sizeof *noted, err);
    if (!noted) {
        undo->spool.size = place;
        return false;
    }
    *noted = piece;
    h5q_add_to_set(&undo->saved, piece); /* without memory it is saved again, and the first copy wins */
    return true;
}

bool h5q_save_old_values(h5q_undo *undo, h5q_pages *pages, const char *file_name, h5q_extent extent,
                         h5q_error *err) {
    if (!undo->folder.folder && !start(undo, file_name, err)) return false;
    for (uint64_t at = extent.offset, end = h5q_extent_end(extent); at < end;) {
        h5q_extent next = h5q_next_in_set(&undo->saved, at, 1);
        if (next.size && next.offset <= at) {
            at = h5q_extent_end(next);
            continue;
        }
        h5q_extent piece = {at, h5q_min((next.size ? h5q_min(next.offset, end) : end) - at, PIECE_BYTES)};
        if (!save_piece(undo, pages, piece, err)) return false;
        at += piece.size;
    }
    return true;
}

bool h5q_restore_old_values(h5q_undo *undo, h5q_pages *pages, h5q_error *err) {
    const h5q_extent *extents = undo->extents.items;
    uint64_t place = undo->spool.size;
    for (size_t i = undo->extents.count; i--;) {
        place -= extents[i].size;
        if (!h5q_buffer_reserve(&undo->buffer, extents[i].size, err) ||
            !h5q_spool_read(&undo->spool, place, undo->buffer.data, extents[i].size, err) ||
            !h5q_write_raw(pages, extents[i].offset, undo->buffer.data, extents[i].size, err))
            return false;
    }
    return h5q_write_out(pages, err);
}

void h5q_forget_old_values(h5q_undo *undo) {
    if (!undo->folder.folder) return;
    h5q_clear_set(&undo->saved);
    h5q_vector_free(&undo->extents);
    h5q_free_spool(&undo->spool);
    h5q_buffer_free(&undo->buffer);
    free(undo->folder.folder);
    *undo = (h5q_undo){0};
}
