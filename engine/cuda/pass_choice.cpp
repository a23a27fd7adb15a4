#include "cuda/pass_choice.hpp"

#include <algorithm>

#include "cuda/program_printer.hpp"
#include "cuda/source.hpp"
#include "cuda/tiles.hpp"

namespace kiln::cuda {
namespace {

// Beyond these, tiles are not worth compiling for a trial.
constexpr int most_cost = 1500;
constexpr double least_efficiency = 0.6;

constexpr int most_resident_steps = 64;

} // namespace

std::vector<ir::Pass> passes_for(const Driver& driver, const ir::Plan& step, const ir::Extents& box,
                                 bool must) {
    ir::Links links = step.main().traversal.links;
    links.pass = tile_for(step, driver.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    if (must) return {links.pass};
    const Int bytes =
        ir::points_in(box) * std::ssize(links.offsets) * step.main().outputs.front().element_size();
    const Int cache = driver.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    ir::Pass resident{ir::Pass::Kind::resident, most_resident_steps};
    while (resident.depth > 1 && pass_slot_count(step, resident.depth) > max_parameter_slots)
        resident.depth /= 2;
    if (getenv("KILN_RESIDENT")) return {resident};
    if (bytes < cache / 4 && resident.depth > 2) return {resident};
    const Int cores = driver.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    const bool pays = links.pass.width > 32 && bytes > 2 * cache &&
                      step.stages.front().cell.cost() <= most_cost &&
                      tile_efficiency(links, box, cores) >= least_efficiency;
    return pays ? std::vector{links.pass, {}} : std::vector<ir::Pass>(1);
}

} // namespace kiln::cuda
