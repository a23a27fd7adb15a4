#include "cuda/pass_choice.hpp"

#include <algorithm>

#include "cuda/program_printer.hpp"
#include "cuda/source.hpp"
#include "cuda/tiles.hpp"

namespace kiln::cuda {
namespace {

// Beyond this, tiles are not worth compiling for a trial.
constexpr int most_cost = 1500;

// In steps of fluid cells for each turn of a thread. Tiles may pay from the first on, and do from the second.
constexpr double least_yield = 0.8;
constexpr double sure_yield = 1.3;

constexpr int most_resident_steps = 64;

} // namespace

std::vector<ir::Pass> passes_for(const Driver& driver, const ir::Plan& step, const runtime::Domain& domain,
                                 bool must) {
    ir::Links links = step.main().traversal.links;
    links.pass = tile_for(step, driver.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    if (must) return {links.pass};

    const Int cores = driver.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    const Int cells = ir::points_in(domain.box);
    ir::Pass plain{ir::Pass::Kind::resident, most_resident_steps};
    while (plain.depth > 1 && pass_slot_count(step, plain.depth) > max_parameter_slots) plain.depth /= 2;
    // With more cells than two for each thread, a step outlasts its launch.
    if (cells > 1024 * cores || plain.depth < 4 ||
        driver.attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) == 0)
        plain = {};
    const bool is_small = plain.depth > 1 && (links.pass.height > 1 || cells < 512 * cores);
    if (is_small || links.pass.width < 20 || step.stages.front().cell.cost() > most_cost) return {plain};

    const double yield = tile_efficiency(links, domain.box, cores) * links.pass.depth;
    if (yield < least_yield) return {plain};
    if (yield * static_cast<double>(domain.fluid_cells) < sure_yield * static_cast<double>(cells))
        return {plain, links.pass};
    return {links.pass, plain};
}

} // namespace kiln::cuda
