// The commands that show things and compute nothing.
#include "cli/commands.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "cli/problem.hpp"

namespace kiln::cli {
namespace {

std::string describe(const CacheUsage& usage) {
    return fmt::format("{} {}, {:.2f} MiB", usage.entries, usage.entries == 1 ? "entry" : "entries",
                       static_cast<double>(usage.bytes) / (1 << 20));
}

} // namespace

void emit(const ProblemOptions& options, Listing listing) {
    const Problem problem = read_problem(make_engine(Backend::host), options);
    fmt::print("{}", options.reduction ? problem.formula.emit(listing, *options.reduction, problem.inputs)
                                       : problem.emit(listing));
}

void show_cache() {
    const CacheOptions cache = CacheOptions::from_environment();
    if (cache.directory.empty()) return fmt::print("cache: none; set KILN_CACHE_DIR\n");
    fmt::print("cache: {}\n       {} of at most {} MiB\n", cache.directory.string(),
               describe(cache_usage(cache)), cache.max_bytes >> 20);
}

void empty_cache() { fmt::print("removed {}\n", describe(clear_cache(CacheOptions::from_environment()))); }

void show_info() {
    fmt::print("kiln {}\n", version());
    for (const Backend backend : {Backend::host, Backend::cuda}) {
        try {
            fmt::print("{}:  {}\n", name_of(backend), make_engine(backend).description());
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::unavailable) throw;
            fmt::print("{}:  not available: {}\n", name_of(backend), error.what());
        }
    }
    show_cache();
}

} // namespace kiln::cli
