#pragma once

#include "lattice/cell.hpp"

namespace kiln::lattice {

/// Builds a script's results in a cell. What depends on no population is computed as written.
class Reading {
public:
    /// `f` stands in for the cell's populations, if it is given. Coordinates lie `along` a link.
    Reading(Cell& cell, const Script& script, const Populations* f = nullptr, std::optional<Along> along = {})
        : cell_(cell), script_(script), f_(f), along_(along) {}

    std::vector<Quantity> results(int q) { return replay(script_.program, q); }

private:
    /// A value that is only so much of the direction's equilibrium and of its population.
    struct Blend {
        Quantity of_equilibrium;
        Quantity of_population;
    };

    std::vector<Quantity> replay(const ir::Program& program, int q);
    [[nodiscard]] std::optional<Blend> blend_of(const ir::Node& node,
                                                std::span<const std::optional<Blend>> blends,
                                                std::span<const Quantity> values) const;
    Quantity apply(const ir::Node& node, std::span<const Quantity> operands);
    const Quantity& word(std::size_t number, int q);
    Quantity meaning(const Word& word, int q);
    Quantity call(const Word& word, int q);
    Vector velocity_from(std::span<const Quantity> components);
    const Populations& populations() { return f_ != nullptr ? *f_ : cell_.populations(); }

    Cell& cell_;
    const Script& script_;
    const Populations* f_;
    std::optional<Along> along_;
    std::map<std::pair<std::size_t, int>, Quantity> known_;
};

} // namespace kiln::lattice
