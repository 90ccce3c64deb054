#include "cli/commands/check/sum_up.h"

#include "toolkit/recover/summary.h"
#include "toolkit/recover/survey.h"

/* The findings have told of whatever can go wrong here, so a failure only leaves the summary out. */
void sum_up_damage(h5q_file *file, findings *f) {
    inventory all;
    h5q_error error;
    bool is_surveyed = take_inventory(&all, file, h5q_clear(&error)) &&
                       survey_values(&all, &(survey_settings){.suspects = &f->faulty}, &error);
    h5q_textbuf path = {0}, summary = {0};
    for (size_t i = 0; is_surveyed && i < all.items.count; i++) {
        if (!has_summary(item_at(&all, i))) continue;
        path.size = summary.size = 0;
        append_item_path(&path, &all, i);
        append_item_summary(&summary, &all, i);
        add_summary(f, h5q_text_string(&path), h5q_text_string(&summary));
    }
    h5q_text_free(&path);
    h5q_text_free(&summary);
    free_inventory(&all);
}
