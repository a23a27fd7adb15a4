#include "runtime/module_store.hpp"

#include <algorithm>

namespace kiln::runtime {

std::shared_ptr<const Module> ModuleStore::module_for(const ir::Plan& plan) {
    const cache::Digest key = cache::digest_of({backend_.compiler().recipe(plan)});
    bool is_hit = true;
    auto module = memory_.find_or_make(key, [&] {
        auto fetched = fetch(plan, key);
        is_hit = fetched != nullptr;
        return is_hit ? fetched : compile(plan, key);
    });
    ++(is_hit ? cache_hits_ : compiled_);
    return module;
}

std::size_t ModuleStore::fastest(std::string_view question, std::size_t count,
                                 const std::function<double(std::size_t)>& seconds_of) {
    if (count == 1 || !disk_.is_usable()) return 0;
    const cache::Digest key = cache::digest_of({"fastest", backend_.description(), question});
    const std::optional<std::string> compiler = backend_.compiler().identity();
    const std::optional<std::string> known = disk_.load(key, compiler);
    std::vector<double> seconds;
    for (std::size_t n = 0; n < count; ++n) {
        if (known == std::to_string(n)) return n;
    }
    for (std::size_t n = 0; n < count; ++n) seconds.push_back(seconds_of(n));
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

std::shared_ptr<const Module> ModuleStore::compile(const ir::Plan& plan, const cache::Digest& key) {
    const Compiler::Output output = backend_.compiler().compile(plan);
    compiler_seconds_ += output.seconds;
    std::shared_ptr<const Module> module = backend_.load(plan, output.code);
    disk_.store(key, backend_.compiler().identity().value_or(""), output.code);
    return module;
}

} // namespace kiln::runtime
