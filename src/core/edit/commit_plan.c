#include "core/edit/commit.h"

#include "core/edit/edited.h"
#include "core/format/commit_log.h"

#include <stdlib.h>

static bool add_switch(h5q_editor *editor, h5q_commit_plan *plan, h5q_switch_stage stage, uint64_t address,
                       h5q_span bytes, h5q_error *err) {
    h5q_switch change = {stage, address, bytes.size, plan->bytes.size, false};
    uint8_t *both = h5q_extend(&plan->bytes, 2 * bytes.size);
    if (!both) return false;
    memcpy(both, bytes.data, bytes.size);
    return h5q_read_pages(&editor->pages, h5q_offset_of(editor->space, address), both + bytes.size,
                          bytes.size, err) &&
           h5q_vector_add(&plan->switches, &change, sizeof change, err);
}

/* A header that stands only until a later switch of the same commit. */
static bool add_passing_header(h5q_editor *editor, h5q_commit_plan *plan, h5q_switch_stage stage,
                               const h5q_edited *object, const h5q_image *messages, uint32_t link_count,
                               h5q_error *err) {
    h5q_extent continuation = {0};
    h5q_image *first = h5q_reuse_image(editor, &editor->header, err);
    if (!h5q_encode_first_block(editor, object, h5q_image_bytes(messages), link_count, &continuation,
                                first) ||
        (continuation.size && !h5q_vector_add(&plan->passing, &continuation, sizeof continuation, err)) ||
        !add_switch(editor, plan, stage, object->address, h5q_image_bytes(first), err))
        return false;
    ((h5q_switch *)plan->switches.items)[plan->switches.count - 1].is_passing = true;
    return true;
}

static h5q_switch_stage stage_of(const h5q_edited *object) {
    if (object->kind != H5Q_GROUP) return H5Q_SWITCH_MEMBER;
    if (!object->has_gained_links) return H5Q_SWITCH_GROUP;
    return object->has_lost_links ? H5Q_SWITCH_TRADING : H5Q_SWITCH_GAINING;
}

/* While the groups are switched, an object may have all its old links and all its new ones. If it counted
 * fewer after a kill, removing one of them would later delete it. */
static bool plan_object(h5q_editor *editor, h5q_commit_plan *plan, const h5q_edited *object, h5q_span header,
                        h5q_error *err) {
    uint32_t most_links = object->committed_link_count + object->links_to_it_made;
    h5q_switch_stage stage = stage_of(object);
    if (object->links_to_it_made && !add_passing_header(editor, plan, H5Q_SWITCH_COUNTING, object,
                                                        &object->committed_messages, most_links, err))
        return false;
    if (h5q_max(object->link_count, 1) >= most_links)
        return add_switch(editor, plan, stage, object->address, header, err);
    return (!object->has_gained_links ||
            add_passing_header(editor, plan, stage, object, &object->messages, most_links, err)) &&
           add_switch(editor, plan, H5Q_SWITCH_UNCOUNTING, object->address, header, err);
}

bool h5q_plan_switches(h5q_editor *editor, h5q_commit_plan *plan, h5q_error *err) {
    h5q_reuse_image(editor, &plan->bytes, err);
    uint64_t zero, offset;
    for (size_t i = 0; h5q_ok(err) && h5q_map_next(&editor->pages.held, &i, &zero, &offset);) {
        const h5q_held *held = h5q_held_at(&editor->pages, offset);
        uint64_t address = offset - editor->space->info.user_block;
        h5q_span bytes = {held->bytes, held->size};
        if (held->is_object_header)
            plan_object(editor, plan, h5q_loaded_at(editor, address), bytes, err);
        else
            add_switch(editor, plan, H5Q_SWITCH_HEAP, address, bytes, err);
    }
    const h5q_sibling_change *siblings = editor->siblings.items;
    for (size_t i = 0; i < editor->siblings.count && h5q_ok(err); i++) {
        h5q_image *field = h5q_reuse_image(editor, &editor->scratch, err);
        h5q_put_address(field, siblings[i].sibling);
        if (h5q_ok(err))
            add_switch(editor, plan, H5Q_SWITCH_SIBLING, siblings[i].address, h5q_image_bytes(field), err);
    }
    return h5q_ok(err);
}

/* Switches of one stage and address stay in the order in which they were planned. */
static int by_stage(const void *first, const void *second) {
    const h5q_switch *a = first, *b = second;
    if (a->stage != b->stage) return h5q_compare(a->stage, b->stage);
    return a->address != b->address ? h5q_compare(a->address, b->address) : h5q_compare(a->at, b->at);
}

static int by_address(const void *first, const void *second) {
    const h5q_switch *a = first, *b = second;
    return a->address != b->address ? h5q_compare(a->address, b->address) : by_stage(a, b);
}

bool h5q_encode_revised_superblock(h5q_editor *editor, uint64_t end, h5q_image *out) {
    const h5q_address_space *space = editor->space;
    uint8_t *bytes = h5q_extend(out, space->superblock_size);
    if (!bytes || !h5q_read_pages(&editor->pages, space->info.user_block, bytes, out->size, out->err))
        return false;
    h5q_revise_superblock(bytes, out->size, &space->info, end);
    return true;
}

/* The superblock is in every plan, changed or not: a log that has it counts only until libhdf5 moves the end.
 */
bool h5q_plan_superblock(h5q_editor *editor, h5q_commit_plan *plan, uint64_t end, h5q_error *err) {
    h5q_image *revised = h5q_reuse_image(editor, &editor->scratch, err);
    if (!h5q_encode_revised_superblock(editor, end, revised)) return false;
    if (!add_switch(editor, plan, H5Q_SWITCH_SUPERBLOCK, 0, h5q_image_bytes(revised), err)) return false;
    h5q_vector_sort(&plan->switches, sizeof(h5q_switch), by_stage);
    return true;
}

void h5q_free_commit_plan(h5q_editor *editor, h5q_commit_plan *plan) {
    const h5q_extent *passing = plan->passing.items;
    for (size_t i = 0; i < plan->passing.count; i++)
        h5q_release(&editor->allocator, passing[i], H5Q_METADATA);
    h5q_vector_free(&plan->passing);
    h5q_vector_free(&plan->switches);
    h5q_free_image(&plan->bytes);
}

h5q_extent h5q_changed_part(const h5q_commit_plan *plan, const h5q_switch *change) {
    const uint8_t *after = plan->bytes.bytes + change->at, *before = after + change->size;
    size_t start = 0, end = change->size;
    while (start < end && after[start] == before[start]) start++;
    while (start < end && after[end - 1] == before[end - 1]) end--;
    return (h5q_extent){change->address + start, end - start};
}

bool h5q_is_one_write(const h5q_editor *editor, const h5q_commit_plan *plan) {
    const h5q_switch *switches = plan->switches.items;
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < plan->switches.count; i++) {
        if (switches[i].stage < H5Q_SWITCH_COUNTING || switches[i].stage == H5Q_SWITCH_SIBLING) continue;
        h5q_extent part = h5q_changed_part(plan, &switches[i]);
        if (part.size == 0 || switches[i].is_passing) continue;
        start = h5q_min(start, part.offset);
        end = h5q_max(end, h5q_extent_end(part));
    }
    return end == 0 || h5q_is_in_one_page(editor->space, (h5q_extent){start, end - start});
}

void h5q_encode_commit_log(const h5q_commit_plan *plan, h5q_image *log) {
    size_t count = plan->switches.count;
    h5q_switch *sorted = h5q_alloc(count * sizeof *sorted, log->err);
    if (!sorted) return;
    memcpy(sorted, plan->switches.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_address);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *after = plan->bytes.bytes + sorted[i].at;
        h5q_log_write(log, sorted[i].address, sorted[i].size, after + sorted[i].size, after);
    }
    h5q_end_commit_log(log);
    free(sorted);
}
