/* A map at full resolution, with a pixel for each element. */
#ifndef H5Q_CLI_COMMANDS_SHOW_MAP_PICTURE_H
#define H5Q_CLI_COMMANDS_SHOW_MAP_PICTURE_H

#include "cli/commands/show/plot.h"

enum { COLOURS = 3 };

/* Other colour models are drawn by their brightness. */
static inline bool is_rgb(const frame *f) {
    return f->channel_count == COLOURS;
}

/* How much of a colour a value of one channel means. */
static inline uint8_t level_of(const value_scale *scale, double value) {
    return isnan(value) ? 0 : (uint8_t)lround(share_of(scale, value) * UINT8_MAX);
}

/* Put the map into the plot's figure. False after reporting why that cannot be done. */
bool save_map(const plot *p, const plot_axis *vertical, const plot_axis *horizontal,
              const value_scale *scale);

#endif
