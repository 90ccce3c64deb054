#include "core/edit/plain.h"

#include "core/edit/heap_values.h"
#include "core/model/external_file.h"
#include "core/type/number.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 256 << 10, /* that are packed at a time */
    /* Storage up to this size is copied at its first change in each commit, so that it changes all at once.
     */
    LARGEST_COPIED = 1 << 20,
    /* So is storage up to this size in which a kill could tear an element that lies in two pages. */
    LARGEST_COPIED_IF_MISALIGNED = 64 << 20
};

/* ---- In memory ---- */

typedef struct {
    const h5q_value_write *write;
    uint8_t *elements;
} tile_in_memory;

static bool pack_series(void *context, const h5q_series *series) {
    const tile_in_memory *tile = context;
    h5q_packer *packer = tile->write->packer;
    size_t size = packer->to_size;
    h5q_run last = h5q_run_of(series, series->count - 1);
    /* A column, or any other series of short runs, is copied in one loop. */
    if (series->count > 1 && series->to <= last.to && h5q_packed_already(packer, last.to, last.length)) {
        h5q_copy_spaced(packer->source + series->to * size, series->to_stride * size,
                        tile->elements + series->from * size, series->from_stride * size,
                        series->length * size, series->count);
        return true;
    }
    for (uint64_t i = 0; i < series->count; i++) {
        h5q_run run = h5q_run_of(series, i);
        if (!h5q_pack(packer, run.to, run.length, tile->elements + run.from * size, tile->write->err))
            return false;
    }
    return true;
}

bool h5q_pack_tile(const h5q_value_write *write, h5q_tile tile, uint8_t *elements) {
    return h5q_each_series(write->map, tile, pack_series, &(tile_in_memory){write, elements});
}

static h5q_tile whole_tile(const h5q_array *array) {
    return (h5q_tile){array->shape.rank, NULL, array->shape.dims};
}

/* The layout changes even if packing fails half way, since old heap objects have been released by then. */
bool h5q_write_compact_values(const h5q_value_write *write) {
    h5q_editor *editor = write->editor;
    h5q_layout_message layout = write->array->layout;
    layout.size = write->array->shape.elements * write->array->type->size;
    h5q_image *values = h5q_reuse_image(editor, &editor->body, write->err);
    h5q_put_bytes(values, layout.compact, layout.size);
    if (!h5q_ok(write->err)) return false;
    layout.compact = values->bytes;
    h5q_pack_tile(write, whole_tile(write->array), values->bytes);

    h5q_error failure;
    bool was_mid_change = h5q_begin_change(editor);
    if (!h5q_end_change(editor, was_mid_change,
                        h5q_set_layout(editor, write->object, &layout, h5q_clear(&failure))))
        *write->err = failure;
    return h5q_ok(write->err);
}

/* ---- Runs in a file ---- */

typedef struct run_writer {
    const h5q_value_write *write;
    bool (*read)(const struct run_writer *to, uint64_t position, uint8_t *bytes, size_t size);
    bool (*store)(const struct run_writer *to, uint64_t position, const uint8_t *bytes, size_t size);
    uint64_t offset;   /* of the block in our own file */
    bool is_in_place;  /* the last commit needs the block */
    bool is_undefined; /* the block holds nothing yet, and the write covers all of it */
    bool passes_cache; /* the runs at hand lie in more pages than the cache holds */
} run_writer;

static bool write_run(void *context, h5q_run run) {
    const run_writer *to = context;
    h5q_packer *packer = to->write->packer;
    h5q_error *err = to->write->err;
    size_t size = packer->to_size;
    const uint8_t *packed = h5q_packed_already(packer, run.to, run.length);
    if (packed) return to->store(to, run.from * size, packed, run.length * size);

    uint64_t most = h5q_min(run.length, h5q_divide_up(PIECE_BYTES, size));
    uint8_t *piece = h5q_buffer_reserve(&to->write->editor->piece, most * size, err);
    for (uint64_t done = 0; piece && done < run.length && h5q_ok(err); done += most) {
        size_t count = h5q_min(most, run.length - done);
        uint64_t position = (run.from + done) * size;
        if (packer->needs_old && to->is_undefined)
            memset(piece, 0, count * size);
        else if (packer->needs_old && !to->read(to, position, piece, count * size))
            return false;
        /* Once old heap objects have been released, the piece must be stored whatever else has failed. */
        if (h5q_pack(packer, run.to + done, count, piece, err) || to->write->array->type->indirect)
            to->store(to, position, piece, count * size);
    }
    return h5q_ok(err);
}

static bool read_own(const run_writer *to, uint64_t position, uint8_t *bytes, size_t size) {
    h5q_pages *pages = &to->write->editor->pages;
    return h5q_trim_pages(pages, to->write->err) &&
           h5q_read_pages(pages, to->offset + position, bytes, size, to->write->err);
}

static bool store_own(const run_writer *to, uint64_t position, const uint8_t *bytes, size_t size) {
    h5q_editor *editor = to->write->editor;
    h5q_error *err = to->write->err;
    h5q_extent where = {to->offset + position, size};
    if (to->write->array->type->indirect && !to->is_undefined) {
        h5q_error failure;
        bool was_mid_change = h5q_begin_change(editor);
        if (!h5q_end_change(editor, was_mid_change,
                            h5q_write_pages(&editor->pages, where.offset, bytes, size, h5q_clear(&failure))))
            *err = failure;
        return h5q_ok(err);
    }
    return h5q_ok(err) &&
           (!to->is_in_place ||
            h5q_save_old_values(&editor->undo, &editor->pages, editor->file->name, where, err)) &&
           (to->passes_cache ? h5q_write_through : h5q_write_raw)(&editor->pages, where.offset, bytes, size,
                                                                  err);
}

/* Whether it is faster to read the stretch that a series lies in, change it, and write it back. The cache of
 * pages is better for runs that lie far apart, as long as it can hold them all. */
static bool is_worth_rewriting(const run_writer *to, const h5q_series *series) {
    enum { FEWEST_RUNS = 8, CLOSE_BYTES = 128 };
    uint64_t step = series->from_stride * to->write->packer->to_size;
    return series->count >= FEWEST_RUNS && !to->write->array->type->indirect && !to->is_undefined &&
           (step <= CLOSE_BYTES || (step < H5Q_ATOMIC_PAGE && series->count * step > H5Q_PAGE_CACHE_BYTES));
}

static bool write_series(void *context, const h5q_series *series) {
    run_writer *to = context;
    h5q_error *err = to->write->err;
    size_t size = to->write->packer->to_size;
    to->passes_cache = series->from_stride * size >= H5Q_ATOMIC_PAGE &&
                       series->count > H5Q_PAGE_CACHE_BYTES / H5Q_ATOMIC_PAGE;
    if (!is_worth_rewriting(to, series)) {
        for (uint64_t i = 0; i < series->count; i++)
            if (!write_run(to, h5q_run_of(series, i))) return false;
        return true;
    }
    uint64_t most = PIECE_BYTES / (series->from_stride * size);
    tile_in_memory stretch = {to->write, h5q_buffer_reserve(&to->write->editor->piece, PIECE_BYTES, err)};
    for (uint64_t done = 0; stretch.elements && done < series->count; done += most) {
        h5q_run first = h5q_run_of(series, done);
        h5q_series part = {0,
                           first.to,
                           series->length,
                           h5q_min(most, series->count - done),
                           series->from_stride,
                           series->to_stride};
        size_t bytes = h5q_series_end(&part) * size;
        if (!read_own(to, first.from * size, stretch.elements, bytes) || !pack_series(&stretch, &part) ||
            !store_own(to, first.from * size, stretch.elements, bytes))
            return false;
    }
    return h5q_ok(err);
}

/* ---- Blocks of our own file ---- */

static bool fill_block(const h5q_value_write *write, h5q_extent where) {
    h5q_editor *editor = write->editor;
    const h5q_array *array = write->array;
    size_t size = array->type->size;
    if (!array->type->indirect || !h5q_fill_of(array))
        return h5q_write_repeated(&editor->pages, where, h5q_fill_of(array), size, write->err);
    size_t most = h5q_round_up(PIECE_BYTES, size);
    uint8_t *piece = h5q_buffer_reserve(&editor->piece, most, write->err);
    for (uint64_t done = 0; piece && done < where.size && h5q_ok(write->err); done += most) {
        size_t bytes = h5q_min(most, where.size - done);
        if (h5q_set_to_fill(editor, array, piece, bytes / size, write->err))
            h5q_write_raw(&editor->pages, where.offset + done, piece, bytes, write->err);
    }
    return h5q_ok(write->err);
}

/* Elements that point into the heap are never overwritten in place: a kill would leave them pointing at
 * objects that no commit has. */
static bool may_overwrite(const h5q_value_write *write, h5q_extent block) {
    size_t size = write->array->type->size;
    bool is_aligned =
        H5Q_ATOMIC_PAGE % size == 0 && h5q_offset_of(write->editor->space, block.offset) % size == 0;
    return block.size > (is_aligned ? LARGEST_COPIED : LARGEST_COPIED_IF_MISALIGNED) &&
           !write->array->type->indirect && h5q_trusts_pointers(write->editor);
}

bool h5q_write_plain_tile(const h5q_value_write *write, h5q_tile tile, uint64_t *address) {
    h5q_editor *editor = write->editor;
    h5q_error *err = write->err;
    uint64_t elements = h5q_product(tile.extent, tile.rank);
    h5q_extent old = {*address, elements * write->array->type->size};
    bool is_stored = old.offset != H5Q_NO_ADDRESS;
    if (is_stored && !h5q_space_holds(editor->space, old.offset, old.size, "values", err)) return false;
    bool covers_all = !write->may_repeat && h5q_wanted_in(write->map, tile).elements == elements;
    bool is_new_and_whole = !is_stored && !h5q_fill_of(write->array);
    bool replaces_all = covers_all && (!write->packer->needs_old || is_new_and_whole);
    bool is_fresh = is_stored && h5q_is_fresh(&editor->allocator, old.offset);

    run_writer to = {write, read_own, store_own, .offset = h5q_offset_of(editor->space, old.offset)};
    if (is_fresh || (is_stored && !replaces_all && may_overwrite(write, old))) {
        to.is_in_place = !is_fresh;
        return h5q_each_series(write->map, tile, write_series, &to);
    }

    h5q_placement placement = old.size > LARGEST_COPIED ? H5Q_ALIGNED : H5Q_ANYWHERE;
    h5q_extent block = {h5q_allocate(&editor->allocator, old.size, H5Q_RAW_DATA, placement, err), old.size};
    if (!h5q_ok(err)) return false;
    h5q_extent from = {to.offset, old.size};
    to.offset = h5q_offset_of(editor->space, block.offset);
    to.is_undefined = replaces_all;
    /* The new block takes the old one's place only once each of its elements is defined. */
    bool is_defined = replaces_all ? h5q_each_series(write->map, tile, write_series, &to)
                      : is_stored  ? h5q_copy_raw(&editor->pages, from, to.offset, err)
                                   : fill_block(write, (h5q_extent){to.offset, block.size});
    if (!is_defined) {
        h5q_release(&editor->allocator, block, H5Q_RAW_DATA);
        return false;
    }
    *address = block.offset;
    return replaces_all || h5q_each_series(write->map, tile, write_series, &to);
}

bool h5q_move_contiguous(h5q_editor *editor, h5q_edited *object, const h5q_array *array, uint64_t address,
                         h5q_error *err) {
    h5q_extent old = {array->layout.address, array->shape.elements * array->type->size};
    h5q_layout_message layout = {
        .kind = H5Q_CONTIGUOUS, .address = address, .size = old.size, .has_size = true};
    bool was_mid_change = h5q_begin_change(editor);
    h5q_release_if_trusted(editor, old, H5Q_RAW_DATA);
    return h5q_end_change(editor, was_mid_change, h5q_set_layout(editor, object, &layout, err));
}

bool h5q_write_contiguous_values(const h5q_value_write *write) {
    uint64_t address = write->array->layout.address;
    h5q_write_plain_tile(write, whole_tile(write->array), &address);
    h5q_error failure;
    if (address != write->array->layout.address &&
        !h5q_move_contiguous(write->editor, write->object, write->array, address, h5q_clear(&failure)))
        *write->err = failure;
    return h5q_ok(write->err);
}

/* ---- External raw data ---- */

typedef struct {
    run_writer writer;
    size_t index; /* of the file that is open */
    int descriptor;
} external_writer;

/* Read into `in` or write from `out`, across as many of the files as the bytes lie in. */
static bool transfer(external_writer *to, uint64_t position, uint8_t *in, const uint8_t *out, size_t size) {
    const h5q_storage *storage = &to->writer.write->array->storage;
    h5q_error *err = to->writer.write->err;
    size_t done = 0;
    for (size_t i = 0; i < storage->external_count && done < size; i++) {
        const h5q_external *file = &storage->externals[i];
        if (position >= file->size) {
            position -= file->size;
            continue;
        }
        if (to->descriptor < 0 || to->index != i) {
            if (to->descriptor >= 0) close(to->descriptor);
            to->descriptor = h5q_open_raw_file_to_write(to->writer.write->editor->file, file->name, err);
            to->index = i;
        }
        size_t part = h5q_min(size - done, file->size - position);
        uint64_t offset = h5q_add(file->offset, position);
        if (to->descriptor < 0 || !(in ? h5q_read_back(to->descriptor, offset, in + done, part, err)
                                       : h5q_write_at(to->descriptor, offset, out + done, part, err)))
            return false;
        done += part;
        position = 0;
    }
    return done == size ||
           h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "the external files are too small for the values");
}

static bool read_external(const run_writer *to, uint64_t position, uint8_t *bytes, size_t size) {
    return transfer((external_writer *)to, position, bytes, NULL, size);
}

static bool store_external(const run_writer *to, uint64_t position, const uint8_t *bytes, size_t size) {
    return transfer((external_writer *)to, position, NULL, bytes, size);
}

bool h5q_write_external_values(const h5q_value_write *write) {
    if (write->array->type->indirect)
        return h5q_fail(write->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "variable-length values and references in external files cannot be changed");
    external_writer to = {{write, read_external, store_external, .offset = 0}, 0, -1};
    h5q_each_run(write->map, whole_tile(write->array), write_run, &to);
    if (to.descriptor >= 0) close(to.descriptor);
    return h5q_ok(write->err);
}
