#include "cli/commands/export/formats.h"

#include <strings.h>

static const export_format formats[] = {
    {"csv", write_csv, false, {.times = TIMES_AS_TEXT}},
    {"tsv", write_tsv, false, {.times = TIMES_AS_TEXT}},
    {"json", write_json, false, {.times = TIMES_AS_TEXT}},
    {"jsonl", write_json_lines, false, {.times = TIMES_AS_TEXT}},
    {"npy", write_npy, true, {.times = TIMES_AS_TICKS}},
    {"png", write_png, true, {.times = TIMES_AS_NUMBERS}},
};

/* Well-known formats that we do not write, and how to get them. */
static const struct {
    const char *extensions; /* separated by spaces */
    const char *advice;
} foreign_formats[] = {
    {"gz gzip bgz bz2 xz lzma zst zstd lz4 br z zip 7z rar tar tgz",
     "leave out -o and pipe the output to a compressor, as in '| gzip > table.csv.gz'"},
    {"parquet parq pq arrow arrows feather ipc orc duckdb",
     "give h5quill.Table of the Python package to DuckDB, Polars or pyarrow, as docs/tables.md shows"},
    {"avro db sqlite sqlite3", "write .csv and convert it, for example with DuckDB"},
    {"h5 hdf5 hdf hdf4 h4 he5 h5ad h5mu loom cool nxs nwb",
     "to copy datasets into an HDF5 file, use 'h5quill repack --only PATH'"},
    {"nc nc3 nc4 cdf netcdf", "to copy variables into a netCDF file, use 'h5quill repack --only NAME'"},
    {"xls xlsx xlsm xlsb ods", "write .csv, which spreadsheets open"},
    {"npz mat pkl pickle pt pth safetensors zarr fits grib grib2 nii mtx",
     "write .npy and convert it in Python"},
    {"rds rda rdata dta sav sas7bdat", "write .csv and import it"},
    {"jpg jpeg tif tiff gif bmp webp svg pdf",
     "write .png for a picture or .npy for the exact values, or use 'h5quill show -o plot.svg'"},
    {"ndjson", "write .jsonl, which is the same format"},
    {"xml", "use 'h5quill dump --xml'"},
    {"yaml yml toml html htm geojson msgpack cbor bson", "write .json and convert it"},
};

const export_format *format_named(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(name, formats[i].name) == 0) return &formats[i];
    return NULL;
}

/* NULL unless the extension is that of a foreign format. */
static const char *advice_for(const char *extension) {
    for (size_t i = 0; i < sizeof foreign_formats / sizeof *foreign_formats; i++) {
        for (const char *word = foreign_formats[i].extensions; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (length == strlen(extension) && strncasecmp(word, extension, length) == 0)
                return foreign_formats[i].advice;
            word += length;
        }
    }
    return NULL;
}

static const char *extension_of(const char *file_name) {
    const char *dot = file_name ? strrchr(file_name, '.') : NULL;
    return dot ? dot + 1 : "";
}

const export_format *format_asked_for(const export_format *requested, const char *file_name) {
    return requested ? requested : format_named(extension_of(file_name));
}

const export_format *choose_format(const export_format *requested, const char *file_name) {
    const char *extension = extension_of(file_name);
    const char *advice = advice_for(extension);
    if (requested) {
        if (advice)
            complain("warning: %s gets plain %s, as export cannot write .%s", file_name, requested->name,
                     extension);
        return requested;
    }
    if (advice) {
        complain("%s: export cannot write .%s; %s (--format csv writes plain CSV under any name)", file_name,
                 extension, advice);
        return NULL;
    }
    const export_format *implied = format_named(extension);
    return implied ? implied : format_named("csv");
}
