#include "core/model/drivers.h"

#include "core/format/onion.h"
#include "core/format/superblock.h"
#include "core/io/block_cache.h"
#include "core/io/joined.h"
#include "core/io/live.h"
#include "core/model/member_names.h"

#include <inttypes.h>
#include <stdlib.h>

/* Damage is left for the real reading of the superblock to report. */
static bool preview_leniently(h5q_store *store, const h5q_options *options, h5q_preview *preview,
                              h5q_error *err) {
    if (!h5q_preview_superblock(store, options, preview, err) && err->code != H5Q_IO &&
        err->code != H5Q_NOMEM)
        h5q_clear(err);
    return h5q_ok(err);
}

h5q_opened h5q_open_single(h5q_store *plain, const h5q_options *options, h5q_error *err) {
    h5q_opened opened = {0};
    h5q_preview preview;
    if (!plain || !preview_leniently(plain, options, &preview, err)) {
        h5q_close_store(plain);
        return opened;
    }
    if (preview.driver.driver == H5Q_DRIVER_FAMILY && preview.is_short)
        h5q_set_error(
            &opened.warning, H5Q_TRUNCATED, H5Q_NO_ADDRESS,
            "this is the first member of a family; name them all by a pattern such as run-%%05d.h5");
    if (preview.driver.driver == H5Q_DRIVER_MULTI)
        h5q_set_error(
            &opened.warning, H5Q_TRUNCATED, H5Q_NO_ADDRESS,
            "this is one member of a split or multi file; leave out -m.h5 or -s.h5 to read them all");
    /* The caller's own source of bytes cannot be pinned, so there any writer is followed as far as that goes.
     */
    bool is_pinned = h5q_pin_file_store(plain)->check;
    bool follows = is_pinned ? preview.has_swmr_writer || options->follow_writer : preview.left_open;
    opened.store = follows ? h5q_live_store(plain, !preview.left_open, err) : h5q_cached_store(plain, err);
    return opened;
}

/* Takes `path`, which is NULL after a failure. */
static h5q_store *open_member(char *path, h5q_error *err) {
    h5q_store *store = path ? h5q_pin_file_store(h5q_file_store(path, err)) : NULL;
    if (path && !store) h5q_explain(err, "%s", path);
    free(path);
    return store;
}

/* The same, but for a member that is not there the result is NULL with no failure. */
static h5q_store *open_member_if_present(char *path, h5q_error *err) {
    h5q_store *store = open_member(path, err);
    if (err->code == H5Q_NOT_FOUND) h5q_clear(err);
    return store;
}

static void warn_of_member(h5q_opened *opened, char *path, uint64_t expected, uint64_t actual) {
    if (path)
        h5q_set_error(&opened->warning, H5Q_TRUNCATED, H5Q_NO_ADDRESS,
                      "the member %s should have %" PRIu64 " bytes but has %" PRIu64, path, expected, actual);
    free(path);
}

/* Old files do not record the size of their members, but the first is full if there is a second. */
static uint64_t family_member_size(h5q_store *first, const h5q_options *options, h5q_error *err) {
    h5q_preview preview;
    preview_leniently(first, options, &preview, err);
    return h5q_max(first->size, preview.driver.member_size);
}

static h5q_opened open_family(const char *pattern, const h5q_options *options, h5q_error *err) {
    h5q_opened opened = {0};
    h5q_vector members = {0};
    h5q_store *member = open_member(h5q_family_member_name(pattern, 0, err), err);
    uint64_t full = member ? family_member_size(member, options, err) : 0;
    for (unsigned n = 0; member && h5q_add_member(&members, h5q_mul(n, full), member, err) && h5q_ok(err);
         n++) {
        uint64_t size = member->size;
        member = open_member_if_present(h5q_family_member_name(pattern, n + 1, err), err);
        if (member && member->size && size < full)
            warn_of_member(&opened, h5q_family_member_name(pattern, n, err), full, size);
    }
    opened.store = h5q_joined_store(members, err);
    return opened;
}

/* A member that is missing or short costs only what it held. */
static void add_multi_member(h5q_opened *opened, h5q_vector *members, const char *name,
                             const h5q_multi_member *listed, h5q_error *err) {
    h5q_store *plain = open_member_if_present(h5q_multi_member_name(listed->pattern, name, err), err);
    uint64_t size = plain ? plain->size : 0;
    /* Old writers counted a member's end from the start of the whole file. */
    uint64_t expected = listed->size >= listed->start ? listed->size - listed->start : listed->size;
    h5q_store *member = plain ? h5q_cached_store(plain, err) : NULL;
    if (member) h5q_add_member(members, listed->start, member, err);
    if (h5q_ok(err) && size < expected)
        warn_of_member(opened, h5q_multi_member_name(listed->pattern, name, err), expected, size);
}

static bool find_members(h5q_store *first, h5q_driver driver, const h5q_options *options,
                         h5q_preview *preview, h5q_error *err) {
    h5q_preview_superblock(first, options, preview, err);
    /* A new superblock keeps the list in its extension, which is itself in another member. */
    if (driver == H5Q_DRIVER_MULTI && err->code == H5Q_CORRUPT) {
        h5q_clear(err);
        h5q_default_multi_layout(&preview->driver);
    }
    if (preview->driver.driver == H5Q_DRIVER_MULTI) return h5q_ok(err);
    return h5q_fail(err, H5Q_NOT_HDF5, H5Q_NO_ADDRESS, "was not written as a split or multi file");
}

/* A split file is a multi file of two members, whose first has another suffix. */
static h5q_opened open_multi(const char *name, h5q_driver driver, const h5q_options *options,
                             h5q_error *err) {
    h5q_opened opened = {.has_gaps = true};
    h5q_vector members = {0};
    h5q_preview preview;
    h5q_store *first =
        open_member(h5q_format(err, "%s-%c.h5", name, driver == H5Q_DRIVER_SPLIT ? 'm' : 's'), err);
    if (first) first = h5q_cached_store(first, err);
    if (first && h5q_add_member(&members, 0, first, err) &&
        find_members(first, driver, options, &preview, err))
        for (size_t i = 1; i < preview.driver.member_count && h5q_ok(err); i++)
            add_multi_member(&opened, &members, name, &preview.driver.members[i], err);
    opened.store = h5q_joined_store(members, err);
    return opened;
}

static h5q_opened open_onion(const char *name, const h5q_options *options, h5q_error *err) {
    h5q_opened opened = {0};
    h5q_store *original = h5q_pin_file_store(h5q_file_store(name, err));
    h5q_store *history = original ? open_member(h5q_format(err, "%s.onion", name), err) : NULL;
    h5q_store *revised = history ? h5q_onion_store(original, history, options, &opened.revisions, err) : NULL;
    if (revised) {
        opened.store = h5q_cached_store(revised, err);
    } else {
        h5q_close_store(original);
        h5q_close_store(history);
    }
    return opened;
}

static h5q_opened open_with(h5q_driver driver, const char *name, const h5q_options *options, h5q_error *err) {
    switch (driver) {
    case H5Q_DRIVER_GUESS:
    case H5Q_DRIVER_SINGLE: return h5q_open_single(h5q_file_store(name, err), options, err);
    case H5Q_DRIVER_FAMILY: return open_family(name, options, err);
    case H5Q_DRIVER_SPLIT:
    case H5Q_DRIVER_MULTI: return open_multi(name, driver, options, err);
    case H5Q_DRIVER_ONION: return open_onion(name, options, err);
    }
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "unknown driver");
    return (h5q_opened){0};
}

h5q_opened h5q_open_local(const char *name, h5q_driver driver, const h5q_options *options, h5q_error *err) {
    static const h5q_driver guesses[] = {H5Q_DRIVER_FAMILY, H5Q_DRIVER_SPLIT, H5Q_DRIVER_MULTI};
    h5q_opened opened = open_with(driver, name, options, err);
    if (driver != H5Q_DRIVER_GUESS || err->code != H5Q_NOT_FOUND) return opened;
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        h5q_error tried;
        opened = open_with(guesses[i], name, options, h5q_clear(&tried));
        if (tried.code == H5Q_NOT_FOUND || tried.code == H5Q_INVALID) continue;
        *err = tried;
        break;
    }
    return opened;
}
