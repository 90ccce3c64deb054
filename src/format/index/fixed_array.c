/* The fixed array index: one data block, cut into pages when it is large. */
#include "base/checksum.h"
#include "format/index/kinds.h"

static const char what[] = "fixed array";

typedef struct {
    h5q_index index;
    size_t element_size;
    uint64_t page_elements, pages; /* no pages if the data block holds the elements itself */
    uint64_t block_address, block_size;
} fixed_array;

/* Leaves the cursor at the elements, or at the bitmap of pages. */
static h5q_cursor data_block(fixed_array *array, h5q_error *err) {
    const h5q_chunk_grid *grid = array->index.grid;
    h5q_cursor c = h5q_checked_node(&array->index.nodes, grid->space, array->block_address, array->block_size,
                                    "FADB", what, err);
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, 1);
    h5q_need(&c, h5q_address(&c) == grid->layout->address, "its data block belongs to another array");
    return c;
}

static bool open_array(h5q_index *index, h5q_error *err) {
    fixed_array *array = (fixed_array *)index;
    uint8_t bytes[80];
    h5q_cursor c = h5q_peek(index->grid->space, index->grid->layout->address, bytes, sizeof bytes, what, err);
    h5q_signature(&c, "FAHD");
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, 1); /* whether chunks are filtered, which the element size shows too */
    array->element_size = h5q_u8(&c);
    unsigned page_bits = h5q_u8(&c);
    index->elements = h5q_length(&c);
    array->block_address = h5q_address(&c);
    if (!h5q_checksum(&c) || !h5q_need(&c, page_bits < 32 && array->element_size > 0, "bad parameters") ||
        !h5q_need(&c, index->elements >= h5q_product(index->extents, index->grid->shape->rank),
                  "has too few elements"))
        return false;
    array->page_elements = UINT64_C(1) << page_bits;
    array->pages =
        index->elements > array->page_elements ? h5q_divide_up(index->elements, array->page_elements) : 0;
    array->block_size =
        10 + c.offset_size +
        (array->pages ? h5q_divide_up(array->pages, 8) : index->elements * array->element_size);
    if (array->block_address == H5Q_NO_ADDRESS)
        index->elements = 0;
    else
        data_block(array, err);
    return h5q_ok(err);
}

static bool element(h5q_index *index, uint64_t number, h5q_chunk_record *record, uint64_t *span,
                    h5q_error *err) {
    fixed_array *array = (fixed_array *)index;
    h5q_cursor c = data_block(array, err);
    if (array->pages) {
        uint64_t page = number / array->page_elements, first = page * array->page_elements;
        uint64_t count = h5q_min(array->page_elements, index->elements - first);
        uint64_t address = h5q_add(array->block_address + array->block_size,
                                   h5q_mul(page, array->page_elements * array->element_size + 4));
        number -= first;
        *span = count - number;
        if (!h5q_page_is_written(c, page)) return h5q_ok(err);
        c = h5q_checked_node(&index->nodes, index->grid->space, address, count * array->element_size + 4,
                             NULL, what, err);
        if (!h5q_ok(err)) return false;
    }
    *span = 1;
    h5q_skip(&c, number * array->element_size);
    h5q_decode_chunk_record(index, &c, array->element_size, record);
    return h5q_ok(err);
}

const h5q_index_ops h5q_fixed_array_index = {sizeof(fixed_array), open_array, h5q_find_in_array,
                                             h5q_walk_array, element};
