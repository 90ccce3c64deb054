/* A file under edit. docs/editing.md says what it promises, and docs/architecture.md how it keeps that.
 *
 * A change is first made in memory, to an h5q_edited object and to the trees and heaps that hang off it. To
 * "settle" an object is to encode those into the store, where the reader finds them. A block that the last
 * commit needs is never overwritten: its new bytes go to a fresh block, and its parent changes in turn. That
 * ends at the header of an object or of a fractal heap, which cannot move. A commit writes those in place,
 * and each such write is called a "switch". */
#ifndef H5Q_CORE_EDIT_EDITOR_H
#define H5Q_CORE_EDIT_EDITOR_H

#include "core/edit/allocator.h"
#include "core/edit/chunk_cache.h"
#include "core/edit/collections.h"
#include "core/edit/media.h"
#include "core/edit/pages.h"
#include "core/edit/undo.h"
#include "core/model/object.h"
#include "core/read/editing.h"
#include "core/write/declare.h"

typedef struct h5q_editor h5q_editor;
typedef struct h5q_edited h5q_edited;

/* The sibling pointer of a node that the last commit needs. Only writers use it, so it is set last of all. */
typedef struct {
    uint64_t address, sibling;
} h5q_sibling_change;

typedef enum { H5Q_NOT_AUDITED, H5Q_TRUSTED, H5Q_DISTRUSTED } h5q_trust;

struct h5q_editor {
    h5q_edit_hooks hooks; /* first, so that the reader's pointer is the editor's */
    h5q_file *file;
    h5q_address_space *space;
    h5q_edit_options options;
    h5q_object *root;
    h5q_local_medium *local; /* or NULL */
    h5q_memory_medium memory;
    h5q_pages pages;
    h5q_allocator allocator;

    /* Whose turn it is; see turns.c. The lock also guards `objects` and their handles. */
    h5q_lock lock;
    unsigned readers, waiters;
    unsigned readers_fork_count; /* of the process whose threads those are */
    bool has_writer;
    pthread_t writer;
    bool is_mid_change; /* a failure now would leave the structures in memory inconsistent */
    h5q_error failure;  /* the one that did; every call repeats it until the changes are abandoned */

    h5q_map objects;           /* from an address to its h5q_edited */
    h5q_vector changed;        /* of pointers: the objects that have changed since the last commit */
    size_t unretired;          /* the first so many of those were not fit to be retired */
    h5q_vector unsettled;      /* of pointers: those that the store lags behind */
    h5q_vector unlinked;       /* of addresses: the objects that may have to be deleted */
    h5q_map touched;           /* the addresses of all objects that this opening has changed */
    size_t commits_of_objects; /* since the unchanged ones were last unloaded */
    size_t node_bytes;         /* that the nodes of all trees take in memory */
    h5q_vector siblings;       /* of h5q_sibling_change */
    h5q_chunk_cache chunks;
    h5q_open_collections collections;
    h5q_undo undo;

    h5q_arena
        group_paths; /* with `groups`, the groups that paths have led to since a link was last removed */
    h5q_map groups;
    h5q_arena type_arena; /* with `types`, for h5q_declare_type */
    h5q_map types, memory_types;
    h5q_image scratch, body, found, header; /* for the steps of one call */
    h5q_buffer piece;

    /* The file as the last commit left it. */
    uint64_t recorded_end;  /* the address that the superblock gives as the end */
    uint64_t stored_size;   /* of the medium */
    uint64_t first_end;     /* of the blocks that the file had when it was opened */
    uint64_t old_end;       /* of those that remain */
    uint64_t first_moved;   /* while closing, blocks from this address on are moved down */
    h5q_extent hole_list;   /* the one that the file came with, until a commit has made it void */
    bool is_hole_list_void; /* in the store */
    h5q_trust trust;        /* whether the pointers that were found in the file may be released */
    h5q_error distrust;     /* why not */
    bool is_marked_open;    /* by a writer that died */
    bool is_unflushed;      /* the file is new, and holds nothing yet that a sync would protect */
    bool replaces;          /* another file, once it is committed */
    bool has_written;       /* a commit, or perhaps the holes' bytes */
    bool was_abandoned;     /* and nothing has changed since */
    bool is_stranded;       /* a commit has failed, and so has taking it back */
};

/* ---- turns.c ---- */

/* Every public call that changes a file lies between these two. The first returns NULL on failure. `object`
 * is one of the file's. */
h5q_editor *h5q_begin_edit(const h5q_object *object, h5q_error *err);
h5q_status h5q_end_edit(h5q_editor *editor, h5q_error *err);
/* As the first, but also after a failure half way through a change. */
h5q_editor *h5q_take_turn(const h5q_file *file, h5q_error *err);

void h5q_set_reading_hooks(h5q_editor *editor);

/* A change that cannot stop half way lies between these two. They nest, and the second passes on `succeeded`.
 */
static inline bool h5q_begin_change(h5q_editor *editor) {
    bool was_mid_change = editor->is_mid_change;
    editor->is_mid_change = true;
    return was_mid_change;
}

static inline bool h5q_end_change(h5q_editor *editor, bool was_mid_change, bool succeeded) {
    if (succeeded) editor->is_mid_change = was_mid_change;
    return succeeded;
}

/* ---- Blocks ---- */

/* An image for this file, emptied. */
static inline h5q_image *h5q_reuse_image(const h5q_editor *editor, h5q_image *image, h5q_error *err) {
    image->size = 0;
    image->origin = 0;
    image->err = err;
    image->offset_size = editor->space->info.offset_size;
    image->length_size = editor->space->info.length_size;
    return image;
}

static inline bool h5q_write_block(h5q_editor *editor, uint64_t address, h5q_span bytes, h5q_error *err) {
    return h5q_ok(err) && h5q_write_pages(&editor->pages, h5q_offset_of(editor->space, address), bytes.data,
                                          bytes.size, err);
}

/* Make `*address` that of a fresh block of metadata, unless it is one. It may be undefined. */
bool h5q_make_fresh(h5q_editor *editor, uint64_t *address, uint64_t size, h5q_error *err);

/* What cannot be read cannot be released, which wastes space and harms nothing. Clear such a failure, and
 * return true unless it is one of memory or of the medium. */
static inline bool h5q_pass_over_damage(h5q_error *err) {
    if (err->code != H5Q_NOMEM && err->code != H5Q_IO) h5q_clear(err);
    return h5q_ok(err);
}

/* ---- audit.c ---- */

/* Whether the pointers that have no checksum may be believed. If one is wrong, releasing its block would
 * destroy another's. */
bool h5q_trusts_pointers(h5q_editor *editor);
/* Release a block that such a pointer leads to, unless that is too great a risk. */
void h5q_release_if_trusted(h5q_editor *editor, h5q_extent block, h5q_content content);
/* Fail unless all structures of the file are sound. */
bool h5q_check_is_sound(h5q_editor *editor, h5q_error *err);

/* Notes the blocks that the reader loads between these two calls, each once. Release `blocks` afterwards. */
typedef struct {
    h5q_claims claims;
    h5q_address_space *space;
    h5q_vector blocks;
    h5q_error failure; /* for want of memory, some blocks are missing */
} h5q_block_notes;

void h5q_start_noting_blocks(h5q_block_notes *notes, h5q_address_space *space);
void h5q_stop_noting_blocks(h5q_block_notes *notes);
/* The one that ends last. Its offset is an address, and is undefined if there is none. */
h5q_extent h5q_last_noted_block(const h5q_block_notes *notes);
/* Release those blocks, and the vector. */
void h5q_release_noted_blocks(h5q_editor *editor, h5q_block_notes *notes);

/* ---- commit.c and compact.c ---- */

/* Before any change: make sure that the list of holes does not outlive the next commit. */
bool h5q_void_hole_list(h5q_editor *editor, h5q_error *err);
/* `is_closing` leaves it to the caller to secure a new file. */
bool h5q_commit(h5q_editor *editor, bool is_closing, h5q_error *err);
/* Sync a file that was created, unless it is being closed, and let it replace the one before it. */
bool h5q_secure_new_file(h5q_editor *editor, bool is_closing, h5q_error *err);
bool h5q_abandon_changes(h5q_editor *editor, h5q_error *err);
/* Put into `out` the superblock as it would be with this end. */
bool h5q_encode_revised_superblock(h5q_editor *editor, uint64_t end, h5q_image *out);

/* Call it when blocks have become holes, as those may be the last that the file was opened with. */
void h5q_lower_old_end(h5q_editor *editor);
/* Where the file must end for the list of holes to fit after its last block. */
uint64_t h5q_end_with_hole_list(const h5q_editor *editor);
/* The last commit, and those that give back space. */
bool h5q_commit_for_closing(h5q_editor *editor, h5q_error *err);

/* ---- objects.c ---- */

/* A checked copy of a type that describes elements in memory. It lives as long as the editor. */
const h5q_type *h5q_checked_memory_type(h5q_editor *editor, const h5q_type *given, h5q_error *err);

#endif
