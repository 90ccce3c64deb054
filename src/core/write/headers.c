#include "core/write/headers.h"

#include "core/write/dataset.h"
#include "core/write/handles.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    h5q_writer *writer;
    uint64_t values;
    h5q_image *out;
    h5q_section *heaps;
    h5q_error *err;

    /* Of the present object. */
    h5q_header header;
    h5q_image messages; /* the messages that are complete */
    h5q_image body;     /* of the next message */
    h5q_image part;     /* a part of that body */
    h5q_image entries;  /* the bodies of all its links, or all its attributes */
    h5q_vector named;   /* of h5q_named_message, one for each body in `entries` */
} builder;

static void add_message(builder *b, h5q_message_type type, unsigned flags) {
    assert(b->body.size <= H5Q_LARGEST_MESSAGE);
    h5q_encode_message(&b->messages, b->header.tracks_attribute_order, type,
                       &(h5q_message){.body = h5q_image_bytes(&b->body), .flags = flags});
    b->body.size = 0;
}

static void encode_type_use(h5q_image *out, const h5q_type_use *use) {
    if (use->committed)
        h5q_encode_shared(out, use->committed->address);
    else
        h5q_put_bytes(out, use->type->message.data, use->type->message.size);
}

/* ---- Datasets ---- */

static void add_fill(builder *b, const h5q_pending_dataset *dataset) {
    const uint8_t *given = dataset->storage.fill;
    b->part.size = 0;
    uint8_t *stored = given ? h5q_extend(&b->part, dataset->type->stored->size) : NULL;
    if (stored) h5q_resolve_elements(b->writer, dataset->type, given, 1, stored, b->heaps);
    h5q_encode_fill(&b->body, &dataset->storage, h5q_image_bytes(&b->part));
    add_message(b, H5Q_MESSAGE_FILL, H5Q_CONSTANT_FLAG);
}

static void add_externals(builder *b, const h5q_storage *storage) {
    uint64_t *places = h5q_alloc(storage->external_count * sizeof *places, b->err);
    if (!places) return;
    uint64_t heap = h5q_encode_local_heap(b->out, storage->externals, storage->external_count, places);
    h5q_encode_externals(&b->body, storage->externals, storage->external_count, heap, places);
    add_message(b, H5Q_MESSAGE_EXTERNAL, H5Q_CONSTANT_FLAG);
    free(places);
}

static void store_mappings(const builder *b, h5q_span mappings, h5q_layout_message *layout) {
    h5q_heap_id id;
    uint8_t *object = h5q_add_heap_object(b->heaps, mappings.size, &id);
    if (!object) return;
    memcpy(object, mappings.data, mappings.size);
    layout->address = id.collection;
    layout->heap_index = id.index;
}

/* The message itself is the index of a dataset that is one chunk. */
static void describe_index(const builder *b, const h5q_pending_dataset *dataset, h5q_layout_message *layout) {
    layout->index = h5q_index_kind_of(b->writer, dataset);
    if (layout->index != H5Q_INDEX_SINGLE) return;
    const h5q_indexed_chunk *chunk = dataset->chunks.count ? dataset->chunks.items : NULL;
    layout->has_size = dataset->storage.filter_count > 0;
    layout->address = chunk ? b->values + chunk->offset : H5Q_NO_ADDRESS;
    layout->size = chunk ? chunk->size : 0;
    layout->single_mask = chunk ? chunk->mask : 0;
}

static void add_layout(builder *b, const h5q_pending_dataset *dataset) {
    h5q_layout_message layout = {.kind = dataset->storage.layout,
                                 .address = dataset->index,
                                 .size = h5q_mul(dataset->shape.elements, dataset->type->stored->size),
                                 .rank = dataset->shape.rank,
                                 .chunk_dims = dataset->storage.chunk_dims};
    if (layout.kind == H5Q_CHUNKED) describe_index(b, dataset, &layout);
    if (layout.kind == H5Q_CONTIGUOUS && dataset->offset != H5Q_NO_ADDRESS)
        layout.address = b->values + dataset->offset;
    if (dataset->mappings.size) store_mappings(b, dataset->mappings, &layout);
    if (layout.kind == H5Q_COMPACT) {
        b->part.size = 0;
        h5q_resolve_held(b->writer, dataset->type, dataset->offset, dataset->shape.elements, &b->part,
                         b->heaps);
        layout.compact = b->part.bytes;
    }
    h5q_encode_layout(&b->body, &layout);
    add_message(b, H5Q_MESSAGE_LAYOUT, 0);
}

static void add_dataset_messages(builder *b, const h5q_pending_dataset *dataset) {
    const h5q_storage *storage = &dataset->storage;
    h5q_encode_dataspace(&b->body, &dataset->shape);
    add_message(b, H5Q_MESSAGE_DATASPACE, 0);
    add_fill(b, dataset);
    if (storage->filter_count) {
        h5q_encode_pipeline(&b->body, storage->filters, storage->filter_count);
        add_message(b, H5Q_MESSAGE_PIPELINE, H5Q_CONSTANT_FLAG);
    }
    if (storage->external_count) add_externals(b, storage);
    add_layout(b, dataset);
}

/* ---- Links and attributes ---- */

static void encode_link(builder *b, const h5q_pending_link *link, bool tracks_order) {
    h5q_link_message message = link->message;
    if (link->target) message.entry.address = link->target->address;
    message.has_creation_order = tracks_order;
    message.creation_order = b->named.count;
    h5q_encode_link(&b->entries, &message);
}

static void encode_attribute(builder *b, const h5q_pending_attribute *attribute) {
    b->part.size = 0;
    encode_type_use(&b->part, &attribute->use);
    h5q_begin_attribute(&b->entries, attribute->entry.name, attribute->name_is_utf8,
                        h5q_image_bytes(&b->part), attribute->use.committed, &attribute->shape);
    h5q_resolve_held(b->writer, attribute->use.type, attribute->values, attribute->shape.elements,
                     &b->entries, b->heaps);
}

/* Fill `entries` and `named`, and return the size of the largest body. */
static size_t encode_entries(builder *b, h5q_message_type type, const h5q_pending_list *list) {
    b->entries.size = 0;
    b->named.count = 0;
    size_t largest = 0;
    for (const h5q_pending_entry *entry = list->first; entry && h5q_ok(b->err); entry = entry->next) {
        size_t start = b->entries.size;
        if (type == H5Q_MESSAGE_LINK)
            encode_link(b, (const h5q_pending_link *)entry, list->settings.tracks_order);
        else
            encode_attribute(b, (const h5q_pending_attribute *)entry);
        h5q_named_message *named = h5q_vector_push(&b->named, sizeof *named, b->err);
        if (named) *named = (h5q_named_message){entry->name, {NULL, b->entries.size - start}};
        largest = h5q_max(largest, b->entries.size - start);
    }
    /* Only now have the bodies stopped moving. */
    h5q_named_message *named = b->named.items;
    for (size_t i = 0, at = 0; i < b->named.count && h5q_ok(b->err); at += named[i++].body.size)
        named[i].body.data = b->entries.bytes + at;
    return largest;
}

/* pyfive reads an attribute info message as if it had both optional fields, which take 10 bytes, and fails if
 * the header ends before those. libhdf5's headers have room to spare there. */
static void pad_attribute_info(builder *b) {
    enum { OPTIONAL_FIELDS = H5Q_ATTRIBUTE_ORDER_SIZE + H5Q_NEW_OFFSET_SIZE };
    h5q_extend(&b->body, OPTIONAL_FIELDS);
    add_message(b, H5Q_MESSAGE_NIL, 0);
}

static void add_list(builder *b, h5q_message_type type, const h5q_pending_list *list) {
    size_t largest = encode_entries(b, type, list);
    if (!h5q_ok(b->err)) return;
    const h5q_named_message *named = b->named.items;
    h5q_entries_info info = {.tracks_order = list->settings.tracks_order,
                             .indexes_order = list->settings.indexes_order,
                             .next_order = list->count,
                             .heap = H5Q_NO_ADDRESS,
                             .name_index = H5Q_NO_ADDRESS,
                             .order_index = H5Q_NO_ADDRESS};
    bool is_dense = list->count > list->settings.most_compact || largest > H5Q_LARGEST_MESSAGE;
    if (is_dense) h5q_encode_dense(b->out, type, named, list->count, &info);
    h5q_encode_entries_info(&b->body, type, &info);
    if (type == H5Q_MESSAGE_LINK)
        add_message(b, H5Q_MESSAGE_LINK_INFO, 0);
    else
        add_message(b, H5Q_MESSAGE_ATTRIBUTE_INFO, H5Q_NEVER_SHARE_FLAG);
    if (type == H5Q_MESSAGE_ATTRIBUTE && is_dense) pad_attribute_info(b);
    for (unsigned i = 0; !is_dense && i < list->count; i++) {
        h5q_message message = {.body = named[i].body,
                               .creation_order = type == H5Q_MESSAGE_ATTRIBUTE ? i : 0};
        h5q_encode_message(&b->messages, b->header.tracks_attribute_order, type, &message);
    }
}

/* ---- Objects ---- */

static h5q_phase_limits limits_of(const h5q_pending_list *list) {
    return (h5q_phase_limits){list->settings.most_compact, list->settings.fewest_dense};
}

static void encode_object(builder *b, h5q_pending_object *object) {
    b->messages.size = 0;
    b->header = (h5q_header){.link_count = object->link_count,
                             .tracks_attribute_order = object->attributes.settings.tracks_order,
                             .indexes_attribute_order = object->attributes.settings.indexes_order,
                             .attribute_limits = limits_of(&object->attributes),
                             .times = object->times};
    if (object->kind == H5Q_GROUP) {
        h5q_encode_group_info(&b->body, limits_of(&object->links));
        add_message(b, H5Q_MESSAGE_GROUP_INFO, H5Q_CONSTANT_FLAG);
        add_list(b, H5Q_MESSAGE_LINK, &object->links);
    } else {
        unsigned flags = H5Q_CONSTANT_FLAG;
        if (object->use.committed) flags |= H5Q_SHARED_FLAG;
        if (object->kind == H5Q_DATATYPE) flags |= H5Q_NEVER_SHARE_FLAG;
        encode_type_use(&b->body, &object->use);
        add_message(b, H5Q_MESSAGE_DATATYPE, flags);
    }
    if (object->dataset) add_dataset_messages(b, object->dataset);
    if (object->comment && object->comment[0]) {
        h5q_put_string(&b->body, object->comment);
        add_message(b, H5Q_MESSAGE_COMMENT, 0);
    }
    if (object->attributes.count) add_list(b, H5Q_MESSAGE_ATTRIBUTE, &object->attributes);
    object->address = h5q_encode_header(b->out, &b->header, h5q_image_bytes(&b->messages));
}

bool h5q_encode_objects(h5q_writer *writer, uint64_t values, h5q_section *headers, h5q_section *heaps) {
    h5q_error *err = headers->image.err;
    builder b = {.writer = writer, .values = values, .out = &headers->image, .heaps = heaps, .err = err};
    b.messages.err = b.body.err = b.part.err = b.entries.err = err;
    assert(writer->root);
    encode_object(&b, writer->root);
    for (size_t i = 0; i < writer->objects.count && h5q_advance_section(headers); i++) {
        h5q_pending_object *object = h5q_object_number(writer, i);
        if (object->is_added && object != writer->root) encode_object(&b, object);
    }
    h5q_free_image(&b.messages);
    h5q_free_image(&b.body);
    h5q_free_image(&b.part);
    h5q_free_image(&b.entries);
    h5q_vector_free(&b.named);
    return h5q_ok(err);
}
