/* The extensible array index. The first few elements are in the index block. The rest lie in levels that
 * double in size, each a set of equal data blocks. The index block points at the data blocks of the low
 * levels itself, and at a secondary block of pointers for each higher one. */
#include "base/checksum.h"
#include "format/index/kinds.h"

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

static h5q_cursor load_block(extensible_array *array, uint64_t address, const char *signature,
                             uint64_t payload, h5q_error *err) {
    const h5q_chunk_grid *grid = array->index.grid;
    uint64_t size = h5q_add(10 + grid->space->info.offset_size, payload);
    h5q_cursor c = h5q_checked_node(&array->index.nodes, grid->space, address, size, signature, what, err);
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, 1);
    h5q_need(&c, h5q_address(&c) == grid->layout->address, "a block belongs to another array");
    return c;
}

/* The block's own offset is skipped, not checked: libhdf5 stores wrong ones. */
static h5q_cursor load_offset_block(extensible_array *array, uint64_t address, const char *signature,
                                    uint64_t payload, h5q_error *err) {
    h5q_cursor c = load_block(array, address, signature, h5q_add(array->offset_width, payload), err);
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
    uint8_t bytes[240];
    h5q_cursor c = h5q_peek(index->grid->space, index->grid->layout->address, bytes, sizeof bytes, what, err);
    h5q_signature(&c, "EAHD");
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, 1); /* whether chunks are filtered, which the element size shows too */
    array->element_size = h5q_u8(&c);
    unsigned element_bits = h5q_u8(&c);
    array->inline_elements = h5q_u8(&c);
    array->smallest_block = h5q_u8(&c);
    unsigned fewest_pointers = h5q_u8(&c), page_bits = h5q_u8(&c);
    h5q_skip(&c, 4 * (uint64_t)c.length_size); /* statistics */
    index->elements = h5q_length(&c);
    h5q_skip(&c, c.length_size);
    array->index_block = h5q_address(&c);
    array->direct_levels = 2 * h5q_log2(fewest_pointers);
    bool sound = array->element_size > 0 && h5q_is_power_of_two(array->smallest_block) &&
                 h5q_is_power_of_two(fewest_pointers) && page_bits < 32 && element_bits < 63 &&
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

/* The address of the data block, or none if it or the element's page was never written. */
static uint64_t find_data_block(extensible_array *array, h5q_cursor pointers, location at, uint64_t *span) {
    uint64_t width = pointers.offset_size;
    *span = at.block_elements - at.within;
    if (at.level < array->direct_levels) {
        for (unsigned level = 0; level < at.level; level++) h5q_skip(&pointers, width << level / 2);
        h5q_skip(&pointers, at.block * width);
        return h5q_address(&pointers);
    }
    h5q_skip(&pointers, (array->direct_pointers + at.level - array->direct_levels) * width);
    uint64_t address = h5q_address(&pointers), bitmap_size = at.blocks * h5q_divide_up(at.pages, 8);
    h5q_cursor secondary = pointers;
    if (address != H5Q_NO_ADDRESS)
        secondary = load_offset_block(array, address, "EASB", bitmap_size + at.blocks * width, pointers.err);
    if (address == H5Q_NO_ADDRESS || !h5q_ok(pointers.err)) {
        *span += (at.blocks - at.block - 1) * at.block_elements;
        return H5Q_NO_ADDRESS;
    }
    if (at.pages) {
        *span = array->page_elements - at.within % array->page_elements;
        if (!h5q_page_is_written(secondary, at.block * at.pages + at.within / array->page_elements))
            return H5Q_NO_ADDRESS;
    }
    h5q_skip(&secondary, bitmap_size + at.block * width);
    return h5q_address(&secondary);
}

/* A cursor at the element. Pages follow a data block that has no elements of its own. */
static h5q_cursor in_data_block(extensible_array *array, uint64_t address, location at, h5q_error *err) {
    h5q_cursor c = load_offset_block(array, address, "EADB",
                                     at.pages ? 0 : at.block_elements * array->element_size, err);
    if (at.pages) {
        uint64_t page_size = array->page_elements * array->element_size + 4;
        address = h5q_add(address + c.position + 4, at.within / array->page_elements * page_size);
        c = h5q_checked_node(&array->index.nodes, array->index.grid->space, address, page_size, NULL, what,
                             err);
    }
    h5q_skip(&c, (at.pages ? at.within % array->page_elements : at.within) * array->element_size);
    return c;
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

const h5q_index_ops h5q_extensible_array_index = {sizeof(extensible_array), open_array, h5q_find_in_array,
                                                  h5q_walk_array, element};
