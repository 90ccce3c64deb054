#include "cli/dump/subset.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool parse_number_list(const char *words, size_t size, number_list *list) {
    list->count = 0;
    for (const char *end = words + size; (words += strspn(words, ", \t()")) < end;) {
        if (!isdigit((unsigned char)*words) || list->count == H5Q_MAX_RANK) return false;
        char *next;
        errno = 0;
        list->numbers[list->count++] = strtoull(words, &next, 10);
        if (errno) return false;
        words = next;
    }
    return true;
}

bool parse_compact_subset(const char *words, subset *s) {
    for (subset_part part = 0; part < SUBSET_PARTS; part++) {
        size_t size = strcspn(words, ";]");
        if (!parse_number_list(words, size, &s->parts[part])) return false;
        words += size;
        if (*words == ';') words++;
    }
    return !*words || strcmp(words, "]") == 0;
}
