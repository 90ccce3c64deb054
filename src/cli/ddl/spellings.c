#include "cli/ddl/spellings.h"

#include <string.h>

#define GITHUB_FOLDER "develop/tools/test/h5dump/testfiles/xml"
#define GITHUB_STEM "https://raw.githubusercontent.com/HDFGroup/hdf5/" GITHUB_FOLDER "/HDF5-File"

static const xml_addresses on_github = {
    .namespace_name = GITHUB_STEM ".xsd",
    .schema_location = "https://github.com/HDFGroup/hdf5/blob/" GITHUB_FOLDER " " GITHUB_STEM ".xsd",
    .schema = GITHUB_STEM ".xsd",
    .dtd = GITHUB_STEM ".dtd",
};

#define HDF_GROUP_STEM "hdfgroup.org/HDF5/XML/schema/HDF5-File"

static const xml_addresses at_hdf_group = {
    .namespace_name = "http://" HDF_GROUP_STEM ".xsd",
    .schema_location = "http://" HDF_GROUP_STEM " http://www." HDF_GROUP_STEM ".xsd",
    .schema = "http://www." HDF_GROUP_STEM ".xsd",
    .dtd = "http://www.hdfgroup.org/HDF5/XML/DTD/HDF5-File.dtd",
};

static const spelling spellings[] = {
    {.name = "2.2", .sequence_end = " }", .named_floats = ALL_SMALL_FLOATS, .xml = &on_github},
    {.name = "1.14", .sequence_end = " }", .named_floats = HALF_FLOATS, .xml = &at_hdf_group},
    {.name = "1.10",
     .sequence_end = "}",
     .named_floats = C_FLOATS,
     .offset_is_number = true,
     .has_old_references = true,
     .xml = &at_hdf_group},
    /* This row matches no single release. It is today's text, with three habits of older dumps. */
    {.name = "classic",
     .sequence_end = "}",
     .named_floats = ALL_SMALL_FLOATS,
     .default_fill_is_value = true,
     .virtual_has_filters = true,
     .xml = &on_github},
};

const spelling *const current_spelling = &spellings[0];

const spelling *find_spelling(const char *name) {
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (strcmp(name, spellings[i].name) == 0) return &spellings[i];
    return NULL;
}
