/* What -B prints. */
#include "cli/ddl/print/printer.h"

static void print_field(const ddl *d, const char *keyword, uint64_t value) {
    ddl_line(d, keyword);
    ddl_add(d, " ");
    h5q_text_unsigned(ddl_text(d), value);
}

static void print_space_management(const ddl *d, const h5q_file_info *info) {
    static const char *const strategies[] = {"H5F_FSPACE_STRATEGY_FSM_AGGR", "H5F_FSPACE_STRATEGY_PAGE",
                                             "H5F_FSPACE_STRATEGY_AGGR", "H5F_FSPACE_STRATEGY_NONE"};
    bool is_known = info->space_strategy < sizeof strategies / sizeof *strategies;
    ddl_line(d, "FILE_SPACE_STRATEGY ");
    ddl_add(d, is_known ? strategies[info->space_strategy] : "Unknown strategy");
    ddl_line(d, info->space_persists ? "FREE_SPACE_PERSIST TRUE" : "FREE_SPACE_PERSIST FALSE");
    print_field(d, "FREE_SPACE_SECTION_THRESHOLD", info->space_threshold);
    print_field(d, "FILE_SPACE_PAGE_SIZE", info->space_page_size);
}

void ddl_superblock(ddl *d) {
    const h5q_file_info *info = h5q_describe_file(d->file);
    ddl_line(d, "SUPER_BLOCK");
    ddl_open(d);
    print_field(d, "SUPERBLOCK_VERSION", info->superblock_version);
    /* The format has only ever had one version of each of these. */
    print_field(d, "FREELIST_VERSION", 0);
    print_field(d, "SYMBOLTABLE_VERSION", 0);
    print_field(d, "OBJECTHEADER_VERSION", 0);
    print_field(d, "OFFSET_SIZE", info->offset_size);
    print_field(d, "LENGTH_SIZE", info->length_size);
    print_field(d, "BTREE_RANK", info->group_node_k);
    print_field(d, "BTREE_LEAF", info->group_leaf_k);
    print_field(d, "ISTORE_K", info->chunk_node_k);
    print_space_management(d, info);
    ddl_line(d, "USER_BLOCK");
    ddl_open(d);
    print_field(d, "USERBLOCK_SIZE", info->user_block);
    ddl_close(d);
    ddl_close(d);
}
