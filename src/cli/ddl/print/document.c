#include "cli/ddl/print/document.h"

#include "cli/ddl/print/printer.h"

#include <assert.h>

void print_ddl(const ddl_settings *settings, h5q_file *file, reporter *r, const ddl_streams *streams) {
    ddl d;
    ddl_start(&d, settings, file, r, streams);
    ddl_add(&d, "HDF5 ");
    ddl_quoted(&d, r->file);
    ddl_add(&d, " {");
    if (settings->lists_contents) {
        ddl_contents(&d);
    } else {
        if (settings->shows_superblock) ddl_superblock(&d);
        if (!settings->choice_count) ddl_whole_file(&d);
        for (size_t i = 0; i < settings->choice_count && poll_streams(streams); i++)
            ddl_choice(&d, &settings->choices[i]);
    }
    assert(d.indent == 0);
    ddl_add(&d, "\n}\n");
    ddl_finish(&d);
}
