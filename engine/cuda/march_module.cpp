#include "cuda/march_module.hpp"

#include <algorithm>

#include "cuda/tiles.hpp"

namespace kiln::cuda {
namespace {

ir::Extents box_of(std::span<const ir::Bits> slots) {
    return {ir::from_bits<Int>(slots[0]), ir::from_bits<Int>(slots[1]), ir::from_bits<Int>(slots[2]), 1};
}

} // namespace

MarchModule::MarchModule(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                         const std::string& code)
    : PassModule(driver, backend, plan, code), links_(plan.main().traversal.links),
      source_(passing_of(plan).slot), element_size_(passing_of(plan).element_size()),
      shared_bytes_(static_cast<unsigned>(ring_bytes(plan, links_.pass))) {
    const Driver::Scope scope(driver_);
    driver_.check(driver_.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             static_cast<int>(shared_bytes_)),
                  "load a kernel");
    const int threads = links_.pass.threads();
    resident_blocks_ =
        std::max(1, code_.resident_threads(function_, threads, shared_bytes_) / threads) * cores_;
}

void MarchModule::sweep(std::span<const runtime::Step> steps, Stream stream) const {
    const Driver::Scope scope(driver_);
    std::vector<ir::Bits> slots = slots_of(steps);
    const std::size_t count = links_.offsets.size();
    const auto distance = std::abs(ir::from_bits<Int>(slots[source_ + count] - slots[source_]));
    const ir::Extents box = box_of(slots);
    if (distance < ir::points_in(box) * element_size_) return march_in_place(slots, stream);
    march(slots, 0, box[links_.pass.plane_axis()], false, stream);
}

// The target lies some planes before or after the source. Slabs that are thinner than that, taken from that
// end on, overwrite only what has been read.
void MarchModule::march_in_place(std::vector<ir::Bits>& slots, Stream stream) const {
    const ir::Extents box = box_of(slots);
    const int axis = links_.pass.plane_axis();
    const Int plane_bytes = ir::points_in(box) / box[axis] * element_size_;
    const std::size_t count = links_.offsets.size();
    const std::span targets = std::span(slots).subspan(source_ + count, count);
    const auto shift = ir::from_bits<Int>(targets[0] - slots[source_]);

    // Where the planes wrap around, the last ones need the first. So they go first, to the room at the end.
    const Int parked = links_.faces[2 * static_cast<std::size_t>(axis)] == 0 ? links_.pass.depth : 0;
    const Int planes = box[axis] - parked;
    const Int first_parked = shift < 0 ? planes : 0;
    const Int detour = std::max<Int>(-shift, 0) + (box[axis] - first_parked) * plane_bytes;
    for (ir::Bits& target : targets) target += detour;
    march(slots, first_parked, first_parked + parked, true, stream);
    for (ir::Bits& target : targets) target -= detour;

    const Int slabs = divide_up(planes, std::abs(shift) / plane_bytes - links_.pass.depth);
    for (Int n = 0; n < slabs; ++n) {
        const Int slab = shift < 0 ? n : slabs - 1 - n;
        const Int first = shift < 0 ? 0 : parked;
        march(slots, first + planes * slab / slabs, first + planes * (slab + 1) / slabs, true, stream);
    }
    for (const ir::Bits target : targets.first(parked > 0 ? count : 0)) {
        const CUdeviceptr place = target + first_parked * plane_bytes;
        driver_.check(driver_.cuMemcpyAsync(place, place + detour, parked * plane_bytes, native(stream)),
                      "copy on the GPU");
    }
}

void MarchModule::march(std::vector<ir::Bits>& slots, Int first, Int end, bool clears_solids,
                        Stream stream) const {
    std::vector<ir::Bits> arguments = slots;
    for (std::size_t link = 0; link < links_.offsets.size() && slots[cell_slot::blocks_all] != 0; ++link)
        arguments[source_ + link] = slots[source_ + links_.opposite[link]];
    for (auto [wave, blocks] : waves_for(links_, box_of(slots), first, end, resident_blocks_)) {
        wave.clears_solids = clears_solids;
        std::array<void*, 2> parameters{arguments.data(), &wave};
        code_.start(function_, blocks, 1, links_.pass.threads(), parameters.data(), stream, shared_bytes_);
    }
}

} // namespace kiln::cuda
