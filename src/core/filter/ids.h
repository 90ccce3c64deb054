/* The identifiers of filters that code outside their own files must know. */
#ifndef H5Q_CORE_FILTER_IDS_H
#define H5Q_CORE_FILTER_IDS_H

enum {
    H5Q_FILTER_DEFLATE = 1,
    H5Q_FILTER_SHUFFLE,
    H5Q_FILTER_FLETCHER32,
    H5Q_FILTER_SZIP,
    H5Q_FILTER_NBIT,
    H5Q_FILTER_SCALE_OFFSET,
    H5Q_FILTER_BZIP2 = 307,
    H5Q_FILTER_BLOSC = 32001,
    H5Q_FILTER_ZFP = 32013,
    H5Q_FILTER_ZSTD = 32015
};

#endif
