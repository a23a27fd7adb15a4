#pragma once

#include "ir/kernel.hpp"

namespace kiln::host {

/// A plan over cells, turned into one over plain rows: each access becomes an array that a CellWalker points
/// at the cells' own memory, or at a copy of it.
struct RowsOfCells {
    explicit RowsOfCells(const ir::Plan& cells);

    struct Line {
        ir::Access access; ///< The cell kernel's.
        ir::Slot slot;     ///< Holds the address at which site 0 would lie. A stride of 1 follows it.
        bool is_read = false;
        bool is_written = false;
    };

    ir::Links links;
    std::vector<Line> lines;
    /// This slot holds minus the row's first site, and the next two the row's indices.
    ir::Slot index_slot;
    ir::Plan plan;
    bool reads_index = false; ///< Its stages count points by their sites.
};

/// What the host compiles for `plan`: its rows if it is over cells, and otherwise the plan itself.
ir::Plan rows_of(const ir::Plan& plan);

} // namespace kiln::host
