/* The extensible array index (specification VII.D). The first few elements are in the index block. The rest
 * lie in levels that double in size, each a set of equal data blocks. The index block points at the data
 * blocks of the low levels itself, and at a secondary block of pointers for each higher one.
 *
 *     header           "EAHD", version (1), client (1), element size (1), bits in an element's number (1),
 *                      elements in the index block (1), elements in the smallest data block (1), pointers in
 *                      the smallest secondary block (1), page bits (1), four statistics (L each), highest
 *                      number set plus one (L), elements that have room (L), index block (O), checksum (4)
 *     index block      "EAIB", prefix, elements, data blocks (O each), secondary blocks (O each), checksum
 * (4) secondary block  "EASB", prefix, offset, bitmap of written pages, data blocks (O each), checksum (4)
 *     data block       "EADB", prefix, offset, elements unless it is paged, checksum (4)
 *     page             elements, checksum (4); the pages follow their data block
 *
 * A prefix is version (1), client (1) and the header's address (O). An offset is a first element's number. */
#include "core/base/checksum.h"
#include "core/format/index/kinds.h"

enum { STATISTICS = 4, LARGEST_HEADER = 16 + 7 * H5Q_WIDEST_FIELD, MOST_ELEMENT_BITS = 62 };

static const char what[] = "extensible array";

typedef struct {
    h5q_index index;
    size_t element_size;
    unsigned offset_width, levels, direct_levels;
    uint64_t inline_elements, smallest_block, direct_pointers, page_elements;
    uint64_t index_block;
} extensible_array;

/* Where an element past the inline ones lies. */
typedef struct {
    unsigned level;
    uint64_t blocks, block_elements; /* of the level */
    uint64_t pages;                  /* of each block; 0 if blocks are not paged */
    uint64_t block, within;
} location;

static uint64_t block_size(const extensible_array *array, uint64_t payload) {
    return h5q_add(H5Q_ARRAY_PREFIX_SIZE + array->index.grid->space->info.offset_size + H5Q_CHECKSUM_SIZE,
                   payload);
}

static h5q_cursor load_block(extensible_array *array, uint64_t address, const char *signature,
                             uint64_t payload, h5q_error *err) {
    const h5q_chunk_grid *grid = array->index.grid;
    uint64_t size = block_size(array, payload);
    h5q_cursor c = h5q_checked_node(&array->index.nodes, grid->space, address, size, signature, what, err);
    h5q_decode_array_prefix(&array->index, &c);
    h5q_need(&c, h5q_address(&c) == grid->layout->address, "a block belongs to another array");
    return c;
}

/* The block's own offset is skipped, not checked: libhdf5 stores wrong ones. */
static h5q_cursor load_offset_block(extensible_array *array, uint64_t address, const char *signature,
                                    uint64_t payload, h5q_error *err) {
    h5q_cursor c = load_block(array, address, signature, payload, err);
    h5q_skip(&c, array->offset_width);
    return c;
}

static h5q_cursor index_block(extensible_array *array, h5q_error *err) {
    uint64_t pointers = array->direct_pointers + array->levels - array->direct_levels;
    uint64_t payload =
        array->inline_elements * array->element_size + pointers * array->index.grid->space->info.offset_size;
    return load_block(array, array->index_block, "EAIB", payload, err);
}

static bool open_array(h5q_index *index, h5q_error *err) {
    extensible_array *array = (extensible_array *)index;
    uint8_t bytes[LARGEST_HEADER];
    h5q_cursor c = h5q_peek(index->grid->space, index->grid->layout->address, bytes, sizeof bytes, what, err);
    h5q_signature(&c, "EAHD");
    h5q_version_byte(&c, H5Q_ARRAY_VERSION, H5Q_ARRAY_VERSION);
    h5q_u8(&c); /* the client, which is tested in the blocks */
    array->element_size = h5q_u8(&c);
    unsigned element_bits = h5q_u8(&c);
    array->inline_elements = h5q_u8(&c);
    array->smallest_block = h5q_u8(&c);
    unsigned fewest_pointers = h5q_u8(&c), page_bits = h5q_u8(&c);
    h5q_skip(&c, STATISTICS * (uint64_t)c.length_size);
    index->elements = h5q_length(&c);
    h5q_length(&c); /* the elements that have room */
    array->index_block = h5q_address(&c);
    h5q_claim(index->grid->space, index->grid->layout->address, c.position + H5Q_CHECKSUM_SIZE);
    array->direct_levels = 2 * h5q_log2(fewest_pointers);
    bool sound = array->element_size > 0 && h5q_is_power_of_two(array->smallest_block) &&
                 h5q_is_power_of_two(fewest_pointers) && page_bits <= H5Q_MOST_PAGE_BITS &&
                 element_bits <= MOST_ELEMENT_BITS &&
                 element_bits >= h5q_log2(array->smallest_block) + array->direct_levels &&
                 index->elements <= UINT64_C(1) << element_bits;
    if (!h5q_checksum(&c) || !h5q_need(&c, sound, "bad parameters")) return false;
    array->offset_width = (element_bits + 7) / 8;
    array->levels = 1 + element_bits - h5q_log2(array->smallest_block);
    array->direct_pointers = 2 * ((uint64_t)fewest_pointers - 1);
    array->page_elements = UINT64_C(1) << page_bits;
    if (array->index_block == H5Q_NO_ADDRESS)
        index->elements = 0;
    else
        index_block(array, err);
    return h5q_ok(err);
}

static location locate(const extensible_array *array, uint64_t number) {
    location at = {.level = h5q_log2(number / array->smallest_block + 1)};
    number -= array->smallest_block * h5q_low_bits(at.level);
    at.blocks = UINT64_C(1) << at.level / 2;
    at.block_elements = array->smallest_block << (at.level + 1) / 2;
    at.pages = at.block_elements > array->page_elements ? at.block_elements / array->page_elements : 0;
    at.block = number / at.block_elements;
    at.within = number % at.block_elements;
    return at;
}

static uint64_t bitmap_size(location at) {
    return at.blocks * h5q_divide_up(at.pages, 8);
}

static uint64_t secondary_payload(const extensible_array *array, location at) {
    return array->offset_width + bitmap_size(at) + at.blocks * array->index.grid->space->info.offset_size;
}

static uint64_t data_payload(const extensible_array *array, location at) {
    return array->offset_width + (at.pages ? 0 : at.block_elements * array->element_size);
}

static uint64_t rest_of_level(location at) {
    return (at.blocks - at.block) * at.block_elements - at.within;
}

/* The index block's pointer for an element: to its data block in a low level, else to a secondary block. */
static uint64_t top_pointer(const extensible_array *array, h5q_cursor pointers, location at) {
    uint64_t width = pointers.offset_size;
    if (at.level < array->direct_levels) {
        for (unsigned level = 0; level < at.level; level++) h5q_skip(&pointers, width << level / 2);
        h5q_skip(&pointers, at.block * width);
    } else {
        h5q_skip(&pointers, (array->direct_pointers + at.level - array->direct_levels) * width);
    }
    return h5q_address(&pointers);
}

/* The address of the data block, or none if it or the element's page was never written. */
static uint64_t find_data_block(extensible_array *array, h5q_cursor pointers, location at, uint64_t *span) {
    uint64_t address = top_pointer(array, pointers, at);
    *span = at.block_elements - at.within;
    if (at.level < array->direct_levels) return address;
    h5q_cursor secondary = pointers;
    if (address != H5Q_NO_ADDRESS)
        secondary = load_offset_block(array, address, "EASB", secondary_payload(array, at), pointers.err);
    if (address == H5Q_NO_ADDRESS || !h5q_ok(pointers.err)) {
        *span = rest_of_level(at);
        return H5Q_NO_ADDRESS;
    }
    if (at.pages) {
        *span = array->page_elements - at.within % array->page_elements;
        if (!h5q_page_is_written(secondary, at.block * at.pages + at.within / array->page_elements))
            return H5Q_NO_ADDRESS;
    }
    h5q_skip(&secondary, bitmap_size(at) + at.block * pointers.offset_size);
    return h5q_address(&secondary);
}

static h5q_extent page_extent(const extensible_array *array, uint64_t data_block, location at) {
    uint64_t size = array->page_elements * array->element_size + H5Q_CHECKSUM_SIZE;
    uint64_t first_page = h5q_add(data_block, block_size(array, data_payload(array, at)));
    return (h5q_extent){h5q_add(first_page, at.within / array->page_elements * size), size};
}

/* A cursor at the element. */
static h5q_cursor in_data_block(extensible_array *array, uint64_t address, location at, h5q_error *err) {
    h5q_cursor c = load_offset_block(array, address, "EADB", data_payload(array, at), err);
    if (at.pages) {
        h5q_extent page = page_extent(array, address, at);
        h5q_claim(array->index.grid->space, address,
                  h5q_add(block_size(array, data_payload(array, at)), h5q_mul(at.pages, page.size)));
        c = h5q_checked_node(&array->index.nodes, array->index.grid->space, page.offset, page.size, NULL,
                             what, err);
    }
    h5q_skip(&c, (at.pages ? at.within % array->page_elements : at.within) * array->element_size);
    return c;
}

/* Step 0 reads what the index block points at, and step 1 what secondary blocks do. */
static uint64_t plan_element(h5q_index *index, uint64_t number, h5q_index_plan *plan, h5q_error *err) {
    extensible_array *array = (extensible_array *)index;
    if (plan->step > 1) return index->elements - number;
    if (number < array->inline_elements) return array->inline_elements - number;
    h5q_cursor pointers = index_block(array, err);
    h5q_skip(&pointers, array->inline_elements * array->element_size);
    location at = locate(array, number - array->inline_elements);
    if (plan->step == 0 && at.level >= array->direct_levels) {
        h5q_plan_block(plan, top_pointer(array, pointers, at),
                       block_size(array, secondary_payload(array, at)));
        return rest_of_level(at);
    }
    uint64_t span, address = find_data_block(array, pointers, at, &span);
    if (address == H5Q_NO_ADDRESS) return span;
    h5q_plan_block(plan, address, block_size(array, data_payload(array, at)));
    if (at.pages) {
        h5q_extent page = page_extent(array, address, at);
        h5q_plan_block(plan, page.offset, page.size);
    }
    return span;
}

static bool element(h5q_index *index, uint64_t number, h5q_chunk_record *record, uint64_t *span,
                    h5q_error *err) {
    extensible_array *array = (extensible_array *)index;
    h5q_cursor c = index_block(array, err);
    h5q_skip(&c, h5q_min(number, array->inline_elements) * array->element_size);
    if (number >= array->inline_elements) {
        location at = locate(array, number - array->inline_elements);
        uint64_t address = find_data_block(array, c, at, span);
        if (address == H5Q_NO_ADDRESS) return h5q_ok(err);
        c = in_data_block(array, address, at, err);
        if (!h5q_ok(err)) return false;
    }
    *span = 1;
    h5q_decode_chunk_record(index, &c, array->element_size, record);
    return h5q_ok(err);
}

const h5q_index_ops h5q_extensible_array_index = {.size = sizeof(extensible_array),
                                                  .open = open_array,
                                                  .find = h5q_find_in_array,
                                                  .walk = h5q_walk_array,
                                                  .plan = h5q_plan_in_array,
                                                  .plan_element = plan_element,
                                                  .element = element};
