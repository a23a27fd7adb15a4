#pragma once

#include <mutex>

#include "ir/evaluator.hpp"
#include "runtime/backend.hpp"
#include "runtime/total.hpp"

namespace kiln::runtime {

/// A call's tables take at most this much, which also keeps them in a GPU's L2 cache.
constexpr Int max_table_bytes = Int{32} << 20;

/// A plan's prologue. It remembers its last results, since most launches repeat the last one's parameters.
class Prologue {
public:
    explicit Prologue(const ir::Program& program) : evaluate_(program), results_(program.outputs.size()) {}

    void operator()(std::span<const ir::Bits> parameters, ir::Bits* results) const;

private:
    ir::Evaluator evaluate_;
    mutable std::mutex mutex_;
    mutable std::vector<ir::Bits> parameters_;
    mutable std::vector<ir::Bits> results_;
};

struct Failure {
    Int point;
    Int cause;
};

/// Runs a plan over any number of points: it evaluates the prologue, cuts the points into boxes that a
/// module and the cap on tables can take, and launches each.
class Launcher {
public:
    Launcher(const Backend& backend, const ir::Plan& plan, std::shared_ptr<const Module> module,
             const std::atomic<bool>* interrupt = nullptr);

    [[nodiscard]] std::size_t slot_count() const { return slot_count_; }

    /// `slots` holds the extents, none of them zero, and the arrays of the whole call; it is overwritten.
    /// `parameters` are the prologue's inputs. Returns the first point that failed.
    std::optional<Failure> run(std::span<ir::Bits> slots, std::span<const ir::Bits> parameters,
                               std::span<Total> totals, Stream stream) const;

private:
    using Extents = ir::Extents;

    struct Table {
        ir::Access access;
        Int columns;

        [[nodiscard]] Int column_bytes(const Extents& box) const;
    };

    [[nodiscard]] Int table_bytes(const Extents& box) const;
    [[nodiscard]] Extents largest_box(Extents box) const;
    void place_tables(std::span<ir::Bits> slots, const Extents& box, std::byte* memory) const;
    void move_origin(std::span<ir::Bits> slots, int axis, Int distance) const;

    const Backend& backend_;
    std::shared_ptr<const Module> module_;
    const std::atomic<bool>* interrupt_;
    Prologue prologue_;
    ir::Slot first_parameter_;
    ir::Slot slot_count_;
    std::vector<Table> tables_;
    std::vector<ir::Access> positioned_; ///< The arrays and indices, once each.
};

} // namespace kiln::runtime
