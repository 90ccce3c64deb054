/* Dense storage: link or attribute messages in a fractal heap, with a version 2 B-tree that is sorted by the
 * lookup3 hashes of their names, and perhaps another that is sorted by creation order. Their records are:
 *
 *     link by name        hash (4), heap id (7)
 *     link by order       creation order (8), heap id (7)
 *     attribute by name   heap id (8), message flags (1), creation order (4), hash (4)
 *     attribute by order  heap id (8), message flags (1), creation order (4) */
#ifndef H5Q_CORE_FORMAT_DENSE_H
#define H5Q_CORE_FORMAT_DENSE_H

#include "core/base/damage.h"
#include "core/format/btree2.h"
#include "core/format/object_header.h"

enum { H5Q_LINK_ID_SIZE = 7, H5Q_ATTRIBUTE_ID_SIZE = 8 };

/* A record of any of the four kinds. The fields that its kind lacks are zero. */
typedef struct {
    uint8_t id[H5Q_ATTRIBUTE_ID_SIZE];
    uint64_t creation_order;
    uint32_t hash;
    unsigned flags;
} h5q_dense_record;

static inline h5q_btree2_kind h5q_name_index_kind(h5q_message_type type) {
    return type == H5Q_MESSAGE_LINK ? H5Q_BTREE2_LINK_NAMES : H5Q_BTREE2_ATTRIBUTE_NAMES;
}

static inline h5q_btree2_kind h5q_order_index_kind(h5q_message_type type) {
    return type == H5Q_MESSAGE_LINK ? H5Q_BTREE2_LINK_ORDER : H5Q_BTREE2_ATTRIBUTE_ORDER;
}

enum { H5Q_LARGEST_DENSE_RECORD = 17 };

static inline size_t h5q_dense_record_size(h5q_btree2_kind kind) {
    switch (kind) {
    case H5Q_BTREE2_LINK_NAMES: return sizeof(uint32_t) + H5Q_LINK_ID_SIZE;
    case H5Q_BTREE2_LINK_ORDER: return sizeof(uint64_t) + H5Q_LINK_ID_SIZE;
    case H5Q_BTREE2_ATTRIBUTE_NAMES: return H5Q_LARGEST_DENSE_RECORD;
    default: return H5Q_LARGEST_DENSE_RECORD - sizeof(uint32_t);
    }
}

h5q_dense_record h5q_decode_dense_record(h5q_btree2_kind kind, h5q_cursor *c);
/* What an index is sorted by: the hash or the creation order, in the bytes of a record. */
uint64_t h5q_dense_key(h5q_btree2_kind kind, const uint8_t *bytes);

typedef struct {
    uint64_t stored_order, creation_order;
    bool may_repeat; /* another entry may have the same name */
} h5q_place;

/* Returns the entry's name, or NULL on failure. `body` may have failed already, and is valid only during the
 * call. */
typedef const char *h5q_entry_fn(void *context, h5q_cursor *body, h5q_place place);

typedef struct {
    const h5q_address_space *space;
    h5q_message_type type; /* link or attribute */
    uint64_t heap, name_index, order_index;
    const char *only; /* if set, visit only the messages whose name hashes like this one */
    h5q_entry_fn *add;
    void *context;
    h5q_damage *damage;
} h5q_dense;

bool h5q_walk_dense(const h5q_dense *dense, h5q_error *err);
/* As the name index states it. */
bool h5q_count_dense(const h5q_dense *dense, uint64_t *count, h5q_error *err);

/* Verify the heap and the index of creation order, and that the heap and both indexes count alike. */
bool h5q_verify_dense(const h5q_dense *dense, h5q_error *err);

#endif
