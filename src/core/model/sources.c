#include "core/model/sources.h"

#include "core/base/muting.h"
#include "core/format/indirect.h"
#include "core/model/external_file.h"
#include "core/model/origins.h"
#include "core/read/warning.h"

enum { MOST_NESTED_MAPPINGS = 1 << 18 };

/* Each level of virtual sources multiplies the work, so a tiny file could take years to read. The count is
 * kept in the outermost source, which unlike the caller's dataset belongs to one thread. */
static bool count_nested_mappings(const h5q_object *dataset, h5q_error *err) {
    h5q_object *outermost = (h5q_object *)dataset->reader;
    if (!outermost || !outermost->reader) return true;
    while (outermost->reader->reader) outermost = (h5q_object *)outermost->reader;
    outermost->nested_mappings += dataset->array.storage.mapping_count;
    return outermost->nested_mappings <= MOST_NESTED_MAPPINGS ||
           h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "nested virtual datasets expand to more than %d mappings",
                    MOST_NESTED_MAPPINGS);
}

bool h5q_check_source_chain(const h5q_object *dataset, h5q_error *err) {
    unsigned depth = 1, limit = dataset->array.space->options->max_virtual_depth;
    for (const h5q_object *reader = dataset->reader; reader; reader = reader->reader, depth++)
        if (reader->info.file == dataset->info.file && reader->info.address == dataset->info.address)
            return h5q_fail(err, H5Q_CORRUPT, h5q_offset_of(dataset->array.space, dataset->info.address),
                            "virtual mappings form a cycle");
    if (depth > limit)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                        "virtual datasets are nested past the limit of %u levels", limit);
    return count_nested_mappings(dataset, err);
}

static const h5q_array *open_source(const h5q_array *owner, const char *file_name, const char *path,
                                    h5q_error *err) {
    const h5q_object *reader = (const h5q_object *)owner;
    h5q_file *file = strcmp(file_name, ".") == 0
                         ? h5q_retain_file(reader->info.file)
                         : h5q_open_external_file(reader->info.file, file_name, H5Q_FOR_VIRTUAL, err);
    h5q_object *source = file ? h5q_load_path(file, NULL, path, reader, err) : NULL;
    h5q_release_file(file);
    if (source && h5q_check_is_array(source, err)) return &source->array;
    h5q_close_object(source);
    if (err->code == H5Q_NOT_FOUND)
        h5q_clear(err);
    else
        h5q_explain(err, "virtual source %s in %s", path, file_name);
    return NULL;
}

static void close_source(const h5q_array *source) {
    h5q_close_object((h5q_object *)source);
}

/* The dataset has had its warnings already. */
static const h5q_array *reopen(const h5q_array *owner, h5q_error *err) {
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned);
    h5q_object *fresh = h5q_reopen((const h5q_object *)owner, err);
    h5q_mute_warnings(earlier);
    if (!fresh) return NULL;
    fresh->array.warned = owner->warned;
    return &fresh->array;
}

static h5q_store *open_raw(const h5q_array *owner, const char *name, h5q_error *err) {
    const h5q_file *file = ((const h5q_object *)owner)->info.file;
    h5q_raw_choice choice;
    h5q_store *store = h5q_open_raw_file(file, name, &choice, err);
    if (choice == H5Q_RAW_IN_CURRENT_FOLDER)
        h5q_warn_once(owner, H5Q_OTHER_RAW_FILE,
                      "external raw data file %s is sought in the current folder, as in libhdf5; for the one "
                      "beside this file, set HDF5_EXTFILE_PREFIX='${ORIGIN}'",
                      name);
    if (choice == H5Q_RAW_BESIDE_FILE)
        h5q_warn_once(
            owner, H5Q_OTHER_RAW_FILE,
            "external raw data file %s is read from beside this file; for the one in the current folder, "
            "which libhdf5 would read, set HDF5_EXTFILE_PREFIX=.",
            name);
    return store;
}

static struct h5q_read_cache *read_cache(const h5q_array *owner) {
    return ((const h5q_object *)owner)->info.file->set->read_cache;
}

static uint64_t header_address(const h5q_array *owner) {
    return ((const h5q_object *)owner)->info.address;
}

static unsigned tag_for(const h5q_array *source, bool converts_sequences, h5q_error *err) {
    if (!h5q_has_room_for_tags(source->type))
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "its references can only be read from that file");
    const h5q_info *info = &((const h5q_object *)source)->info;
    h5q_origin origin = {source->space->info.number, converts_sequences ? info->address : H5Q_NO_ADDRESS};
    return h5q_tag_for(info->file->set, origin, err);
}

const h5q_external_files h5q_model_external_files = {.open_source = open_source,
                                                     .close_source = close_source,
                                                     .reopen = reopen,
                                                     .open_raw = open_raw,
                                                     .read_cache = read_cache,
                                                     .header_address = header_address,
                                                     .tag_for = tag_for};
