#include "core/filter/registry.h"

#include "core/filter/plugin.h"

typedef struct {
    unsigned id;
    const char *name;
    h5q_filter_fn *decode, *encode; /* for a filter that every build has */
    const h5q_codec *codec;         /* for the others, */
    const char *needs;              /* with the name of their library */
    h5q_fit_fn *fit;
} known_filter;

/* The quantising filters round floats on writing, which leaves nothing to undo. We round nothing. */
static bool pass_through(h5q_stage *stage) {
    (void)stage;
    return true;
}

static const known_filter known_filters[] = {
    {1, "deflate", .decode = h5q_decode_deflate, .encode = h5q_encode_deflate, .fit = h5q_fit_deflate},
    {2, "shuffle", .decode = h5q_decode_shuffle, .encode = h5q_encode_shuffle, .fit = h5q_fit_shuffle},
    {3, "fletcher32", .decode = h5q_decode_fletcher32, .encode = h5q_encode_fletcher32},
    {4, "szip", .codec = &h5q_szip, .needs = "libaec", .fit = h5q_fit_szip},
    {5, "nbit", .decode = h5q_decode_nbit, .encode = h5q_encode_nbit, .fit = h5q_fit_nbit},
    {6, "scaleoffset", .decode = h5q_decode_scale_offset, .encode = h5q_encode_scale_offset,
     .fit = h5q_fit_scale_offset},
    {307, "bzip2", .codec = &h5q_bzip2, .needs = "libbz2", .fit = h5q_fit_bzip2},
    {32000, "lzf", .codec = &h5q_lzf, .needs = "liblzf", .fit = h5q_fit_lzf},
    {32001, "blosc", .codec = &h5q_blosc, .needs = "libblosc", .fit = h5q_fit_blosc},
    {32004, "lz4", .codec = &h5q_lz4, .needs = "liblz4"},
    {32008, "bitshuffle", .codec = &h5q_bitshuffle, .needs = "liblz4 and libzstd", .fit = h5q_fit_bitshuffle},
    {32013, "zfp", .codec = &h5q_zfp, .needs = "libzfp", .fit = h5q_fit_zfp},
    {32015, "zstd", .codec = &h5q_zstd, .needs = "libzstd", .fit = h5q_fit_zstd},
    {32022, "bitgroom", .decode = pass_through, .encode = pass_through},
    {32023, "granular-bitround", .decode = pass_through, .encode = pass_through},
    {32026, "blosc2", .codec = &h5q_blosc2, .needs = "libblosc2", .fit = h5q_fit_blosc2},
    {32032, "bitround", .decode = pass_through, .encode = pass_through},
};

enum { KNOWN_FILTERS = sizeof known_filters / sizeof *known_filters };

static h5q_filter_fn *builtin_decoder(const known_filter *known) {
    return known->codec ? known->codec->decode : known->decode;
}

const char *h5q_builtin_filter(size_t index, unsigned *id) {
    for (const known_filter *known = known_filters; known < known_filters + KNOWN_FILTERS; known++) {
        if (!builtin_decoder(known) || index-- > 0) continue;
        if (id) *id = known->id;
        return known->name;
    }
    return NULL;
}

static const known_filter *find_known(unsigned id) {
    for (size_t i = 0; i < KNOWN_FILTERS; i++)
        if (known_filters[i].id == id) return &known_filters[i];
    return NULL;
}

/* Whether the built-in decoder can run. If not, `remedy` says what would help. */
static bool is_ready(const known_filter *known, const h5q_filter *filter, h5q_error *remedy) {
    if (!known)
        return h5q_fail(remedy, H5Q_NO_FILTER, H5Q_NO_ADDRESS, "it is not built in; install its plugin");
    if (!builtin_decoder(known))
        return h5q_fail(remedy, H5Q_NO_FILTER, H5Q_NO_ADDRESS,
                        "it was left out of this build; rebuild with %s, or install its plugin",
                        known->needs);
    if (!known->codec || known->codec->load(filter, remedy)) return true;
    h5q_error cause = *remedy;
    return h5q_fail(h5q_clear(remedy), H5Q_NO_FILTER, H5Q_NO_ADDRESS,
                    "%s; install %s, or the filter's plugin", cause.what, known->needs);
}

h5q_named_decoder h5q_find_decoder(const h5q_filter *filter, h5q_error *err) {
    const known_filter *known = find_known(filter->id);
    h5q_error remedy;
    if (is_ready(known, filter, h5q_clear(&remedy)))
        return (h5q_named_decoder){known->name, builtin_decoder(known)};
    if (h5q_has_plugin(filter->id)) return (h5q_named_decoder){"plugin", h5q_decode_with_plugin};

    const char *name = known ? known->name : filter->name, *failure = h5q_plugin_failure();
    char folder[sizeof remedy.what];
    h5q_find_unsearched_folder(folder, sizeof folder);
    h5q_set_error(err, H5Q_NO_FILTER, H5Q_NO_ADDRESS,
                  "no decoder for filter %u (%.100s): %s and name the folder in HDF5_PLUGIN_PATH%s%s%s%s",
                  filter->id, name[0] ? name : "unnamed", remedy.what, folder[0] ? ", such as " : "", folder,
                  failure[0] ? "; one there did not load: " : "", failure);
    return (h5q_named_decoder){0};
}

const char *h5q_filter_name(const h5q_filter *filter) {
    const known_filter *known = find_known(filter->id);
    if (known) return known->name;
    return filter->name ? filter->name : "";
}

h5q_fit_fn *h5q_find_fitter(unsigned id) {
    const known_filter *known = find_known(id);
    return known ? known->fit : NULL;
}

h5q_filter_fn *h5q_find_encoder(const h5q_filter *filter, h5q_error *err) {
    const known_filter *known = find_known(filter->id);
    if (known && known->encode) return known->encode;
    h5q_error cause = {.what = "none is built in"};
    if (known && !known->codec->decode)
        h5q_set_error(&cause, H5Q_NO_FILTER, H5Q_NO_ADDRESS, "this build lacks %s", known->needs);
    else if (known && known->codec->load(filter, &cause))
        return known->codec->encode;
    const char *name = h5q_filter_name(filter);
    h5q_set_error(err, H5Q_NO_FILTER, H5Q_NO_ADDRESS, "no encoder for filter %u (%.100s): %s", filter->id,
                  name[0] ? name : "unnamed", cause.what);
    return NULL;
}
