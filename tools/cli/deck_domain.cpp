#include "cli/deck_domain.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/refuse.hpp"

namespace kiln::cli {
namespace {

constexpr std::int64_t usual_cells = 256;
constexpr double most_cells = 1 << 24;

struct Geometry {
    std::string_view name;
    std::string_view axes;
    std::array<const char*, 3> position;
};

constexpr std::array geometries{
    Geometry{"1", "z", {"0", "0", "z"}},
    Geometry{"2", "xz", {"x", "0", "z"}},
    Geometry{"3", "xyz", {"x", "y", "z"}},
    Geometry{"RZ", "rz", {"r*cos(phi)", "r*sin(phi)", "z"}},
    Geometry{"RCYLINDER", "r", {"r*cos(phi)", "r*sin(phi)", "0"}},
    Geometry{"RSPHERE", "r", {"r*sin(theta)*cos(phi)", "r*sin(theta)*sin(phi)", "r*cos(theta)"}},
};

std::int64_t nodes_for(double cells) {
    return 1 + std::llround(cells >= 1 ? std::min(cells, most_cells) : 1);
}

double value_or(const Deck& deck, std::string_view key, double otherwise) {
    return deck.has(key) ? deck.value(key) : otherwise;
}

bool is_on(const Deck& deck, std::string_view key) {
    const std::string word = deck.has(key) ? deck.words(key).front() : "false";
    return word == "true" || (word != "false" && deck.value(key) != 0);
}

/// Without a fixed step, light crosses the finest cell in a step at most.
std::optional<Axis> duration(const Deck& deck, double finest_cell) {
    const double step =
        value_or(deck, "warpx.const_dt", value_or(deck, "warpx.cfl", 1) * finest_cell / deck.value("clight"));
    const double end =
        std::min(value_or(deck, "stop_time", HUGE_VAL), value_or(deck, "max_step", HUGE_VAL) * step);
    if (!std::isfinite(end) || end < 0) return std::nullopt;
    return Axis{0.0, end, nodes_for(end / step)};
}

} // namespace

DeckDomain::DeckDomain(const Deck& deck) {
    const std::vector<double> low = deck.values("geometry.prob_lo");
    const std::vector<double> high = deck.values("geometry.prob_hi");
    const std::string dims =
        deck.has("geometry.dims") ? deck.words("geometry.dims").front() : fmt::to_string(low.size());
    const auto* const geometry = std::ranges::find(geometries, dims, &Geometry::name);
    if (geometry == geometries.end())
        refuse("geometry.dims is '{:.20}', and not 1, 2, 3, RZ, RCYLINDER or RSPHERE", dims);
    const std::size_t rank = geometry->axes.size();
    const std::vector<double> cells =
        deck.has("amr.n_cell") ? deck.values("amr.n_cell") : std::vector<double>(rank, usual_cells);
    if (std::min({low.size(), high.size(), cells.size()}) < rank)
        refuse("geometry.prob_lo, geometry.prob_hi and amr.n_cell need {} values each", rank);

    double finest_cell = HUGE_VAL;
    for (std::size_t n = 0; n < rank; ++n) {
        if (!std::isfinite(high[n] - low[n]) || high[n] <= low[n])
            refuse("geometry.prob_hi must be finite, and above geometry.prob_lo");
        coordinates.push_back({{geometry->axes[n]},
                               {low[n], high[n], nodes_for(cells[n])},
                               {deck.words("geometry.prob_lo")[n], deck.words("geometry.prob_hi")[n]}});
        finest_cell = std::min(finest_cell, (high[n] - low[n]) / cells[n]);
    }
    if (geometry->axes.front() == 'r') coordinates.push_back({"phi", {0.0, 2 * std::numbers::pi, 9}});
    if (dims == "RSPHERE") coordinates.push_back({"theta", {0.0, std::numbers::pi, 5}});
    const auto [x, y, z] = geometry->position;
    variables = {{"x", x}, {"y", y}, {"z", z}, {"X", x}, {"Y", y}};

    const std::optional<Axis> time = duration(deck, finest_cell);
    if (!time) return;
    if (is_on(deck, "warpx.do_moving_window")) {
        const auto moved =
            std::ranges::find(coordinates, deck.words("warpx.moving_window_dir").front(), &Coordinate::name);
        const double way = deck.value("warpx.moving_window_v") * deck.value("clight") * time->high.real();
        if (moved != coordinates.end() && std::isfinite(way)) {
            moved->words.clear();
            const auto [first, last, count] = moved->axis;
            const double cell = (last.real() - first.real()) / static_cast<double>(count - 1);
            moved->axis = {first.real() + std::min(way, 0.0), last.real() + std::max(way, 0.0),
                           nodes_for(static_cast<double>(count - 1) + std::fabs(way) / cell)};
        }
    }
    coordinates.push_back({"t", *time});
    variables.push_back({"t", "t"});
}

} // namespace kiln::cli
