/* The fixed array index (specification VII.C): one data block, cut into pages when it is large.
 *
 *     header      "FAHD", version (1), client (1), element size (1), page bits (1), number of elements (L),
 *                 address of the data block (O), checksum (4)
 *     data block  "FADB", version (1), client (1), address of the header (O), the elements or else a bitmap
 *                 of the pages that were written, checksum (4)
 *     page        elements, checksum (4); the pages follow the data block, and the last may be short */
#include "core/base/checksum.h"
#include "core/format/index/kinds.h"

enum { LARGEST_HEADER = 12 + 2 * H5Q_WIDEST_FIELD };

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
    h5q_decode_array_prefix(&array->index, &c);
    h5q_need(&c, h5q_address(&c) == grid->layout->address, "its data block belongs to another array");
    return c;
}

static bool open_array(h5q_index *index, h5q_error *err) {
    fixed_array *array = (fixed_array *)index;
    uint8_t bytes[LARGEST_HEADER];
    h5q_cursor c = h5q_peek(index->grid->space, index->grid->layout->address, bytes, sizeof bytes, what, err);
    h5q_signature(&c, "FAHD");
    h5q_version_byte(&c, H5Q_ARRAY_VERSION, H5Q_ARRAY_VERSION);
    h5q_u8(&c); /* the client, which is tested in the blocks */
    array->element_size = h5q_u8(&c);
    unsigned page_bits = h5q_u8(&c);
    index->elements = h5q_length(&c);
    array->block_address = h5q_address(&c);
    h5q_claim(index->grid->space, index->grid->layout->address, c.position + H5Q_CHECKSUM_SIZE);
    uint64_t chunks = h5q_product(index->extents, index->grid->shape->rank);
    if (!h5q_checksum(&c) ||
        !h5q_need(&c, page_bits <= H5Q_MOST_PAGE_BITS && array->element_size > 0, "bad parameters") ||
        !h5q_need(&c, index->elements >= chunks, "has too few elements"))
        return false;
    if (index->elements > chunks)
        h5q_warn_of_index(index, "it has more elements than the dataset has chunks");
    array->page_elements = UINT64_C(1) << page_bits;
    array->pages =
        index->elements > array->page_elements ? h5q_divide_up(index->elements, array->page_elements) : 0;
    array->block_size =
        H5Q_ARRAY_PREFIX_SIZE + c.offset_size + H5Q_CHECKSUM_SIZE +
        (array->pages ? h5q_divide_up(array->pages, 8) : index->elements * array->element_size);
    if (array->pages)
        h5q_claim(index->grid->space, array->block_address,
                  array->block_size + index->elements * array->element_size +
                      array->pages * H5Q_CHECKSUM_SIZE);
    if (array->block_address == H5Q_NO_ADDRESS)
        index->elements = 0;
    else
        data_block(array, err);
    return h5q_ok(err);
}

static uint64_t elements_in_page(const fixed_array *array, uint64_t page) {
    return h5q_min(array->page_elements, array->index.elements - page * array->page_elements);
}

static h5q_extent page_extent(const fixed_array *array, uint64_t page) {
    uint64_t full_size = array->page_elements * array->element_size + H5Q_CHECKSUM_SIZE;
    return (h5q_extent){h5q_add(array->block_address + array->block_size, h5q_mul(page, full_size)),
                        elements_in_page(array, page) * array->element_size + H5Q_CHECKSUM_SIZE};
}

static uint64_t plan_element(h5q_index *index, uint64_t number, h5q_index_plan *plan, h5q_error *err) {
    fixed_array *array = (fixed_array *)index;
    if (!array->pages || plan->step > 0) return index->elements - number;
    uint64_t page = number / array->page_elements;
    h5q_extent extent = page_extent(array, page);
    if (h5q_page_is_written(data_block(array, err), page)) h5q_plan_block(plan, extent.offset, extent.size);
    return array->page_elements - number % array->page_elements;
}

static bool element(h5q_index *index, uint64_t number, h5q_chunk_record *record, uint64_t *span,
                    h5q_error *err) {
    fixed_array *array = (fixed_array *)index;
    h5q_cursor c = data_block(array, err);
    if (array->pages) {
        uint64_t page = number / array->page_elements;
        h5q_extent extent = page_extent(array, page);
        number %= array->page_elements;
        *span = elements_in_page(array, page) - number;
        if (!h5q_page_is_written(c, page)) return h5q_ok(err);
        c = h5q_checked_node(&index->nodes, index->grid->space, extent.offset, extent.size, NULL, what, err);
        if (!h5q_ok(err)) return false;
    }
    *span = 1;
    h5q_skip(&c, number * array->element_size);
    h5q_decode_chunk_record(index, &c, array->element_size, record);
    return h5q_ok(err);
}

const h5q_index_ops h5q_fixed_array_index = {.size = sizeof(fixed_array),
                                             .open = open_array,
                                             .find = h5q_find_in_array,
                                             .walk = h5q_walk_array,
                                             .plan = h5q_plan_in_array,
                                             .plan_element = plan_element,
                                             .element = element};
