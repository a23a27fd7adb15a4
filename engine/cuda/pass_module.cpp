#include "cuda/pass_module.hpp"

#include <algorithm>

#include "cuda/source.hpp"

namespace kiln::cuda {

PassModule::PassModule(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                       const std::string& code)
    : driver_(driver), code_(driver, backend, plan, code), function_(code_.find(main_entry)),
      cores_(driver.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
      first_parameter_(plan.first_parameter),
      slot_count_(pass_slot_count(plan, plan.main().traversal.links.pass.depth)) {}

Unsigned PassModule::launch(const runtime::Launch& launch) const {
    sweep(std::array{runtime::Step{this, launch.slots}}, launch.stream);
    return no_failure;
}

std::vector<ir::Bits> PassModule::slots_of(std::span<const runtime::Step> steps) const {
    std::vector<ir::Bits> slots(slot_count_);
    auto end = std::copy_n(steps.front().slots.begin(), first_parameter_, slots.begin());
    for (const runtime::Step& step : steps)
        end = std::ranges::copy(step.slots.subspan(first_parameter_), end).out;
    return slots;
}

ResidentModule::ResidentModule(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                               const std::string& code)
    : PassModule(driver, backend, plan, code),
      most_threads_(code_.attribute(function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)) {}

void ResidentModule::sweep(std::span<const runtime::Step> steps, Stream stream) const {
    const Driver::Scope scope(driver_);
    std::vector<ir::Bits> slots = slots_of(steps);
    // A block for each multiprocessor, and as many cells for each of its threads. A lone block need not wait.
    const auto cells = ir::from_bits<Int>(slots[cell_slot::count]);
    const Int share =
        cells <= 2 * most_threads_ ? cells : std::max<Int>(divide_up(cells, cores_ * 32) * 32, 256);
    const Int threads = divide_up(share, divide_up(share, most_threads_) * 32) * 32;
    int count = static_cast<int>(steps.size());
    std::array<void*, 2> parameters{slots.data(), &count};
    driver_.check(driver_.cuLaunchCooperativeKernel(function_, static_cast<unsigned>(divide_up(cells, share)),
                                                    1, 1, static_cast<unsigned>(threads), 1, 1, 0,
                                                    native(stream), parameters.data()),
                  "launch a kernel");
}

} // namespace kiln::cuda
