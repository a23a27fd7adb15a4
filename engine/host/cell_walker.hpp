#pragma once

#include "host/lines.hpp"
#include "host/traversal.hpp"

namespace kiln::host {

/// The code of a plan over cells.
struct CellCode {
    RowsOfCells layout;
    std::vector<RowModule::Row> rows; ///< As the plan's stages.
    Int width;                        ///< The points in one of their vectors.
};

/// Runs a launch's cells on one thread, in pieces of rows.
///
/// A row function takes each line for an array. But at the end of a row, or beside a solid, a link's element
/// lies elsewhere. The walker exchanges it with the element in its place, and back afterwards. Where that one
/// may be another thread's, or the layout has no such arrays, it stages the line: copies it to a buffer, and
/// back.
class CellWalker {
public:
    /// No other thread computes the cells of the sites from `own_first` up to `own_end`.
    CellWalker(const CellCode& code, std::span<const ir::Bits> slots, Int own_first, Int own_end);

    /// The `count` sites from `site` on, of which the first is at `position` among the launch's cells.
    void walk(Int site, Int count, Int position = 0);

    void own(Int first, Int end) { own_ = {first, end}; }
    /// Its cells will be in cache, so prefetches would only cost time.
    void expect_cached() { is_cached_ = true; }

private:
    static constexpr Int max_staged = 256;
    static constexpr Int buffer_bytes = max_staged * 8 + 64;

    /// The element of site s is that of site s + `shift` in `column`.
    struct Source {
        std::byte* column = nullptr;
        Int shift = 0;
    };

    struct Lane {
        const RowsOfCells::Line* line;
        Int size;
        int link; ///< Negative unless its elements follow a link.
        std::byte* buffer;
        Source source; ///< In the current row.

        [[nodiscard]] std::byte* at(const Source& from, Int site) const {
            return from.column + line->access.tiles(site + from.shift) * size;
        }
    };

    /// A link of one cell that differs from the rest of the row's.
    struct Exception {
        Int x;
        int link;
        unsigned barrier;
        Int shift;
        int column; ///< As mirrors turn the link.
    };

    /// An element that lies elsewhere than its line has it. The addresses are for a row at site 0.
    struct Swap {
        std::byte* usual;
        std::byte* actual;
        ir::Bits value = 0;
        ir::Bits displaced = 0;
    };

    /// What sets the ends of a row apart. It is the same for all rows of a kind.
    struct Ends {
        std::vector<Exception> exceptions;
        std::vector<Swap> swaps;
        bool meets_rule = false;
    };

    void enter_row(Int y, Int z, bool is_solid);
    void change_row_kind();
    void add_exceptions(Int x, std::uint32_t links, bool is_near_solid, std::vector<Exception>& found) const;
    void add_solid_exceptions(Int x);
    void add_swaps(std::span<const Exception> exceptions, std::vector<Swap>& swaps) const;
    [[nodiscard]] Source source_of(const Lane& lane, const Exception& way) const;
    void walk_run(Int x, Int end);
    void run_piece(Int x, Int end);
    template <bool is_in, class Word> void exchange(std::span<Swap> swaps) const;
    template <bool is_in> void exchange(std::span<Swap> swaps) const;
    /// A solid's elements are nobody's, unless solids are computed too.
    [[nodiscard]] bool may_swap_solids() const { return links_.visits == Visit::fluid; }
    template <bool is_in> void transfer(const Lane& lane, Int x, Int end) const;
    void point(const Lane& lane, const std::byte* first, Int site);
    void compute(Int x, Int end, bool meets_rule, std::span<const Exception> exceptions);

    const CellCode& code_;
    const ir::Links& links_;
    std::vector<ir::Bits> slots_;
    std::array<Int, 3> extents_;
    std::pair<Int, Int> own_;
    const std::uint8_t* flags_;
    std::unique_ptr<std::byte[]> buffers_; // NOLINT(*-c-arrays): a vector would clear them.
    std::vector<Lane> lanes_;              ///< Of own, link and packed accesses.
    std::vector<Lane> barriers_;
    std::optional<Lane> failure_;
    std::vector<const Lane*> scattered_;                                ///< The lanes that are never arrays.
    std::array<std::vector<const Lane*>, ir::max_links> lanes_of_link_; ///< Those that are.
    Int link_size_ = 0;                                                 ///< Of their elements.
    bool follows_links_ = false;
    bool seeks_barriers_ = false; ///< The cell program depends on them.
    bool has_packed_ = false;
    bool is_cached_ = false;
    bool ignores_rows_ = false; ///< No cell needs its place or its neighbours.
    std::array<std::uint32_t, 2>
        crossing_{}; ///< The links that matter at the first and the last cell of a row.

    // The current row.
    int row_kind_ = -1;
    Int row_start_ = 0;
    bool row_is_solid_ = false;
    bool row_meets_rule_ = false;
    bool may_swap_ends_ = false;
    Surroundings<Int> around_{};
    std::array<unsigned, ir::max_links> row_barriers_{};
    std::array<Int, ir::max_links> row_shifts_{};
    std::array<int, ir::max_links> row_columns_{};
    Ends ends_;

    // The current piece.
    std::vector<Exception> exceptions_;
    std::vector<Swap> swaps_;
    std::vector<const Lane*> staged_;
};

} // namespace kiln::host
