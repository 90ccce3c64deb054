#include "core/format/encoders.h"
#include "core/format/superblock.h"

void h5q_encode_superblock(h5q_image *out, uint64_t user_block, uint64_t extension, uint64_t root,
                           uint64_t end) {
    enum { VERSION = 2, NO_FLAGS = 0 };
    size_t start = out->size;
    h5q_put_text(out, H5Q_FILE_SIGNATURE);
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, H5Q_NEW_OFFSET_SIZE);
    h5q_put_u8(out, H5Q_NEW_LENGTH_SIZE);
    h5q_put_u8(out, NO_FLAGS);
    h5q_put_address(out, user_block);
    h5q_put_address(out, extension);
    h5q_put_address(out, user_block + end); /* unlike any other address, it counts the user block */
    h5q_put_address(out, root);
    h5q_put_checksum(out, start);
}
