#include "core/format/encoders.h"

/* A token is an address after a byte that gives its size. */
enum { TOKEN_PREFIX = 1, KIND_AND_FLAGS = 2 };

static void store_token(uint8_t *bytes, unsigned offset_size, uint64_t address) {
    bytes[0] = (uint8_t)offset_size;
    h5q_store_le(bytes + TOKEN_PREFIX, offset_size, address);
}

static void store_heap_id(uint8_t *bytes, unsigned offset_size, h5q_heap_id id) {
    h5q_store_le(bytes, offset_size, id.collection);
    h5q_store_le(bytes + offset_size, H5Q_HEAP_INDEX_SIZE, id.index);
}

static void put_name(h5q_image *out, const char *name) {
    h5q_put_u16(out, strlen(name));
    h5q_put_text(out, name);
}

static h5q_reference_kind kind_of(h5q_reference_form form, const h5q_reference *reference, h5q_error *err) {
    if (form == H5Q_ANY_REF) {
        h5q_require(err, !reference->region || !reference->attribute,
                    "a reference cannot name both a region and an attribute");
        if (reference->region) return H5Q_REGION_REFERENCE;
        return reference->attribute ? H5Q_ATTRIBUTE_REFERENCE : H5Q_OBJECT_REFERENCE;
    }
    h5q_require(err, !reference->file && !reference->attribute,
                "an old reference cannot name an attribute or another file");
    if (form == H5Q_OLD_OBJECT_REF) {
        h5q_require(err, !reference->region, "an object reference cannot name a region");
        return H5Q_OBJECT_REFERENCE;
    }
    h5q_require(err, reference->region, "a region reference must name a region");
    return H5Q_OLD_REGION_REFERENCE;
}

void h5q_encode_reference_rest(h5q_image *out, h5q_reference_form form, const h5q_reference *reference,
                               h5q_reference_head *head) {
    *head =
        (h5q_reference_head){.kind = kind_of(form, reference, out->err), .in_other_file = reference->file};
    if (!h5q_ok(out->err) || (head->kind == H5Q_OBJECT_REFERENCE && !reference->file)) return;
    if (head->kind == H5Q_OLD_REGION_REFERENCE) {
        h5q_put_address(out, reference->address);
        h5q_encode_region(out, reference->region);
        return;
    }
    uint8_t *token = h5q_extend(out, TOKEN_PREFIX + h5q_offset_size(out));
    if (token) store_token(token, h5q_offset_size(out), reference->address);
    if (reference->file) put_name(out, reference->file);
    if (reference->attribute) put_name(out, reference->attribute);
    if (reference->region) {
        size_t size_at = out->size;
        h5q_put_u32(out, 0);
        h5q_put_u32(out, reference->region->rank);
        size_t start = out->size;
        h5q_encode_region(out, reference->region);
        h5q_patch_uint(out, size_at, sizeof(uint32_t), out->size - start);
    }
}

void h5q_aim_reference_rest(uint8_t *rest, unsigned offset_size, h5q_reference_kind kind, uint64_t address,
                            unsigned rank) {
    if (kind == H5Q_OLD_REGION_REFERENCE)
        h5q_store_le(rest, offset_size, address);
    else
        store_token(rest, offset_size, address);
    /* A selection of all or nothing has no rank of its own. */
    if (kind != H5Q_REGION_REFERENCE) return;
    uint8_t *stored_rank = rest + TOKEN_PREFIX + offset_size + sizeof(uint32_t);
    if (h5q_load_le(stored_rank, sizeof(uint32_t)) == 0) h5q_store_le(stored_rank, sizeof(uint32_t), rank);
}

void h5q_encode_reference_head(uint8_t *element, unsigned offset_size, h5q_reference_form form,
                               const h5q_reference_head *head) {
    if (form == H5Q_OLD_OBJECT_REF) h5q_store_le(element, offset_size, head->address);
    if (form == H5Q_OLD_REGION_REF) store_heap_id(element, offset_size, head->rest);
    if (form != H5Q_ANY_REF) return;
    element[0] = (uint8_t)head->kind;
    element[1] = head->in_other_file ? H5Q_REFERENCE_IN_OTHER_FILE : 0;
    element += KIND_AND_FLAGS;
    if (head->rest_size == 0) {
        store_token(element, offset_size, head->address);
        return;
    }
    h5q_store_le(element, sizeof(uint32_t), head->rest_size);
    store_heap_id(element + sizeof(uint32_t), offset_size, head->rest);
}
