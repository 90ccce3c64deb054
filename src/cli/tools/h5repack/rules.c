/* What h5repack's -f and -l do to a dataset. */
#include "cli/tools/h5repack/rules.h"

#include "cli/report/report.h"
#include "cli/text/memory.h"
#include "core/select/ordinal.h"

bool has_rules(const storage_rules *rules) {
    return rules->for_all.sets_filters || rules->for_all.sets_layout || rules->for_some.count > 0;
}

/* A dataset's own rule, or else the one for all, says each of the two things. */
typedef struct {
    const storage_rule *filters, *layout; /* NULL where it stays */
} chosen_rules;

static chosen_rules choose_between(const storage_rule *own, const storage_rule *for_all) {
    return (chosen_rules){.filters = own->sets_filters       ? own
                                     : for_all->sets_filters ? for_all
                                                             : NULL,
                          .layout = own->sets_layout       ? own
                                    : for_all->sets_layout ? for_all
                                                           : NULL};
}

static bool adds_filters(chosen_rules chosen) {
    return chosen.filters && chosen.filters->filter_count > 0;
}

static bool check_agreement(const storage_rule *own, const storage_rule *for_all) {
    chosen_rules chosen = choose_between(own, for_all);
    const char *mistake = NULL;
    if (adds_filters(chosen) && chosen.layout && chosen.layout->layout != H5Q_CHUNKED)
        mistake = "filters need chunks, so they cannot be used with CONTI or COMPA";
    if (own != for_all && own->sets_filters && for_all->sets_filters)
        mistake = "-f is given both for all datasets and for some";
    if (own != for_all && own->sets_layout && for_all->sets_layout)
        mistake = "-l is given both for all datasets and for some";
    if (mistake) complain("%s", mistake);
    return !mistake;
}

bool settle_rules(storage_rules *rules, h5q_file *file) {
    if (!check_agreement(&rules->for_all, &rules->for_all)) return false;
    for (size_t i = 0; i < rules->for_some.count; i++) {
        const storage_rule *rule = (const storage_rule *)rules->for_some.items + i;
        if (!check_agreement(rule, &rules->for_all)) return false;
        h5q_error error;
        h5q_object *object = h5q_open_object(file, rule->path[0] ? rule->path : "/", &error);
        if (!object) {
            report_error(&(reporter){.file = h5q_describe_file(file)->name}, rule->path, &error);
            return false;
        }
        const h5q_info *info = h5q_describe(object);
        if (!h5q_map_put(&rules->by_address, h5q_describe_file(info->file)->number, info->address, i + 1,
                         &error))
            out_of_memory();
        h5q_close_object(object);
    }
    return true;
}

/* Scale-offset would otherwise take digits for bits, or bits for digits, and spoil the values. */
static bool suits_type(const storage_rule *rule, const h5q_type *type) {
    for (size_t i = 0; i < rule->filter_count; i++) {
        const h5q_filter *filter = &rule->filters[i];
        if (filter->id == H5Q_FILTER_SCALE_OFFSET && filter->value_count > 0 &&
            (filter->values[0] == INTEGER_BITS) != (type->type_class == H5Q_INTEGER))
            return false;
    }
    return true;
}

/* h5repack leaves scalars, small datasets and those of references as they are. */
static chosen_rules rules_for(const storage_rules *rules, const h5q_info *dataset) {
    const h5q_shape *shape = dataset->shape;
    if (dataset->type->type_class == H5Q_REFERENCE || shape->rank == 0 ||
        h5q_mul(shape->elements, dataset->type->size) < rules->smallest_size)
        return (chosen_rules){0};
    uint64_t number =
        h5q_map_get(&rules->by_address, h5q_describe_file(dataset->file)->number, dataset->address);
    const storage_rule *own =
        number ? (const storage_rule *)rules->for_some.items + number - 1 : &rules->for_all;
    chosen_rules chosen = choose_between(own, &rules->for_all);
    if (chosen.layout && chosen.layout->layout == H5Q_CHUNKED && chosen.layout->chunk_rank != shape->rank)
        return (chosen_rules){0};
    if (chosen.filters && !suits_type(chosen.filters, dataset->type)) chosen.filters = NULL;
    return chosen;
}

bool needs_own_values(const storage_rules *rules, const h5q_info *dataset) {
    chosen_rules chosen = rules_for(rules, dataset);
    if (dataset->storage->external_count) return has_rules(rules);
    return dataset->storage->layout == H5Q_VIRTUAL && (chosen.layout || adds_filters(chosen));
}

/* h5repack's chunks are the strips in which it copies a dataset, which it fills from the last dimension. */
static void choose_strip(const h5q_info *dataset, uint64_t *strip) {
    enum { STRIP_BYTES = 32 << 20 };
    uint64_t bytes = dataset->type->size;
    for (unsigned d = dataset->shape->rank; d--;) {
        strip[d] = h5q_max(h5q_min(dataset->shape->dims[d], STRIP_BYTES / bytes), 1);
        bytes *= strip[d];
    }
}

static void set_layout(h5q_storage *storage, h5q_layout layout) {
    if (storage->layout == layout) return;
    storage->layout = layout;
    storage->allocation = layout == H5Q_CHUNKED   ? H5Q_ALLOCATE_BY_CHUNK
                          : layout == H5Q_COMPACT ? H5Q_ALLOCATE_EARLY
                                                  : H5Q_ALLOCATE_LATE;
}

static void change_storage(storage_rules *rules, const h5q_info *dataset, h5q_storage *storage) {
    chosen_rules chosen = rules_for(rules, dataset);
    if (chosen.filters && (dataset->shape->elements > 0 || storage->layout == H5Q_CHUNKED)) {
        storage->filters = chosen.filters->filters;
        storage->filter_count = chosen.filters->filter_count;
    }
    if (chosen.layout) {
        /* For COMPA h5repack does not drop the filters, so a dataset that has any stays as it is. */
        if (chosen.layout->layout == H5Q_COMPACT && storage->filter_count) return;
        if (chosen.layout->layout == H5Q_CONTIGUOUS) storage->filter_count = 0;
        set_layout(storage, chosen.layout->layout);
        storage->chunk_dims = storage->layout == H5Q_CHUNKED ? chosen.layout->chunk_dims : NULL;
    } else if (storage->filter_count && storage->layout != H5Q_CHUNKED) {
        choose_strip(dataset, rules->strip);
        set_layout(storage, H5Q_CHUNKED);
        storage->chunk_dims = rules->strip;
    }
}

/* libhdf5 refuses szip for a chunk of less than one block. */
static bool suits_chunks(const h5q_storage *storage, unsigned rank) {
    for (size_t i = 0; i < storage->filter_count; i++) {
        const h5q_filter *filter = &storage->filters[i];
        if (filter->id == H5Q_FILTER_SZIP && filter->value_count > 1 &&
            filter->values[1] > h5q_product(storage->chunk_dims, rank))
            return false;
    }
    return true;
}

void apply_rules(storage_rules *rules, const h5q_info *dataset, h5q_storage *storage) {
    h5q_storage changed = *storage;
    change_storage(rules, dataset, &changed);
    if (suits_chunks(&changed, dataset->shape->rank)) *storage = changed;
}

void free_rules(storage_rules *rules) {
    h5q_vector_free(&rules->for_some);
    h5q_map_free(&rules->by_address);
    h5q_arena_free(&rules->arena);
}
