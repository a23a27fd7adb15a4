#include "api/variant.hpp"

#include <utility>

namespace kiln::detail {
namespace {

// In compiles: what is called this often is no one-off, and a cache hit costs about two such calls.
constexpr double call_share = 1.0 / 32;
constexpr double hit_share = 2 * call_share;

} // namespace

void Variant::prepare() const {
    const std::scoped_lock lock(mutex_);
    if (!compiled_) finish(true);
}

const runtime::Launcher& Variant::choose(Int points, Stream stream) const {
    const std::scoped_lock lock(mutex_);
    if (compiled_) return *compiled_;
    // A graph would replay the interpreter for good.
    if (engine_.mode != Mode::automatic || engine_.backend->is_capturing(stream)) return *finish(true);
    const double before = std::exchange(
        spent_, spent_ + call_share + static_cast<double>(points) / engine_.backend->break_even(cost_));
    const runtime::Launcher* launcher = nullptr;
    if (spent_ < 1 && spent_ >= hit_share && before < hit_share) launcher = finish(false);
    if (spent_ < 1 && launcher == nullptr) launcher = interpreter();
    return launcher != nullptr ? *launcher : *finish(true);
}

const runtime::Launcher* Variant::finish(bool may_compile) const {
    const ir::Plan plan = binding.plan(engine_.backend->compiler().target());
    auto module = may_compile ? engine_.module_for(plan) : engine_.modules.cached_module_for(plan);
    if (module == nullptr) return nullptr;
    ready_.store(&compiled_.emplace(*engine_.backend, plan, std::move(module)), std::memory_order_release);
    return &*compiled_;
}

const runtime::Launcher* Variant::interpreter() const {
    if (interpreted_) return &*interpreted_;
    const ir::Plan plan = binding.plan(engine_.backend->interpreter_target());
    auto module = engine_.backend->interpret(plan);
    return module == nullptr ? nullptr : &interpreted_.emplace(*engine_.backend, plan, std::move(module));
}

} // namespace kiln::detail
