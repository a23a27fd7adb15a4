#include "runtime/module_store.hpp"

#include <algorithm>

#include "runtime/stopwatch.hpp"

namespace kiln::runtime {

std::shared_ptr<const Module> ModuleStore::module_for(const ir::Plan& plan) {
    const Stopwatch watch;
    const Compiler& compiler = backend_.compiler();
    const cache::Digest key = cache::digest_of({compiler.recipe(plan)});
    bool is_hit = true;
    auto module = memory_.find_or_make(key, [&]() -> std::shared_ptr<const Module> {
        auto fetched = fetch(plan, key);
        is_hit = fetched != nullptr;
        return is_hit ? fetched
                      : backend_.load(plan, compiled(key, compiler.identity(), compiler.compile(plan)));
    });
    ++(is_hit ? cache_hits_ : compiled_);
    loading_seconds_ += watch.seconds();
    return module;
}

std::shared_ptr<const Module> ModuleStore::cached_module_for(const ir::Plan& plan) {
    const cache::Digest key = cache::digest_of({backend_.compiler().recipe(plan)});
    return memory_.contains(key) || disk_.load(key, backend_.compiler().identity()) ? module_for(plan)
                                                                                    : nullptr;
}

std::shared_ptr<const std::string> ModuleStore::code_for(std::string_view recipe,
                                                         const std::optional<std::string>& identity,
                                                         const std::function<Compiler::Output()>& compile) {
    const Stopwatch watch;
    const cache::Digest key = cache::digest_of({recipe});
    bool is_hit = true;
    auto code = codes_.find_or_make(key, [&] {
        std::optional<std::string> stored = disk_.load(key, identity);
        is_hit = stored.has_value();
        return std::make_shared<const std::string>(stored ? std::move(*stored)
                                                          : compiled(key, identity, compile()));
    });
    ++(is_hit ? cache_hits_ : compiled_);
    loading_seconds_ += watch.seconds();
    return code;
}

std::size_t ModuleStore::fastest(std::string_view question, std::size_t count,
                                 const std::function<double(std::size_t)>& seconds_of) {
    if (count == 1 || !disk_.is_usable()) return 0;
    const cache::Digest key = cache::digest_of({"fastest", backend_.description(), question});
    const std::optional<std::string> compiler = backend_.compiler().identity();
    const std::optional<std::string> known = disk_.load(key, compiler);
    for (std::size_t n = 0; n < count; ++n) {
        if (known == std::to_string(n)) return n;
    }
    std::vector<double> seconds(count);
    for (std::size_t n = 0; n < count; ++n) seconds[n] = seconds_of(n);
    const std::size_t best = std::ranges::min_element(seconds) - seconds.begin();
    disk_.store(key, compiler.value_or(""), std::to_string(best));
    return best;
}

std::shared_ptr<const Module> ModuleStore::fetch(const ir::Plan& plan, const cache::Digest& key) {
    const auto code = disk_.load(key, backend_.compiler().identity());
    try {
        return code ? backend_.load(plan, *code) : nullptr;
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::internal) throw;
        return nullptr; // The loader refused the entry, so it is compiled again and replaced.
    }
}

std::string ModuleStore::compiled(const cache::Digest& key, const std::optional<std::string>& identity,
                                  Compiler::Output output) {
    compiler_seconds_ += output.seconds;
    disk_.store(key, identity.value_or(""), output.code);
    return std::move(output.code);
}

} // namespace kiln::runtime
