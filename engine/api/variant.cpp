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
    if (!compiled_) compile();
}

const runtime::Launcher& Variant::choose(Int points, Stream stream) const {
    const std::scoped_lock lock(mutex_);
    if (compiled_) return *compiled_;
    // A graph would replay the interpreter for good.
    if (engine_.mode != Mode::automatic || engine_.backend->is_capturing(stream)) return compile();

    const double before = std::exchange(
        spent_, spent_ + call_share + static_cast<double>(points) / engine_.backend->break_even(cost_));
    const runtime::Launcher* launcher = nullptr;
    if (spent_ < 1 && spent_ >= hit_share && before < hit_share) launcher = fetch();
    if (spent_ < 1 && launcher == nullptr) launcher = interpreter();
    return launcher != nullptr ? *launcher : compile();
}

const runtime::Launcher& Variant::compile() const {
    const ir::Plan plan = binding.plan(engine_.backend->compiler().target());
    return publish(plan, engine_.module_for(plan));
}

const runtime::Launcher* Variant::fetch() const {
    const ir::Plan plan = binding.plan(engine_.backend->compiler().target());
    auto module = engine_.modules.cached_module_for(plan);
    return module == nullptr ? nullptr : &publish(plan, std::move(module));
}

const runtime::Launcher& Variant::publish(const ir::Plan& plan,
                                          std::shared_ptr<const runtime::Module> module) const {
    const runtime::Launcher& launcher =
        compiled_.emplace(*engine_.backend, plan, std::move(module), engine_.interrupt);
    ready_.store(&launcher, std::memory_order_release);
    return launcher;
}

const runtime::Launcher* Variant::interpreter() const {
    if (interpreted_) return &*interpreted_;
    const ir::Plan plan = binding.plan(engine_.backend->interpreter_target());
    auto module = engine_.backend->interpret(plan);
    return module == nullptr
               ? nullptr
               : &interpreted_.emplace(*engine_.backend, plan, std::move(module), engine_.interrupt);
}

} // namespace kiln::detail
