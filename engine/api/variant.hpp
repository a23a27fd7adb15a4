#pragma once

#include <atomic>
#include <mutex>

#include "api/binding.hpp"
#include "api/engine_state.hpp"
#include "runtime/launcher.hpp"

namespace kiln::detail {

/// The code for one kind of call to a formula. Thread-safe.
///
/// In Mode::automatic it interprets until that has cost as much as a compile. The costs are estimates from
/// the calls' sizes, so the same calls always compile at the same point.
class Variant {
public:
    Variant(EngineState& engine, Binding bound, int cost)
        : binding(std::move(bound)), engine_(engine), cost_(cost) {}

    [[nodiscard]] const runtime::Launcher& launcher_for(Int points, Stream stream) const {
        const runtime::Launcher* const ready = ready_.load(std::memory_order_acquire);
        return ready != nullptr ? *ready : choose(points, stream);
    }

    /// Compiles or loads it now.
    void prepare() const;

    const Binding binding;

private:
    const runtime::Launcher& choose(Int points, Stream stream) const;
    /// These need the mutex. The first is null where `may_compile` is off and the cache has nothing.
    const runtime::Launcher& compile() const;
    const runtime::Launcher* fetch() const; ///< Null unless the cache has it.
    const runtime::Launcher& publish(const ir::Plan& plan,
                                     std::shared_ptr<const runtime::Module> module) const;
    const runtime::Launcher* interpreter() const;

    EngineState& engine_;
    int cost_;
    mutable std::mutex mutex_;
    mutable std::optional<runtime::Launcher> interpreted_;
    mutable std::optional<runtime::Launcher> compiled_;
    mutable std::atomic<const runtime::Launcher*> ready_ = nullptr;
    mutable double spent_ = 0; ///< In compiles.
};

} // namespace kiln::detail
