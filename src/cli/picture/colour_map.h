/* The colours that pictures give to values. */
#ifndef H5Q_CLI_PICTURE_COLOUR_MAP_H
#define H5Q_CLI_PICTURE_COLOUR_MAP_H

#include "cli/picture/scale.h"

/* Shade 0 is for no value, and the others run through the map. */
enum { NO_SHADE, FIRST_SHADE, LAST_SHADE = 255 };

typedef struct {
    uint8_t red, green, blue;
} rgb;

uint8_t shade_at_share(double share);
uint8_t shade_of(const value_scale *scale, double value);
/* Of any shade but NO_SHADE. */
rgb colour_of(unsigned shade);

#endif
