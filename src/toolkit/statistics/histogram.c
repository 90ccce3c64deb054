#include "toolkit/statistics/histogram.h"

#include "core/base/checked.h"

/* `level` is at least the value's finest_level. Rounds down. */
static inline int64_t bin_of(exact_number b, unsigned level) {
    unsigned drop = level - b.shift;
    uint64_t distance = drop < 64 ? (b.mantissa - b.negative) >> drop : 0;
    return (int64_t)(distance ^ -(uint64_t)b.negative);
}

/* Bins are no finer than the value's last bit, and their numbers can be subtracted without overflow. */
static unsigned finest_level(exact_number b) {
    return b.shift + (b.mantissa >> 62 ? 2 : 0);
}

static size_t place_of(int64_t bin) {
    return (uint64_t)bin % BINS;
}

static void pour(histogram *into, const histogram *from) {
    uint64_t drop = h5q_min(into->level - from->level, 63);
    for (int64_t bin = bin_of(from->least, from->level); bin <= bin_of(from->most, from->level); bin++)
        into->ring[place_of(bin >> drop)] += from->ring[place_of(bin)];
}

static void cover(histogram *h, exact_number least, exact_number most) {
    if (h->count && is_below(h->least, least)) least = h->least;
    if (h->count && is_below(most, h->most)) most = h->most;
    unsigned level = (unsigned)h5q_max(h->level, h5q_max(finest_level(least), finest_level(most)));
    while (bin_of(most, level) - bin_of(least, level) >= BINS) level++;
    if (h->count && level > h->level) {
        histogram narrow = *h;
        *h = (histogram){.count = narrow.count, .level = level};
        pour(h, &narrow);
    }
    h->least = least;
    h->most = most;
    h->level = level;
}

void h5q_add_to_histogram(histogram *h, const exact_number *values, size_t count, uint64_t repeats) {
    if (!count) return;
    exact_number least = h->count ? h->least : values[0], most = h->count ? h->most : values[0];
    for (size_t i = 0; i < count; i++) {
        if (is_below(values[i], least)) least = values[i];
        if (is_below(most, values[i])) most = values[i];
    }
    cover(h, least, most);
    for (size_t i = 0; i < count; i++) h->ring[place_of(bin_of(values[i], h->level))] += repeats;
    h->count = h5q_add(h->count, h5q_mul(count, repeats));
}

void h5q_merge_histograms(histogram *into, const histogram *from) {
    if (!from->count) return;
    cover(into, from->least, from->most);
    pour(into, from);
    into->count = h5q_add(into->count, from->count);
}

bin_list h5q_list_bins(const histogram *h) {
    int64_t first = bin_of(h->least, h->level);
    bin_list list = {.start = {(uint64_t)(first < 0 ? -first : first), h->level, first < 0},
                     .width = {1, h->level, false},
                     .count = (size_t)(bin_of(h->most, h->level) - first) + 1};
    for (size_t i = 0; i < list.count; i++) list.counts[i] = h->ring[place_of(first + (int64_t)i)];
    return list;
}
