#pragma once

#include <kiln/engine.hpp>

#include "cache/disk_cache.hpp"
#include "cache/memory_cache.hpp"
#include "runtime/backend.hpp"

namespace kiln::runtime {

/// Finds a plan's module in memory, or on disk, or compiles it. Thread-safe.
class ModuleStore {
public:
    ModuleStore(const Backend& backend, CacheOptions options, cache::Warn warn)
        : backend_(backend), disk_(std::move(options), std::move(warn)) {}

    std::shared_ptr<const Module> module_for(const ir::Plan& plan);
    /// Null if it would have to be compiled.
    std::shared_ptr<const Module> cached_module_for(const ir::Plan& plan);

    /// The same for any other code, which the caller loads. `recipe` is all that shapes it, apart from the
    /// compiler's identity.
    std::shared_ptr<const std::string> code_for(std::string_view recipe,
                                                const std::optional<std::string>& identity,
                                                const std::function<Compiler::Output()>& compile);

    /// Which of `count` ways takes the least time on this processor. The answer to a `question` is kept on
    /// disk; where there is no cache, nothing is timed and it is the first.
    std::size_t fastest(std::string_view question, std::size_t count,
                        const std::function<double(std::size_t)>& seconds_of);

    [[nodiscard]] Statistics statistics() const {
        return {compiled_, cache_hits_, compiler_seconds_, loading_seconds_};
    }

private:
    static constexpr std::size_t max_idle_modules = 512;

    std::shared_ptr<const Module> fetch(const ir::Plan& plan, const cache::Digest& key);
    std::string compiled(const cache::Digest& key, const std::optional<std::string>& identity,
                         Compiler::Output output);

    const Backend& backend_;
    cache::DiskCache disk_;
    cache::MemoryCache<std::shared_ptr<const Module>> memory_{max_idle_modules};
    cache::MemoryCache<std::shared_ptr<const std::string>> codes_{max_idle_modules};
    std::atomic<std::int64_t> compiled_ = 0;
    std::atomic<std::int64_t> cache_hits_ = 0;
    std::atomic<double> compiler_seconds_ = 0;
    std::atomic<double> loading_seconds_ = 0;
};

} // namespace kiln::runtime
