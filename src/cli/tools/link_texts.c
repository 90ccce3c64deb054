#include "cli/tools/link_texts.h"

#include "cli/text/memory.h"
#include "core/base/checksum.h"

bool add_link_text(link_texts *set, const h5q_entry *link) {
    size_t start = set->texts.size;
    if (link->link == H5Q_EXTERNAL_LINK) h5q_text_printf(&set->texts, "%s\n", link->target_file);
    h5q_text_append(&set->texts, link->target, strlen(link->target) + 1);
    const char *text = set->texts.data + start;
    uint64_t hash = h5q_lookup3(text, strlen(text)), position, clashes = 0;
    for (; (position = h5q_map_get(&set->positions, clashes, hash)); clashes++) {
        if (strcmp(set->texts.data + position - 1, text) != 0) continue;
        set->texts.size = start;
        return false;
    }
    must_put(&set->positions, clashes, hash, start + 1);
    return true;
}

void free_link_texts(link_texts *set) {
    h5q_text_free(&set->texts);
    h5q_map_free(&set->positions);
}
