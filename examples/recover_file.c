/* Write all that is intact in a damaged file to a new one, and print what was lost.
 *
 *     recover_file DAMAGED NEW */
#include <h5quill_toolkit.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: recover_file DAMAGED NEW\n", stderr);
        return 2;
    }
    h5q_error error;
    h5q_recovery_report *report = h5q_recover(argv[1], argv[2], NULL, &error);
    if (!report) {
        fprintf(stderr, "%s\n", error.what);
        return 2;
    }
    for (size_t i = 0; i < report->summary_count; i++) {
        const h5q_remark *remark = &report->summary[i];
        if (remark->is_loss) printf("%s: %s\n", remark->path ? remark->path : report->source, remark->state);
    }
    printf("%" PRIu64 " objects written\n", report->objects);
    bool has_loss = report->verdict == H5Q_RECOVERED_PART;
    h5q_free_recovery_report(report);
    return has_loss ? 1 : 0;
}
