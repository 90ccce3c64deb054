#include "cli/args/guess.h"

#include "toolkit/text/suggestion.h"

#include <stdbool.h>
#include <string.h>

/* Shorter words are near too many names. */
enum { SHORTEST_PART = 3, LETTERS_PER_SLIP = 3 };

/* Whether one word is the start of the other, as with "prop" or "attributes" for "properties" or "attribute".
 */
static bool starts_alike(const guess *g, const char *name) {
    size_t shorter = strlen(name) < g->length ? strlen(name) : g->length;
    return shorter >= SHORTEST_PART && strncmp(name, g->typed, shorter) == 0;
}

/* Two letters that changed places are two changes, but one slip. */
static bool has_swapped_letters(const guess *g, const char *name) {
    if (strlen(name) != g->length) return false;
    size_t i = 0;
    while (i < g->length && name[i] == g->typed[i]) i++;
    return i + 1 < g->length && name[i] == g->typed[i + 1] && name[i + 1] == g->typed[i] &&
           strncmp(name + i + 2, g->typed + i + 2, g->length - i - 2) == 0;
}

void consider_name(guess *g, const char *name) {
    size_t distance = h5q_edit_distance(g->typed, g->length, name, strlen(name));
    if (has_swapped_letters(g, name)) distance = 1;
    if (distance > g->length / LETTERS_PER_SLIP && !starts_alike(g, name)) return;
    if (g->best && distance >= g->distance) return;
    g->best = name;
    g->distance = distance;
}
