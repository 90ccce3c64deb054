#include "core/base/checksum.h"
#include "core/format/encoders.h"
#include "core/format/superblock.h"

void h5q_encode_superblock(h5q_image *out, bool allows_swmr, uint64_t user_block, uint64_t extension,
                           uint64_t root, uint64_t end) {
    enum { VERSION = 2, NO_FLAGS = 0 };
    size_t start = out->size;
    h5q_put_text(out, H5Q_FILE_SIGNATURE);
    h5q_put_u8(out, allows_swmr ? H5Q_SWMR_SUPERBLOCK : VERSION);
    h5q_put_u8(out, H5Q_NEW_OFFSET_SIZE);
    h5q_put_u8(out, H5Q_NEW_LENGTH_SIZE);
    h5q_put_u8(out, NO_FLAGS);
    h5q_put_address(out, user_block);
    h5q_put_address(out, extension);
    h5q_put_address(out, user_block + end); /* unlike any other address, it counts the user block */
    h5q_put_address(out, root);
    h5q_put_checksum(out, start);
}

/* The stored end counts from the stored base, which is not the user block's size if one was added later. */
void h5q_revise_superblock(uint8_t *bytes, size_t size, const h5q_file_info *info, uint64_t end) {
    enum {
        OLD_FLAGS_AT = 20,
        BASE_0_AT = 24,
        BASE_1_AT = 28,
        FLAGS_AT = 11,
        BASE_AT = 12,
        FIELDS_TO_END = 2
    };
    unsigned version = info->superblock_version, width = info->offset_size;
    size_t old_base_at = version == 0 ? BASE_0_AT : BASE_1_AT;
    uint8_t *base = bytes + (version >= 2 ? BASE_AT : old_base_at);
    h5q_store_le(base + FIELDS_TO_END * width, width, h5q_load_le(base, width) + end);
    bytes[version >= 2 ? FLAGS_AT : OLD_FLAGS_AT] &= (uint8_t) ~(H5Q_OPEN_FOR_WRITING | H5Q_OPEN_FOR_SWMR);
    if (version < 2) return;
    size -= H5Q_CHECKSUM_SIZE;
    h5q_store_le(bytes + size, H5Q_CHECKSUM_SIZE, h5q_lookup3(bytes, size));
}
